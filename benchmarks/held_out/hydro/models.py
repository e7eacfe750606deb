"""A Pelton turbine on a mountain stream, coupled directly to a synchronous generator."""

import numpy as np

G = 9.81
UPPER, LOWER = (420, 45), (190, 110)  # each stretch's length, and the static head at its foot, m
LINE = 850  # m to the village
# The line's voltage, and its transformers' price and efficiency.
LINKS = {"direct": (400, 0, 1.0), "1kV": (1000, 3400, 0.965), "3.3kV": (3300, 6200, 0.96)}


def _stretch(pipe, flow, length, static):
    """The head lost by Swamee and Jain's formula, and the share of the rating used in a surge."""
    bore = 1e-3 * pipe["bore"]
    speed = 1e-3 * flow / (np.pi / 4 * bore**2)
    roughness = pipe["roughness"] / pipe["bore"] / 3.7
    friction = 0.25 / np.log10(roughness + 5.74 / (speed * bore / 1.3e-6) ** 0.9) ** 2
    surge = pipe["wave_speed"] * speed / 4 / G  # Joukowsky, when a quarter of the flow is cut
    return friction * length / bore * speed**2 / (2 * G), (static + surge) / (10.2 * pipe["bar"])


def penstock(upper_pipe, lower_pipe, flow):
    upper_loss, upper_use = _stretch(upper_pipe, flow, *UPPER)
    lower_loss, lower_use = _stretch(lower_pipe, flow, *LOWER)
    head = LOWER[1] - upper_loss - lower_loss
    pipes = UPPER[0] * upper_pipe["price"] + LOWER[0] * lower_pipe["price"]
    return {
        "head": head,
        "civil_cost": pipes + 2500 + 260 * flow**0.8,  # with the intake
        "head_loss": 1 - head / LOWER[1],
        "upper_use": upper_use,
        "lower_use": lower_use,
        "sunproof": lower_pipe["material"] != "PVC",  # it lies on bare rock
    }


def turbine(runner, jets, generator, flow, head):
    speed = 0.97 * np.sqrt(2 * G * head)  # not a number if the pipes cannot pass the flow
    rim = np.pi * 1e-3 * runner["pitch"] * generator["rpm"] / 60
    ratio = rim / speed
    efficiency = runner["efficiency"] * 4 * ratio * (1 - ratio) * (1 - 0.012 * (jets - 1))
    nominal = rim / np.sqrt(2 * G * LOWER[1])
    return {
        "shaft_kw": 1e-3 * G * flow * head * efficiency,
        "turbine_cost": runner["price"] + 950 * jets,
        "jet_use": 1e3 * np.sqrt(4e-3 * flow / (jets * np.pi * speed)) / runner["max_jet"],
        "jets_fit": jets <= runner["max_jets"],
        "matched": (nominal >= 0.3) & (nominal <= 0.6),
    }


def generation(generator, shaft_kw):
    rated, loss = 0.8 * generator["kva"], 1 - generator["efficiency"]
    return {
        "generated": shaft_kw - loss * (0.4 * rated + 0.6 * shaft_kw**2 / rated),
        "generator_cost": generator["price"] + 55 * generator["kva"],  # with its load controller
        "load": shaft_kw / rated,
    }


def transmission(cable, link, generated):
    volts, transformers, efficiency = LINKS[link]
    amps = 1e3 * generated / (3**0.5 * 0.9 * volts)
    ohms = 1e-3 * LINE * cable["ohms_per_km"]
    return {
        "delivered": efficiency * generated - 3e-3 * ohms * amps**2,
        "line_cost": LINE * cable["price"] + transformers,
        "insulated": cable["volts"] >= volts,
        "drop": 3**0.5 * amps * ohms / volts,
        "current_use": amps / cable["amps"],
    }


def accounts(civil_cost, turbine_cost, generator_cost, line_cost):
    return {"spent": civil_cost + turbine_cost + generator_cost + line_cost}

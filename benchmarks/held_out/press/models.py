"""A fixed-displacement hydraulic circuit. Flows are in L/min, and viscosities in cSt.

Warm oil is thin, so the pump leaks more, which warms the oil.
"""

import numpy as np

AMBIENT, COLD_START = 30, 8  # degC
HOSE_LENGTH = 14  # m, out and back
LOADED = 0.35  # the mean load over a cycle, as a share of the peak
# The viscosity at 40 degC, how steeply it falls with the temperature, and the price of a litre.
OILS = {
    "HLP32": (32, 1.90, 2.1),
    "HLP46": (46, 2.05, 2.2),
    "HLP68": (68, 2.20, 2.4),
    "HVLP46": (46, 1.75, 3.3),
}


def viscosity(oil, temperature):
    grade, slope, _ = OILS[oil]
    return grade * (80 / (temperature + 40)) ** (1.9 * slope)


def inlet_vacuum(pump, motor, oil):
    """In bar, on a cold morning."""
    return 5e-8 * viscosity(oil, COLD_START) * motor["rpm"] * pump["displacement"] ** 0.6


def ram(cylinder, force, stroke):
    piston = np.pi / 4 * cylinder["bore"] ** 2
    annulus = piston - np.pi / 4 * cylinder["rod"] ** 2
    bar = 1e4 * force / piston / cylinder["efficiency"]
    euler = np.pi**3 * 210 * cylinder["rod"] ** 4 / 64 / (2 * cylinder["stroke"]) ** 2
    return {
        "cost": cylinder["price"],
        "load_bar": bar,
        "litres": 1e-6 * stroke * (piston + annulus),
        "area_ratio": piston / annulus,
        "travel": cylinder["stroke"],
        "pressure_use": 1.1 * bar / cylinder["max_bar"],
        "buckling": euler / force,
    }


def piping(valve, hose, pump, motor, oil, oil_temp, area_ratio):
    flow = 1e-3 * pump["displacement"] * motor["rpm"]
    velocity = flow / (0.015 * np.pi * hose**2)
    reynolds = 1e3 * velocity * hose / viscosity(oil, oil_temp)
    friction = np.maximum(64 / reynolds, 0.316 / reynolds**0.25)
    line = (friction * 1e3 * HOSE_LENGTH / hose + 8) * 870 * velocity**2 / 2e5
    return {
        "cost": valve["price"] + HOSE_LENGTH * 0.16 * hose**1.5,
        "drop_bar": line + valve["drop_bar"] * (flow / valve["rated_flow"]) ** 2 * area_ratio,
        "velocity": velocity,
        "valve_use": flow * area_ratio / valve["max_flow"],  # as the ram returns
    }


def pumping(pump, motor, oil, oil_temp, load_bar, drop_bar):
    if np.any(inlet_vacuum(pump, motor, oil) > pump["max_vacuum"]):
        raise ValueError("the pump cavitates on a cold start")
    swept, thickness = 1e-3 * pump["displacement"] * motor["rpm"], viscosity(oil, oil_temp)
    peak, mean = load_bar + drop_bar, LOADED * load_bar + drop_bar
    leak = 1.5 * pump["displacement"] * pump["slip"] * mean / 100 * (30 / thickness) ** 0.7
    shaft = swept / 600 / pump["efficiency"]
    return {
        "cost": pump["price"],
        "flow": swept - leak,
        "peak_kw": shaft * peak,
        "mean_kw": shaft * mean,
        "heat_kw": shaft * mean - (swept - leak) * LOADED * load_bar / 600,
        "pressure_use": peak / pump["max_bar"],
        "thinning": pump["min_viscosity"] / thickness,
    }


def drive(motor, pump, peak_kw, mean_kw):
    return {
        "cost": motor["price"],
        "couples": motor["flange"] == pump["flange"],
        "peak_use": peak_kw / (0.8 * motor["breakdown"] * motor["kw"]),
        "mean_use": 1.2 * mean_kw / motor["kw"],
    }


def cooling(cooler, tank, oil, flow, heat_kw):
    return {
        "cost": cooler["price"] + 9 * tank**0.67 + OILS[oil][2] * tank,
        "oil_temp": AMBIENT + heat_kw / (cooler["kw_per_kelvin"] + 0.0008 * tank**0.67),
        "flow_use": flow / cooler["max_flow"],
        "dwell": tank / flow,
    }


def timing(valve, litres, flow):
    return {"cycle": 60 * litres / flow + 2e-3 * valve["shift_ms"] + 1}

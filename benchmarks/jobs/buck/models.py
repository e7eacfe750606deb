"""A synchronous buck converter. Its switches share a heat sink, and lose more as it warms."""

import numpy as np

V_IN, V_OUT, LOAD = 48.0, 12.0, 14.0  # V, V, A
DUTY = V_OUT / V_IN
AMBIENT = 50.0  # degC
GATE_VOLTS, GATE_AMPS, DEAD_TIME = 10.0, 1.5, 30e-9
PAD = 1.5  # K/W from a case to the sink


def peak_amps(inductor, frequency):
    """The peak current, were the core not to soften."""
    return LOAD + V_OUT * (1 - DUTY) / (2e-3 * inductor["microhenries"] * frequency)


def choke(inductor, frequency):
    saturation = peak_amps(inductor, frequency) / inductor["saturation_amps"]
    if np.any(saturation > 1.15):
        raise ValueError("the core saturates, and the current has no steady state")
    henries = 1e-6 * inductor["microhenries"] * (1 - 0.25 * saturation**3)
    ripple = V_OUT * (1 - DUTY) / (henries * 1e3 * frequency)
    copper = 1.3e-3 * inductor["milliohms"] * (LOAD**2 + ripple**2 / 12)
    core = inductor["core_loss"] * (frequency / 300) ** 1.4 * (ripple / 4) ** 2.2  # Steinmetz
    return {
        "cost": inductor["price"],
        "henries": henries,
        "ripple_amps": ripple,
        "choke_loss": copper + core,
        "temperature": AMBIENT + inductor["kelvin_per_watt"] * (copper + core),
        "shielded": inductor["shield"] != "none",
    }


def smoothing(capacitor, capacitors, frequency, ripple_amps, henries):
    bias = V_OUT / capacitor["volts"]
    kept = np.where(capacitor["dielectric"] == "X7R", 1 / (1 + 4 * bias**2), 0.9)
    farads = 1e-6 * capacitors * capacitor["microfarads"] * kept
    ohms = 1e-3 * capacitor["milliohms"] / capacitors
    return {
        "cost": capacitors * (capacitor["price"] + 0.03),  # with placement
        "ripple": ripple_amps * (ohms + 1 / (8e3 * frequency * farads)),
        # When half the load drops away, the choke empties into the capacitors.
        "overshoot": henries * (LOAD / 2) ** 2 / (2 * farads * V_OUT) + ohms * LOAD / 2,
        "current_use": ripple_amps / 12**0.5 / (capacitors * capacitor["ripple_amps"]),
        "voltage_use": bias,
    }


def _switch(fet, share, ripple_amps, switching, sink_temp):
    """The loss and the junction's temperature. On-resistance rises by 0.6% for each kelvin."""
    cold = share * (LOAD**2 + ripple_amps**2 / 12) * 1e-3 * fet["milliohms"]
    path = fet["kelvin_per_watt"] + PAD
    loss = (switching + cold * (1 + 0.006 * (sink_temp - 25))) / (1 - 0.006 * cold * path)
    return loss, {
        "cost": fet["price"],
        "junction": sink_temp + path * loss,
        "voltage_use": 1.2 * V_IN / fet["volts"],  # with ringing
    }


def high_side(high_fet, low_fet, frequency, ripple_amps, sink_temp):
    overlap = LOAD * 1.4 * high_fet["qgd"] / GATE_AMPS
    # The high side also pays for the charge that is stored in the low side.
    stored = (high_fet["qoss"] + low_fet["qoss"]) / 2 + low_fet["qrr"]
    switching = 1e-6 * frequency * (V_IN * (overlap + stored) + GATE_VOLTS * high_fet["qg"])
    loss, results = _switch(high_fet, DUTY, ripple_amps, switching, sink_temp)
    return results | {"high_loss": loss}


def low_side(low_fet, frequency, ripple_amps, sink_temp):
    switching = 1e3 * frequency * (2 * DEAD_TIME * 0.8 * LOAD + 1e-9 * GATE_VOLTS * low_fet["qg"])
    loss, results = _switch(low_fet, 1 - DUTY, ripple_amps, switching, sink_temp)
    return results | {"low_loss": loss, "gate_bounce": low_fet["qgd"] / low_fet["qgs"]}


def cooling(heat_sink, high_fet, low_fet, high_loss, low_loss):
    clips = heat_sink["package"]
    return {
        "cost": heat_sink["price"],
        "fits": (high_fet["package"] == clips) & (low_fet["package"] == clips),
        "sink_temp": AMBIENT + heat_sink["kelvin_per_watt"] * (high_loss + low_loss),
    }


def rating(choke_loss, high_loss, low_loss):
    return {"efficiency": V_OUT * LOAD / (V_OUT * LOAD + choke_loss + high_loss + low_loss)}

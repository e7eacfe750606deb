"""An off-grid solar supply: array, MPPT charge controller, battery bank and inverter."""

import numpy as np

COLDEST, HOTTEST = -20, 70  # cell temperatures, degC
RUN = 28  # m from the array to the controller
COPPER = 0.0195  # ohm mm2/m, warm
BEST_TILT, BEAM, DIFFUSE = 65, 2.0, 0.55  # December: deg, and hours of full sun
# For each m2 of modules: the price lying flat, the price of wind load, and the snow's toll.
MOUNTS = {"ballast": (14, 95, 0.90), "screw_pile": (33, 42, 0.95), "pole": (62, 25, 1.0)}


def supply(inverter, bus, daily_load, peak_load):
    return {
        "cost": inverter["price"],
        "suits_bus": inverter["dc_volts"] == bus,
        "pure_sine": inverter["waveform"] == "sine",
        "continuous": 0.85 * inverter["watts"],  # derated to 40 degC
        "surge": inverter["surge_watts"],
        "dc_energy": daily_load / inverter["efficiency"] + 24 * inverter["idle_watts"],
        "dc_amps": peak_load / inverter["efficiency"] / (0.92 * bus),
    }


def storage(battery, battery_strings, bus, dc_energy, dc_amps):
    amp_hours = battery_strings * battery["amp_hours"]
    blocks = battery_strings * bus / battery["volts"]
    return {
        "cost": blocks * (battery["price"] + 12) + 45 * battery_strings,  # with links and fuses
        "whole_blocks": bus % battery["volts"] == 0,
        "days": amp_hours * bus * battery["depth"] / dc_energy,
        "discharge_use": dc_amps / (amp_hours * battery["discharge_c"]),
        "max_charge_amps": amp_hours * battery["charge_c"],
        "charge_energy": dc_energy * (0.3 + 0.7 / battery["efficiency"]),  # 70% is used at night
    }


def array(module, series, strings, wire):
    amps = strings * module["watts"] / module["vmp"]
    return {
        "cost": series * strings * (module["price"] + 9) + 22 * strings + 0.21 * 2 * RUN * wire,
        "array_watts": series * strings * module["watts"],
        "module_area": series * strings * module["area"],
        "cold_volts": series * module["voc"] * (1 + module["beta"] * (COLDEST - 25)),
        "hot_volts": series * module["vmp"] * (1 + module["beta"] * (HOTTEST - 25)),
        "array_amps": 1.25 * strings * module["isc"],
        "wire_loss": amps * 2 * RUN * COPPER / wire / (series * module["vmp"]),
        "wire_use": 1.25 * strings * module["isc"] / (14 * wire**0.62),
    }


def site(module, series, strings, tilt, mount):
    flat, wind, clear = MOUNTS[mount]
    area, angle = series * strings * module["area"], np.radians(tilt)
    return {
        "cost": area * (flat + wind * np.sin(angle) ** 2),
        "ground": area * (1 + 1.4 * np.sin(angle)),  # rows must not shade each other
        "sun_hours": clear * (DIFFUSE + BEAM * np.cos(np.radians(BEST_TILT - tilt))),
    }


def charger(
    controller,
    battery,
    bus,
    array_watts,
    cold_volts,
    hot_volts,
    array_amps,
    wire_loss,
    sun_hours,
    charge_energy,
    max_charge_amps,
):
    delivered = 0.93 * array_watts * (1 - wire_loss) * controller["efficiency"]
    amps = delivered / (1.15 * bus)
    return {
        "cost": controller["price"],
        "knows_chemistry": (battery["chemistry"] != "LFP") | (controller["lithium"] == "yes"),
        "suits_bus": bus <= controller["max_bus"],
        "voltage_use": cold_volts / controller["max_volts"],
        "headroom": hot_volts - 1.2 * bus,
        "input_use": array_amps / controller["max_isc"],
        "oversizing": amps / controller["amps"],
        "charge_use": np.minimum(amps, controller["amps"]) / max_charge_amps,
        "coverage": delivered * sun_hours / charge_energy,
    }

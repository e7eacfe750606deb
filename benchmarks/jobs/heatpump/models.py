"""A brine-to-water heat pump in one load case, by CoolProp, ht and fluids.

Temperatures are in degC, flows of brine in m3/h, heads in kPa, and the rest in SI units.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import CoolProp.CoolProp as coolprop
import fluids
import ht
import numpy as np
from scipy.optimize import brentq


class Liquid(NamedTuple):
    density: float
    viscosity: float
    conductivity: float
    heat_capacity: float


class Saturation(NamedTuple):
    pressure: float
    liquid: Liquid
    vapour_density: float
    liquid_enthalpy: float
    vapour_enthalpy: float


BRINE, WATER = Liquid(1040, 5.5e-3, 0.46, 3750), Liquid(990, 6e-4, 0.635, 4180)
KELVIN = 273.15
SUPERHEAT, WATER_RISE = 6, 8
CHEVRON, ENLARGEMENT = 60, 1.17  # the plates' angle, and their area over that of flat ones


@cache
def _state(refrigerant):
    return coolprop.AbstractState("HEOS", refrigerant)


@cache
def _curve(text):
    """The points of a catalogue's cell, such as "0:60 1:48", as x and y."""
    return np.array([point.split(":") for point in text.split()], float).T


@lru_cache(4096)
def _saturation(refrigerant, temperature):
    state = _state(refrigerant)
    state.update(coolprop.QT_INPUTS, 1, temperature + KELVIN)
    density, enthalpy, pressure = state.rhomass(), state.hmass(), state.p()
    state.update(coolprop.QT_INPUTS, 0, temperature + KELVIN)
    liquid = Liquid(state.rhomass(), state.viscosity(), state.conductivity(), state.cpmass())
    return Saturation(pressure, liquid, density, state.hmass(), enthalpy)


def _cycle(refrigerant, comp, sub, evaporating, condensing, water_out):
    """The heat taken in, the heat given out, and the work."""
    state = _state(refrigerant)
    low, high = _saturation(refrigerant, evaporating), _saturation(refrigerant, condensing)
    state.update(coolprop.PT_INPUTS, low.pressure, evaporating + KELVIN + SUPERHEAT)
    suction, entropy, density = state.hmass(), state.smass(), state.rhomass()
    state.update(coolprop.PSmass_INPUTS, high.pressure, entropy)
    mass = density * comp["displacement"] / 3600 * (1.02 - 0.025 * high.pressure / low.pressure)
    efficiency = np.interp(high.pressure / low.pressure, *_curve(comp["eta_curve"]))
    work = mass * (state.hmass() - suction) / efficiency
    approach = max(condensing - water_out + WATER_RISE, 0)
    subcooling = high.liquid.heat_capacity * sub["effectiveness"] * approach
    taken = mass * (suction - high.liquid_enthalpy + subcooling)
    return taken, taken + 0.95 * work, work


def _channels(plate, count):
    """The hydraulic diameter, and the cross-section of one side."""
    return 2 * plate["gap"] / ENLARGEMENT, count / 2 * plate["gap"] * plate["width"]


def _liquid_side(plate, count, mass, liquid):
    """The film coefficient, the loss of head, and the exchanger's area."""
    diameter, section = _channels(plate, count)
    flux = mass / section
    reynolds = flux * diameter / liquid.viscosity
    prandtl = liquid.viscosity * liquid.heat_capacity / liquid.conductivity
    friction = fluids.friction_plate_Martin_VDI(reynolds, CHEVRON)
    drop = friction * plate["length"] / diameter * flux * flux / 2 / liquid.density
    film = ht.Nu_plate_Martin(reynolds, prandtl, CHEVRON) * liquid.conductivity / diameter
    return film, drop / 1e3, (count - 2) * plate["width"] * plate["length"] * ENLARGEMENT


def _evaporating(refrigerant, plate, count, flow, heat, brine_in):
    mass, state = flow / 3600 * BRINE.density, _state(refrigerant)
    film, _, area = _liquid_side(plate, count, mass, BRINE)
    pressure = _saturation(refrigerant, brine_in - 5).pressure
    boiling = 1.5 * ht.Cooper(pressure, state.p_critical(), state.molar_mass() * 1e3, q=heat / area)
    capacity = mass * BRINE.heat_capacity
    transfer_units = 0.8 * area / (1 / film + 1 / boiling) / capacity
    return brine_in - heat / (capacity * (1 - math.exp(-transfer_units)))


def _condensing(refrigerant, plate, count, heat, water_out):
    mass = heat / WATER.heat_capacity / WATER_RISE
    film, _, area = _liquid_side(plate, count, mass, WATER)
    saturated = _saturation(refrigerant, water_out + 4)
    liquid, (diameter, section) = saturated.liquid, _channels(plate, count)
    flux = heat / (saturated.vapour_enthalpy - saturated.liquid_enthalpy) / section
    condensation = 5 * ht.Boyko_Kruzhilin(
        m=flux * math.pi * diameter * diameter / 4,
        rhog=saturated.vapour_density,
        rhol=liquid.density,
        kl=liquid.conductivity,
        mul=liquid.viscosity,
        Cpl=liquid.heat_capacity,
        D=diameter,
        x=0.5,
    )
    transfer_units = area / (1 / film + 1 / condensation) / (mass * WATER.heat_capacity)
    return water_out - WATER_RISE + WATER_RISE / (1 - math.exp(-transfer_units))


def brine(pump, evap, n_evap):
    def spare_head(flow):
        drop = _liquid_side(evap, n_evap, flow / 3600 * BRINE.density, BRINE)[1]
        return np.interp(flow, *_curve(pump["curve"])) - 6 * flow**1.8 - drop

    return {"flow": brentq(spare_head, 0.05, 6), "w_pump": pump["power"]}


def compressor(refrigerant, comp, sub, te, tc, water_out):
    taken, given, work = _cycle(refrigerant, comp, sub, te, tc, water_out)
    return {"cost": 180 if refrigerant == "R290" else 0, "qe": taken, "qc": given, "w": work}


def evaporator(refrigerant, evap, n_evap, flow, qe, brine_in):
    te = _evaporating(refrigerant, evap, n_evap, flow, qe, brine_in)
    return {"cost": evap["base"] + n_evap * evap["per_plate"], "te": te}


def condenser(refrigerant, cond, n_cond, qc, water_out):
    tc = _condensing(refrigerant, cond, n_cond, qc, water_out)
    bar = _saturation(refrigerant, tc).pressure / 1e5
    cost = cond["base"] + n_cond * cond["per_plate"]
    return {"cost": cost, "tc": tc, "p_use": bar / cond["rating"]}


def rating(w_pump, qc, w, share):
    """Over all cases."""
    return {"scop": 1 / np.sum(np.multiply(share, np.add(w, w_pump)) / qc)}

"""Cheapest multicopter that hovers for 25 minutes with 2 kg aboard.

The motors come from a catalogue, the take-off mass feeds back to the rotors, and the battery's
model fails where the load would collapse its voltage.
"""

import math

PAYLOAD, GRAVITY, AIR = 2.0, 9.81, 1.2


def rotor(mass, rotors, diameter):
    area = rotors * math.pi * diameter**2 / 4
    shaft_power = (mass * GRAVITY) ** 1.5 / math.sqrt(2 * AIR * area) / 0.65
    return {"cost": 260 * rotors * diameter**2, "shaft_power": shaft_power}


def drive(motor, rotors, shaft_power):
    return {
        "cost": rotors * motor["price"],
        "power": shaft_power / motor["efficiency"],
        "drive_mass": rotors * motor["mass"],
        "load": 1.8 * shaft_power / rotors / motor["rating"],
    }


def battery(energy, power):
    voltage = (1 + math.sqrt(1 - power / energy / 8)) / 2  # as a share of that with no load
    minutes = 60 * 0.8 * energy * voltage / power
    return {"cost": 0.9 * energy, "battery_mass": energy / 190, "minutes": minutes}


def frame(rotors, diameter, tube, drive_mass, battery_mass):
    arm = 0.55 * diameter / math.sin(math.pi / rotors)
    structure = 0.3 + rotors * (4.9e-3 * tube * arm + 0.25 * diameter**2)
    mass = PAYLOAD + structure + drive_mass + battery_mass
    stress = 3 * mass * GRAVITY / rotors * arm * 1000 / (math.pi * tube**2 / 4)
    return {"cost": 90 * structure, "mass": mass, "stress": stress}

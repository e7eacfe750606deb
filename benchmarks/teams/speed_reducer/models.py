"""Lightest single-stage gearbox: a gear pair and its two shafts.

The three parts share face width, tooth module and the integer tooth count.
Each shaft has its own length and diameter. No coupling variables.
"""

import math


def gears(face_width, module, teeth):
    section = face_width * module**2
    return {
        "cost": 0.7854 * section * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934),
        "bending": 1 - 27 / (section * teeth),
        "contact": 1 - 397.5 / (section * teeth**2),
        "pinion_size": 1 - module * teeth / 40,
        "too_narrow": 1 - 5 * module / face_width,
        "too_wide": 1 - face_width / (12 * module),
    }


def _shaft(face_width, pinion, length, diameter, torsion, strength, seat):
    moment = math.sqrt((745 * length / pinion) ** 2 + torsion)
    return {
        "cost": diameter**2 * (7.4777 * diameter + 0.7854 * length - 1.508 * face_width),
        "deflection": 1 - 1.93 * length**3 / (pinion * diameter**4),
        "stress": 1 - moment / (strength * diameter**3),
        "clearance": 1 - (seat * diameter + 1.9) / length,
    }


def shaft1(face_width, module, teeth, length1, diameter1):
    return _shaft(face_width, module * teeth, length1, diameter1, 16.9e6, 110, 1.5)


def shaft2(face_width, module, teeth, length2, diameter2):
    return _shaft(face_width, module * teeth, length2, diameter2, 157.5e6, 85, 1.1)

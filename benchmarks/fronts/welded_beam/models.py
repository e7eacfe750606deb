"""A bar that is welded to a wall, and carries 6,000 lb at 14 inches from it."""

import math

LOAD, OVERHANG = 6000, 14


def weld(leg, seam, height, width):
    radius = math.hypot(seam, leg + height) / 2
    polar = math.sqrt(2) * leg * seam * (seam**2 / 12 + (leg + height) ** 2 / 4)
    direct = LOAD / (math.sqrt(2) * leg * seam)
    twisting = LOAD * (OVERHANG + seam / 2) * radius / polar
    shear = math.sqrt(direct**2 + twisting**2 + direct * twisting * seam / radius)
    return {"cost": 1.10471 * leg**2 * seam, "shear": shear, "leg_use": leg / width}


def bar(seam, height, width):
    return {
        "cost": 0.04811 * height * width * (OVERHANG + seam),
        "deflection": 2.1952 / (width * height**3),
        "bending": 6 * LOAD * OVERHANG / (width * height**2),
        "buckling": 64746.022 * (1 - 0.0282346 * height) * height * width**3,
    }

"""Cheapest cylindrical air receiver with hemispherical heads.

Shell and head plates come in sixteenths of an inch; radius and length are continuous.
Shell, heads and the capacity requirement share the radius.
"""

import math


def shell(shell_plate, radius, length):
    material = 0.6224 * shell_plate * radius * length
    welding = shell_plate**2 * (3.1661 * length + 19.84 * radius)
    return {"cost": material + welding, "hoop": shell_plate - 0.0193 * radius}


def heads(head_plate, radius):
    return {
        "cost": 1.7781 * head_plate * radius**2,
        "hoop": head_plate - 0.00954 * radius,
    }


def capacity(radius, length):
    volume = math.pi * radius**2 * (length + 4 * radius / 3)
    return {"volume": volume / 1_296_000 - 1}

"""A steel pipe from the pump to the tank."""

from math import pi

LENGTH = 120  # m
FRICTION = 0.022  # Darcy's factor


def evaluate(flow, lift, bore):
    velocity = flow / (pi * bore**2 / 4)
    loss = FRICTION * LENGTH / bore * velocity**2 / (2 * 9.81)
    return {"cost": LENGTH * (4 + 110 * bore), "head": lift + loss, "velocity": velocity}

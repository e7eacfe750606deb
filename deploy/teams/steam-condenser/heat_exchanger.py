"""A vertical shell-and-tube condenser: steam at 140 °F, and water that enters at 85 °F."""

from math import exp, log, pi, sqrt


def evaluate(required_capacity, water_flow, head, tube, tubes, passes, tube_length):
    outside, bore = tube["od"], tube["bore"]  # in
    velocity = 0.4085 * water_flow * passes / (tubes * bore**2)  # ft/s
    reynolds = velocity * (bore / 12) / 7.8e-6
    water_film = 0.023 * reynolds**0.8 * 4.84**0.4 * 0.36 / (bore / 12)  # Dittus-Boelter
    wall = outside * log(outside / bore) / (24 * tube["k_wall"])
    transfer = 1 / (1 / 1200 + 0.0005 + wall + outside / (bore * water_film))
    area = pi * outside * tube_length * tubes / 12
    heat_rate = 500 * water_flow  # Btu/h per °F
    friction = 0.184 * reynolds**-0.2 * 12 * tube_length / bore
    shell = 1.8 * outside * sqrt(tubes) + 3  # its diameter, in
    bundle_weight = tubes * tube_length * (tube["weight"] + 0.34 * bore**2)  # full of water
    bundle_cost = tubes * (tube_length * tube["price"] + 10)
    return {
        "cost": bundle_cost + 5 * shell * tube_length + (2 + 0.25 * passes) * shell**2,
        "hx_weight": bundle_weight + 3.2 * shell * tube_length + 1.2 * shell**2,
        "hx_footprint": (shell + 4) ** 2,
        "duty": 55 * heat_rate * (1 - exp(-transfer * area / heat_rate)) / 3412,  # kW
        "head_needed": 30 + passes * (friction + 4) * velocity**2 / 64.4,
        "velocity": velocity,
        "velocity_share": velocity / tube["max_velocity"],
    }

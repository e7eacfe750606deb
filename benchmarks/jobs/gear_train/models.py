"""A reverted gear train behind a belt. Teeth are rated by Lewis's and Hertz's formulas."""

import numpy as np

MOTOR_RPM = 1440
SERVICE = 1.25
PRESSURE_ANGLE = np.radians(20)


def belt(sheave, pulley):
    return {"cost": 30 + 0.0011 * pulley**2, "input_rpm": 0.985 * MOTOR_RPM * sheave / pulley}


def _mesh(pinion, wheel, rpm, power):
    """The results of a stage, its output speed, and its centre distance. Lengths are in mm."""
    module, teeth = pinion["module"], (pinion["teeth"], wheel["teeth"])
    ratio, diameter = teeth[1] / teeth[0], module * teeth[0]
    face = np.minimum(pinion["face"], wheel["face"])
    speed = np.pi * diameter * rpm / 6e4
    ground = (pinion["finish"] == "ground") & (wheel["finish"] == "ground")
    dynamic = np.where(ground, np.sqrt(1 + np.sqrt(speed) / 5.56), 1 + speed / 6.1)  # Barth
    force = SERVICE * dynamic * 1e3 * power / speed
    bending = [
        force / (face * module * (0.484 - 2.87 / gear["teeth"])) / gear["bending_mpa"]
        for gear in (pinion, wheel)
    ]
    modulus = 1 / (0.91 * np.pi * (1e-3 / pinion["modulus_gpa"] + 1e-3 / wheel["modulus_gpa"]))
    sine, cosine = np.sin(PRESSURE_ANGLE), np.cos(PRESSURE_ANGLE)
    hertz = np.sqrt(modulus * force / (face * diameter) * 2 / (sine * cosine) * (1 + 1 / ratio))
    action = sum(np.sqrt((z / 2 + 1) ** 2 - (z / 2 * cosine) ** 2) - z / 2 * sine for z in teeth)
    results = {
        "cost": pinion["price"] + wheel["price"],
        "meshes": module == wheel["module"],
        "bending_use": np.maximum(*bending),
        "pitting_use": hertz / np.minimum(pinion["contact_mpa"], wheel["contact_mpa"]),
        "contact_ratio": action / (np.pi * cosine),
    }
    return results, rpm / ratio, (diameter + wheel["module"] * teeth[1]) / 2


def first_stage(pinion_1, wheel_1, input_rpm, power):
    results, rpm, centres = _mesh(pinion_1, wheel_1, input_rpm, power)
    return results | {"layshaft_rpm": rpm, "centres_1": centres}


def second_stage(pinion_2, wheel_2, layshaft_rpm, power):
    results, rpm, centres = _mesh(pinion_2, wheel_2, layshaft_rpm, power)
    return results | {"final_rpm": rpm, "centres_2": centres}


def housing(centres_1, centres_2, final_rpm):
    return {
        "cost": 40 + 0.0035 * np.maximum(centres_1, centres_2) ** 2,
        "offset": centres_1 - centres_2,
        "final_rpm": final_rpm,
    }

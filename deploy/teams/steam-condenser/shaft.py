"""The pump's shaft: the sheave overhangs one bearing, and the impeller the other."""

from math import hypot, pi, sqrt

SPAN, SHEAVE_ARM, IMPELLER_ARM = 12, 4, 8  # in
SHOCK = 1.5


def evaluate(pump_speed, motor_rating, belt_pull, pump_weight, shaft):
    diameter = shaft["diameter"]
    rigidity = 29e6 * pi * diameter**4 / 64
    torque = 63025 * motor_rating / pump_speed
    moment = SHEAVE_ARM * belt_pull
    strength = min(0.3 * shaft["yield_strength"], 0.18 * shaft["tensile_strength"])
    stiffness = 3 * rigidity / (IMPELLER_ARM**2 * (SPAN + IMPELLER_ARM))
    whirling_weight = 0.08 * pump_weight + 0.45 * diameter**2
    return {
        "cost": shaft["price"],
        "shaft_critical_speed": 187.6 * sqrt(stiffness / whirling_weight),
        "shear_stress": 16 * SHOCK * hypot(moment, torque) / (pi * diameter**3),
        "allowed_stress": 0.75 * strength,  # a keyway takes a quarter
        "sheave_deflection": belt_pull * SHEAVE_ARM**2 * (SPAN + SHEAVE_ARM) / (3 * rigidity),
    }

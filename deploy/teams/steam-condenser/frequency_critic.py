"""Keeps the running speeds away from the platform's and the shaft's natural frequencies."""

from math import sqrt


def evaluate(
    pump_speed,
    motor_speed,
    shaft_critical_speed,
    platform_stiffness,
    platform_weight,
    hx_weight,
    pump_weight,
    motor_weight,
):
    moving_weight = 1.15 * (hx_weight + pump_weight + motor_weight) + 0.5 * platform_weight
    frequency = 187.6 * sqrt(platform_stiffness / moving_weight)  # cycles a minute
    return {
        "motor_separation": abs(frequency / motor_speed - 1),
        "pump_separation": abs(frequency / pump_speed - 1),
        "shaft_whirl": shaft_critical_speed / pump_speed,
    }

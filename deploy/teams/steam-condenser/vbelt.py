"""A V-belt drive, sized for the motor's nameplate power. The pump's sheave is made to order."""

from math import asin, degrees, log10, pi, sqrt


def evaluate(platform_side, pump_speed, motor_speed, motor_rating, belt, sheave, belts):
    driver = sheave["diameter"]  # in
    driven = driver * motor_speed / pump_speed
    small, radii = min(driver, driven), (driver + driven) / 2
    belt_speed = pi * driver * motor_speed / 12  # ft/min
    free = belt["length"] - pi * radii
    centres = max(1, (free + sqrt(max(0, free**2 - 2 * (driven - driver) ** 2))) / 4)
    wrap = pi - 2 * asin(min(1, abs(driven - driver) / (2 * centres)))
    pace = driver * motor_speed / 1000
    per_belt = pace * (
        belt["c1"] - belt["c2"] / small - belt["c3"] * pace**2 - belt["c4"] * log10(pace)
    )
    correction = 1.25 * (1 - 5 ** (-wrap / pi)) * (belt["length"] / belt["ref_length"]) ** 0.2
    return {
        "cost": belts * belt["price"] + belt["sheave_price"] * (belts + 1) * (driver + driven),
        "belt_pull": 1.5 * 33000 * motor_rating / belt_speed,
        "small_sheave": small,
        "least_for_belt": belt["min_sheave"],
        "motor_sheave": driver,
        "least_for_motor": 2 * (1750 * motor_rating / motor_speed) ** 0.3,
        "centres": centres,
        "least_centres": max(12, radii + 1),
        "wrap_angle": degrees(wrap),
        "drive_length": centres + radii,
        "service_factor": belts * per_belt * correction / motor_rating,
        "belt_speed": belt_speed,
    }

"""A horizontal ball-screw axis with a trapezoidal move. Inertias are in kg cm^2, torques in N m."""

from math import pi

MASS, STROKE, SPAN = 240.0, 0.6, 1.0  # kg, m, m between bearings
MOVE, CYCLE = 0.75, 0.95  # s
DRAG = 950.0  # N, of guides, seals and the tool


def _mean(ramp_up, cruise, ramp_down, t_acc, power):
    total = (
        t_acc * (abs(ramp_up) ** power + abs(ramp_down) ** power)
        + (MOVE - 2 * t_acc) * cruise**power
    )
    return (total / CYCLE) ** (1 / power)


def spindle(screw, t_acc):
    speed = STROKE / (MOVE - t_acc)
    arm, d = screw["lead"] / 2e3 / pi, screw["diameter"]
    rpm = 6e4 * speed / screw["lead"]
    push = MASS * speed / t_acc
    load = 1.2 * _mean(DRAG + push, DRAG, DRAG - push, t_acc, 3) * (CYCLE / MOVE) ** (1 / 3)
    turns_per_hour = 3600 / CYCLE * STROKE * 1e3 / screw["lead"]
    return {
        "cost": screw["price"],
        "screw_rpm": rpm,
        "drag_torque": DRAG * arm / 0.9 + 0.008 * d,
        "load_inertia": 1e4 * (MASS * arm**2 + 7850 * pi / 32 * (d / 1e3) ** 4 * SPAN),
        "whip": rpm / (0.8 * 187 * 0.84 * d / SPAN**2),
        "dn": rpm * d,
        "life": 1e6 * (screw["rating"] / load) ** 3 / turns_per_hour,
    }


def reducer(gearbox, screw, t_acc, screw_rpm, drag_torque, load_inertia):
    ratio = gearbox["ratio"]
    torque = drag_torque + 1e-4 * load_inertia * screw_rpm * pi / 30 / t_acc
    return {
        "cost": gearbox["price"],
        "torque_use": torque / gearbox["torque"],
        "speed_use": screw_rpm * ratio / gearbox["rpm"],
        "motor_rpm": screw_rpm * ratio,
        "shaft_torque": drag_torque / ratio / gearbox["efficiency"],
        "shaft_inertia": gearbox["inertia"] + load_inertia / ratio**2,
        "accuracy": screw["error"] + 1e3 * screw["lead"] * gearbox["backlash"] / 21600,
    }


def machine(motor, gearbox, t_acc, motor_rpm, shaft_torque, shaft_inertia):
    omega, speed = motor_rpm * pi / 30, motor_rpm / motor["rpm"]
    ramp = 1e-4 * (motor["inertia"] + shaft_inertia) * omega / t_acc
    peak = shaft_torque + ramp
    rms = _mean(peak, shaft_torque, shaft_torque - ramp, t_acc, 2)
    braking = ramp - shaft_torque
    return {
        "cost": motor["price"],
        "fits": motor["flange"] == gearbox["flange"],
        "speed": speed,
        "winding": 40 + 85 * (rms / motor["torque"]) ** 2 + 18 * speed**1.5,
        "peak_use": peak / motor["peak"],
        "inertia_ratio": shaft_inertia / motor["inertia"],
        "rms_amps": rms / motor["kt"],
        "peak_amps": peak / motor["kt"],
        "peak_kw": peak * omega / 1e3,
        "regen_watts": (braking + abs(braking)) / 2 * omega * t_acc / 2 / CYCLE,
    }


def amplifier(drive, motor, rms_amps, peak_amps, peak_kw, regen_watts):
    return {
        "cost": drive["price"] + 38 * peak_kw,  # with its share of the supply
        "reads_encoder": motor["feedback"] in drive["feedback"].split("/"),
        "rms_use": rms_amps / drive["amps"],
        "peak_use": peak_amps / drive["peak_amps"],
        "regen_use": regen_watts / drive["regen"],
    }

"""The square platform: a steel deck on parallel beams, loaded at mid-span."""

MODULUS, DENSITY = 29e6, 0.284  # of steel: psi, lb/in³


def evaluate(
    platform_side,
    max_deflection,
    hx_weight,
    pump_weight,
    motor_weight,
    hx_footprint,
    pump_footprint,
    motor_footprint,
    beam,
    beams,
    deck,
):
    side = platform_side
    load = 1.15 * (hx_weight + pump_weight + motor_weight)  # with drive, shaft and piping
    weight = (beams + 3) * beam["weight"] * side / 12 + DENSITY * deck * side**2
    stiffness = 48 * MODULUS * beams * beam["inertia"] / side**3
    span = side / (beams - 1)
    sag = (100 / 144 + DENSITY * deck) * span**4 * 10.92 / (384 * MODULUS * deck**3)
    return {
        "cost": weight + 15 * beams,
        "platform_stiffness": stiffness,
        "platform_weight": weight,
        "deflection": (load + 0.625 * weight) / stiffness,
        "beam_stress": (load / 4 + weight / 8) * side / (beams * beam["modulus"]),
        "floor_space": 1.25 * (hx_footprint + pump_footprint + motor_footprint),
        "deck_area": side**2,
        "span_to_sag": span / sag,
    }

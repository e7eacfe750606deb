"""A centrifugal pump, scaled by the affinity laws from its best point at 1750 rpm."""

SUCTION_HEAD = 20  # ft, offered by the site


def evaluate(required_capacity, water_flow, pump_speed, pump, trim):
    speed = pump_speed / 1750
    scale = trim * speed
    share = water_flow / (pump["q_bep"] * scale)  # of the best-efficiency flow
    suction_needed = pump["npsh_bep"] * speed**2 * (0.5 + 0.5 * (share * trim) ** 2)
    efficiency = pump["efficiency"] * (0.75 + 0.25 * trim)
    best_power = pump["q_bep"] * pump["h_bep"] * scale**3 / (3960 * efficiency)
    return {
        "cost": pump["price"],
        "head": max(0, pump["h_bep"] * scale**2 * (1.25 - 0.25 * share**2)),
        "pump_power": best_power * (0.5 + 0.5 * share),
        "pump_weight": pump["weight"],
        "pump_footprint": pump["footprint"],
        "rated_speed": pump["max_speed"],
        "water_rise": 3412 * required_capacity / (500 * water_flow),  # °F
        "flow_share": share,
        "suction_ratio": SUCTION_HEAD / suction_needed,
    }

"""An induction motor, bought as it comes."""

BELT_EFFICIENCY = 0.95


def evaluate(pump_power, motor):
    return {
        "cost": motor["price"],
        "motor_speed": motor["speed"],
        "motor_rating": motor["rating"],
        "motor_weight": motor["weight"],
        "motor_footprint": motor["footprint"],
        "motor_load": pump_power / (BELT_EFFICIENCY * motor["rating"]),
    }

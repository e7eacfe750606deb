"""Branch and bound over every discrete choice. The mount's cost and the ground taken both rise
with the tilt, so the best tilt is the least that harvests enough, which has a closed form.
"""

import numpy as np
from models import BEAM, BEST_TILT, DIFFUSE, MOUNTS, charger


def in_the_best_sun(designs):
    designs["sun_hours"] = DIFFUSE + BEAM
    designs.keep(designs["array_watts"] * designs["sun_hours"] >= designs["charge_energy"])


def with_the_least_to_come(designs):
    flat = min(price for price, _, _ in MOUNTS.values())
    area = designs["series"] * designs["strings"] * designs["module"]["area"]
    designs.bound += flat * area + designs.columns["controller"]["price"].min()


def least_tilt(designs):
    inputs = {name: designs[name] for name in designs.team.agents["charger"].inputs}
    hours = 1 / charger(**inputs | {"sun_hours": 1})["coverage"]
    cosine = (hours / MOUNTS[designs["mount"]][2] - DIFFUSE) / BEAM
    designs.solve_for("tilt", np.maximum(BEST_TILT - np.degrees(np.arccos(cosine)), 10))


PLAN = [
    *("inverter", "bus", "supply", "battery", "battery_strings", "storage"),
    *("module", "series", "strings", "wire", "array", in_the_best_sun, with_the_least_to_come),
    *("controller", "charger", "mount", least_tilt, "site", "charger"),
]

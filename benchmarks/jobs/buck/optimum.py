"""Branch and bound over every choice. Losses rise with the sink's temperature, so the switches are
first screened on a sink at ambient. The loop is then closed for each survivor.
"""

import numpy as np
from models import AMBIENT, peak_amps


def unsaturated(designs):
    inductor = designs["inductor"]
    designs.keep(peak_amps(inductor, designs["frequency"]) / inductor["saturation_amps"] <= 1.15)


def cheapest_capacitors(designs):
    """Nothing else reads them, so each choke and frequency needs only its cheapest bank."""
    order = designs.bound.argsort()
    pairs = np.c_[designs.values["inductor"], designs["frequency"]][order]
    designs.keep(order[np.unique(pairs, axis=0, return_index=True)[1]])
    designs["sink_temp"] = AMBIENT


def close_the_loop(designs):
    designs.call("cooling")
    designs.settle("sink_temp", ["high_side", "low_side", "cooling"])


PLAN = [
    *("inductor", "frequency", unsaturated, "choke"),
    *("capacitor", "capacitors", "smoothing", cheapest_capacitors),
    *("low_fet", "low_side", "high_fet", "high_side", "rating", "heat_sink", close_the_loop),
    *("high_side", "low_side", "cooling", "rating"),
]

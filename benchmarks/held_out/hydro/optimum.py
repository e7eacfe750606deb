"""Branch and bound over every discrete choice. While the head loss is within its limit, the power
and every limited value rise with the flow, so the best flow is the largest that is acceptable,
which bisection finds. Choices are first screened at the least flow that could beat the incumbent.
"""

import numpy as np
from models import LOWER, G

AGENTS = ["penstock", "turbine", "generation", "transmission", "accounts"]


def least_flow(designs):
    ideal = 1e-3 * G * LOWER[1] * designs.columns["runner"]["efficiency"].max()  # kW for each L/s
    designs["flow"] = max(-designs.incumbent / ideal, 10.0)


def screen(count):
    def step(designs):
        least_flow(designs)
        for agent in AGENTS[:count]:
            designs.call(agent)
        spent = sum(value for name, value in designs.values.items() if name.endswith("_cost"))
        designs.keep(np.broadcast_to(spent <= designs["budget"], len(designs)))

    return step


def largest_flow(designs):
    designs["low"], designs["high"] = np.full(len(designs), designs["flow"]), 90.0
    designs["power"] = designs["delivered"]
    for _ in range(40):
        flow = designs["flow"] = (designs["low"] + designs["high"]) / 2
        met = np.all([designs.evaluate(agent) for agent in AGENTS], axis=0)
        designs["low"] = np.where(met, flow, designs["low"])
        designs["high"] = np.where(met, designs["high"], flow)
        designs["power"] = np.where(met, designs["delivered"], designs["power"])
        # A further L/s never gives more than the water's whole power.
        most = designs["power"] + 1e-3 * G * LOWER[1] * (designs["high"] - designs["low"])
        designs.keep(most >= max(designs["power"].max(initial=0), -designs.incumbent))
    designs["flow"], designs.bound = designs["low"], -designs["power"]


PLAN = [
    *("upper_pipe", "lower_pipe", screen(1), "runner", "generator", "jets", screen(3)),
    *("link", "cable", screen(5), largest_flow, *AGENTS),
]

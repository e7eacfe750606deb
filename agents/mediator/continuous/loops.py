"""Closing feedback loops by substitution, which reaches a rounded result where slopes cannot."""

import math

from lteam.agents import settings
from lteam.agents.mediator.lockstep import Path, Trial
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.limits import EQUALITY
from lteam.protocol.problem.wiring import Wiring


def close_loops(wiring: Wiring, design: Design) -> Path[Design]:
    """Assume what was produced, sweep after sweep, for as long as that narrows the gaps."""
    narrowest = math.inf
    for _ in range(settings.SWEEPS):
        produced, gap = {}, 0.0
        for name in wiring.feedback:
            part, assumed = wiring.producer[name], float(design.values[name])
            value = design.calls[part].outputs[wiring.parts[part].outputs.index(name)]
            produced[name] = wiring.domains[name].nearest(value)
            if abs(value - assumed) > (wiring.domains[name].tolerance or 0.0):
                gap += abs(value - assumed) / (abs(value) + abs(assumed) or 1.0)
        if gap < EQUALITY / 2 or gap > settings.SWEEP_GROWTH * narrowest:
            break
        narrowest = min(narrowest, gap)
        chosen = {name: design.values[name] for name in wiring.chosen}
        swept: Design | None = yield Trial(chosen | produced, design)
        if swept is None:
            break
        design = swept
    return design

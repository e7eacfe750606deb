"""Leaps from the end of a descent to other combinations of discrete values."""

import numpy as np

from lteam.agents.arrays import Box
from lteam.agents.quotes.descent import Descent
from lteam.agents.quotes.market import Market
from lteam.agents.quotes.paths import Path, Trial
from lteam.agents.quotes.probes import doubtful, probe
from lteam.agents.quotes.rounding import plan_sizes
from lteam.agents.quotes.space import Sizes
from lteam.agents.quotes.step import Step

PATIENCE = 6  # leaps in a row that may gain nothing
REACH = 0.3  # of the first; each miss halves it


def leap(descent: Descent, tolerance: float, tried: set[Sizes]) -> Path[None]:
    """Try untried sizes nearby, for as long as the quotes see hope in them.

    A change of size often pays only after the continuous values have followed it, so each leap
    is judged by a descent of its own.
    """
    space, misses, probed = descent.space, 0, False
    while space.discrete and misses < PATIENCE:
        design = descent.design = descent.best or descent.design
        tried.add(space.sizes(design.values))
        market = Market(space, design, descent.allowance)
        step = plan_sizes(market, _box(market, REACH / 2**misses), sorted(tried))
        if step is None:
            return
        least = tolerance * abs(design.score)
        if not probed:
            probed, inputs = True, doubtful(market, step, REACH / 2, least / market.unit, True)
            if (yield from probe(space, design, inputs)):
                continue
        if not _hopeful(market, step, least if descent.best else -np.inf):
            return
        misses += 1
        choices = market.choices(step.offset)
        tried.add(space.sizes(choices))
        if trial := (yield Trial(choices, design)):
            branch = Descent(space, trial, descent.allowance, REACH)
            if space.smooth:
                yield from branch.run(tolerance, resize=False, rival=descent.record)
            if branch.record < descent.record - least:
                misses, probed = 0, False
            if branch.record < descent.record:
                descent.best, descent.radius = branch.best, branch.radius


def _hopeful(market: Market, step: Step, least: float) -> bool:
    """Whether, with luck, the step saves `least` and misses the limits by no more than now."""
    errors = market.expand(step.offset).errors
    luck = errors[0] + np.abs(step.multipliers).clip(max=3) @ errors[1:]
    missed = (market.shortfall(step.rows) - 2 * errors[1:]).clip(min=0).sum()
    feasible = missed < market.shortfall(market.rows).sum() + 1e-6
    return bool(feasible and (luck - step.score) * market.unit > least)


def _box(market: Market, radius: float) -> Box:
    """Continuous values keep their full reach, and every discrete one can go to its neighbours."""
    low, high = market.box(REACH)
    for n in market.space.discrete:
        near = market.space.extents[market.space.free[n]].domain.around(market.centre[n], 1)
        ends = [market.axes[n].offset(market.centre[n], float(value)) for value in near]
        low[n], high[n] = min(max(low[n], -radius), ends[0]), max(min(high[n], radius), ends[-1])
    return low, high

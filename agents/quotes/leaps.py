"""Leaps from the end of a descent to other combinations of discrete values."""

import numpy as np

from lteam.agents.quotes.descent import Descent
from lteam.agents.quotes.market import Market
from lteam.agents.quotes.paths import Path, Trial
from lteam.agents.quotes.probes import doubtful
from lteam.agents.quotes.rounding import plan_sizes
from lteam.agents.quotes.space import Sizes
from lteam.agents.quotes.step import Box, shortfall
from lteam.agents.quotes.tune import T

PATIENCE = int(T("patience", 6))  # leaps in a row that may gain nothing
REACH = T("leap", 0.3)


def leap(descent: Descent, tolerance: float, tried: set[Sizes]) -> Path[None]:
    """Try untried sizes nearby, for as long as the quotes see hope in them.

    A change of size often pays only after the continuous values have followed it, so each leap
    is judged by a descent of its own.
    """
    space, misses, probed = descent.space, 0, False
    while space.discrete and misses < PATIENCE:
        descent.design = descent.best or descent.design
        tried.add(space.sizes(descent.design.values))
        market = Market(space, descent.design, descent.allowance)
        step = plan_sizes(market, _box(market, REACH * T("leapfall", 0.5) ** misses), sorted(tried))
        if step is None:
            return
        least = tolerance * abs(descent.design.score) / market.unit
        if not probed:
            probed = True
            if (yield from descent.probe(doubtful(market, step, T("leapreach", 0.15), least, True))):
                continue
        errors = market.expand(step.offset).errors
        luck = T("bonus", 1.0) * (errors[0] + np.abs(step.multipliers).clip(max=3) @ errors[1:])
        if T("trace", 0):
            print(f"  leap n={space.search.spent} rec={descent.record} {step.score*market.unit:.4g} bonus {luck*market.unit:.4g} {shortfall(market, step.rows).sum():.2g}", *market.choices(step.offset).values())
        excess = (shortfall(market, step.rows) - 2 * errors[1:]).clip(min=0).sum()
        if excess > shortfall(market, market.rows).sum() + 1e-6 or (descent.best and step.score > luck - least):
            return
        misses += 1
        choices = market.choices(step.offset)
        tried.add(space.sizes(choices))
        if trial := (yield Trial(choices, descent.design)):
            branch = Descent(space, trial, descent.allowance, REACH)
            if space.smooth:
                yield from branch.run(tolerance, resize=False, rival=descent.record)
            if branch.record < descent.record:
                if branch.record < descent.record - least * market.unit:
                    misses, probed = 0, False
                descent.best, descent.radius = branch.best, branch.radius


def _box(market: Market, radius: float) -> Box:
    """Continuous values keep their full reach, and every discrete one can go to its neighbours."""
    low, high = market.box(REACH)
    for n in market.space.discrete:
        near = market.space.ladders[market.space.free[n]].around(market.centre[n], 1)
        ends = [market.axes[n].offset(market.centre[n], float(value)) for value in near]
        low[n], high[n] = min(max(low[n], -radius), ends[0]), max(min(high[n], radius), ends[-1])
    return low, high

"""What a planned step promises, and whether the quotes promise more somewhere else."""

from dataclasses import dataclass, replace

import numpy as np

from lteam.agents.quotes.market import Market
from lteam.agents.quotes.step import PRICE, Step, plan

NEAR = 0.05  # two designs that are no further apart than this lie in one valley
DEEPER = 0.05  # the share of the score that another valley must promise to save
LOOKS = 4  # the variables along which one survey looks


@dataclass(frozen=True)
class Outlook:
    """Scores are in the team's own units."""

    hope: float  # the score after the step
    gain: float  # what it saves, beyond the cost of mending the rows that are missed now
    size: float  # what tolerances on the score are relative to
    missed: float  # the shortfall of all rows, now
    left: float  # and after the step
    feasible: bool

    @classmethod
    def of(cls, market: Market, step: Step) -> "Outlook":
        missed, left = market.shortfall(market.rows), market.shortfall(step.rows).sum()
        pull = np.abs(step.multipliers)
        gain = -step.score - step.multipliers @ (market.rows * (missed > 0)) - 2e-7 * pull.sum()
        # The planner leaves a little undone on a long step, even where nothing holds it back.
        unhindered = pull.max() < PRICE / 2 and left < 0.1 * step.length**2
        return cls(
            hope=market.design.score + step.score * market.unit,
            gain=float(gain) * market.unit,
            size=max(abs(market.design.score), 1e-3 * market.unit),
            missed=float(missed.sum()),
            left=float(left),
            feasible=bool(left < 1e-6 or unhindered),
        )


def survey(market: Market, step: Step, outlook: Outlook) -> Step | None:
    """A step to a deeper valley, if one shows when the planner starts far off. It calls nothing."""
    low, high = box = market.box(20.0)
    best, score = None, step.score - DEEPER * outlook.size / market.unit
    for n in market.space.search.rng.sample(range(market.size), min(market.size, LOOKS)):
        start = step.offset.copy()
        start[n] = (start[n] + (high[n] if 2 * start[n] < low[n] + high[n] else low[n])) / 2
        far = plan(market, box, replace(step, offset=start))
        errors = market.expand(far.offset).errors
        likely = far.score + 0.1 * (errors[0] + np.abs(far.multipliers) @ errors[1:])
        elsewhere = np.abs(far.offset - step.offset).max() > 2 * NEAR
        if likely < score and elsewhere and Outlook.of(market, far).feasible:
            best, score = far, likely
    return best

"""One path downhill: plan a step on the quotes, let the parts judge it, and trust accordingly."""

import math
from collections.abc import Sequence

import numpy as np

from lteam.agents.quotes.market import Market
from lteam.agents.quotes.outlook import NEAR, Outlook, survey
from lteam.agents.quotes.paths import Path, Trial
from lteam.agents.quotes.probes import PROBE, doubtful, probe, unprobed
from lteam.agents.quotes.rounding import pinned, plan_sizes
from lteam.agents.quotes.space import Allowance, Space
from lteam.agents.quotes.step import LOOSE, PRICE, Step, plan
from lteam.protocol.problem.designs import Design

# Shares of the score.
SAME = 0.005  # within which two scores count as one optimum
RIPE = 0.02  # left to gain, when the quotes are good enough to show other valleys
CLOSE = 0.004  # left to gain, when it is time to have an acceptable design in hand
RESERVE = 0.003  # the most that a step gives up in order to be acceptable


class Descent:
    """`design` is where the descent stands, and `best` the best acceptable design on its way."""

    def __init__(self, space: Space, design: Design, allowance: Allowance, radius: float) -> None:
        self.space, self.design, self.allowance, self.radius = space, design, allowance, radius
        self.best = design if space.allows(design, allowance) else None
        self.joined: Descent | None = None  # the earlier descent whose valley it ran into

    @property
    def record(self) -> float:
        return self.best.score if self.best else math.inf

    def run(
        self,
        tolerance: float,
        resize: bool = True,
        rival: float = math.inf,
        ended: Sequence["Descent"] = (),
    ) -> Path[None]:
        """Descend until less than `tolerance` of the score is left to gain.

        Without `resize`, discrete values stay. It gives up once it cannot beat `rival`, or when
        it heads for the place where another descent has ended.
        """
        space = self.space
        while (yield from probe(space, self.design, unprobed(space))):
            pass
        misled = probed = False
        surveys = 2 if resize and not ended and not space.discrete else 0
        for _ in range(60 + 5 * len(space.free)):
            if self.radius < 1e-7:
                return
            market = Market(space, self.design, self.allowance)
            box = market.box(self.radius)
            step = plan_sizes(market, box) if resize else None
            step = step or plan(market, pinned(market, box, market.origin))
            outlook = Outlook.of(market, step)
            if not outlook.feasible and outlook.left > outlook.missed + 1e-6 and step.length > 1e-3:
                self.radius = min(self.radius, step.length) / 2  # too bent for the planner
                continue
            if joined := self._valley(market, step, outlook, ended):
                self.joined = joined
                return
            if surveys and outlook.feasible and outlook.gain < RIPE * outlook.size:
                surveys -= 1
                if far := survey(market, step, outlook):
                    yield from self._attempt(market, far)
                    continue
            stalled, stake = self._verdict(step, outlook, tolerance, rival, market.unit)
            if (stalled or misled) and not probed:
                probed, reach = True, min(self.radius, max(step.length, NEAR))
                inputs = doubtful(market, step, reach, 0.3 * stake, resize)
                if (yield from probe(space, self.design, inputs, min(PROBE, 0.1 * reach))):
                    continue
            if stalled:
                return
            if outlook.feasible:
                step = self._secure(market, step, outlook, tolerance)
            kept = yield from self._attempt(market, step)
            self._trust(kept, step.length)
            misled, probed = kept is not None and kept < 0.3, False

    def _verdict(
        self, step: Step, outlook: Outlook, tolerance: float, rival: float, unit: float
    ) -> tuple[bool, float]:
        """Whether the step is not worth taking, and how wrong the quotes must be to change that."""
        if not outlook.feasible:
            least, mended = 0.01 * min(outlook.missed, 1) + 1e-9, outlook.missed - outlook.left
            return mended < least, max(mended, least) * PRICE
        least = tolerance * outlook.size
        behind = outlook.hope - rival + least
        if behind > 2 * abs(outlook.gain) and step.length < 0.9 * self.radius:
            return True, max(behind, least) / unit
        done = outlook.gain < least and self.record < outlook.hope + 2 * least
        return done, max(outlook.gain, least) / unit

    def _valley(
        self, market: Market, step: Step, outlook: Outlook, ended: Sequence["Descent"]
    ) -> "Descent | None":
        """The earlier descent that this one is about to match, in place or else in score."""
        same, discrete = SAME * outlook.size, self.space.discrete
        nearly_down = abs(outlook.gain) < same and step.length < 0.9 * self.radius
        for other in ended if outlook.feasible else ():
            if other.best and not other.joined and outlook.hope > other.record - same / 2:
                apart = np.abs(market.locate(other.best.values) - step.offset)
                if apart.max() < NEAR and apart[discrete].sum() < 1e-9:
                    return other
                if nearly_down and outlook.hope < other.record + same and self.space.smooth:
                    return other
        return None

    def _secure(self, market: Market, step: Step, outlook: Outlook, tolerance: float) -> Step:
        """Give up a little of a step's gain, so that the parts are likely to accept it."""
        restraint, close = LOOSE, CLOSE * outlook.size
        due = outlook.gain < close and self.record > outlook.hope + 2 * close
        if self.design is not self.best and (due or outlook.gain < tolerance * outlook.size):
            # Only the shortest of steps closes a loop or an equality to six digits.
            restraint = 10.0
            step = plan(market, step.box, restraint=restraint)
        budget = min(RESERVE * outlook.size, 0.3 * abs(self.record - outlook.hope)) / market.unit
        limits = ~market.equal
        most = budget / max(np.abs(step.multipliers[limits]).sum(), 0.1)
        reserve = (np.fmin(market.expand(step.offset).errors[1:], most) + 1e-7) * limits
        if (step.rows < reserve)[limits].any():
            return plan(market, step.box, step, reserve, restraint)
        return step

    def _attempt(self, market: Market, step: Step) -> Path[float | None]:
        """Try a step, and return the share of its promise that it kept; None if a call failed."""
        trial: Design | None = yield Trial(market.choices(step.offset), self.design)
        if trial is None:
            return None
        stood_well = self.design is self.best
        if trial.score < self.record and self.space.allows(trial, self.allowance):
            self.best = trial
        weights = 1.5 * np.abs(step.multipliers) + 0.1
        score, rows = market.measure(trial)
        before = market.shortfall(market.rows) @ weights
        mended = before - market.shortfall(step.rows) @ weights
        # A step that pays for feasibility must count as progress.
        stress = max(1.0, float(1.5 * step.score / mended)) if mended > 0 else 1.0
        promised = stress * mended - step.score
        kept = stress * (before - market.shortfall(rows) @ weights) - score
        if kept > 0 or (trial is self.best and not stood_well):
            self.design = trial
        return float(kept / promised) if promised > 0 else -1.0

    def _trust(self, kept: float | None, length: float) -> None:
        if kept is None:  # the fence moves too, so the radius need not shrink as fast
            self.radius = 0.7 * min(self.radius, max(length, 0.5 * self.radius))
        elif kept < 0.1:
            self.radius = 0.5 * min(self.radius, max(length, 0.1 * self.radius))
        elif kept > 0.6:
            self.radius = max(self.radius, 2 * length)

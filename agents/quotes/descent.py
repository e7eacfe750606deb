"""One path downhill: plan a step on the quotes, let the parts judge it, and trust accordingly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lteam.agents.quotes.market import Market
from lteam.agents.quotes.paths import Path, Probes, Trial
from lteam.agents.quotes.probes import Inputs, doubtful, probe_points, unprobed
from lteam.agents.quotes.rounding import pinned, plan_sizes
from lteam.agents.quotes.space import Allowance, Space
from lteam.agents.quotes.step import PRICE, Step, plan, shortfall
from lteam.protocol.designs import Design
from lteam.agents.quotes.tune import T

PROBE = T("probe", 0.02)  # how far a probe goes, along its axis
SAME = 0.005  # scores that differ by less than this share count as one optimum
NEAR = T("near", 0.05)  # two designs that are no further apart than this lie in one valley


@dataclass(frozen=True)
class Outlook:
    """What a planned step promises. Scores are in the team's own units."""

    hope: float  # the score after it
    gain: float  # what it saves, beyond the cost of mending the limits that are missed now
    size: float  # what tolerances on the score are relative to
    missed: float  # the shortfall of all rows, now
    left: float  # and after it
    feasible: bool

    @classmethod
    def of(cls, market: Market, step: Step) -> "Outlook":
        missed, left = shortfall(market, market.rows), shortfall(market, step.rows).sum()
        pull = np.abs(step.multipliers)
        gain = -step.score - step.multipliers @ (market.rows * (missed > 0)) - 2e-7 * pull.sum()
        return cls(
            hope=market.design.score + step.score * market.unit,
            gain=float(gain) * market.unit,
            size=max(abs(market.design.score), 1e-3 * market.unit),
            missed=float(missed.sum()),
            left=float(left),
            feasible=bool(left < 1e-6 or (pull.max() < PRICE / 2 and left < 0.1 * step.length**2)),
        )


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
        while (yield from self.probe(unprobed(space))):
            pass
        misled = probed = False
        for _ in range(60 + 5 * len(space.free)):
            if self.radius < 1e-7:
                return
            market = Market(space, self.design, self.allowance)
            box = market.box(self.radius)
            step = plan_sizes(market, box) if resize else None
            step = step or plan(market, pinned(market, box, market.origin))
            outlook = Outlook.of(market, step)
            if T("trace", 0):
                print(f"  n={space.search.spent} f={self.design.score:.6g} R={self.radius:.2g} len={step.length:.2g} {misled}", *(f"{k}={v:.5g}" for k, v in vars(outlook).items()))
            if not outlook.feasible and outlook.left > outlook.missed + 1e-6 and step.length > 1e-3:
                self.radius = min(self.radius, step.length) / 2  # too bent for the planner
                continue
            self.joined = self._valley(market, step, outlook, ended)
            if self.joined:
                return
            stalled, stake = self._verdict(market, step, outlook, tolerance, rival)
            if (stalled or misled) and not probed:
                probed = True
                reach = min(self.radius, max(step.length, T("stallreach", 0.05)))
                inputs = doubtful(market, step, reach, T("stake", 0.3) * stake, resize)
                if (yield from self.probe(inputs, min(PROBE, 0.1 * reach))):
                    continue
            if stalled:
                return
            if outlook.feasible:
                step = self._secure(market, step, outlook, tolerance)
            misled, probed = (yield from self._attempt(market, step)) < T("susp", 0.3), False

    def probe(self, inputs: Inputs, distance: float = PROBE) -> Path[bool]:
        """Probe inputs around the design, and say whether that took any new call."""
        space, calls = self.space, self.space.search.calls
        points = probe_points(space, self.design, inputs, distance)
        new = [(part, point) for part in points for point in points[part] if point not in calls[part]]
        yield Probes(points)
        for part, asked in points.items():
            for point in asked:
                if (call := calls[part].get(point)) and call.ok:
                    space.ledgers[part].compare(self.design.calls[part], call)
        return bool(new)

    def _verdict(
        self, market: Market, step: Step, outlook: Outlook, tolerance: float, rival: float
    ) -> tuple[bool, float]:
        """Whether the step is not worth taking, and how wrong the quotes must be to change that."""
        if not outlook.feasible:
            least, mended = 0.01 * min(outlook.missed, 1) + 1e-9, outlook.missed - outlook.left
            return mended < least, max(mended, least) * PRICE
        least = tolerance * outlook.size
        behind = outlook.hope - rival + least
        done = outlook.gain < least and self.record < outlook.hope + 2 * least
        beaten = behind > 2 * abs(outlook.gain) and step.length < 0.9 * self.radius
        return done or beaten, max(outlook.gain, least, behind * beaten if beaten else 0) / market.unit

    def _valley(
        self, market: Market, step: Step, outlook: Outlook, ended: Sequence["Descent"]
    ) -> "Descent | None":
        """The earlier descent that this one is about to match, in place or else in score."""
        same, discrete = SAME * outlook.size, self.space.discrete
        nearly_down = abs(outlook.gain) < same and step.length < 0.9 * self.radius
        for other in ended if outlook.feasible else ():
            if other.best and outlook.hope > other.record - same / 2:
                apart = np.abs(market.locate(other.best.values) - step.offset)
                if apart.max() < NEAR and apart[discrete].sum() < 1e-9:
                    return other
                if nearly_down and outlook.hope < other.record + same and self.space.smooth:
                    return other
        return None

    def _secure(self, market: Market, step: Step, outlook: Outlook, tolerance: float) -> Step:
        """Give up a little of a step's gain, so that the parts are likely to accept it."""
        restraint, close = 1e-5, T("close", 0.004) * outlook.size
        due = outlook.gain < close and self.record > outlook.hope + 2 * close
        if self.design is not self.best and outlook.missed and (due or outlook.gain < tolerance * outlook.size):
            # Only the shortest of steps closes a loop or an equality to six digits.
            restraint = 10.0
            step = plan(market, step.box, restraint=restraint)
        budget = min(T("fair", 0.003) * outlook.size, 0.3 * abs(self.record - outlook.hope))
        limits = ~market.equal
        most = budget / market.unit / max(np.abs(step.multipliers[limits]).sum(), 0.1)
        errors = T("reserve", 1.0) * market.expand(step.offset).errors[1:]
        reserve = (np.minimum(errors, most) + 1e-7) * limits
        if (step.rows < reserve)[limits].any():
            return plan(market, step.box, step, reserve, restraint)
        return step

    def _attempt(self, market: Market, step: Step) -> Path[float]:
        """Try a step, and return the share of its promise that it kept."""
        trial: Design | None = yield Trial(market.choices(step.offset), self.design)
        if trial is None:
            self.radius = T("failshrink", 0.7) * min(self.radius, max(step.length, 0.5 * self.radius))
            return 1.0  # no slope is to blame
        stood_well = self.design is self.best
        if trial.score < self.record and self.space.allows(trial, self.allowance):
            self.best = trial
        weights = T("mult", 1.5) * np.abs(step.multipliers) + T("floor", 0.1)
        score, rows = market.measure(trial)
        before = shortfall(market, market.rows) @ weights
        mended = before - shortfall(market, step.rows) @ weights
        # A step that pays for feasibility must count as progress.
        stress = max(1.0, 1.5 * step.score / mended) if mended > 0 else 1.0
        promised = stress * mended - step.score
        kept = stress * (before - shortfall(market, rows) @ weights) - score
        share = float(kept / promised) if promised > 0 else -1.0
        if T("trace", 0):
            print(f"      trial f={trial.score:.6g} v={shortfall(market, rows).sum():.2g} ok={trial.acceptable} ratio={share:.2f}", *[f"{v:.4g}" for v in trial.values.values() if not isinstance(v, str)])
        if kept > 0 or (trial is self.best and not stood_well):
            self.design = trial
            self.space.stand_at(trial)
        if share < 0.1:
            self.radius = T("shrink", 0.5) * min(self.radius, max(step.length, T("least", 0.1) * self.radius))
        elif share > 0.6:
            self.radius = max(self.radius, 2 * step.length)
        return share

"""One path downhill: plan a step on the quotes, let the parts judge it, and trust accordingly."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from lteam.agents.quotes.market import Market
from lteam.agents.quotes.probes import Inputs, doubtful, probe_points, unprobed
from lteam.agents.quotes.rounding import Sizes, pinned, plan_sizes
from lteam.agents.quotes.space import Allowance, Space
from lteam.agents.quotes.step import Step, plan, shortfall
from lteam.protocol.declarations import Point
from lteam.protocol.designs import Design, checks
from lteam.protocol.parameters import Values
from lteam.agents.quotes.tune import T


@dataclass(frozen=True)
class Trial:
    """Asks for the whole design that follows from these choices."""

    choices: Values
    parent: Design | None = None


@dataclass(frozen=True)
class Probes:
    """Asks for single parts to be called."""

    points: dict[str, list[Point]]


R = TypeVar("R")
Path = Generator[Trial | Probes, Any, R]


class Descent:
    """`design` is where the descent stands, and `best` the best acceptable design on its way."""

    def __init__(self, space: Space, design: Design, allowance: Allowance, radius: float) -> None:
        self.space, self.design, self.allowance, self.radius = space, design, allowance, radius
        self.best = design if self.allows(design) else None
        self._weights: Any = 0.0

    @property
    def record(self) -> float:
        return self.best.score if self.best else math.inf

    @property
    def sizes(self) -> Sizes:
        return tuple(float(self.design.values[self.space.free[n]]) for n in self.space.discrete)

    def allows(self, design: Design) -> bool:
        if not design.acceptable or not design.steps:
            return design.acceptable
        found = checks(self.space.search.wiring, design.values, design.calls, relax=True)
        return all(c.steps <= self.allowance.get((c.part, c.limit.name), 0) for c in found)

    def run(self, tolerance: float, resize: bool = True, rival: float = math.inf) -> Path[None]:
        """Descend until less than `tolerance` of the score is left to gain.

        Without `resize`, discrete values stay. It gives up once it cannot beat `rival`.
        """
        while (yield from self.probe(unprobed(self.space), T("probe", 0.02))):
            pass
        suspicious, probed = False, False
        for _ in range(60 + 5 * len(self.space.free)):
            market = Market(self.space, self.design, self.allowance)
            box = market.box(self.radius)
            step = plan_sizes(market, box) if resize else None
            step = step or plan(market, pinned(market, box, market.origin))
            rows = market.rows
            missed, left = shortfall(market, rows), shortfall(market, step.rows)
            size = max(abs(self.design.score) / market.unit, 1e-3)
            hope = self.design.score + step.score * market.unit
            reachable = left.max(initial=0) < 1e-6 or (np.abs(step.multipliers).max() < 500 and left.sum() < 0.1 * step.length**2)
            # What the step gains beyond the cost of mending the rows that are missed now.
            gain = -step.score - step.multipliers @ np.where(missed > 0, rows, 0)
            if reachable:
                stalled = gain < tolerance * size and self.record < hope + 2 * tolerance * size * market.unit
                stalled |= hope - 2 * abs(gain) * market.unit > rival - tolerance * size * market.unit
                stake = max(gain, tolerance * size)
            else:
                mended = missed.sum() - left.sum()
                stalled = mended < 0.01 * missed.sum() + 1e-9
                stake = max(mended, 0.01 * missed.sum()) * np.abs(step.multipliers).max()
            if T("trace", 0):
                print(f"  n={self.space.search.spent} f={self.design.score:.6g} v={missed.sum():.2g} R={self.radius:.2g} len={step.length:.2g} hope={hope:.6g} left={left.sum():.2g} gain={gain/size:.2g} stall={stalled} susp={suspicious}")
            if (stalled or suspicious) and not probed:
                reach = min(self.radius, max(step.length, T("stallreach", 0.05)))
                inputs = doubtful(market, step, reach, T("stake", 0.3) * stake)
                if not resize:
                    inputs = [(p, n) for p, n in inputs if self.space.index[n] not in self.space.discrete]
                probed = True
                if (yield from self.probe(inputs, min(T("probe", 0.02), 0.1 * reach))):
                    continue
            if stalled:
                return
            probed = False
            fair = T("fair", 0.003) * size
            restraint = 1e-5
            if reachable and missed.any() and not self.allows(self.design):
                close = T("close", 0.004) * size
                if gain < tolerance * size or (gain < close and self.record > hope + 2 * close * market.unit):
                    restraint = 10.0
                    step = plan(market, step.box, None, 0.0, restraint)
            if reachable:
                budget = min(fair, 0.3 * abs(self.record - hope) / market.unit)
                cap = budget / max(np.abs(step.multipliers[~market.equal]).sum(), 0.1)
                reserve = (np.minimum(T("reserve", 1.0) * market.expand(step.offset).errors[1:], cap) + 1e-7) * ~market.equal
                if (step.rows < reserve)[~market.equal].any():
                    step = plan(market, step.box, step, reserve, restraint)
            ratio = yield from self._attempt(market, step)
            suspicious = ratio < T("susp", 0.3)
            if self.radius < 1e-7:
                return

    def probe(self, inputs: Inputs, distance: float) -> Path[bool]:
        """Probe inputs around the design, and say whether that taught anything."""
        self.space.update()
        calls, known = self.space.search.calls, False
        points = probe_points(self.space, self.design, inputs, distance)
        known = all(point in calls[part] for part in points for point in points[part])
        yield Probes(points)
        for part, asked in points.items():
            for point in asked:
                if (call := calls[part].get(point)) and call.ok:
                    self.space.ledgers[part].compare(self.design.calls[part], call)
        return not known

    def _attempt(self, market: Market, step: Step) -> Path[float]:
        """Try a step, and return the share of its promise that it kept."""
        trial: Design | None = yield Trial(market.choices(step.offset), self.design)
        length = float(np.abs(step.offset[: len(self.space.free)]).max())
        ratio = -1.0
        if trial is not None:
            if self.allows(trial) and trial.score < self.record:
                self.best = trial
            self._weights = np.maximum(T("mult", 1.5) * np.abs(step.multipliers) + T("floor", 0.1), T("mem", 0.0) * self._weights)
            weights = self._weights
            score, rows = market.measure(trial)
            before = shortfall(market, market.rows) @ weights
            mended = before - shortfall(market, step.rows) @ weights
            stress = max(1.0, 1.5 * step.score / mended) if mended > 0 else 1.0
            promised = stress * mended - step.score
            kept = stress * (before - shortfall(market, rows) @ weights) - score
            ratio = kept / promised if promised > 0 else -1.0
            if T("trace", 0):
                print(f"      trial f={trial.score:.6g} v={shortfall(market, rows).sum():.2g} ok={trial.acceptable} ratio={ratio:.2f}", [f"{v:.4g}" for v in trial.values.values() if not isinstance(v, str)])
            if kept > 0 or (trial is self.best and not self.allows(self.design)):
                self.design = trial
        if ratio < 0.1:
            self.radius = T("shrink", 0.5) * min(self.radius, max(length, 0.1 * self.radius))
        elif ratio > 0.6:
            self.radius = max(self.radius, 2 * length)
        return ratio

    def leap(self, tolerance: float, tried: set[Sizes]) -> Path[None]:
        """Try other combinations of discrete values, for as long as the quotes see hope in one."""
        patience = misses = int(T("patience", 6))
        while misses and self.space.discrete:
            self.design = self.best or self.design
            tried.add(self.sizes)
            market = Market(self.space, self.design, self.allowance)
            low, high = market.box(T("leap", 0.3))
            for n in self.space.discrete:
                near = self.space.ladders[self.space.free[n]].around(market.centre[n], 1)
                ends = [market.axes[n].offset(market.centre[n], float(value)) for value in near]
                low[n], high[n] = min(low[n], ends[0]), max(high[n], ends[-1])
            step = plan_sizes(market, (low, high), sorted(tried))
            if step is None:
                return
            if misses == patience:
                size = abs(self.design.score) / market.unit
                inputs = doubtful(market, step, T("leapreach", 0.15), tolerance * size)
                if (yield from self.probe(inputs, T("probe", 0.02))):
                    continue
            errors = market.expand(step.offset).errors[1:]
            bonus = float(np.abs(step.multipliers).clip(max=3) @ errors)
            if T("trace", 0):
                print(f"  leap n={self.space.search.spent} rec={self.record} {step.score*market.unit:.4g} bonus {bonus*market.unit:.4g} {shortfall(market, step.rows).sum():.2g}", market.choices(step.offset).values())
            if self.best and step.score > T("bonus", 1.0) * bonus - 1e-6:
                return
            misses -= 1
            choices = market.choices(step.offset)
            tried.add(tuple(float(choices[self.space.free[n]]) for n in self.space.discrete))
            trial = yield Trial(choices, self.design)
            if trial is None:
                continue
            branch = Descent(self.space, trial, self.allowance, T("leap", 0.3))
            if len(self.space.discrete) < len(self.space.free):
                yield from branch.run(tolerance, resize=False, rival=self.record)
            if branch.record < self.record:
                self.best, self.radius, misses = branch.best, branch.radius, patience
        self.design = self.best or self.design

"""A part's search of its own free parameters, in batches, with the others held still."""

import math
from collections.abc import Sequence

from lteam.agents.call_history import CallHistory, Work
from lteam.agents.negotiation.agent.bounded_domain import BoundedDomain
from lteam.agents.negotiation.agent.screening import Screen
from lteam.agents.negotiation.agent.subproblem import FAILED, Grade, Subproblem
from lteam.agents.negotiation.restoration import Gauge, restore
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.parameters import Value, Values

SEEDS = 10  # points that a search starts from
BATCH = 6
BATCHES, BATCHES_PER_INPUT = 6, 3  # at most, in one search
STALLS = 3  # batches that gain nothing, after which a search ends
GAIN = 0.005  # the share by which a grade must fall to count as a gain
SHARES = (0.1, 0.3, 0.6, 1.0)  # of the way to the loosest assumption, tried at once


class LocalSearch:
    def __init__(self, history: CallHistory, subproblem: Subproblem, given: Values) -> None:
        self.history = history
        self.subproblem = subproblem
        own = history.declaration
        self.held = [given.get(name, 0) for name in own.inputs]
        self.free = {
            n: self._bounded(name) for n, name in enumerate(own.inputs) if name not in given
        }
        self.grades: dict[Point, Grade] = {}
        self.best: Point = ()
        self.screen = Screen(history, self.free, subproblem)

    def run(self, starts: Sequence[Point]) -> Work[Call]:
        """The best call found, from these points and from random ones."""
        rng = self.history.rng
        seeds = [self._from(start) for start in starts]
        seeds += [] if self.history.calls else self._defaults()
        seeds += [self._from(None) for _ in range(SEEDS - len(seeds))]
        yield from self._try(seeds)
        if any(limit.sense == "equal" for _, limit, *_ in self.subproblem.constraints):
            yield from self._restore()
        stalls = 0
        for _ in range(BATCHES + BATCHES_PER_INPUT * len(self.free) if self.free else 0):
            before = self.grades[self.best]
            yield from self._try(self._neighbours())
            stalls = 0 if _gained(before, self.grades[self.best]) else stalls + 1
            if stalls >= min(STALLS, len(self.free)):
                break
        if self.grades[self.best].conflict:
            yield from self._restore()
        if self.subproblem.turn.latitude:
            self.best = rng.choice(self._tolerable())
        return self.history.calls.get(self.best) or Call(self.best)

    def loosen(self, call: Call) -> Work[Call]:
        """Assume no more than it needs, so that the producers get the slack."""
        for n, bounded in self.free.items():
            domain = bounded.domain
            if domain.supply == "equal":
                continue
            far = bounded.low if domain.supply == "at_least" else bounded.high
            for _ in range(2):
                near, grade = float(call.point[n]), self.grades[call.point]
                values = [domain.nearest(near + (far - near) * share) for share in SHARES]
                points = [(*call.point[:n], value, *call.point[n + 1 :]) for value in values]
                yield from self._try(points)
                for point in points:
                    if self.grades[point] > grade:
                        far = float(point[n])
                        break
                    call = self.history.calls[point]
        return call

    def _bounded(self, name: str) -> BoundedDomain:
        """Only declared bounds prune."""
        firm = [b for b in self.subproblem.turn.bounds if b.declared and b.parameter == name]
        return BoundedDomain(self.history.declaration.domains[name], firm)

    def _from(self, start: Point | None) -> Point:
        point: list[Value] = list(self.held)
        rng = self.history.rng
        for n, bounded in self.free.items():
            point[n] = start[n] if start and bounded.holds(start[n]) else bounded.sample(rng)
        return tuple(point)

    def _defaults(self) -> list[Point]:
        """A point with the parameters' defaults, if any has one."""
        defaults = {n: one.domain.default for n, one in self.free.items()}
        if all(value is None for value in defaults.values()):
            return []
        drawn = enumerate(self._from(None))
        return [self._from(tuple(v if (it := defaults.get(n)) is None else it for n, v in drawn))]

    def _neighbours(self) -> list[Point]:
        if self.grades[self.best] is FAILED:
            return [self._from(None) for _ in range(BATCH)]
        found: dict[Point, None] = {}
        for point in self.screen.promising(self.best):
            if point not in self.grades:
                found[point] = None
                if len(found) == BATCH:
                    break
        if not found and self.grades[self.best].conflict:  # on a plateau, only luck can help
            return [self._from(None) for _ in range(BATCH)]
        return list(found)

    def _try(self, points: list[Point]) -> Work[list[Call]]:
        calls = yield from self.history.call(points)
        for point, call in zip(points, calls, strict=True):
            if point in self.grades:
                continue
            grade = self.grades[point] = self.subproblem.grade(call)
            if call.ok:
                self.screen.add(call, grade.score)
            if grade < self.grades.get(self.best, grade) or self.best not in self.grades:
                self.best = point
        return calls

    def _restore(self) -> Work[None]:
        """Random steps never meet an equality, and seldom find a thin region."""
        spans = {n: one for n, one in self.free.items() if one.domain.continuous}
        start = self.best

        def measure(vectors: list[list[float]]) -> Work[list[list[Gauge] | None]]:
            changes = [dict(zip(spans, vector, strict=True)) for vector in vectors]
            points = [tuple(new.get(n, old) for n, old in enumerate(start)) for new in changes]
            calls = yield from self._try(points)
            return [self.subproblem.gauges(call) if call.ok else None for call in calls]

        if spans:
            ranges = [(span.low, span.high) for span in spans.values()]
            yield from restore([float(start[n]) for n in spans], ranges, measure)

    def _tolerable(self) -> list[Point]:
        """The points within the turn's `latitude` of the best."""
        best = self.grades[self.best]
        if best.conflict:
            return [self.best]
        ceiling = best._replace(score=best.score + self.subproblem.turn.latitude * abs(best.score))
        return [point for point, grade in self.grades.items() if grade <= ceiling]


def _gained(before: Grade, after: Grade) -> bool:
    for old, new in zip(before, after, strict=True):
        if old != new:
            return old == math.inf or new < old - GAIN * abs(old)
    return False

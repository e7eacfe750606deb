"""Descents from many starts, side by side, until another is unlikely to find anything new."""

import math
from collections.abc import Sequence

from lteam.agents.quotes.descent import Descent
from lteam.agents.quotes.leaps import leap
from lteam.agents.quotes.paths import Path, Trial, Walker
from lteam.agents.quotes.space import Allowance, Sizes, Space
from lteam.agents.search import Cycles
from lteam.protocol.parameters import Values
from lteam.agents.quotes.tune import T

ROUGH, FINE = 1e-3, 1e-5  # the share of the score that a descent, and the last one, may leave
ABREAST = 8  # descents in one round
SAME = 0.005  # scores that differ by less than this share count as one optimum
PATIENCE = 32  # descents that may gain nothing, where nearly each one ends somewhere else


class Campaign:
    """All descents that are allowed the same concessions."""

    def __init__(self, space: Space, walker: Walker, allowance: Allowance) -> None:
        self.space, self.walker, self.allowance = space, walker, allowance
        self.ended: list[Descent] = []
        self._tried: set[Sizes] = set()

    @property
    def leader(self) -> Descent | None:
        return min((it for it in self.ended if it.best), key=lambda it: it.record, default=None)

    @property
    def record(self) -> float:
        return self.leader.record if self.leader else math.inf

    def run(self, starts: Sequence[Values]) -> Cycles[None]:
        """The first descent goes alone, since it usually finds the optimum in the fewest calls."""
        waiting = [self.space.admit(start) for start in starts]
        begun = gained = 0
        for width in self._widths():
            batch, waiting = waiting[:width], waiting[width:]
            batch += self._draw(width - len(batch), begun > ABREAST)
            before = self.record
            yield from self.walker.walk([self.explore(start, redraws=10) for start in batch])
            begun += width
            if self.record < before and not math.isclose(self.record, before, rel_tol=SAME):
                gained = begun
            if not self.space.free or (begun > ABREAST and self._enough(begun, gained)):
                return

    def _widths(self):
        yield from [1] * int(T("seq", 1))
        if T("rounds", 1):
            while True:
                yield ABREAST

    def explore(self, start: Values, radius: float = T("radius", 0.5), redraws: int = 0) -> Path[Descent | None]:
        """One descent; None if the models fail at its start, and at each that is drawn instead."""
        design = yield Trial(start)
        for _ in range(redraws):
            design = design or (yield Trial(self.space.draw(1)[0]))
        if design is None:
            return None
        descent = Descent(self.space, design, self.allowance, radius)
        if self.space.free:
            yield from descent.run(ROUGH, ended=self.ended)
            if not descent.joined:
                yield from leap(descent, ROUGH, self._tried)
        self.ended.append(descent)
        return descent

    def refine(self) -> Cycles[None]:
        leader = self.leader
        if leader and leader.best and len(self.space.discrete) < len(self.space.free):
            leader.design, leader.radius = leader.best, max(leader.radius, 0.05)
            yield from self.walker.walk([leader.run(FINE, resize=False)])

    def _draw(self, count: int, nearby: bool) -> list[Values]:
        """Random starts. Where optima are many, half of them keep much of the best design."""
        starts, leader, rng = self.space.draw(count), self.leader, self.space.search.rng
        if nearby and leader and leader.best:
            for start in starts[::2]:
                kept = rng.sample(self.space.free, int(len(self.space.free) * T("keep", 0.6)))
                start.update((name, leader.best.values[name]) for name in kept)
        return starts

    def _enough(self, begun: int, gained: int) -> bool:
        if self.leader is None:
            return begun > 2 * ABREAST
        records = sorted((it.joined or it).record for it in self.ended)
        optima, last = 1, records[0]
        for record in records:
            if not math.isclose(record, last, rel_tol=SAME, abs_tol=1e-6):
                optima, last = optima + 1, record
        # Boender and Rinnooy Kan's estimate of the share of starts that lead to an unseen optimum.
        unseen = optima * (optima + 1) / (begun * (begun - 1))
        return unseen < T("unseen", 0.09) / (1 + T("disc", 0) * bool(self.space.discrete)) or begun - gained >= PATIENCE

"""Descents from many starts, side by side, until another is unlikely to find anything new."""

import math
from collections.abc import Sequence

from lteam.agents.mediator.search import Cycles
from lteam.agents.quotes.descent import SAME, Descent
from lteam.agents.quotes.leaps import leap
from lteam.agents.quotes.outlook import NEAR
from lteam.agents.quotes.paths import Path, Trial, Walker
from lteam.agents.quotes.space import Allowance, Sizes, Space
from lteam.protocol.problem.parameters import Values

ROUGH, FINE = 1e-3, 1e-5  # the share of the score that a descent, and the last one, may leave
COLD, WARM = 0.5, 0.2  # the first radius, from a random start and from a good design
REDRAWS = 10  # new starts for one descent, while the models fail at them
ABREAST = 12  # descents in one round
CHECKS = 3  # of a trusted start
UNSEEN = 0.05  # the share of starts that may lead to optima that were never found
PATIENCE = 33  # descents that may gain nothing, where nearly each one ends somewhere else


class Campaign:
    """All descents that are allowed the same concessions."""

    def __init__(self, space: Space, walker: Walker, allowance: Allowance) -> None:
        self.space, self.walker, self.allowance = space, walker, allowance
        self.ended: list[Descent] = []
        self._refined = math.inf
        self._tried: set[Sizes] = set()

    @property
    def leader(self) -> Descent | None:
        return min((it for it in self.ended if it.best), key=lambda it: it.record, default=None)

    @property
    def record(self) -> float:
        return self.leader.record if self.leader else math.inf

    def run(self, starts: Sequence[Values], trusted: bool = False) -> Cycles[None]:
        """The first descent goes alone, since it usually finds the optimum in the fewest calls.

        `trusted` starts come from problems much like this one: a few descents that find nothing
        better then settle the matter.
        """
        waiting = [self.space.admit(start) for start in starts]
        begun = gained = 0
        while not begun or (self.space.free and not self._enough(begun, gained)):
            count = (CHECKS if trusted and begun == 1 else ABREAST - 1) if begun else 1
            batch, waiting = waiting[:count], waiting[count:]
            paths = [self.explore(start, WARM, REDRAWS) for start in batch]
            for start in self._draw(count - len(batch), begun >= ABREAST):
                paths.append(self.explore(start, COLD, REDRAWS))
            before = self.record
            yield from self.walker.walk([*paths, self.refine()] if begun else paths)
            begun += count
            if self.record < before and not math.isclose(self.record, before, rel_tol=SAME):
                gained = begun
            if trusted and gained == 1 < begun:
                break
        yield from self.walker.walk([self.refine()])

    def explore(self, start: Values, radius: float, redraws: int = 0) -> Path[Descent | None]:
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

    def refine(self) -> Path[None]:
        """Take the best design to the bottom of its valley, afresh for as long as that pays.

        A descent stops short at a kink or in noise, where only a longer step sees the trend.
        """
        leader = self.leader
        if not self.space.smooth:
            return
        while (
            leader
            and leader.best
            and not math.isclose(leader.record, self._refined, rel_tol=ROUGH, abs_tol=1e-12)
        ):
            self._refined = leader.record
            leader.design, leader.radius = leader.best, max(leader.radius, NEAR)
            yield from leader.run(FINE, resize=False)

    def _draw(self, count: int, nearby: bool) -> list[Values]:
        """Random starts. Where optima are many, half of them keep much of the best design."""
        starts, leader, rng = self.space.draw(count), self.leader, self.space.search.rng
        if nearby and leader and leader.best:
            for start in starts[::2]:
                kept = rng.sample(self.space.free, int(len(self.space.free) * 0.6))
                start.update((name, leader.best.values[name]) for name in kept)
        return starts

    def _enough(self, begun: int, gained: int) -> bool:
        if self.leader is None or begun < ABREAST:
            return begun > ABREAST
        records = sorted((it.joined or it).record for it in self.ended)
        optima, last = 1, records[0]
        for record in records:
            if not math.isclose(record, last, rel_tol=SAME, abs_tol=1e-6):
                optima, last = optima + 1, record
        # Boender and Rinnooy Kan's estimate of the share of starts that lead to an unseen optimum.
        unseen = optima * (optima + 1) / (begun * (begun - 1))
        return unseen < UNSEEN or begun - gained >= PATIENCE

"""Descents from many starts, side by side, until another is unlikely to find anything new."""

import math
from collections.abc import Sequence

from lteam.agents import settings
from lteam.agents.mediator.lockstep import Path, Trial
from lteam.agents.mediator.search import Cycles
from lteam.agents.mediator.size_moves import move_sizes
from lteam.agents.mediator.space import Allowance, Sizes, Space
from lteam.agents.mediator.trust_region import Descent
from lteam.protocol.problem.parameters import Values


class Multistart:
    """All descents that are allowed the same concessions."""

    def __init__(self, space: Space, allowance: Allowance) -> None:
        self.space, self.lockstep, self.allowance = space, space.lockstep, allowance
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
            count = (
                (settings.TRUSTED_CHECKS if trusted and begun == 1 else settings.ABREAST - 1)
                if begun
                else 1
            )
            batch, waiting = waiting[:count], waiting[count:]
            paths = [self.explore(start, settings.WARM_RADIUS, settings.REDRAWS) for start in batch]
            for start in self._draw(count - len(batch), begun >= settings.ABREAST):
                paths.append(self.explore(start, settings.COLD_RADIUS, settings.REDRAWS))
            before = self.record
            yield from self.lockstep.run([*paths, self.refine()] if begun else paths)
            begun += count
            if self.record < before and not math.isclose(
                self.record, before, rel_tol=settings.SAME_SCORE
            ):
                gained = begun
            if trusted and gained == 1 < begun:
                break
        yield from self.lockstep.run([self.refine()])

    def explore(self, start: Values, radius: float, redraws: int = 0) -> Path[Descent | None]:
        """One descent; None if the models fail at its start, and at each that is drawn instead."""
        design = yield Trial(start)
        for _ in range(redraws):
            design = design or (yield Trial(self.space.draw(1)[0]))
        if design is None:
            return None
        descent = Descent(self.space, design, self.allowance, radius)
        if self.space.free:
            looks = 0 if self.ended or self.space.discrete else settings.LOOKS
            yield from descent.run(settings.ROUGH_TOLERANCE, ended=self.ended, looks=looks)
            if not descent.joined:
                yield from move_sizes(descent, settings.ROUGH_TOLERANCE, self._tried)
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
            and not math.isclose(
                leader.record, self._refined, rel_tol=settings.ROUGH_TOLERANCE, abs_tol=1e-12
            )
        ):
            self._refined = leader.record
            leader.design, leader.radius = leader.best, max(leader.radius, settings.SAME_VALLEY)
            yield from leader.run(settings.FINE_TOLERANCE, resize=False)

    def _draw(self, count: int, nearby: bool) -> list[Values]:
        """Random starts. Where optima are many, half of them keep much of the best design."""
        starts, leader, rng = self.space.draw(count), self.leader, self.space.search.rng
        if nearby and leader and leader.best:
            for start in starts[::2]:
                kept = rng.sample(self.space.free, int(len(self.space.free) * settings.KEPT_SHARE))
                start.update((name, leader.best.values[name]) for name in kept)
        return starts

    def _enough(self, begun: int, gained: int) -> bool:
        if self.leader is None or begun < settings.ABREAST:
            return begun > settings.ABREAST
        records = sorted((it.joined or it).record for it in self.ended)
        optima, last = 1, records[0]
        for record in records:
            if not math.isclose(record, last, rel_tol=settings.SAME_SCORE, abs_tol=1e-6):
                optima, last = optima + 1, record
        # Boender and Rinnooy Kan's estimate of the share of starts that lead to an unseen optimum.
        unseen = optima * (optima + 1) / (begun * (begun - 1))
        return unseen < settings.UNSEEN_SHARE or begun - gained >= settings.START_PATIENCE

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
        """The first descents go alone, since each makes the next cheaper. Later rounds grow.

        `trusted` starts come from problems much like this one: a few descents that find nothing
        better then settle the matter.
        """
        waiting = [self.space.admit(start) for start in starts]
        begun = gained = 0
        while not begun or (self.space.free and not self._enough(begun, gained)):
            count = min(max(int(settings.ROUND_SHARE * begun), 1), settings.ABREAST)
            if begun < (least := self._starts(settings.LEAST_STARTS)):
                count = min(count, least - begun)
            paths = [
                self.explore(waiting.pop(0), settings.WARM_RADIUS, settings.REDRAWS)
                if waiting
                else self.explore(self._draw(number), settings.COLD_RADIUS, settings.REDRAWS)
                for number in range(begun, begun + count)
            ]
            before = self._standing()
            yield from self.lockstep.run([*paths, self.refine()] if count > 1 else paths)
            begun += count
            if any(
                now < then and not math.isclose(now, then, rel_tol=settings.SAME_SCORE)
                for now, then in zip(self._standing(), before, strict=True)
            ):
                gained = begun
            if trusted and self.leader and gained == 1 and begun > settings.TRUSTED_CHECKS:
                break
        yield from self.lockstep.run([self.refine()])

    def explore(self, start: Values, radius: float, redraws: int = 0) -> Path[Descent | None]:
        """One descent; None if the models fail at its start, and at each that is drawn instead."""
        design = yield Trial(start)
        for number in range(redraws):
            design = design or (yield Trial(self.space.draw(self._zoom(number))))
        if design is None:
            return None
        descent = Descent(self.space, design, self.allowance, radius)
        if self.space.free:
            looks = 0 if self.ended or self.space.discrete or self.space.large else settings.LOOKS
            yield from descent.run(
                settings.ROUGH_TOLERANCE,
                rival=self.record,
                ended=self.ended,
                looks=looks,
            )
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

    def _draw(self, number: int) -> Values:
        """A random start. Where optima are many, every other one keeps much of the best design."""
        space, leader, rng = self.space, self.leader, self.space.search.rng
        if not number:
            return space.draw(middle=settings.FIRST_START_SHARE)
        start = space.draw(self._zoom(number))
        if number >= settings.LEAST_STARTS and number % 2 and leader and leader.best:
            kept = rng.sample(space.free, int(len(space.free) * settings.KEPT_SHARE))
            start.update((name, leader.best.values[name]) for name in kept)
        return start

    def _zoom(self, number: int) -> float:
        """Some starts lie far nearer to zero, since most of a generous range may be flat."""
        if (number + 1) % settings.SMALL_START_EVERY:
            return 1.0
        return math.pow(0.1, settings.SMALL_START_DECADES * self.space.search.rng.random())

    def _enough(self, begun: int, gained: int) -> bool:
        """Whether another start is unlikely to end anywhere new, acceptable or not."""
        if not self.ended:
            return begun >= 2 * settings.LEAST_STARTS
        if begun < self._starts(settings.LEAST_STARTS):
            return False
        ends = sorted(
            (it.joined or it).record if self.leader else it.design.violation for it in self.ended
        )
        optima, last = 1, ends[0]
        for end in ends:
            if not math.isclose(end, last, rel_tol=settings.SAME_SCORE, abs_tol=1e-6):
                optima, last = optima + 1, end
        # Boender and Rinnooy Kan's estimate of the share of starts that lead to an unseen optimum.
        unseen = optima * (optima + 1) / (begun * (begun - 1))
        patient = begun - gained < self._starts(settings.START_PATIENCE)
        return optima == 1 or unseen < settings.UNSEEN_SHARE or not patient

    def _starts(self, count: int) -> int:
        """Among very many variables, a start costs more and samples less, so there are fewer."""
        share = min(1.0, settings.MANY_VARIABLES / max(len(self.space.free), 1))
        return max(2, round(share * count))

    def _standing(self) -> tuple[float, float]:
        """The least violation, and the best score."""
        least = min((it.design.violation for it in self.ended), default=math.inf)
        return 0.0 if self.leader else least, self.record

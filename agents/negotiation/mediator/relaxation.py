"""How the parts give way: on their soft limits, and on their own standards of quality."""

import math
from collections import Counter
from collections.abc import Iterable

from lteam.agents.mediator.search import Search
from lteam.protocol.log.notes import Concession, Objection
from lteam.protocol.problem.designs import Design, checks

DROPS = 2  # after which a threshold admits every design found


class Relaxation:
    """By how many steps each soft limit has given way."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.steps: dict[str, dict[str, int]] = {part: {} for part in search.wiring.parts}
        self.objected: Counter[tuple[str, str]] = Counter()

    def hear(self, objections: Iterable[Objection]) -> None:
        self.objected.update((objection.part, objection.limit) for objection in objections)

    def objections(self, design: Design) -> tuple[Objection, ...]:
        """The limits that a whole design misses, as they now stand."""
        found = []
        for check in checks(self.search.wiring, design.values, design.calls, relax=False):
            bounds = (check.bound, *check.limit.relax)
            bound = bounds[self.steps[check.part].get(check.limit.name, 0)]
            if not check.met and not check.limit.met(check.value, bound):
                found.append(Objection(check.part, check.limit.name, check.value, bound))
        return tuple(found)

    def concede(self) -> bool:
        """Give way a step on what was in the way or else on anything, and say whether any did."""
        soft = {
            part: [lim for lim in own.limits if self.steps[part].get(lim.name, 0) < len(lim.relax)]
            for part, own in self.search.wiring.parts.items()
        }
        left = [(part, limit) for part, limits in soft.items() for limit in limits]
        for part, limit in [(p, lim) for p, lim in left if self.objected[p, lim.name]] or left:
            step = self.steps[part].get(limit.name, 0)
            self.steps[part][limit.name] = step + 1
            self.search.notes.append(Concession(part, limit.name, limit.relax[step]))
        self.objected.clear()
        return bool(left)


class Thresholds:
    """Each part holds out for the lowest score that it has reached itself, and then for less."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.lowest = dict.fromkeys(search.wiring.parts, math.inf)
        self.highest = dict.fromkeys(search.wiring.parts, -math.inf)  # in a design within limits
        self.drops = 0

    def reached(self, part: str, score: float) -> None:
        self.lowest[part] = min(self.lowest[part], score)

    def include(self, design: Design) -> None:
        for part, call in design.calls.items():
            score = self.search.wiring.score(part, call)
            self.reached(part, score)
            self.highest[part] = max(self.highest[part], score)

    def objections(self, design: Design) -> tuple[Objection, ...]:
        scores = {part: self.search.wiring.score(part, call) for part, call in design.calls.items()}
        return tuple(
            Objection(part, "quality threshold", score, self._threshold(part))
            for part, score in scores.items()
            if score > self._threshold(part)
        )

    def drop(self, best: Design | None) -> bool:
        """All lower their standards, and those who held out say so. False if none are left."""
        if self.drops == DROPS:
            return False
        holdouts = [objection.part for objection in self.objections(best)] if best else []
        self.drops += 1
        self.search.notes += [Concession(part, "", self._threshold(part)) for part in holdouts]
        return True

    def _threshold(self, part: str) -> float:
        held = 1 - self.drops / DROPS
        return self.highest[part] - held * (self.highest[part] - self.lowest[part])

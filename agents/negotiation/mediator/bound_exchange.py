"""The bounds that the parts have exchanged, and the withdrawal of those that prove wrong."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from lteam.agents.mediator.search import Search
from lteam.protocol.log.notes import Bound
from lteam.protocol.problem.limits import ROUNDING
from lteam.protocol.problem.parameters import Values

SAME = 0.05  # an inferred bound this close to the one that stands is no news
WITHDRAWN = 0.5  # the share of the inferred bounds that go when the search is stuck


class BoundExchange:
    def __init__(self, search: Search) -> None:
        self.search = search
        # By parameter, then by the part, the sense and whether it is declared.
        self.standing: dict[str, dict[tuple[str, str, bool], Bound]] = {}
        self.accepted: dict[tuple[str, str], tuple[float, float]] = {}  # lowest and highest

    def known_to(self, part: str, shared: Iterable[str]) -> tuple[Bound, ...]:
        """A part hears only of the parameters that it knows."""
        bounds = (bound for name in shared for bound in self.standing.get(name, {}).values())
        return tuple(bound for bound in bounds if bound.part != part)

    def post(self, bounds: Iterable[Bound]) -> bool:
        """Keep those that are news, and say whether any was."""
        news = False
        for bound in bounds:
            standing = self.standing.setdefault(bound.parameter, {})
            old = standing.get(_key(bound))
            if bound.declared:  # of several limits on one parameter, the tightest stands
                stale = old is not None and (
                    bound.allows(old.value) or _close(old, bound, ROUNDING)
                )
            else:
                stale = self._refuted(bound) or (old is not None and _close(old, bound, SAME))
            if not stale:
                standing[_key(bound)] = bound
                self.search.notes.append(bound)
                news = True
        return news

    def accepted_by(self, part: str, values: Values) -> None:
        """A part has accepted these shared values: its bounds that forbid them were wrong."""
        for name, value in values.items():
            low, high = self.accepted.get((part, name), (math.inf, -math.inf))
            self.accepted[part, name] = min(low, float(value)), max(high, float(value))
            for bound in list(self.standing.get(name, {}).values()):
                if bound.part == part and not bound.declared and self._refuted(bound):
                    self._withdraw(bound)

    def withdraw_some(self) -> None:
        """The search is stuck, perhaps on a wrong bound: withdraw some of the inferred ones."""
        for standing in self.standing.values():
            for bound in list(standing.values()):
                if not bound.declared and self.search.rng.random() < WITHDRAWN:
                    self._withdraw(bound)

    def _refuted(self, bound: Bound) -> bool:
        return not all(map(bound.allows, self.accepted.get((bound.part, bound.parameter), ())))

    def _withdraw(self, bound: Bound) -> None:
        del self.standing[bound.parameter][_key(bound)]
        self.search.notes.append(replace(bound, withdrawn=True))


def _key(bound: Bound) -> tuple[str, str, bool]:
    return bound.part, bound.sense, bound.declared


def _close(one: Bound, other: Bound, share: float) -> bool:
    return math.isclose(one.value, other.value, rel_tol=share)

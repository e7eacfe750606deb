"""Soft limits: finding the fewest steps by which they must give way."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from lteam.agents import settings
from lteam.agents.mediator.search import Cycles, Search
from lteam.protocol.log.notes import Concession
from lteam.protocol.problem.designs import Check, Design, checks
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.wiring import Wiring

# How many steps each soft limit, by part and name, is allowed to give way.
Relaxations = dict[tuple[str, str], int]


class Attempt(Protocol):
    """A search for the best design under one set of relaxations."""

    @property
    def found(self) -> bool: ...

    def run(self, starts: Sequence[Values], trusted: bool) -> Cycles[None]:
        """The whole of it. `trusted` starts are likely to be near the best."""

    def follow(self, design: Design) -> Cycles[None]:
        """One descent, from a design that is nearly right."""


def concessions(wiring: Wiring, design: Design) -> Relaxations:
    return {(check.part, check.limit.name): check.steps for check in _relaxed(wiring, design)}


def allows(wiring: Wiring, design: Design, relaxations: Relaxations) -> bool:
    taken = concessions(wiring, design) if design.acceptable and design.steps else {}
    return design.acceptable and _within(taken, relaxations)


def concede(search: Search, attempt: Callable[[Relaxations], Attempt]) -> Cycles[None]:
    """Where no design meets them: let them give way in full, then by as few steps as will do."""
    wiring = search.wiring
    loosest = {
        (part, limit.name): len(limit.relax)
        for part, own in wiring.parts.items()
        for limit in own.limits
        if limit.relax and search.options.relax
    }
    if not loosest or search.best is None:
        return
    tried = [(loosest, attempt(loosest))]
    yield from tried[0][1].follow(search.best)
    if not search.best.acceptable:
        yield from tried[0][1].run([search.best.values], False)
    if not search.best.acceptable:
        return
    while len(tried) < settings.MOST_RELAXATIONS:
        untried = (
            rival
            for rival in _rivals(concessions(wiring, search.best), loosest)
            if not any(rival == old or (_within(rival, old) and not it.found) for old, it in tried)
        )
        if (relaxations := min(untried, key=lambda it: sum(it.values()), default=None)) is None:
            break
        tried.append((relaxations, attempt(relaxations)))
        yield from tried[-1][1].follow(search.best)
    yield from attempt(concessions(wiring, search.best)).run([search.best.values], True)


def post_concessions(search: Search) -> None:
    for check in (
        _relaxed(search.wiring, search.best) if search.best and search.best.acceptable else ()
    ):
        search.notes.append(Concession(check.part, check.limit.name, check.bound))


def _relaxed(wiring: Wiring, design: Design) -> list[Check]:
    return [
        it for it in checks(wiring, design.values, design.calls, True, design.sizes) if it.steps
    ]


def _rivals(taken: Relaxations, loosest: Relaxations) -> Iterator[Relaxations]:
    """Relaxations with fewer steps, and others with as many."""
    yield taken
    for limit, most in loosest.items():
        yield from ({limit: n} for n in range(1, min(most, sum(taken.values())) + 1))
    for limit in taken:
        fewer = {other: n for other, steps in taken.items() if (n := steps - (other == limit))}
        yield from [fewer] * bool(fewer)
        for other, most in loosest.items():
            if fewer.get(other, 0) < most:
                yield fewer | {other: fewer.get(other, 0) + 1}


def _within(relaxations: Relaxations, wider: Relaxations) -> bool:
    return all(steps <= wider.get(limit, 0) for limit, steps in relaxations.items())

"""Soft limits: finding the fewest steps by which they must give way."""

from collections.abc import Iterator

from lteam.agents import settings
from lteam.agents.mediator.multistart import Multistart
from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.mediator.space import Allowance


def full_allowance(search: Search) -> Allowance:
    if not search.options.relax:
        return {}
    return {
        (part, limit.name): len(limit.relax)
        for part, own in search.wiring.parts.items()
        for limit in own.limits
        if limit.relax
    }


def concede_less(loose: Multistart) -> Cycles[None]:
    """From the best design, try allowances with fewer steps, and others with as many."""
    space, search = loose.space, loose.space.search
    tried = [loose]
    while search.best and len(tried) < settings.MOST_ALLOWANCES:
        batch: list[Multistart] = []
        rivals = _rivals(space.concessions(search.best), loose.allowance)
        for allowance in sorted(rivals, key=lambda steps: sum(steps.values())):
            repeated = any(allowance == other.allowance for other in tried + batch)
            hopeless = any(_within(allowance, it.allowance) for it in tried if not it.leader)
            if not repeated and not hopeless and len(batch) < settings.ABREAST:
                batch.append(Multistart(space, allowance))
        if not batch:
            break
        start = space.admit(search.best.values)
        yield from loose.lockstep.run(
            [multistart.explore(start, settings.WARM_RADIUS) for multistart in batch]
        )
        tried += batch
    for multistart in tried:
        if search.best and multistart.allowance == space.concessions(search.best):
            yield from loose.lockstep.run([multistart.refine()])


def _rivals(taken: Allowance, loosest: Allowance) -> Iterator[Allowance]:
    yield taken
    for limit, most in loosest.items():
        yield from ({limit: n} for n in range(1, min(most, sum(taken.values())) + 1))
    for limit in taken:
        fewer = {other: n for other, steps in taken.items() if (n := steps - (other == limit))}
        yield fewer
        for other, most in loosest.items():
            if fewer.get(other, 0) < most:
                yield fewer | {other: fewer.get(other, 0) + 1}


def _within(allowance: Allowance, wider: Allowance) -> bool:
    return all(steps <= wider.get(limit, 0) for limit, steps in allowance.items())

"""Finding the fewest steps by which soft limits must give way."""

from collections.abc import Iterator

from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.quotes.restarts import ABREAST, WARM, Campaign
from lteam.agents.quotes.space import Allowance

MOST_ALLOWANCES = 48  # that are tried, since their number explodes with the soft limits


def full_allowance(search: Search) -> Allowance:
    if not search.options.relax:
        return {}
    return {
        (part, limit.name): len(limit.relax)
        for part, own in search.wiring.parts.items()
        for limit in own.limits
        if limit.relax
    }


def concede_less(loose: Campaign) -> Cycles[None]:
    """From the best design, try allowances with fewer steps, and others with as many."""
    space, search = loose.space, loose.space.search
    campaigns = [loose]
    while search.best and len(campaigns) < MOST_ALLOWANCES:
        batch: list[Campaign] = []
        rivals = _rivals(space.concessions(search.best), loose.allowance)
        for allowance in sorted(rivals, key=lambda steps: sum(steps.values())):
            repeated = any(allowance == other.allowance for other in campaigns + batch)
            hopeless = any(_within(allowance, it.allowance) for it in campaigns if not it.leader)
            if not repeated and not hopeless and len(batch) < ABREAST:
                batch.append(Campaign(space, loose.walker, allowance))
        if not batch:
            break
        start = space.admit(search.best.values)
        yield from loose.walker.walk([campaign.explore(start, WARM) for campaign in batch])
        campaigns += batch
    for campaign in campaigns:
        if search.best and campaign.allowance == space.concessions(search.best):
            yield from loose.walker.walk([campaign.refine()])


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

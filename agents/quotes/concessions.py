"""The search as a whole: with no concessions if it can, else with the fewest."""

from collections.abc import Iterator, Sequence

from lteam.agents.quotes.paths import Walker
from lteam.agents.quotes.restarts import ABREAST, WARM, Campaign
from lteam.agents.quotes.space import Allowance, Space
from lteam.agents.search import Cycles, Search
from lteam.protocol.designs import Design, checks
from lteam.protocol.notes import Concession
from lteam.protocol.parameters import Values

FAMILIAR = 0.3  # the most doubt under which starts from experience are trusted
MOST_ALLOWANCES = 48  # that are tried, since their number explodes with the soft limits


def optimize(search: Search, starts: Sequence[Values]) -> Cycles[None]:
    space, walker = Space(search, {}), Walker(search)
    strict = Campaign(space, walker, {})
    hints = search.advice.hints
    trusted = bool(starts) and hints.edition == search.edition and hints.doubt < FAMILIAR
    yield from strict.run(starts, trusted)
    loosest = _loosest(search)
    if strict.leader or not loosest or search.best is None:
        return
    loose = Campaign(space, walker, loosest)
    yield from loose.run([search.best.values])
    if loose.leader:
        yield from _concede_less(loose)
        for check in checks(search.wiring, search.best.values, search.best.calls, relax=True):
            if check.steps:
                search.notes.append(Concession(check.part, check.limit.name, check.bound))


def polish(search: Search, values: Values) -> Cycles[Design | None]:
    space, walker = Space(search, values), Walker(search)
    campaign = Campaign(space, walker, {})
    [descent] = yield from walker.walk([campaign.explore(space.admit(values), WARM)])
    if descent and not descent.best and _loosest(search):
        # It stands as near to the strict limits as it could get, so it concedes little.
        campaign = Campaign(space, walker, space.concessions(descent.design))
        start = space.admit(descent.design.values)
        [descent] = yield from walker.walk([campaign.explore(start, WARM)])
    yield from walker.walk([campaign.refine()])
    return (descent.best or descent.design) if descent else None


def _loosest(search: Search) -> Allowance:
    if "relaxation" in search.options.without:
        return {}
    return {
        (part, limit.name): len(limit.relax)
        for part, own in search.wiring.parts.items()
        for limit in own.limits
        if limit.relax
    }


def _concede_less(loose: Campaign) -> Cycles[None]:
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

"""The search by quotes as a whole: with no concessions if it can, else with the fewest."""

from collections.abc import Collection, Sequence

from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.quotes.allowances import concede_less, full_allowance
from lteam.agents.quotes.outlook import NEAR
from lteam.agents.quotes.paths import Walker
from lteam.agents.quotes.restarts import WARM, Campaign
from lteam.agents.quotes.space import Space
from lteam.protocol.log.notes import Concession
from lteam.protocol.problem.designs import Design, checks
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.wiring import Wiring

FAMILIAR = 0.3  # the most doubt under which starts from experience are trusted


def suits(wiring: Wiring) -> bool:
    """Whether everything that the team chooses is a number."""
    domains = (wiring.domains[name] for name in wiring.chosen)
    return all(domain.numeric and not domain.catalog for domain in domains)


def optimize(search: Search, starts: Sequence[Values]) -> Cycles[None]:
    """The whole search for a team that quotes suit, from `starts` first and then at random."""
    space, walker = Space(search, {}), Walker(search)
    strict = Campaign(space, walker, {})
    hints = search.advice.hints
    trusted = bool(starts) and hints.edition == search.edition and hints.doubt < FAMILIAR
    yield from strict.run(starts, trusted)
    loosest = full_allowance(search)
    if strict.leader or not loosest or search.best is None:
        return
    loose = Campaign(space, walker, loosest)
    yield from loose.run([search.best.values])
    if loose.leader:
        yield from concede_less(loose)
        for check in checks(search.wiring, search.best.values, search.best.calls, relax=True):
            if check.steps:
                search.notes.append(Concession(check.part, check.limit.name, check.bound))


def polish(search: Search, values: Values) -> Cycles[Design | None]:
    """Descend from `values` over the numeric choices, holding the rest; None if a call fails."""
    space, walker = Space(search, values), Walker(search)
    campaign = Campaign(space, walker, {})
    [descent] = yield from walker.walk([campaign.explore(space.admit(values), WARM)])
    if descent and not descent.best and full_allowance(search):
        # It stands as near to the strict limits as it could get, so it concedes little.
        campaign = Campaign(space, walker, space.concessions(descent.design))
        start = space.admit(descent.design.values)
        [descent] = yield from walker.walk([campaign.explore(start, WARM)])
    yield from walker.walk([campaign.refine()])
    return (descent.best or descent.design) if descent else None


def mend(search: Search, values: Values, fine: Collection[str]) -> Cycles[Design | None]:
    """A design within all limits that differs from `values` only in these choices, if any."""
    space = Space(search, values, still=set(search.wiring.chosen) - set(fine))
    campaign = Campaign(space, Walker(search), {})
    [descent] = yield from campaign.walker.walk([campaign.explore(space.admit(values), NEAR)])
    return descent.best if descent else None

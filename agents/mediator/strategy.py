"""Which of the two kinds of search a problem gets."""

from lteam.agents import settings
from lteam.agents.mediator.continuous.multistart import Multistart
from lteam.agents.mediator.continuous.space import Space
from lteam.agents.mediator.discrete.iterated_search import IteratedSearch
from lteam.agents.mediator.discrete.pool import Pool
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.soft_limits import Relaxations
from lteam.protocol.problem.wiring import Wiring


def led_by_tables(wiring: Wiring) -> bool:
    """Whether tables of effects lead the search. On numbers alone, quadratics do better."""
    domains = [wiring.domains[name] for name in wiring.chosen]
    discrete = sum(not domain.continuous for domain in domains)
    named = any(domain.catalog or not domain.numeric for domain in domains)
    return named or discrete > settings.MANY_SIZES * (len(domains) - discrete)


def new_attempt(
    lockstep: Lockstep, by_tables: bool, memos: dict[str, bytes], relaxations: Relaxations
) -> IteratedSearch | Multistart:
    if by_tables:
        return IteratedSearch(Pool(lockstep, relaxations, memos))
    return Multistart(Space(lockstep, {}), relaxations)

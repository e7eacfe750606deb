"""The whole search for one problem: what runs, and in what order."""

from lteam.agents import settings
from lteam.agents.mediator.continuous.multistart import Multistart
from lteam.agents.mediator.continuous.space import Space
from lteam.agents.mediator.discrete.iterated import IteratedSearch
from lteam.agents.mediator.discrete.pool import Pool
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.openings import open_designs
from lteam.agents.mediator.search import Cycles, Search, Stop
from lteam.agents.mediator.soft_limits import (
    Attempt,
    Relaxations,
    concede,
    concessions,
    post_concessions,
)
from lteam.agents.mediator.turns import Turns
from lteam.agents.negotiation.mediation import negotiate
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.advice import CONVERGED
from lteam.protocol.search.moves import Draw


def solve(search: Search) -> Cycles[str]:
    """Search until there is nothing to gain or to spend, and return why it ended."""
    parts = search.wiring.parts.values()
    negotiates = "revision" in search.options.without or all("revise" not in p.roles for p in parts)
    try:
        yield from negotiate(search) if negotiates else _optimize(search)
        reason = "the negotiation ended" if negotiates else CONVERGED
    except Stop as stop:
        reason = str(stop)
    if not negotiates:
        post_concessions(search)
    return reason


def _optimize(search: Search) -> Cycles[None]:
    wiring, hints, lockstep = search.wiring, search.advice.hints, Lockstep(search)
    memos: dict[str, bytes] = {}
    by_tables = _by_tables(wiring)

    def attempt(relaxations: Relaxations) -> Attempt:
        if by_tables:
            return IteratedSearch(Pool(lockstep, relaxations, memos))
        return Multistart(Space(lockstep, {}), relaxations)

    starts = _starts(search)
    trusted = bool(starts) and hints.edition == search.edition and hints.doubt < settings.FAMILIAR
    domains = {name: wiring.domains[name] for name in wiring.variables}
    if defaults := {name: it.default for name, it in domains.items() if it.default is not None}:
        # They are tried first. A start from experience is still the first to be improved.
        wanted = Turns(search).initiator(), Draw((), defaults)
        [(choices, contributions)] = yield from open_designs(search, [wanted])
        if design := (yield from search.complete([choices]))[0]:
            lockstep.lineage.offer(design, None, contributions)
        starts.insert(1, choices)
    strict = attempt({})
    yield from strict.run(starts, trusted)
    if not strict.found:
        yield from concede(search, attempt)
    sizes = any(not domain.continuous and domain.size > 1 for domain in domains.values())
    if sizes and not by_tables and (best := search.best) and best.acceptable:
        pool = Pool(lockstep, concessions(wiring, best), dict.fromkeys(wiring.parts, b""))
        yield from IteratedSearch(pool).check(best)


def _by_tables(wiring: Wiring) -> bool:
    """Whether tables of effects lead the search. On numbers alone, quadratics do better."""
    domains = [wiring.domains[name] for name in wiring.chosen]
    discrete = sum(not domain.continuous for domain in domains)
    named = any(domain.catalog or not domain.numeric for domain in domains)
    return named or discrete > settings.MANY_SIZES * (len(domains) - discrete)


def _starts(search: Search) -> list[Values]:
    """What still applies of the designs that experience proposes."""
    if "experience" in search.options.without:
        return []
    wiring, starts = search.wiring, []
    for proposed in search.advice.hints.starts:
        start: Values = {}
        for name in wiring.variables:
            domain, value = wiring.domains[name], proposed.get(name)
            if domain.numeric and isinstance(value, int | float):
                start[name] = domain.nearest(value)
            elif value in domain.choices:
                start[name] = domain.choices[domain.choices.index(value)]
        if start:
            starts.append(start)
    return starts

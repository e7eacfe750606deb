"""The whole search for one problem: what runs, and in what order."""

from functools import partial

from lteam.agents import settings
from lteam.agents.mediator.decisions.shortlisting import shortlist
from lteam.agents.mediator.discrete.iterated_search import IteratedSearch
from lteam.agents.mediator.discrete.pool import Pool
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.search import Cycles, Search, Stop
from lteam.agents.mediator.soft_limits import (
    concede,
    concessions,
    post_concessions,
)
from lteam.agents.mediator.starts.given_designs import applicable
from lteam.agents.mediator.starts.joined_calls import best_known, fetch_earlier_calls
from lteam.agents.mediator.starts.new_designs import open_designs
from lteam.agents.mediator.starts.warm_starts import offer, still_best, try_rivals, try_starts
from lteam.agents.mediator.strategy import led_by_tables, new_attempt
from lteam.agents.mediator.turns import Turns
from lteam.agents.negotiation.mediator.cycles import negotiate
from lteam.protocol.search.advice import CONVERGED, Hints
from lteam.protocol.search.moves import Draw


def solve(search: Search) -> Cycles[str]:
    """Search until there is nothing to gain or to spend, and return why it ended."""
    if search.rules.impasse:
        return search.rules.impasse
    lockstep, negotiates = Lockstep(search), search.wiring.negotiates(search.options.without)
    try:
        if search.options.evaluate:
            yield from offer(lockstep, search.options.start[:1])
            reason = "it was only to judge the given design"
        elif negotiates:
            yield from try_starts(lockstep)
            yield from negotiate(search)
            return "the negotiation ended"
        else:
            optimizing = _optimize(lockstep)
            yield from shortlist(lockstep, optimizing) if search.options.shortlists else optimizing
            reason = CONVERGED
    except Stop as stop:
        reason = str(stop)
    if search.options.evaluate or not negotiates:
        post_concessions(search)
    return reason


def _optimize(lockstep: Lockstep) -> Cycles[None]:
    search, wiring = lockstep.search, lockstep.search.wiring
    hints = Hints() if "experience" in search.options.without else search.advice.hints
    by_tables = led_by_tables(wiring)
    attempt = partial(new_attempt, lockstep, by_tables, {})
    given = yield from try_starts(lockstep)
    settled = hints.settled and (yield from still_best(lockstep, hints.settled))
    if settled and not search.options.shortlists:
        return
    alike = 0.0
    if "experience" not in search.options.without:
        alike = yield from fetch_earlier_calls(search, by_tables)
    if settled:
        return
    starts = [start for one in hints.starts if (start := applicable(wiring, one))]
    trusted = bool(starts) and search.doubt < settings.FAMILIAR
    if known := best_known(search):
        designs = yield from offer(lockstep, [applicable(wiring, one.values) for one in known])
        given += [applicable(wiring, design.values) for design in designs[:1]]
        if designs and designs[0] is search.best:
            search.fruitless = round(alike * known[0].since)
    domains = {name: wiring.domains[name] for name in wiring.variables}
    if defaults := {name: it.default for name, it in domains.items() if it.default is not None}:
        # They are tried first. A start from experience is still the first to be improved.
        wanted = Turns(search).initiator(), Draw((), defaults)
        [(choices, contributions)] = yield from open_designs(search, [wanted])
        if design := (yield from search.complete([choices]))[0]:
            lockstep.lineage.offer(design, None, contributions)
        starts.insert(1, choices)
    strict = attempt({})
    yield from strict.run([*given, *(start for start in starts if start not in given)], trusted)
    if rival := (yield from try_rivals(lockstep, hints.rivals)):
        yield from strict.follow(rival)
    if not strict.found:
        yield from concede(search, attempt)
    sizes = any(not domain.continuous and domain.size > 1 for domain in domains.values())
    if sizes and not by_tables and (best := search.best) and best.acceptable:
        pool = Pool(lockstep, concessions(wiring, best), dict.fromkeys(wiring.parts, b""))
        yield from IteratedSearch(pool).check(best)

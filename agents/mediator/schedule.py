"""The whole search for one problem: which methods run, and in what order."""

from lteam.agents.mediator.continuous import optimize, suits
from lteam.agents.mediator.search import Cycles, Search, Stop
from lteam.agents.negotiation.mediation import negotiate
from lteam.agents.revision.rounds import DRAWS, Revision
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.revision import EXHAUSTED

TALKS = 250  # calls for each part, at most, in a negotiation beside revision
LEAST_DRAWS = 2  # random designs, however good the starts


def solve(search: Search) -> Cycles[str]:
    """Search until there is nothing to gain or to spend, and return why it ended."""
    parts = search.wiring.parts.values()
    try:
        if "revision" in search.options.without or all("revise" not in p.roles for p in parts):
            yield from negotiate(search)
            return "the negotiation ended"
        if suits(search.wiring):
            yield from optimize(search, _starts(search))
        else:
            yield from _revise(search)
    except Stop as stop:
        return str(stop)
    return EXHAUSTED


def _revise(search: Search) -> Cycles[None]:
    """Aim at a design within all limits, and let soft ones give way only if none is found."""
    hints, without = search.advice.hints, search.options.without
    learned = () if "roles" in without else hints.leads
    starts = _starts(search)
    doubt = hints.doubt if starts and hints.edition == search.edition else 1.0
    strict = Revision(search, False, learned)
    try:
        yield from strict.start(starts, max(LEAST_DRAWS, round(doubt * DRAWS)))
        yield from strict.run(doubt)
        if not (starts or search.advice.ratings or "learning" in without):
            # Negotiating one design takes more calls than revising to the optimum. So it comes
            # last, as a second opinion, and only until the manager has roles to rate.
            record = strict.record
            strict.adopt((yield from negotiate(search, TALKS * len(search.wiring.parts))))
            if strict.record < record:
                yield from strict.run(doubt)
    finally:
        search.notes += strict.leads.tallies.values()
    soft = any(limit.relax for own in search.wiring.parts.values() for limit in own.limits)
    if soft and search.options.relax and search.best and any(search.best.rank[:2]):
        loose = Revision(search, True, learned)
        loose.adopt(
            [search.best, *(search.judge(d.values) for d in strict.population.drafts.values())]
        )
        yield from loose.run(1.0)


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

"""Designs from outside the search, which its result must not lose to."""

import math
from collections.abc import Sequence

from lteam.agents import settings
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.mediator.starts.given_designs import applicable, judge_given
from lteam.agents.mediator.starts.new_designs import open_designs
from lteam.agents.mediator.turns import Turns
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.advice import Candidate
from lteam.protocol.search.moves import Draw


def offer(lockstep: Lockstep, given: Sequence[Values]) -> Cycles[list[Design]]:
    """Judge and offer sets of choices. Those at which a model fails are left out, and so are
    those that lack a choice, as when a rule has ruled out its row.
    """
    search = lockstep.search
    whole = [choices for choices in given if all(name in choices for name in search.wiring.chosen)]
    designs = [design for design in (yield from judge_given(search, whole)) if design]
    for design in sorted(designs, key=lambda design: design.rank):
        lockstep.lineage.offer(design, None)
    return designs


def try_starts(lockstep: Lockstep) -> Cycles[list[Values]]:
    """Offer the user's starts, and return the best few. The parts add what a start leaves out."""
    search, wiring = lockstep.search, lockstep.search.wiring
    starts = [applicable(wiring, start) for start in search.options.start]
    defaults = {name: wiring.domains[name].default for name in wiring.chosen}
    for n, start in enumerate(starts):
        start = starts[n] = {k: it for k, it in defaults.items() if it is not None} | start
        if any(name not in start for name in wiring.chosen) or search.rules.book.broken(start):
            draw = Draw((), start, settings.FIRST_SHARES[0])
            [(starts[n], _)] = yield from open_designs(search, [(Turns(search).initiator(), draw)])
    designs = sorted((yield from offer(lockstep, starts)), key=lambda design: design.rank)
    return [applicable(wiring, design.values) for design in designs[: settings.KNOWN_DESIGNS]]


def still_best(lockstep: Lockstep, settled: Candidate) -> Cycles[bool]:
    """Whether an earlier result of this very problem stands, and no start has beaten it."""
    search = lockstep.search
    [design] = yield from search.complete([settled.design])
    if design is None:
        return False
    lockstep.lineage.offer(design, None)
    return (
        design.acceptable == settled.acceptable
        and math.isclose(design.score, settled.score, rel_tol=settings.FINE_TOLERANCE)
        and bool(search.best and search.best.rank == design.rank)
    )


def try_rivals(lockstep: Lockstep, rivals: Sequence[Candidate]) -> Cycles[Design | None]:
    """Try the other orders' designs that may be cheaper, and return the one that is, if any."""
    search, winner = lockstep.search, None
    for rival in sorted(rivals, key=lambda rival: rival.score):
        best, choices = search.best, applicable(search.wiring, rival.design)
        if best and best.rank <= (0, 0, rival.score):
            break
        if len(choices) == len(search.wiring.variables) and (yield from _may_hold(search, choices)):
            yield from offer(lockstep, [choices])
            winner = winner if search.best is best else search.best
    return winner


def _may_hold(search: Search, choices: Values) -> Cycles[bool]:
    """Hear the parts one by one, and stop at the first objection."""
    values = choices | search.requirements
    if not search.rules.book.keeps(values):
        return False
    for part, own in search.wiring.parts.items():
        [call] = (yield from search.evaluate({part: [own.point(values)]}))[part]
        gauges = zip(own.limits, own.gauges(call), strict=True) if call.ok else ()
        missed = any(not limit.met(*gauge) for limit, gauge in gauges)
        # A loop that was closed for the other order may only need closing again.
        if not call.ok or (missed and not search.wiring.feedback):
            return False
        values |= search.produced(part, call)
    return True

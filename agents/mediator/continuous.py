"""The ways into the search by local models: for a whole problem, or from one design."""

import math
from collections.abc import Collection, Sequence

from lteam.agents import settings
from lteam.agents.mediator.lockstep import Lockstep, Path, Trial
from lteam.agents.mediator.multistart import Multistart
from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.mediator.size_moves import move_sizes
from lteam.agents.mediator.soft_limits import concede_less, full_allowance
from lteam.agents.mediator.space import Allowance, Space
from lteam.agents.mediator.trust_region import Descent
from lteam.protocol.log.notes import Concession
from lteam.protocol.problem.designs import Design, checks
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.wiring import Wiring


def descend(
    lockstep: Lockstep,
    design: Design,
    allowance: Allowance,
    tolerance: float = settings.ROUGH_TOLERANCE,
    rival: float = math.inf,
    sizes: bool = False,
    radius: float = settings.WARM_RADIUS,
) -> Path[Design]:
    """Descend over a design's continuous values and loops, and with `sizes` all its numbers.

    It ends when less than `tolerance` of the score is left to gain, or once it cannot beat `rival`.
    It returns its best design within the allowance or, if it met none, its last.
    """
    wiring = lockstep.search.wiring
    still = () if sizes else {n for n in wiring.chosen if not wiring.domains[n].continuous}
    descent = Descent(Space(lockstep, design.values, still), design, allowance, radius)
    if descent.space.free:
        yield from descent.run(tolerance, rival=rival)
        yield from move_sizes(descent, tolerance, set())
    return descent.best or descent.design


def suits(wiring: Wiring) -> bool:
    """Whether everything that the team chooses is a number."""
    domains = (wiring.domains[name] for name in wiring.chosen)
    return all(domain.numeric and not domain.catalog for domain in domains)


def optimize(search: Search, starts: Sequence[Values]) -> Cycles[None]:
    """The whole search over numbers: with no concessions if it can, else with the fewest."""
    space = Space(Lockstep(search), {})
    strict = Multistart(space, {})
    hints = search.advice.hints
    trusted = bool(starts) and hints.edition == search.edition and hints.doubt < settings.FAMILIAR
    domains = {name: search.wiring.domains[name] for name in space.free}
    if defaults := {name: it.default for name, it in domains.items() if it.default is not None}:
        # They are tried first. A start from experience is still the first to be improved.
        first = space.admit(defaults)
        starts = [*starts[:1], first, *starts[1:]]
        if len(starts) > 1:
            yield from space.lockstep.run([_judged(first)])
    yield from strict.run(starts, trusted)
    loosest = full_allowance(search)
    if strict.leader or not loosest or search.best is None:
        return
    loose = Multistart(space, loosest)
    yield from loose.run([search.best.values])
    if loose.leader:
        yield from concede_less(loose)
        best = search.best
        for check in checks(search.wiring, best.values, best.calls, True, best.sizes):
            if check.steps:
                search.notes.append(Concession(check.part, check.limit.name, check.bound))


def _judged(choices: Values) -> Path[None]:
    yield Trial(choices)


def polish(search: Search, values: Values) -> Cycles[Design | None]:
    """Descend from `values` over the numeric choices, holding the rest; None if a call fails."""
    lockstep = Lockstep(search)
    space = Space(lockstep, values)
    multistart = Multistart(space, {})
    [descent] = yield from lockstep.run(
        [multistart.explore(space.admit(values), settings.WARM_RADIUS)]
    )
    if descent and not descent.best and full_allowance(search):
        # It stands as near to the strict limits as it could get, so it concedes little.
        multistart = Multistart(space, space.concessions(descent.design))
        start = space.admit(descent.design.values)
        [descent] = yield from lockstep.run([multistart.explore(start, settings.WARM_RADIUS)])
    yield from lockstep.run([multistart.refine()])
    return (descent.best or descent.design) if descent else None


def mend(search: Search, values: Values, fine: Collection[str]) -> Cycles[Design | None]:
    """A design within all limits that differs from `values` only in these choices, if any."""
    space = Space(Lockstep(search), values, still=set(search.wiring.chosen) - set(fine))
    path = Multistart(space, {}).explore(space.admit(values), settings.SAME_VALLEY)
    [descent] = yield from space.lockstep.run([path])
    return descent.best if descent else None

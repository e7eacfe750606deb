"""The searches that follow a problem's own, for the designs that it shows beside its best."""

from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.decisions.front import Front
from lteam.agents.mediator.decisions.prices import Prices
from lteam.agents.mediator.decisions.runners_up import RunnersUp
from lteam.agents.mediator.decisions.study import Study
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.search import Cycles, Search, Stop
from lteam.protocol.problem.measures import measures


class _ShareSpent(Stop):
    """One search has had its share of the calls."""


def shortlist(lockstep: Lockstep, optimizing: Cycles[None]) -> Cycles[None]:
    """Wherever the searches stop, the shortlist has the best of all that they have met."""
    search, options, study = lockstep.search, lockstep.search.options, Study(lockstep)
    lists: list[RunnersUp | Prices | Front] = []
    lists += [RunnersUp(study)] if options.top > 1 else []
    lists += [Prices(study)] if options.prices else []
    try:
        if options.front:
            if options.front.name not in measures(search.wiring):
                raise Stop(f"{options.front.name!r} is a list, and a front needs one number")
            lists.append(front := Front(study, options.front))
            yield from _front(search, optimizing, front)
        else:
            yield from optimizing
            before = None
            # Each list rests on the best design, which the search for the other may improve.
            while study.solved and (before is None or (lists[1:] and study.gained_on(before))):
                before = study.best
                for one in lists:
                    yield from one.search()
    except Stop:
        _post(study, lists)
        raise
    _post(study, lists)


def _front(search: Search, optimizing: Cycles[None], front: Front) -> Cycles[None]:
    """Under a limit on calls, the two ends must leave some for the points between them."""
    whole = yield from _within(search, settings.END_SHARES[0], optimizing)
    if front.study.solved:
        whole &= yield from _within(search, settings.END_SHARES[1], front.find_far_end())
        yield from front.search()
    if not whole:
        raise Stop("it reached the limit on calls for an end of the front")


def _within(search: Search, share: float, cycles: Cycles[None]) -> Cycles[bool]:
    """Stop it once a design is acceptable and this share of the calls is spent. Say if it ended."""
    spared = (1 - share) * (search.options.max_calls or 0)
    try:
        requests = next(cycles)
        while True:
            left = sum(request.budget or 0 for request in requests.values())
            if left < spared and search.best and search.best.acceptable:
                cycles.throw(_ShareSpent())
            requests = cycles.send((yield requests))
    except StopIteration:
        return True
    except _ShareSpent:
        return False


def _post(study: Study, lists: list[RunnersUp | Prices | Front]) -> None:
    if study.solved:
        for one in lists:
            one.show()
        study.post()

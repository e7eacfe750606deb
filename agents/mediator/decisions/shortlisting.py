"""The searches that follow a problem's own, for the designs that it shows beside its best."""

from lteam.agents.mediator.decisions.front import Front
from lteam.agents.mediator.decisions.prices import Prices
from lteam.agents.mediator.decisions.runners_up import RunnersUp
from lteam.agents.mediator.decisions.study import Study
from lteam.agents.mediator.lockstep import Lockstep
from lteam.agents.mediator.search import Cycles, Stop


def shortlist(lockstep: Lockstep, optimizing: Cycles[None]) -> Cycles[None]:
    """Whenever the searches stop, the shortlist has the best of all that they have met."""
    search, options, stop = lockstep.search, lockstep.search.options, None
    try:
        yield from optimizing
    except Stop as error:
        stop = error
    if search.best and search.best.acceptable:
        study = Study(lockstep)
        lists: list[RunnersUp | Prices | Front] = []
        lists += [RunnersUp(study)] if options.top > 1 else []
        lists += [Prices(study)] if options.prices else []
        lists += [Front(study, options.front)] if options.front else []
        try:
            while not stop:
                before = study.best
                for one in lists:
                    yield from one.search()
                if len(lists) < 2 or study.best.score >= before.score - 1e-3 * abs(before.score):
                    break
        except Stop as error:
            stop = error
        for one in lists:
            one.show()
        study.post()
    if stop:
        raise stop

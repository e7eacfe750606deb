"""The role `extend`: an agent picks its private values to suit the shared ones."""

import numpy as np

from lteam.agents import settings
from lteam.agents.call_history import CallHistory, Work
from lteam.agents.roles.own_search import OwnSearch
from lteam.protocol.search.moves import Extend, Proposed


def extend(history: CallHistory, task: Extend) -> Work[Proposed]:
    [call] = yield from history.call([task.point])
    if not call.ok:
        return Proposed(task.point, task.terms.memo)
    prices = {name: np.divide(rows, task.terms.scale) for name, rows in task.prices.items()}
    search = OwnSearch(history, task.terms, task.point, dict.fromkeys(task.private) | prices)
    for _ in range(settings.EXTEND_TRIES):
        if not search.violation(search.best) or not (yield from search.step()):
            break
    return Proposed(search.best, search.memo)

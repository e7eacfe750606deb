"""The role `exchange`: an agent posts local models that it has fitted to its own calls."""

from weakref import WeakKeyDictionary

import numpy as np

from lteam.agents.call_history import CallHistory, Work
from lteam.agents.surrogates.call_table import CallTable
from lteam.agents.surrogates.local_model import fit_local_model
from lteam.protocol.search.quadratic import Fit, FitModels, FittedModels, LocalModel

_TABLES: WeakKeyDictionary[CallHistory, CallTable] = WeakKeyDictionary()  # only a cache


def exchange(history: CallHistory, task: FitModels) -> Work[FittedModels]:
    table = _TABLES.get(history)
    if table is None or table.scoring != task.scoring:
        table = _TABLES[history] = CallTable(history.declaration, task.scoring, history.calls)
    # The mediator names centres that were called, so this only pays if the history has lost one.
    yield from history.call([fit.centre for fit in task.fits])
    table.update()
    return FittedModels([_fitted(history, table, fit) for fit in task.fits])


def _fitted(history: CallHistory, table: CallTable, fit: Fit) -> LocalModel | None:
    centre = history.calls.get(fit.centre)
    try:
        # Some scales overflow far from the centre, and so lose to the others.
        with np.errstate(all="ignore"):
            return fit_local_model(table, centre, fit) if centre and centre.ok else None
    except np.linalg.LinAlgError:
        return None

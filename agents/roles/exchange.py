"""The role `exchange`: an agent posts local models that it has fitted to its own calls."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from lteam.agents import settings
from lteam.agents.call_history import CallHistory, Work
from lteam.agents.roles.caches import call_table, samples, surrogate
from lteam.agents.surrogates.quadratics.call_table import CallTable
from lteam.agents.surrogates.quadratics.local_model import fit_local_model
from lteam.agents.surrogates.tables.effects import tabulate
from lteam.agents.surrogates.tables.features import Listed
from lteam.protocol.problem.declarations import Point
from lteam.protocol.search.effects import Effects, Predict, Predicted, Tabulate
from lteam.protocol.search.quadratic import Fit, FitModels, FittedModels, LocalModel
from lteam.protocol.search.tasks import Evaluated


def exchange(history: CallHistory, task: FitModels) -> Work[FittedModels]:
    table = call_table(history, task.scoring, task.given)
    # The mediator names centres that were called, so this only pays if the history has lost one.
    yield from history.call([fit.centre for fit in task.fits])
    table.update()
    return FittedModels([_fitted(history, table, fit) for fit in task.fits])


def _fitted(history: CallHistory, table: CallTable, fit: Fit) -> LocalModel | None:
    centre = history.calls.get(fit.centre)
    # Some scales overflow far from the centre, and so lose to the others.
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        return fit_local_model(table, centre, fit) if centre and centre.ok else None
    return None


def post_table(history: CallHistory, task: Tabulate) -> Work[Effects | Evaluated]:
    """It posts nothing if its algebra breaks down."""
    yield from history.call([task.point, *(_probes(history, task) if task.probe else ())])
    with np.errstate(all="ignore"):
        fitted = surrogate(history, task.scope, task.point, task.memo)
        return tabulate(fitted) if fitted else Evaluated()


def predict(history: CallHistory, task: Predict) -> Work[Predicted | Evaluated]:
    yield from ()
    table = task.table
    if not (fitted := surrogate(history, table.scope, table.point, table.memo)):
        return Evaluated()
    with np.errstate(all="ignore"):
        means, deviations = fitted.responses(fitted.samples.encode_all(task.points))
    return Predicted(means.tolist(), deviations.tolist())


def _probes(history: CallHistory, task: Tabulate) -> Iterator[Point]:
    """The point with each chosen input changed, by a step that is neither lost nor wild."""
    known = samples(history, task.scope, task.point)
    if known.earlier >= settings.LEAST_CALLS:
        return
    inputs, centre = known.inputs(task.point), np.array(known.encode(task.point))
    grids = known.grids(inputs, centre)
    for n, one in enumerate(inputs[: len(task.scope.chosen)]):
        others = one.nearest_first(int(centre[n])) if isinstance(one, Listed) else grids[n]
        others = others[others != centre[n]]
        if book := history.book:
            values, name = dict(zip(known.own.inputs, task.point, strict=True)), known.names[n]
            others = others[book.kept(book.on.get(name, ()), values, {name: others})]
        if len(others):
            codes = centre.copy()
            if isinstance(one, Listed):
                codes[n] = others[len(others) // 8]
            else:
                moves = np.abs(one.offsets(others, centre[n])) / one.unit
                codes[n] = others[np.abs(moves - settings.MODEST_MOVE / 2).argmin()]
            yield known.decode(task.point, codes)

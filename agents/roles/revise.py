"""The role `revise`: an agent leads a change to a whole design, at the other parts' prices."""

import math
from random import Random

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.call_history import CallHistory, Work
from lteam.agents.roles.own_search import OwnSearch
from lteam.agents.surrogates.tables.features import Listed
from lteam.protocol.problem.parameters import Value
from lteam.protocol.search.moves import Proposed, Revise


def revise(history: CallHistory, task: Revise) -> Work[Proposed]:
    prices = {name: np.frombuffer(data, "<f2").astype(float) for name, data in task.prices.items()}
    search = OwnSearch(history, task.terms, task.point, prices)
    barred = {name: _give_up(search, name, history.rng) for name in task.leave}
    misses = 0
    for _ in range(settings.LEAVE_TRIES if barred else settings.REVISE_TRIES):
        before = search.best
        if not (yield from search.step()):
            break
        misses = misses + 1 if search.best == before else 0
        if misses >= settings.REVISE_PATIENCE:
            break
    return Proposed(None if search.best == task.point else search.best, search.memo, barred)


def _give_up(search: OwnSearch, name: str, rng: Random) -> list[Value]:
    """Bar an input's present value and those most like it, or the design would slip back."""
    n, domain = search.samples.names.index(name), search.samples.own.domains[name]
    one, grid, code, reach = search.inputs[n], search.grids[n], search.start[n], rng.random()
    if not isinstance(one, Listed):
        distances, edge = np.abs(one.offsets(grid, code)), settings.BARRED_REACH * reach * one.unit
    elif one.kinds and rng.random() < settings.OTHER_KIND:
        distances, edge = 1.0 * _other_kind(search, n, one, rng), 0.0
    else:
        distances = one.distances(int(code))
        edge = np.sort(distances)[int(settings.BARRED_SHARE * reach * len(grid))]
    barred = ((distances <= edge) & (distances < distances.max())) | (grid == code)
    if np.isinf(search.prices[n][~barred]).all():
        barred = grid == code
    search.prices[n][barred] = np.inf
    codes = grid[barred].tolist()
    return [domain.choices[it] if domain.choices else domain.nearest(it) for it in codes]


def _other_kind(search: OwnSearch, n: int, one: Listed, rng: Random) -> Array:
    """The rows of one kind: likelier if its column matters, and if it is little tried."""
    surrogate, columns = search.fit(), len(one.titles) + len(one.labels)
    relevance = np.zeros(columns) + (surrogate.relevance(n) if surrogate else 0)
    options, weights = [], []
    for column, kinds in one.kinds.items():
        tried = np.bincount(
            kinds[search.samples.codes[:, n].astype(np.intp)], None, kinds.max() + 1
        )
        for kind in set(kinds.tolist()) - {kinds[int(search.start[n])]}:
            options.append(kinds == kind)
            weight = (relevance[column] + settings.LEAST_RELEVANCE) / kinds.max()
            weights.append(weight / math.sqrt(1 + tried[kind]))
    rows: Array = rng.choices(options, weights)[0]
    return rows

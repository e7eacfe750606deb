"""A part's local model: a quadratic for each response, and a boundary where calls fail."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.quadratics.call_table import CallTable
from lteam.agents.surrogates.quadratics.failure_boundary import fit_boundary
from lteam.agents.surrogates.quadratics.packing import pack
from lteam.agents.surrogates.quadratics.regression import fit
from lteam.agents.surrogates.scales import compress
from lteam.protocol.problem.declarations import Call
from lteam.protocol.search.quadratic import Fit, LocalModel


def fit_local_model(table: CallTable, centre: Call, wanted: Fit) -> LocalModel:
    """Fit the nearest of the calls that share the centre's held inputs."""
    inputs, (good, bad) = list(wanted.inputs), table.sharing(centre.point, wanted.inputs)
    rates, bends, goals = map(np.array, (wanted.rates, wanted.bends, wanted.goals))
    base, place = table.respond(centre), table.place(centre.point)
    # A failure at a zero says nothing of where else the model fails.
    bad &= (table.failed[:, table.singular] != 0).all(axis=1)
    offsets, failed = (
        compress((rows - place)[:, inputs] / rates, bends)
        for rows in (table.inputs[good], table.failed[bad])
    )
    changes = table.responses[good] - base
    usual = np.abs(base) + np.median(np.abs(changes) * (np.abs(changes) < settings.REFUSAL), axis=0)
    wild = ((np.abs(changes) > settings.WILD * usual) & (usual > 0)).any(axis=1)
    failed = np.vstack([failed, offsets[wild]])
    tame = ~wild & (np.abs(offsets) < settings.WILD).all(axis=1)
    # In logarithms, a call at zero is infinitely far away.
    tame &= (offsets * bends > np.log(2 * settings.POLE_GAP)).all(axis=1)
    offsets, changes = offsets[tame], changes[tame]

    # Seen from a huge margin, its bound and its pole would round to one number.
    goals = goals - base
    goals[table.first_limit :] *= 1 - 1e-8
    groups, poles, noise = [], _poles(table, base), table.noise(centre)
    moves = (table.moves | ~table.probed[good].any(axis=0) | table.coarse()[:, None])[:, inputs]
    for rows, columns in _groups(moves, changes.any(axis=0)):
        near = _nearest(offsets[:, columns], columns)
        if len(near):
            seen = offsets[near][:, columns], bends[columns], changes[near][:, rows]
            fitted = fit(*seen, goals[rows], poles[rows], noise[rows])
            groups.append(pack(fitted, rows, columns))
    if not len(failed):
        return LocalModel(groups)
    level, slopes = fit_boundary(offsets, failed)
    return LocalModel(groups, (level, *slopes.tolist()))


def _groups(moves: Array, varies: Array) -> list[tuple[Array, Array]]:
    """The responses that vary, grouped by the inputs that move them."""
    # A response that no probe moved, and that varies all the same, was probed on a plateau.
    moves[~moves.any(axis=1)] = True
    groups: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(varies).tolist():
        groups.setdefault(moves[row].tobytes(), []).append(row)
    return [(np.array(rows), np.flatnonzero(moves[rows[0]])) for rows in groups.values()]


def _nearest(offsets: Array, columns: Array) -> Array:
    """The calls to fit, nearest first. Those that differ only in other inputs say nothing new."""
    distances = (offsets**2).sum(axis=1)
    _, near = np.unique(offsets @ np.sqrt(columns + np.pi), return_index=True)
    near = near[distances[near] > 0]
    most = min(each * len(columns) + more for each, more in settings.FIT_CALLS)
    return np.take(near, np.argsort(distances[near], kind="stable")[:most])


def _poles(table: CallTable, base: Array) -> Array:
    """Where each response's quantity may be zero, from `base`. Infinity is a plain scale."""
    poles = np.tile([0.0, np.inf, np.inf], (table.width, 1))
    for row, limit in enumerate(table.own.limits, table.first_limit):
        # A bare margin is most often `1 - load / capacity` or `capacity / load - 1`.
        guess = np.sign(base[row] * (1 - abs(base[row]))) or 1.0
        side = -table.signs[row - table.first_limit] if limit.bound else guess
        poles[row] = side, np.inf, -side
    poles -= base[:, None]
    return poles

"""Steps for parameters that come in whole numbers or listed sizes."""

from collections.abc import Collection

import numpy as np

from lteam.agents.quotes.axes import Array
from lteam.agents.quotes.market import Market
from lteam.agents.quotes.space import Sizes
from lteam.agents.quotes.step import PRICE, Box, Step, plan
from lteam.agents.quotes.tune import T



def pinned(market: Market, box: Box, offset: Array) -> Box:
    """The box with the discrete variables held at `offset`."""
    low, high, discrete = box[0].copy(), box[1].copy(), market.space.discrete
    low[discrete] = high[discrete] = offset[discrete]
    return low, high


def plan_sizes(market: Market, box: Box, barred: Collection[Sizes] = ()) -> Step | None:
    """The best step to sizes that exist and are not barred; None if there are none in the box.

    The estimate is minimized as if any size existed, and the sizes near that are then combined.
    """
    space = market.space
    options = _options(market, box, market.origin, 1)
    if not barred and len(options) == len(space.discrete):
        return plan(market, pinned(market, box, market.origin))
    relaxed = plan(market, box)
    options = _options(market, box, relaxed.offset, int(T("reach", 2)))
    if not barred:
        offset = relaxed.offset.copy()
        exact = [(n, at) for n, _, at in options if abs(at - offset[n]) < 1e-6]
        if len(exact) == len(space.discrete):
            for n, at in exact:
                offset[n] = at
            return plan(market, pinned(market, box, offset), relaxed)
    chosen = _combine(market, relaxed, options, barred)
    return None if chosen is None else plan(market, pinned(market, box, chosen), relaxed)


def _options(market: Market, box: Box, near: Array, reach: int) -> list[tuple[int, float, float]]:
    """The variable, value and offset of each size in the box that is near an offset."""
    options = []
    for n in market.space.discrete:
        axis, origin = market.axes[n], market.centre[n]
        for value in market.space.ladders[market.space.free[n]].around(axis.moved(origin, near[n]), reach):
            offset = axis.offset(origin, float(value))
            if box[0][n] - 1e-9 <= offset <= box[1][n] + 1e-9:
                options.append((n, float(value), offset))
    return options


def _combine(
    market: Market, relaxed: Step, options: list[tuple[int, float, float]], barred: Collection[Sizes]
) -> Array | None:
    """Pick one option for each variable, by a mixed-integer programme around the relaxed step."""
    discrete, count = market.space.discrete, len(options)
    variables = np.array([n for n, _, _ in options])
    values = np.array([value for _, value, _ in options])
    moved = np.tile(relaxed.offset, (count, 1))
    moved[np.arange(count), variables] = [offset for _, _, offset in options]
    scores, rows = market.estimate(moved)
    slopes = market.expand(relaxed.offset).slopes
    gradient, jacobian = slopes[0], slopes[1:]
    smooth = np.delete(np.arange(market.size), discrete)
    m, price = len(relaxed.rows), np.full(len(relaxed.rows), PRICE)

    # Columns: the options, the continuous variables, and each row's shortfall and excess.
    costs = [scores - relaxed.score, gradient[smooth], price, price * market.equal]
    low, high = ((edge - relaxed.offset)[smooth] for edge in relaxed.box)
    limits = np.hstack([(rows - relaxed.rows).T, jacobian[:, smooth], np.eye(m), -np.eye(m)])
    one_each = variables == np.array(discrete)[:, None]
    same = np.array(list(barred)).reshape(-1, len(discrete))[:, one_each.argmax(axis=0)] == values
    same = same[same.sum(axis=1) == len(discrete)]
    picks = np.pad(np.vstack([one_each, same]), ((0, 0), (0, limits.shape[1] - count)))
    ones = np.ones(len(discrete))
    solution = _solve_milp(
        np.concatenate(costs),
        (np.r_[np.zeros(count), low, np.zeros(2 * m)], np.r_[np.ones(count), high, np.full(2 * m, np.inf)]),
        np.vstack([limits, picks]),
        (np.r_[-relaxed.rows, ones, np.zeros(len(same))], np.r_[-relaxed.rows, ones, np.full(len(same), len(discrete) - 1)]),
        count,
    )
    if solution is None:
        return None
    offset, picked = relaxed.offset.copy(), np.flatnonzero(solution[:count] > 0.5)
    offset[variables[picked]] = moved[picked, variables[picked]]
    return offset


def _solve_milp(costs: Array, box: Box, matrix: Array, bounds: Box, binaries: int) -> Array | None:
    import highspy

    solver = highspy.Highs()
    # A limit on nodes, unlike one on time, gives the same answer on every run.
    options = {
        "output_flag": False,
        "threads": 1,
        "mip_max_nodes": 200,
        "presolve": "off",
        "mip_heuristic_run_feasibility_jump": False,
        "mip_heuristic_run_rins": False,
        "mip_heuristic_run_rens": False,
        "mip_heuristic_run_root_reduced_cost": False,
        "mip_detect_symmetry": False,
        "mip_pscost_minreliable": 0,
        "mip_pool_soft_limit": 1,
    }
    for name, value in options.items():
        solver.setOptionValue(name, value)
    rows, columns = np.nonzero(matrix)
    none = np.empty(0, dtype=np.int32)
    solver.addCols(len(costs), costs, *box, 0, none, none, np.empty(0))
    starts = np.searchsorted(rows, np.arange(len(matrix)))
    solver.addRows(len(matrix), *bounds, len(rows), starts, columns, matrix[rows, columns])
    solver.changeColsIntegrality(binaries, np.arange(binaries), np.ones(binaries, dtype=np.uint8))
    solver.run()
    solution = solver.getSolution()
    return np.array(solution.col_value) if solution.value_valid else None

"""Steps for parameters that come in whole numbers or listed sizes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array, Box
from lteam.agents.mediator.continuous.space import Sizes
from lteam.agents.mediator.continuous.sqp import Step, plan
from lteam.agents.mediator.continuous.team_model import TeamModel

# What is turned off takes longer than it saves on programmes this small.
HIGHS: dict[str, Any] = {
    "output_flag": False,
    "threads": 1,
    "mip_max_nodes": settings.MILP_NODES,
    "presolve": "off",
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_detect_symmetry": False,
    "mip_pscost_minreliable": 0,
    "mip_pool_soft_limit": 1,
}


class Option(NamedTuple):
    variable: int
    value: float
    offset: float


def pinned(model: TeamModel, box: Box, offset: Array) -> Box:
    """The box with the discrete variables held at `offset`."""
    low, high, discrete = box[0].copy(), box[1].copy(), model.space.discrete
    low[discrete] = high[discrete] = offset[discrete]
    return low, high


def plan_sizes(model: TeamModel, box: Box, barred: Sequence[Sizes] = ()) -> Step | None:
    """The best step to sizes that exist and are not barred; None if there are no others.

    The estimate is minimized as if any size existed, and the sizes near that are then combined.
    """
    count = len(model.space.discrete)
    if len(_options(model, box, model.origin)) == count:
        return None
    relaxed = plan(model, box)
    options = _options(model, box, relaxed.offset)
    chosen = [it for it in options if abs(it.offset - relaxed.offset[it.variable]) < 1e-6]
    if barred or len(chosen) != count:
        chosen = _combine(model, relaxed, options, barred)
    if not chosen:
        return None
    offset = relaxed.offset.copy()
    for option in chosen:
        offset[option.variable] = option.offset
    return plan(model, pinned(model, box, offset), relaxed)


def _options(model: TeamModel, box: Box, near: Array) -> list[Option]:
    """For each discrete variable, the sizes in the box that are next to an offset."""
    space, options = model.space, []
    for n in space.discrete:
        axis, origin = model.axes[n], model.centre[n]
        there = axis.moved(origin, near[n])
        for value in space.extents[space.free[n]].domain.around(there, settings.SIZES_EACH_SIDE):
            offset = axis.offset(origin, float(value))
            if box[0][n] - 1e-9 <= offset <= box[1][n] + 1e-9:
                options.append(Option(n, float(value), offset))
    return options


def _combine(
    model: TeamModel, relaxed: Step, options: list[Option], barred: Sequence[Sizes]
) -> list[Option]:
    """Pick one option for each variable, by a mixed-integer programme around the relaxed step."""
    discrete, count, m = model.space.discrete, len(options), len(relaxed.constraints)
    variables, values, offsets = map(np.array, zip(*options, strict=True))
    moved = np.tile(relaxed.offset, (count, 1))
    moved[np.arange(count), variables] = offsets
    scores, constraints = model.estimate(moved)
    smooth = np.delete(np.arange(model.size), discrete)
    slopes = model.expand(relaxed.offset).slopes[:, smooth]

    # Columns: the options, the continuous variables, and each constraint's violation and excess.
    costs = np.r_[
        scores - relaxed.score,
        slopes[0],
        np.full(m, settings.PENALTY),
        settings.PENALTY * model.equal,
    ]
    low, high = ((edge - relaxed.offset)[smooth] for edge in relaxed.box)
    low, high = np.r_[[0] * count, low, [0] * 2 * m], np.r_[[1] * count, high, [np.inf] * 2 * m]
    # Rows: the team model's, one option for each variable, and not all of any barred combination.
    limits = np.hstack([(constraints - relaxed.constraints).T, slopes[1:], np.eye(m), -np.eye(m)])
    one_each = variables == np.array(discrete)[:, None]
    same = np.array(barred).reshape(-1, len(discrete))[:, one_each.argmax(axis=0)] == values
    same = same[same.sum(axis=1) == len(discrete)]
    picks = np.pad(np.vstack([one_each, same]), ((0, 0), (0, len(costs) - count)))
    fixed = np.r_[-relaxed.constraints, np.ones(len(discrete))]
    bounds = np.r_[fixed, np.zeros(len(same))], np.r_[fixed, np.full(len(same), len(discrete) - 1)]
    picked = _solve_milp(costs, (low, high), np.vstack([limits, picks]), bounds, count)
    return [options[n] for n in picked]


def _solve_milp(costs: Array, box: Box, matrix: Array, bounds: Box, binaries: int) -> list[int]:
    """Which of the first columns, the binary ones, are 1 in the best solution found."""
    import highspy

    if not np.abs(costs).max() + np.abs(matrix).max() + np.abs(bounds).max() < settings.HUGE:
        return []
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in HIGHS.items():
        solver.setOptionValue(name, value)
    rows, columns = np.nonzero(matrix)
    none = np.empty(0, dtype=np.int32)
    solver.addCols(len(costs), costs, *box, 0, none, none, np.empty(0))
    starts = np.searchsorted(rows, np.arange(len(matrix)))
    solver.addRows(len(matrix), *bounds, len(rows), starts, columns, matrix[rows, columns])
    solver.changeColsIntegrality(binaries, np.arange(binaries), np.ones(binaries, dtype=np.uint8))
    solver.run()
    solution = solver.getSolution()
    values = solution.col_value[:binaries] if solution.value_valid else []
    return [n for n, value in enumerate(values) if value > 0.5]

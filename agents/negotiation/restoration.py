"""Feasibility restoration: the least change of continuous values that meets all limits."""

import math
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

import numpy as np

from lteam.agents.arrays import Array, Box
from lteam.agents.qp import solve_qp
from lteam.protocol.problem.limits import EQUALITY, Limit

ITERATIONS = 20
PROBE = 1e-6  # of a value's size
LEAST_SIZE = 1e-2  # of a value, as a share of its range
LINE_SEARCH = [1.0], [0.5, 0.2, 0.05]  # shares of a step, in two batches
STALL = 0.9  # two steps in a row that leave this share of the violation end it
PRICE = 1e3  # of missing a limit, against the length of a step
INSIDE = 1e-7  # the margin that a step aims at, so that rounding does not leave it outside

Asked = TypeVar("Asked")
Answered = TypeVar("Answered")
Gauge = tuple[Limit, float, float]  # a limit, its value and its bound
# For each vector of values its gauges, always the same ones in the same order; None if it failed.
Measure = Callable[[list[list[float]]], Generator[Asked, Answered, list[list[Gauge] | None]]]


def restore(
    start: Sequence[float],
    ranges: Sequence[tuple[float, float]],
    measure: Measure[Asked, Answered],
) -> Generator[Asked, Answered, list[float]]:
    """Newton's method, by finite differences. It returns the nearest that it came."""
    x = np.array(start, dtype=float)
    low, high = np.array(ranges, dtype=float).T
    [gauges] = yield from measure([x.tolist()])
    stalls = 0
    for _ in range(ITERATIONS):
        if gauges is None or stalls > 1 or all(limit.met(*gauge) for limit, *gauge in gauges):
            break
        sizes = np.maximum(np.abs(x), LEAST_SIZE * (high - low))
        steps = np.where(x + PROBE * sizes > high, -PROBE, PROBE)
        probes = np.clip(x + np.diag(steps * sizes), low, high)
        # The scales stay as they are within a step, since a bound may itself move through zero.
        scales = [abs(bound) or limit.scale for limit, _, bound in gauges]
        margins = _margins(gauges, scales)
        slopes = np.array(
            [_margins(found or gauges, scales) for found in (yield from measure(probes.tolist()))]
        )
        equal = np.array([limit.sense == "equal" for limit, _, _ in gauges])
        room = (low - x) / (sizes + 1e-300), (high - x) / (sizes + 1e-300)
        step = sizes * _step((slopes - margins).T / steps, margins, equal, room)
        before = _violation(margins, equal)
        for shares in LINE_SEARCH:
            trials = np.clip(x + np.outer(shares, step), low, high)
            tried = yield from measure(trials.tolist())
            misses = [_violation(_margins(t, scales), equal) if t else math.inf for t in tried]
            if min(misses) < before:
                break
        else:
            break
        best = misses.index(min(misses))
        x, gauges = trials[best], tried[best]
        stalls = stalls + 1 if misses[best] > STALL * before else 0
    return [float(value) for value in x]


def _margins(gauges: list[Gauge], scales: list[float]) -> Array:
    """Unlike `Limit.margin`, these keep the sign of a missed equality."""
    signed = [
        (value - bound) * (-1 if limit.sense == "max" else 1) for limit, value, bound in gauges
    ]
    margins: Array = np.clip(np.array(signed) / scales, -1e100, 1e100)
    return margins


def _violation(margins: Array, equal: Array) -> float:
    misses = np.where(equal, np.abs(margins) - EQUALITY / 2, -margins)
    return float(np.arcsinh(np.maximum(misses, 0)).sum())


def _step(slopes: Array, margins: Array, equal: Array, room: Box) -> Array:
    """The shortest step that would meet the limits, were they linear."""
    lengths, size = np.linalg.norm(slopes, axis=1) + 1e-9, slopes.shape[1]
    rows, levels = slopes / lengths[:, None], (margins - INSIDE * ~equal) / lengths
    prices = np.full(len(rows), PRICE)
    return solve_qp(np.eye(size), np.zeros(size), rows, levels, equal, prices, room)[0]

"""Moving continuous values as little as possible until limits hold, equalities included."""

import math
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

import numpy as np

from lteam.protocol.limits import EQUALITY, Limit

ITERATIONS = 20
PROBE = 1e-6  # of a value's size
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
        sizes = np.maximum(np.abs(x), 1e-2 * (high - low))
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
        step = sizes * _step((slopes - margins).T / steps, margins, equal, *room)
        before = _miss(margins, equal)
        for shares in ([1.0], [0.5, 0.2, 0.05]):
            trials = np.clip(x + np.outer(shares, step), low, high)
            tried = yield from measure(trials.tolist())
            misses = [_miss(_margins(t, scales), equal) if t else math.inf for t in tried]
            if min(misses) < before:
                break
        else:
            break
        best = misses.index(min(misses))
        x, gauges = trials[best], tried[best]
        stalls = stalls + 1 if misses[best] > 0.9 * before else 0
    return [float(value) for value in x]


def _margins(gauges: list[Gauge], scales: list[float]) -> np.ndarray:
    """Unlike `Limit.margin`, these keep the sign of a missed equality."""
    signed = [
        (value - bound) * (-1 if limit.sense == "max" else 1) for limit, value, bound in gauges
    ]
    margins: np.ndarray = np.clip(np.array(signed) / scales, -1e100, 1e100)
    return margins


def _miss(margins: np.ndarray, equal: np.ndarray) -> float:
    misses = np.where(equal, np.abs(margins) - EQUALITY / 2, -margins)
    return float(np.arcsinh(np.maximum(misses, 0)).sum())


def _step(
    slopes: np.ndarray, margins: np.ndarray, equal: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """The shortest step that meets the linearized limits, by a growing set of active ones."""
    wanted = np.where(equal, 0.0, INSIDE) - margins
    active = equal | (margins < 0)
    free = np.ones(len(low), dtype=bool)
    step = np.zeros(len(low))
    while free.any():
        left = wanted[active] - slopes[active][:, ~free] @ step[~free]
        step[free] = np.linalg.lstsq(slopes[active][:, free], left, rcond=1e-7)[0]
        outside = (step < low) | (step > high)
        step = np.clip(step, low, high)
        broken = ~active & (margins + slopes @ step < 0)
        if outside.any():
            free &= ~outside
        elif broken.any():
            active[np.argmin(np.where(broken, margins + slopes @ step, np.inf))] = True
        else:
            break
    return step

"""Quadratics for responses of one part, in the few inputs that move them, near one call.

Each is fitted as a Bayesian Taylor series: slopes are free, curvature is as small as the calls
allow, and far calls count for less. It is fitted in several shapes and scales at once, and the one
that explains the calls best is kept. Engineering formulas are often exactly linear in one of them,
and then need no more probes.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.quadratics.sparse_curvature import sparse_fit
from lteam.agents.surrogates.scales import compress, stretch


class Shapes(NamedTuple):
    """The columns of `settings.SHAPES`, each (shapes, 1)."""

    plain: Array
    mixing: Array
    kinks: Array
    noise: Array
    reach: Array
    prior: Array


@cache
def _shapes(many: bool, rounded: bool) -> Shapes:
    exact = settings.LARGE_SHAPES if many else settings.SHAPES
    noisy = [
        (*shape[:3], level, *shape[4:])
        for level in (settings.NOISE_LEVELS if rounded else ())
        for shape in exact[: settings.ROUNDED_SHAPES]
    ]
    return Shapes(*np.array([*exact, *noisy]).T[..., None])


@dataclass(frozen=True)
class Quadratic:
    """For each response, `compress(change, warp) = slope @ s + s @ curvature @ s / 2`.

    Here `s = stretch(offsets, bend)`, and both change and offsets are from the centre.
    """

    warp: Array  # (responses,)
    bend: Array  # (responses, inputs)
    slope: Array  # (responses, inputs)
    curvature: Array  # (responses, inputs, inputs)
    roughness: Array  # (responses,): the size of the curvature that calls have yet to reveal
    spread: Array  # (responses, inputs, inputs): the slopes err by `roughness * |spread @ s|`

    @classmethod
    def flat(cls, responses: int, inputs: int) -> "Quadratic":
        one, each, pairs = (responses,), (responses, inputs), (responses, inputs, inputs)
        return cls(*map(np.zeros, (one, each, each, pairs, one, pairs)))

    def enter(self, rows: Array, columns: Array, part: "Quadratic") -> None:
        """Fill in some responses and inputs from a smaller one."""
        each, pairs = np.ix_(rows, columns), np.ix_(rows, columns, columns)
        self.warp[rows], self.roughness[rows] = part.warp, part.roughness
        self.bend[each], self.slope[each] = part.bend, part.slope
        self.curvature[pairs], self.spread[pairs] = part.curvature, part.spread


def fit(
    offsets: Array, bends: Array, changes: Array, goals: Array, poles: Array, noise: Array
) -> Quadratic:
    """Fit responses that differ from the centre's by `changes`, in calls at `offsets` from it.

    `offsets` is (calls, inputs), and `changes` (calls, responses). Each response has a goal that
    its scale must reach, and three `poles` of scales, the likeliest first. Its `noise` is the
    standard deviation of its rounding errors.

    With `S` the stretched offsets and `K` the covariance of all beyond the first order, the slopes
    are by generalized least squares, `(S' K⁻¹ S)⁻¹ S' K⁻¹ y`. The curvature is its posterior mean,
    made sparse where the calls allow it.
    """
    count, n = offsets.shape
    shapes = _shapes(n > settings.MANY_INPUTS, bool(noise.any()))
    spare, inputs = max(count - n, 0), np.arange(n)
    # Axes: shape, call, input. Each call's equation is divided by its squared distance.
    steps = stretch(offsets, (shapes.plain * bends)[:, None])
    squares = (steps**2).sum(axis=-1) + 1e-60
    ways = steps / np.sqrt(squares)[..., None]
    kernel = _kernel(shapes, steps, ways, squares)
    whiten = np.linalg.inv(np.linalg.cholesky(kernel))
    basis = whiten @ (steps / squares[..., None])
    information = basis.mT @ basis
    information[:, inputs, inputs] += 1e-12 * information[:, inputs, inputs] + 1e-6
    spread = np.linalg.inv(np.linalg.cholesky(information))

    # Axes: shape, response, call or input, scale.
    warps, prior = _warps(changes, goals, poles)
    warped = compress(changes.T[..., None], warps[:, None])
    seen = (whiten / squares[:, None])[:, None] @ warped
    slopes = (spread.mT @ (spread @ basis.mT))[:, None] @ seen
    left = seen - basis[:, None] @ slopes
    misfit = (left**2).sum(axis=-2) + 1e-14 * (slopes**2).sum(axis=-2) + 1e-300

    # Power laws are likely only among positive quantities.
    signed = float((bends == 0).any())
    prior[:, 1] -= signed
    loss = prior + (shapes.prior + shapes.plain * (settings.PLAIN_PRIOR - signed))[..., None]
    # The noise of a shape is relative to the roughness, so known noise sets a floor to that.
    shown = misfit / spare if spare else (slopes**2).sum(axis=-2) / 4 + 1e-300
    variance = np.maximum(shown, (noise / shapes.noise)[..., None] ** 2)
    if spare:  # the restricted likelihood, with each scale's Jacobian as in Box and Cox
        volume = np.log(squares / np.diagonal(whiten, axis1=1, axis2=2)).sum(axis=1)
        volume -= np.log(np.diagonal(spread, axis1=1, axis2=2)).sum(axis=1)
        jacobian = warps * warped.mean(axis=1)
        each = (np.log(variance) + shown / variance) / 2 + jacobian
        loss += volume[:, None, None] + spare * each
    else:
        loss += np.log(variance / shown) / 2
    rows = np.arange(len(warps))
    best = loss.swapaxes(0, 1).reshape(len(rows), -1).argmin(axis=1)
    shape, scale = np.divmod(best, warps.shape[1])

    slope = slopes[shape, rows, :, scale]
    weights = left[shape, rows, :, scale][:, None] @ whiten[shape]
    curvature = 2 * (ways[shape].mT * weights) @ ways[shape]
    variances = shapes.mixing[shape, None] + settings.OWN_CURVATURE * np.eye(n)
    curvature *= variances
    bent = np.abs(curvature).max(axis=(1, 2)) > settings.SPARSE_BEND * np.abs(slope).max(axis=1)
    bent &= noise == 0
    if spare >= settings.SPARSE_SPARE and 1 < n <= settings.MANY_INPUTS and bent.any():
        own = shape[bent]
        linear, values = (
            steps[own] / squares[own, :, None],
            warped[bent, :, scale[bent]] / squares[own],
        )
        slope[bent], curvature[bent] = sparse_fit(
            ways[own], linear, values, kernel[own], variances[bent]
        )
    roughness = np.sqrt(variance[shape, rows, scale])
    return Quadratic(
        warps[rows, scale], shapes.plain[shape] * bends, slope, curvature, roughness, spread[shape]
    )


def _kernel(shapes: Shapes, steps: Array, ways: Array, squares: Array) -> Array:
    """The covariance between calls of the terms of second to fourth order, and of the rest."""
    steps, far = steps / shapes.reach[..., None], squares / shapes.reach**2
    dots = steps @ steps.mT / 2
    kernel: Array = shapes.mixing[..., None] * (ways @ ways.mT) ** 2 * (1 + dots + dots**2 / 2)
    alone = np.concatenate([ways**2, ways**2 * steps * 0.7, ways**2 * steps**2 * 0.35], axis=-1)
    kernel += settings.OWN_CURVATURE * alone @ alone.mT
    noise = shapes.noise / squares
    kernel += noise[:, None] * noise[..., None]  # the centre's own, which is in every change
    rest = settings.UNMODELLED * shapes.mixing * far + shapes.kinks**2 / squares + noise**2
    rest += settings.TAIL * (shapes.reach < 1) * far**3
    calls = np.arange(steps.shape[1])
    kernel[:, calls, calls] += rest + settings.KERNEL_FLOOR * kernel[:, calls, calls]
    return kernel


def _warps(changes: Array, goals: Array, poles: Array) -> tuple[Array, Array]:
    """The scales to try for each response, and how unlikely each is before any call is seen."""
    reach = np.vstack([changes, goals, np.zeros_like(goals)]).T
    low, high = reach.min(axis=1, keepdims=True), reach.max(axis=1, keepdims=True)
    gaps = (high - low) * settings.POLE_GUESSES
    distances = np.hstack([poles, low - gaps, high + gaps])
    valid = (distances < low * (1 + 1e-9)) | (distances > high * (1 + 1e-9))
    prior = np.r_[settings.POLE_PRIORS, np.full(2 * gaps.shape[1], settings.GUESSED_POLE_PRIOR)]
    return -1 / np.where(valid, distances, np.inf), np.where(valid, prior, np.inf)

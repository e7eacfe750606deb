"""A part's quote: how each of its responses varies with its own few inputs, near one call.

Each response is a quadratic, fitted to the calls made so far as a Bayesian Taylor series: slopes
are free, curvature is as small as the calls allow, and far calls count for less. It is fitted in
several scales at once, and the one that explains the calls best is kept. Engineering formulas are
often exactly linear in one of them, and then need no more probes.
"""

from dataclasses import dataclass

import numpy as np

from lteam.agents.quotes.axes import Array
from lteam.agents.quotes.tune import T

TINY = 1e-12  # how near to its pole a logarithmic scale reaches
NOISE = 1e-8  # in a response, relative to its curvature


@dataclass(frozen=True)
class Quote:
    """For each response, `compress(change, warp)` is a quadratic in `stretch(offsets, bend)`."""

    base: Array  # at the centre
    warp: Array
    bend: Array
    slope: Array
    curvature: Array
    roughness: Array  # the size of the curvature that calls have yet to reveal
    doubt: Array  # the covariance of the slopes, for a roughness of 1


def stretch(offset: Array, bend: Array) -> Array:
    """Go from logarithms to a power of the value; a bend of zero changes nothing."""
    flat = bend == 0
    grown = np.expm1(np.minimum(bend * offset, 60.0))
    return np.where(flat, offset, grown / (bend + flat))


def compress(change: Array, warp: Array) -> Array:
    """The inverse of `stretch`: the logarithm of the distance to a pole at `-1 / warp`."""
    flat = warp == 0
    return np.where(flat, change, np.log1p(np.maximum(warp * change, TINY - 1)) / (warp + flat))


def fit(
    offsets: Array, changes: Array, base: Array, goals: Array, poles: Array, bends: Array, mask: Array
) -> Quote:
    """Fit responses that differ from `base` by `changes`, in calls at `offsets` from the centre.

    A response's scale must reach its goal. `poles` holds the likely zeros of what it measures,
    likeliest first, and `mask` the inputs that it depends on.
    """
    count, n = offsets.shape
    shapes = [(0, 1, 0, 1e-8), (1, 1, 0, 1e-8), (1, 1e-4, 0, 1e-8), (0, 1, T("kink", 0.3), T("jit", 1e-8))] + [(0, 1, 0, T("jit2", 0.003))] * bool(T("jit2", 0.003))
    powers, mixing, kinks, jitter = np.array(shapes, dtype=float).T
    spaces = powers[:, None] * bends
    # Axes: space, response, call, input. Each call's equation is divided by its squared distance.
    steps = stretch(offsets, spaces[:, None])[:, None] * mask[:, None]
    squares = (steps**2).sum(axis=-1)
    used = squares > 0
    squares += ~used
    lengths = np.sqrt(squares)
    ways = steps / lengths[..., None]
    cosines = ways @ ways.swapaxes(-1, -2)
    separable = T("sep", 3.0)
    dots = T("cubic", 0.5) * (steps @ steps.swapaxes(-1, -2))
    kernel = cosines**2 * (1 + dots + T("quartic", 0.5) * dots**2)
    kernel *= mixing[:, None, None, None]
    c = T("cubic", 0.5) ** 0.5 * T("sephigh", 1.0)
    alone = np.concatenate([ways**2, ways**2 * c * steps, ways**2 * 0.7 * (c * steps) ** 2], axis=-1)
    kernel += separable * alone @ alone.swapaxes(-1, -2)
    every = np.arange(count)
    noise = T("eta", 1e-5) * squares * mixing[:, None, None] + kinks[:, None, None] ** 2 / squares + (jitter[:, None, None] / squares) ** 2 + 1e-10 * kernel[..., every, every]
    kernel[..., every, every] += np.where(used, noise, 1.0)
    basis = ways / lengths[..., None]
    whiten = np.linalg.inv(np.linalg.cholesky(kernel))
    basis = whiten @ basis
    information = basis.swapaxes(-1, -2) @ basis
    inputs = np.arange(n)
    information[..., inputs, inputs] *= 1 + 1e-12
    information[..., inputs, inputs] += np.where(mask, 1e-6, 1.0)
    doubt = np.linalg.inv(information)
    volume = np.linalg.slogdet(information)[1] / 2
    volume += np.log(squares / whiten[..., every, every]).sum(axis=-1)
    volume *= T('vol', 1.0)
    spare = used[0].sum(axis=-1) - mask.sum(axis=-1)

    changes = changes.T * used[0]
    warps, prior = _warps(changes, base, goals, poles)
    warped = compress(changes[..., None], warps[:, None])
    seen = whiten @ (warped / squares[..., None])
    slopes = doubt @ (basis.swapaxes(-1, -2) @ seen)
    left = seen - basis @ slopes
    misfit = (left**2).sum(axis=-2) + 1e-14 * (slopes**2).sum(axis=-2) + 1e-300
    jacobian = (warps[:, None] * warped).sum(axis=1) * (spare / np.maximum(used[0].sum(axis=-1), 1))[:, None]
    surprise = spare[:, None] / 2 * np.log(misfit) + volume[..., None] + jacobian
    surprise = np.where(spare[:, None] > 0, surprise, 0.0) + prior
    # Power laws are likely only among positive quantities.
    power = ~(mask * (bends == 0)).any(axis=1)
    surprise += powers[:, None, None] * np.where(power, T("plin", 0.01), -T("lin", 1.0))[:, None]
    surprise[2:] += T("odd", 0.5)
    surprise[..., 1] -= T("lin2", 1.0) * ~power

    rows = np.arange(len(base))
    space, scale = np.divmod(surprise.swapaxes(0, 1).reshape(len(base), -1).argmin(axis=1), warps.shape[1])
    slope, way = slopes[space, rows, :, scale], ways[space, rows]
    weights = (left[space, rows, :, scale][:, None] @ whiten[space, rows])[:, 0]
    curvature = 2 * (way.swapaxes(-1, -2) * weights[:, None]) @ way
    alone = separable * curvature[:, inputs, inputs]
    curvature *= mixing[space, None, None]
    curvature[:, inputs, inputs] += alone
    roughness = np.where(
        spare > 0,
        np.sqrt(misfit[space, rows, scale] / np.maximum(spare, 1)),
        T("rough", 0.5) * np.linalg.norm(slope, axis=1),
    )
    doubt = doubt[space, rows] * mask[:, None] * mask[..., None]
    return Quote(base, warps[rows, scale], spaces[space], slope, curvature, roughness, doubt)


def _warps(changes: Array, base: Array, goals: Array, poles: Array) -> tuple[Array, Array]:
    """The scales to try for each response, and how unlikely each is before any call is seen."""
    reach = np.column_stack([changes, goals - base, np.zeros(len(base))])
    low, high = reach.min(axis=1, keepdims=True), reach.max(axis=1, keepdims=True)
    # A margin such as `strength - stress` has its pole at a value that no one declared.
    gaps = (high - low) * np.array([1e-3, 0.01, 0.05, 0.2, 0.6, 2.0])
    distances = np.hstack([poles - base[:, None], low - gaps, high + gaps])
    valid = (distances < low * (1 + 1e-9)) | (distances > high * (1 + 1e-9))
    warps = -1 / np.where(valid, distances, np.inf)
    prior = np.full(distances.shape[1], T("occam", 4.0))
    prior[: poles.shape[1]] = 0.1 * np.arange(poles.shape[1])
    return warps, np.where(valid, prior, np.inf)

"""Estimating several responses from a few calls: a sparse linear trend, and bumps around it."""

import numpy as np

from lteam.agents.arrays import Array

WIDTH = 1.7  # of a bump, in features: about a factor of five in one input
TILT = 0.1  # how freely the bumps' own trend may tilt the sparse one
JITTER = 3e-5  # lets the estimate pass close to two calls that nearly coincide and yet differ


class Regression:
    """A Gaussian process on what the trend leaves. It is best where the features are zero.

    They come in two groups, so that every pair of rows is estimated in one matrix product. Calls
    with a `trust` below 1 are fitted loosely, and can hardly move the first `capped` responses.
    """

    def __init__(
        self, given: Array, own: Array, responses: Array, trust: Array, capped: int
    ) -> None:
        self.given, self.own = given, own.astype(np.float32)
        padded = np.concatenate([np.ones((len(own), 1)), given, own], axis=1)
        features, trend = padded[:, 1:], _sparse_trend(padded, responses, trust)
        residuals = responses - padded @ trend
        self.roughness = trust @ np.abs(residuals) / trust.sum()
        cap = 2 * self.roughness / (1.001 - trust[:, None])
        residuals[:, :capped] = np.minimum(np.maximum(residuals, -cap), cap)[:, :capped]
        kernel = _likeness(features, features) + TILT * features @ features.T
        kernel.flat[:: len(kernel) + 1] += JITTER + 0.3 * (1 - trust) ** 2
        self.heights = np.linalg.solve(kernel, residuals)
        self.level, slopes = trend[0], trend[1:] + TILT * features.T @ self.heights
        self.given_slopes, self.own_slopes = slopes[: given.shape[1]], slopes[given.shape[1] :]

    def predict(self, given: Array, own: Array, hope: Array) -> Array:
        """By response, row of `given` and row of `own`; in single precision, for speed.

        Rows of `own` unlike any call are raised by up to `hope` times the usual error.
        """
        calls, responses = self.heights.shape
        left = np.empty((responses, len(given), calls + own.shape[1] + 2), np.float32)
        right = np.empty((left.shape[2], len(own)), np.float32)
        left[:, :, :calls] = self.heights.T[:, None] * _likeness(given, self.given)
        right[:calls] = _likeness(self.own, own.astype(np.float32))
        left[:, :, calls:-2], right[calls:-2] = self.own_slopes.T[:, None], own.T
        left[:, :, -2], right[-2] = (self.level + given @ self.given_slopes).T, 1
        left[:, :, -1] = (hope * self.roughness)[:, None]
        right[-1] = np.sqrt(np.maximum(1 - right[:calls].max(axis=0), 0))
        flat: Array = left.reshape(-1, len(right)) @ right
        return flat.reshape(responses, len(given), len(own))


def _likeness(these: Array, those: Array) -> Array:
    exponent = these @ those.T
    exponent -= 0.5 * (these**2).sum(axis=1)[:, None]
    exponent -= 0.5 * (those**2).sum(axis=1)
    exponent /= WIDTH**2
    likeness: Array = np.exp(np.maximum(exponent, -30))  # tinier numbers are slow to multiply
    return likeness


def _sparse_trend(features: Array, responses: Array, trust: Array) -> Array:
    """Ridge regression, repeated so as to drop needless features and to overlook outliers.

    A response that is a catalogue column, or a product of powers, is then known for every row.
    The first column of `features` is constant.
    """
    nearness = trust / (1 + (features**2).sum(axis=1))
    nearness /= nearness.sum()
    errors = (responses - nearness @ responses).T
    weights = nearness * np.ones_like(errors)
    noise, sizes = 0.01 * errors**2 @ nearness + 1e-9, np.ones((len(errors), features.shape[1]))
    identity = np.eye(features.shape[1]) / len(features)
    identity[0, 0] = 0
    for _ in range(3):
        weighted = features.T * weights[:, None]
        ridge = (noise[:, None] / sizes + 1e-9)[:, :, None] * identity
        slopes = np.linalg.solve(weighted @ features + ridge, weighted @ responses.T[:, :, None])
        errors = responses.T - slopes[:, :, 0] @ features.T
        noise = (np.abs(errors) @ nearness) ** 2 + 1e-9
        weights = nearness / (1 + errors**2 / (4 * noise[:, None]))
        sizes = slopes[:, :, 0] ** 2 + 1e-6
    trend: Array = slopes[:, :, 0].T
    return trend

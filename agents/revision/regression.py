"""Estimating several responses from a few calls: a sparse linear trend, and bumps around it."""

import numpy as np

from lteam.agents.revision.axes import Array

from lteam.agents.revision.knobs import K
IT=K('IT',3);ROB=K('ROB',4.0);FLOOR=K('FLOOR',1e-6);NUG=K('NUG',0.3)
WIDTH = K('WIDTH',1.7)  # of a bump, in features: about a factor of three in one input
LOCAL_SLOPE = K('LS',0.1)  # how freely the bumps' own trend may tilt the sparse one
JITTER = K('JIT',3e-5)  # lets the estimate pass close to two calls that nearly coincide and yet differ


class Regression:
    """Features come in two groups, so that every pair of them is estimated in one product.

    They are measured from the place where the estimate should be best.
    """

    def __init__(self, given: Array, own: Array, responses: Array, trust: Array, amounts: int) -> None:
        self.given, self.own = given, own
        features = np.hstack([given, own])
        trend = _sparse_trend(np.hstack([np.ones((len(own), 1)), features]), responses, trust)
        self.level, slopes = trend[0], trend[1:]
        residuals = responses - self.level - features @ slopes
        self.roughness = trust @ np.abs(residuals) / trust.sum()
        bound = self.roughness / (1.001 - trust[:, None]) * 2
        residuals[:, :amounts] = np.clip(residuals, -bound, bound)[:, :amounts]
        kernel = _likeness(features, features) + LOCAL_SLOPE * features @ features.T
        kernel.flat[:: len(kernel) + 1] += JITTER + NUG * (1 - trust) ** 2
        self.heights = np.linalg.solve(kernel, residuals)
        slopes += LOCAL_SLOPE * features.T @ self.heights
        self.given_slopes, self.own_slopes = slopes[: given.shape[1]], slopes[given.shape[1] :]

    def predict(self, given: Array, own: Array, hope: Array | None = None) -> Array:
        """The responses, indexed by response, row of `given` and row of `own`.

        Rows of `own` unlike any call are shifted by up to `hope` times the usual error.
        """
        calls, responses = self.heights.shape
        left = np.zeros((responses, len(given), calls + own.shape[1] + 2), np.float32)
        left[:, :, :calls] = self.heights.T[:, None] * _likeness(given, self.given)
        left[:, :, calls:-2] = self.own_slopes.T[:, None]
        left[:, :, -2] = (self.level + given @ self.given_slopes).T
        right = np.ones((left.shape[2], len(own)), np.float32)
        right[:calls] = _likeness(self.own.astype(np.float32), own.astype(np.float32))
        right[calls:-2] = own.T
        if hope is not None:
            left[:, :, -1] = (hope * self.roughness)[:, None]
            right[-1] = np.sqrt(np.maximum(1 - right[:calls].max(axis=0), 0))
        flat: Array = left.reshape(-1, len(right)) @ right
        return flat.reshape(responses, len(given), len(own))


def _likeness(these: Array, those: Array) -> Array:
    exponent = these @ those.T
    exponent -= 0.5 * (these**2).sum(axis=1)[:, None]
    exponent -= 0.5 * (those**2).sum(axis=1)
    exponent /= WIDTH**2
    likeness: Array = np.exp(exponent, out=exponent)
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
    for _ in range(IT):
        weighted = features.T * weights[:, None]
        ridge = (noise[:, None] / sizes)[:, :, None] * identity
        slopes = np.linalg.solve(weighted @ features + ridge, weighted @ responses.T[:, :, None])
        errors = responses.T - slopes[:, :, 0] @ features.T
        noise = (np.abs(errors) @ nearness) ** 2 + 1e-9
        weights = nearness / (1 + errors**2 / (ROB * noise[:, None]))
        sizes = slopes[:, :, 0] ** 2 + FLOOR
    return slopes[:, :, 0].T

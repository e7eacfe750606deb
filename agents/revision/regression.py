"""Estimating several responses from a few calls: a sparse linear trend, and bumps around it."""

import numpy as np

from lteam.agents.revision.axes import Array

WIDTH = 1.2  # of a bump, in features: about a factor of three in one input
LOCAL_SLOPE = 0.3  # how freely the bumps' own trend may tilt the sparse one
JITTER = 1e-4  # lets the estimate pass close to two calls that nearly coincide and yet differ


class Regression:
    """Features come in two groups, so that every pair of them is estimated in one product.

    They are measured from the place where the estimate should be best.
    """

    def __init__(self, given: Array, own: Array, responses: Array) -> None:
        self.given, self.own = given, own
        features = np.hstack([given, own])
        self.level, slopes = _sparse_trend(features, responses)
        residuals = responses - self.level - features @ slopes
        self.roughness = np.sqrt((residuals**2).mean(axis=0))
        kernel = _likeness(features, features) + LOCAL_SLOPE * features @ features.T
        kernel.flat[:: len(kernel) + 1] += JITTER
        self.heights = np.linalg.solve(kernel, residuals)
        slopes += LOCAL_SLOPE * features.T @ self.heights
        self.given_slopes, self.own_slopes = np.split(slopes, [given.shape[1]])

    def predict(self, given: Array, own: Array) -> Array:
        """The responses, indexed by response, row of `given` and row of `own`."""
        calls, responses = self.heights.shape
        left = np.empty((responses, len(given), calls + own.shape[1] + 1))
        left[:, :, :calls] = self.heights.T[:, None] * _likeness(given, self.given)
        left[:, :, calls:-1] = self.own_slopes.T[:, None]
        left[:, :, -1] = (self.level + given @ self.given_slopes).T
        right = np.vstack([_likeness(self.own, own), own.T, np.ones(len(own))])
        flat: Array = left.reshape(-1, len(right)) @ right
        return flat.reshape(responses, len(given), len(own))

    def novelty(self, given: Array, own: Array) -> Array:
        """For one row of `given` with each row of `own`: 0 at a call, and 1 far from all."""
        likeness = _likeness(self.given, given) * _likeness(self.own, own)
        novelty: Array = np.sqrt(np.maximum(1 - likeness.max(axis=0), 0))
        return novelty


def _likeness(these: Array, those: Array) -> Array:
    exponent = these @ those.T
    exponent -= 0.5 * (these**2).sum(axis=1)[:, None]
    exponent -= 0.5 * (those**2).sum(axis=1)
    exponent /= WIDTH**2
    likeness: Array = np.exp(exponent, out=exponent)
    return likeness


def _sparse_trend(features: Array, responses: Array) -> tuple[Array, Array]:
    """Ridge regression, repeated so as to drop the features that a response does not need.

    A response that is a catalogue column, or a product of powers, is then known for every row.
    """
    weights = 1 / (1 + (features**2).sum(axis=1))
    weights /= weights.sum()
    centre, mean = weights @ features, weights @ responses
    x, y = features - centre, responses - mean
    weighted = x.T * weights
    gram, moments = weighted @ x, (weighted @ y).T[:, :, None]
    noise, sizes = 0.01 * (weights @ y**2) + 1e-9, np.ones(moments.shape[:2])
    for _ in range(4):
        ridge = (noise[:, None] / len(x) / sizes)[:, :, None] * np.eye(len(gram))
        slopes = np.linalg.solve(gram + ridge, moments)[:, :, 0]
        noise, sizes = weights @ (y - x @ slopes.T) ** 2 + 1e-9, slopes**2 + 1e-8
    return mean - slopes @ centre, slopes.T

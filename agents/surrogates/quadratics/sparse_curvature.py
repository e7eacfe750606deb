"""Sparse curvature: most inputs of a formula bend it little, and meet few of the others."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array


def sparse_fit(
    ways: Array, basis: Array, seen: Array, kernel: Array, prior: Array
) -> tuple[Array, Array]:
    """Slopes and curvature, with a variance for each second-order term learned from the calls.

    By response: `ways` and `basis` are (calls, inputs), `seen` is (calls,), `kernel` is (calls,
    calls), and `prior` (inputs, inputs) holds the variances that the kernel gave those terms.

    This is sparse Bayesian learning. With `P` the precision of what slopes cannot explain, a term
    `t` has its variance multiplied by `|t' P y| / sqrt(ρ² t' P t)`, a few times over.
    """
    count, n = ways.shape[1:]
    first, second = np.triu_indices(n)
    twice = np.where(first == second, 1.0, 2.0)
    terms = ways[..., first] * ways[..., second]
    start = variances = (prior[:, first, second] * twice)[:, None]
    floor = settings.KERNEL_FLOOR * kernel * np.eye(count)
    rest, share = kernel - (terms * start) @ terms.mT, np.ones((len(seen), 1, 1))
    y = seen[..., None]
    for _ in range(settings.SPARSE_PASSES + 1):
        inverse = np.linalg.inv((terms * variances) @ terms.mT + share * rest + floor)
        reach = basis.mT @ inverse
        information = reach @ basis
        estimator = np.linalg.solve(information * (1 + 1e-12 * np.eye(n)) + 1e-6 * np.eye(n), reach)
        precision = inverse - reach.mT @ estimator
        weights = precision @ y
        pull = weights.mT @ terms
        slope, entries = (estimator @ y)[..., 0], (variances * pull)[:, 0] * 2 / twice
        scale = np.abs(y.mT @ weights) / (count - n) + 1e-300
        expected = np.abs((terms * (precision @ terms)).sum(axis=1, keepdims=True))
        gain = np.abs(pull) / np.sqrt(scale * expected + 1e-300)
        variances = np.maximum(variances * gain, settings.LEAST_VARIANCE * start)
        expected = np.abs((precision * rest).sum(axis=(1, 2), keepdims=True))
        gain = np.sqrt(np.abs(weights.mT @ rest @ weights) / (scale * expected + 1e-300))
        share = np.maximum(share * gain, settings.LEAST_REST)
    curvature = np.zeros_like(prior)
    curvature[:, first, second] = curvature[:, second, first] = entries
    return slope, curvature

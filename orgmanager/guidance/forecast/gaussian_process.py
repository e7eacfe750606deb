"""One Gaussian process over all agents and goals of a class.

The covariance of a try by agent a at goal x, and one by agent b at goal y, is

    B[a, b] (joint exp(-DECAY w·e) + separate w·(1 - e) + x'Uy + level + instance [x is y])
    + drift [a is b] exp(-|time between them| / DRIFT_TIME)

where e[j] = 1 - exp(-|x[j] - y[j]|) is how far parameter j differs. B = LL' says which agents do
well together, so a failure also speaks of the others on that very goal. The amplitudes, the
relevances w and U, and L are those of the greatest posterior density.

A failure is seen through a probit link, by assumed density filtering: each outcome is replaced with
the noisy number that would move the mean and variance as much (Csató and Opper, 2002).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

DRIFT_TIME = 60.0  # tries
DECAY = 4.0  # of the joint term, between goals that differ in everything
# The prior deviations of the log relevances, the log amplitudes, and the elements of L.
RELEVANCE, AMPLITUDE, LOADING = 0.8, 1.0, 0.15
FIT_STEPS = 5  # of L-BFGS, from the last fit
FIT_BOUND = 6.0  # prior deviations
FIT_TRIES = 400  # the newest, on which the kernel is fitted
FIT_CELLS = 2e7  # but with hundreds of parameters fewer, to bound the memory
JITTER = 0.003  # the least variance of a measured number
MARGINS = -8.0, 6.0  # in deviations: beyond these, the probit's ratios lose their digits
BLOCK = 48  # rows of the Cholesky factor that are made together


class Prior(NamedTuple):
    """The kernel before it is fitted."""

    amplitudes: tuple[float, ...]  # joint, separate, linear, level, instance, drift
    shared: float  # the variance that all agents have in common, relative to each one's own
    binary: bool


class Tries(NamedTuple):
    """Each array has a row for each try. Where all are at one goal, all but `agents` have one."""

    agents: Indexes
    places: Floats  # the goal's coordinates
    instances: Indexes  # the same for every try at one goal
    times: Indexes

    def part(self, start: int, end: int) -> "Tries":
        return Tries._make(array[start:end] for array in self)


class Kernel(Struct, frozen=True):
    """Each array holds departures from the prior, in its deviations."""

    numbers: int = 0  # so many coordinates come first that are not labels
    size: int = 0  # of the coordinates
    agents: int = 0
    weights: list[float] = []  # relevances (2 size), amplitudes (6), L (agents, agents + 1)


class _Terms:
    """A kernel's parameters, in their own units."""

    def __init__(self, prior: Prior, kernel: Kernel, weights: Floats) -> None:
        size, agents = kernel.size, kernel.agents
        curved, straight, amplitudes, loadings = np.split(weights, [size, 2 * size, 2 * size + 6])
        self.amplitudes = np.array(prior.amplitudes) * np.exp(AMPLITUDE * amplitudes)
        self.relevances = np.exp(RELEVANCE * curved) / max(size, 1)
        self.slopes = np.exp(RELEVANCE * straight) / max(kernel.numbers, 1)
        self.slopes[kernel.numbers :] = 0
        self.loadings = np.column_stack((np.eye(agents), np.full(agents, prior.shared**0.5)))
        self.loadings += LOADING * loadings.reshape(agents, agents + 1)
        self.together = self.loadings @ self.loadings.T

    def of_goals(self, distance: Floats, products: Floats, same: NDArray[np.bool_]) -> list[Floats]:
        """The terms that B multiplies, from w·e, x'Uy and [x is y]."""
        joint, separate, linear, level, instance, _ = self.amplitudes
        return [
            joint * np.exp(-DECAY * distance),
            separate * (self.relevances.sum() - distance),
            linear * products,
            level,
            instance * same,
        ]

    def covariances(self, rows: Tries, columns: Tries) -> Floats:
        distance = _differences(rows.places, columns.places) @ self.relevances
        products = rows.places @ (self.slopes * columns.places).T
        alike = sum(self.of_goals(distance, products, rows.instances[:, None] == columns.instances))
        together = self.together[:, columns.agents].take(rows.agents, axis=0)
        covariances: Floats = together * alike + self.amplitudes[-1] * _recency(rows, columns)
        return covariances

    def variances(self, tries: Tries) -> Floats:
        alike = sum(self.of_goals(np.zeros(1), tries.places**2 @ self.slopes, np.ones(1, bool)))
        variances: Floats = self.together.diagonal()[tries.agents] * alike + self.amplitudes[-1]
        return variances


class GaussianProcess:
    """The posterior after `count` tries.

    It keeps the Cholesky factor of their covariance and noise, in blocks of rows. The square on
    each block's diagonal is held inverted, so that a solve takes two products for each block.
    """

    def __init__(self, prior: Prior, kernel: Kernel, mean: float) -> None:
        self.prior, self.kernel, self.mean = prior, kernel, mean
        self._weights = np.array(kernel.weights or [0.0] * _count_weights(kernel))
        self._terms = _Terms(prior, kernel, self._weights)
        self.count = 0
        self._blocks: list[Floats] = []
        none = np.zeros(0, np.intp)
        self._tries = Tries(none, np.zeros((0, kernel.size)), none, none)
        self._observed: list[float] = []
        self._sites = np.zeros((0, 4))  # whitened residual, stand-in number, its noise, log loss

    @property
    def loss(self) -> float:
        """How badly it foretold each outcome from those before it, in nats."""
        return float(self._sites[: self.count, 3].sum())

    def predict(self, tries: Tries) -> tuple[Floats, Floats]:
        """The mean and the variance of each."""
        whitened = self._whiten(self._terms.covariances(self._tries.part(0, self.count), tries))
        variances = self._terms.variances(tries) - (whitened**2).sum(axis=0)
        return self.mean + self._sites[: self.count, 0] @ whitened, np.maximum(variances, 1e-9)

    def extend(self, tries: Tries, observed: Sequence[float]) -> None:
        """Take in these tries, in order.

        A block that is full is made in one go, and the last one a row at a time. So not even the
        rounding depends on how many came at once, as after a restart.
        """
        kept, total = self._tries.part(0, self.count), self.count + len(observed)
        self._tries = Tries._make(map(np.concatenate, zip(kept, tries, strict=True)))
        self._sites = np.vstack((self._sites[: self.count], np.zeros((len(observed), 4))))
        self._observed[self.count :] = observed
        for start in range(self.count - self.count % BLOCK, total - total % BLOCK, BLOCK):
            self.count = start
            self._add_rows(BLOCK)
        while self.count < total:
            self._add_rows(1)

    def keep(self, count: int) -> None:
        """Forget the tries after so many, and the rest of that block."""
        self.count = min(self.count, count - count % BLOCK)

    def fitted(self, places: Floats) -> Kernel:
        """A few steps toward the best kernel, for the same tries at these coordinates."""
        from scipy.optimize import minimize

        most = min(FIT_TRIES, int((FIT_CELLS / max(self.kernel.size, 1)) ** 0.5))
        start = max(self.count - most, 0)
        tries = self._tries._replace(places=places).part(start, self.count)
        _, numbers, noises, _ = self._sites[start : self.count].T
        found = minimize(
            _Posterior(self.prior, self.kernel, tries, numbers - self.mean, noises),
            self._weights,
            jac=True,
            method="L-BFGS-B",
            bounds=[(-FIT_BOUND, FIT_BOUND)] * len(self._weights),
            options={"maxiter": FIT_STEPS, "maxfun": 2 * FIT_STEPS},
        )
        return replace(self.kernel, weights=found.x.round(4).tolist())

    def _whiten(self, covariances: Floats) -> Floats:
        """Solve by the factor, in place. The first `count` rows are those with the known tries."""
        for start, block in zip(range(0, self.count, BLOCK), self._blocks, strict=False):
            rows = block[: self.count - start]
            end = start + len(rows)
            rest = covariances[start:end] - rows[:, :start] @ covariances[:start]
            covariances[start:end] = rows[:, start:end] @ rest
        return covariances

    def _add_rows(self, size: int) -> None:
        """The next rows of the factor, within one block. Each try's noise rests on those before."""
        known, total = self.count, self.count + size
        start = known - known % BLOCK
        if start == known:
            self._blocks[start // BLOCK :] = [np.zeros((BLOCK, start + BLOCK))]
        block, tries = self._blocks[start // BLOCK], self._tries
        new = self._whiten(self._terms.covariances(tries.part(0, total), tries.part(known, total)))
        for column, n in enumerate(range(known, total)):
            row = new[:n, column]
            mean = self.mean + float(self._sites[:n, 0] @ row)
            variance = max(float(new[n, column] - row @ row), 1e-9)
            precision, residual, loss = self._site(mean, variance, self._observed[n])
            self._sites[n] = residual, mean + residual / precision, precision**-2 - variance, loss
            later = slice(column + 1, size)
            new[n, later] = precision * (new[n, later] - row @ new[:n, later])
            block[n - start, :start] = row[:start]
            block[n - start, start:n] = -precision * (row[start:] @ block[: n - start, start:n])
            block[n - start, n] = precision
        self.count = total

    def _site(self, mean: float, variance: float, observed: float) -> tuple[float, float, float]:
        """For a try's stand-in number: 1 / its deviation, its whitened residual, the log loss."""
        if not self.prior.binary:
            precision = (variance + JITTER) ** -0.5
            return precision, (observed - mean) * precision, 0.0
        sign, spread = 2 * observed - 1, math.sqrt(1 + variance)
        margin = min(max(sign * mean / spread, MARGINS[0]), MARGINS[1])
        chance = normal_cdf(margin)
        hazard = math.exp(-(margin**2) / 2) / math.sqrt(2 * math.pi) / chance
        precision = math.sqrt(hazard * (margin + hazard)) / spread
        return precision, sign * hazard / spread / precision, -math.log(chance)


class _Posterior:
    """The negative log posterior of a kernel's weights, with its gradient."""

    def __init__(
        self, prior: Prior, kernel: Kernel, tries: Tries, numbers: Floats, noises: Floats
    ) -> None:
        self.prior, self.kernel, self.places = prior, kernel, tries.places
        self.numbers, self.noises = numbers, np.diag(np.maximum(noises, JITTER))
        self.who = np.eye(kernel.agents)[tries.agents]
        self.same = tries.instances[:, None] == tries.instances
        self.recent = _recency(tries, tries)
        self.differences = _differences(tries.places, tries.places)

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        from scipy.linalg import cholesky, lapack

        terms, places, who = _Terms(self.prior, self.kernel, weights), self.places, self.who
        distance = np.tensordot(self.differences, terms.relevances, 1)
        parts = terms.of_goals(distance, (places * terms.slopes) @ places.T, self.same)
        alike, together = sum(parts), who @ terms.together @ who.T
        drift = terms.amplitudes[-1] * self.recent
        factor = cholesky(together * alike + drift + self.noises, check_finite=False)
        upper = lapack.dpotri(factor)[0]
        inverse = upper + upper.T
        np.fill_diagonal(inverse, upper.diagonal())
        solved = inverse @ self.numbers
        value = (solved @ self.numbers + weights @ weights) / 2 + np.log(factor.diagonal()).sum()

        # Each `by_x` is the derivative of the value by x.
        by_covariance = (inverse - np.outer(solved, solved)) / 2
        by_alike = by_covariance * together
        _, separate, linear, *_ = terms.amplitudes
        by_distance = -by_alike * (DECAY * parts[0] + separate)
        by_relevance = np.tensordot(by_distance, self.differences, 2) + separate * by_alike.sum()
        by_slope = linear * ((by_alike @ places) * places).sum(axis=0)
        by_amplitude = [*((by_alike * part).sum() for part in parts), np.vdot(by_covariance, drift)]
        by_loading = 2 * who.T @ (by_covariance * alike) @ who @ terms.loadings
        gradient = np.concatenate(
            (
                RELEVANCE * terms.relevances * by_relevance,
                RELEVANCE * terms.slopes * by_slope,
                AMPLITUDE * np.array(by_amplitude),
                LOADING * by_loading.ravel(),
            )
        )
        return float(value), gradient + weights


def normal_cdf(margin: float) -> float:
    return math.erfc(-margin / math.sqrt(2)) / 2


def _differences(rows: Floats, columns: Floats) -> Floats:
    """e for each pair of goals, in the shape (rows, columns, coordinates)."""
    found: Floats = 1 - np.exp(-abs(rows[:, None] - columns))
    return found


def _recency(rows: Tries, columns: Tries) -> Floats:
    """The drift's term, without its amplitude."""
    ages = abs(rows.times[:, None] - columns.times)
    found: Floats = (rows.agents[:, None] == columns.agents) * np.exp(-ages / DRIFT_TIME)
    return found


def _count_weights(kernel: Kernel) -> int:
    return 2 * kernel.size + 6 + kernel.agents * (kernel.agents + 1)

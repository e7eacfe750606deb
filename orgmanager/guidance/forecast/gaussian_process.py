"""One Gaussian process over all agents and goals of a class, updated one try at a time.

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
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lteam.orgmanager.guidance.faults.features import Floats

DRIFT_TIME = 60.0  # tries
DECAY = 4.0  # of the joint term, between goals that differ in everything
# The prior deviations of the log relevances, the log amplitudes, and the elements of L.
RELEVANCE, AMPLITUDE, LOADING = 0.8, 1.0, 0.15
FIT_STEPS = 5
FIT_TRIES = 400  # the newest, on which the kernel is fitted
FIT_CELLS = 2e7  # but with hundreds of parameters fewer, to bound the memory
JITTER = 0.003  # the least variance of a measured number


class Prior(NamedTuple):
    """The kernel before it is fitted."""

    amplitudes: tuple[float, ...]  # joint, separate, linear, level, instance, drift
    shared: float  # the variance that all agents have in common, relative to each one's own
    binary: bool


class Try(NamedTuple):
    agent: int
    place: Floats  # the goal's coordinates
    instance: int
    time: int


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
        """The terms that B multiplies."""
        joint, separate, linear, level, instance, _ = self.amplitudes
        return [
            joint * np.exp(-DECAY * distance),
            separate * (self.relevances.sum() - distance),
            linear * products,
            np.full_like(distance, level),
            instance * same,
        ]


class GaussianProcess:
    """The posterior after `count` tries. It keeps the inverse of their Cholesky factor."""

    def __init__(self, prior: Prior, kernel: Kernel, mean: float) -> None:
        self.prior, self.kernel, self.mean = prior, kernel, mean
        self._weights = np.array(kernel.weights or [0.0] * _count_weights(kernel))
        self._terms = _Terms(prior, kernel, self._weights)
        self.count = 0
        self._inverse = np.zeros((0, 0))
        self._places = np.zeros((0, kernel.size))
        self._tries = np.zeros((0, 3), np.intp)  # agent, instance, time
        self._sites = np.zeros((0, 4))  # whitened residual, stand-in number, its noise, log loss

    @property
    def loss(self) -> float:
        """How badly it foretold each outcome from those before it, in nats."""
        return float(self._sites[: self.count, 3].sum())

    def predict(self, agents: list[int], goal: Try) -> tuple[Floats, Floats]:
        """The mean and the variance for each of these agents, in place of the try's own."""
        return self._predict(agents, goal)[1:]

    def add(self, one: Try, observed: float) -> None:
        whitened, (mean,), (variance,) = self._predict([one.agent], one)
        if self.prior.binary:
            sign, spread = 2 * observed - 1, math.sqrt(1 + variance)
            margin = min(max(sign * mean / spread, -8.0), 6.0)
            chance = normal_cdf(margin)
            hazard = math.exp(-(margin**2) / 2) / math.sqrt(2 * math.pi) / chance
            precision = math.sqrt(hazard * (margin + hazard)) / spread
            residual, loss = sign * hazard / spread / precision, -math.log(chance)
        else:
            precision = (variance + JITTER) ** -0.5
            residual, loss = (observed - mean) * precision, 0.0
        count = self.count
        if count == len(self._inverse):
            self._grow(32 + count // 4)
        self._inverse[count, :count] = -precision * (whitened[:, 0] @ self._inverse[:count, :count])
        self._inverse[count, count] = precision
        self._places[count], self._tries[count] = one.place, (one.agent, one.instance, one.time)
        stand_in = mean + residual / precision
        self._sites[count] = residual, stand_in, precision**-2 - variance, loss
        self.count += 1

    def fitted(self, places: Floats) -> Kernel:
        """A few steps toward the best kernel, for the same tries at these coordinates."""
        from scipy.optimize import minimize

        most = min(FIT_TRIES, int((FIT_CELLS / max(self.kernel.size, 1)) ** 0.5))
        newest = slice(max(self.count - most, 0), self.count)
        sites = self._sites[newest]
        data = places[newest], self._tries[newest], sites[:, 1] - self.mean, sites[:, 2]
        found = minimize(
            _Evidence(self.prior, self.kernel, *data),
            self._weights,
            jac=True,
            method="L-BFGS-B",
            bounds=[(-6, 6)] * len(self._weights),
            options={"maxiter": FIT_STEPS, "maxfun": 2 * FIT_STEPS},
        )
        kernel = self.kernel
        return Kernel(kernel.numbers, kernel.size, kernel.agents, found.x.round(4).tolist())

    def _predict(self, agents: list[int], goal: Try) -> tuple[Floats, Floats, Floats]:
        terms, count = self._terms, self.count
        places = np.vstack((self._places[:count], goal.place))
        who, instances, times = self._tries[:count].T
        distance = -np.expm1(-abs(places - goal.place)) @ terms.relevances
        same = np.append(instances == goal.instance, True)
        alike = np.sum(terms.of_goals(distance, places @ (terms.slopes * goal.place), same), axis=0)
        drift = terms.amplitudes[-1]
        covariances = terms.together[agents][:, who] * alike[:-1]
        covariances += np.equal.outer(agents, who) * (
            drift * np.exp((times - goal.time) / DRIFT_TIME)
        )
        whitened = self._inverse[:count, :count] @ covariances.T
        variances = terms.together[agents, agents] * alike[-1] + drift - (whitened**2).sum(axis=0)
        return whitened, self.mean + self._sites[:count, 0] @ whitened, np.maximum(variances, 1e-9)

    def _grow(self, more: int) -> None:
        self._inverse = np.pad(self._inverse, (0, more))
        self._places = np.pad(self._places, ((0, more), (0, 0)))
        self._tries = np.pad(self._tries, ((0, more), (0, 0)))
        self._sites = np.pad(self._sites, ((0, more), (0, 0)))


class _Evidence:
    """The negative log posterior of a kernel's weights, with its gradient."""

    def __init__(
        self,
        prior: Prior,
        kernel: Kernel,
        places: Floats,
        tries: NDArray[np.intp],
        numbers: Floats,
        noises: Floats,
    ) -> None:
        self.prior, self.kernel, self.places = prior, kernel, places
        self.numbers, self.noises = numbers, np.diag(np.maximum(noises, JITTER))
        who, instances, times = tries.T
        self.who = np.eye(kernel.agents)[who]
        self.same = np.equal.outer(instances, instances)
        self.recent = np.equal.outer(who, who) * np.exp(-abs(times[:, None] - times) / DRIFT_TIME)
        self.differences = -np.expm1(-abs(places.T[:, :, None] - places.T[:, None]))

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        from scipy.linalg import cho_factor, cho_solve

        terms, places, who = _Terms(self.prior, self.kernel, weights), self.places, self.who
        distance = np.tensordot(terms.relevances, self.differences, 1)
        parts = terms.of_goals(distance, (places * terms.slopes) @ places.T, self.same)
        alike, together = np.sum(parts, axis=0), who @ terms.together @ who.T
        drift = terms.amplitudes[-1] * self.recent
        factor = cho_factor(together * alike + drift + self.noises, check_finite=False)
        inverse = cho_solve(factor, np.eye(len(places)), check_finite=False)
        solved = inverse @ self.numbers
        value = (solved @ self.numbers + weights @ weights) / 2 + np.log(factor[0].diagonal()).sum()

        by_covariance = (inverse - np.outer(solved, solved)) / 2
        by_alike = by_covariance * together
        _, separate, linear, *_ = terms.amplitudes
        by_distance = -by_alike * (DECAY * parts[0] + separate)
        by_relevance = np.tensordot(self.differences, by_distance, 2) + separate * by_alike.sum()
        by_slope = linear * ((by_alike @ places) * places).sum(axis=0)
        by_amplitude = [*(np.vdot(by_alike, part) for part in parts), np.vdot(by_covariance, drift)]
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


def _count_weights(kernel: Kernel) -> int:
    return 2 * kernel.size + 6 + kernel.agents * (kernel.agents + 1)

"""Gaussian processes for several responses of one model, each with its own relevant features.

For two points with features f and g, at a distance d, the covariance is

    L  +  s_1 / (1 + d^2)  +  s_2 exp(-d)  +  s_3 L^2 / max(w),    where L = sum_k w_k f_k g_k

Its last term stands for products of two features, such as a share times a price. Each call has
noise s_4 r^4 + s_5, where r is its distance from the centre. A column counts in the distance as far
as its linear terms matter. The weight of a term is a product of three factors: one for its input,
one for its title, and its own. So what is learned of one catalogue's `price` carries over to the
others'. Each fit moves the factors and the s by one of MacKay's updates.
"""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.tables.features import Features

KERNELS = 5


class Prior:
    """How the hyperparameters, which are logarithms, make up the weights."""

    def __init__(self, features: Features) -> None:
        inputs, titles = features.term_inputs, features.term_titles
        groups = [np.eye(inputs.max() + 1)[inputs], np.eye(titles.max() + 1)[titles]]
        self.factors = np.hstack([*groups, np.eye(len(inputs))])  # [term, factor]
        sizes = [*(group.shape[1] for group in groups), len(inputs)]
        identity = groups[1].T @ (features.term_columns < 0) > 0
        self.means = np.r_[
            np.zeros(sizes[0]),
            settings.IDENTITY_WEIGHT * identity,
            np.zeros(sizes[2]),
            settings.KERNEL_PRIORS,
        ]
        self.precisions = np.repeat(settings.PRIOR_PRECISIONS, [*sizes, KERNELS])
        self.rates = np.repeat(settings.LEARNING_RATES, [*sizes, KERNELS])
        self.terms = np.eye(len(inputs))[features.terms]  # [feature, term]
        self.columns = 1.0 * (features.term_columns[:, None] == features.columns)


class GaussianProcess:
    """Arrays have a first axis for the response. The first call is the centre."""

    def __init__(self, calls: Features, prior: Prior, hyper: Array) -> None:
        self.calls, self.prior, self.hyper = calls, prior, hyper
        self.term_weights = np.exp(hyper[:, :-KERNELS] @ prior.factors.T)
        self.weights = self.term_weights[:, calls.terms]
        relevance = (self.term_weights @ prior.columns) ** settings.RELEVANCE_POWER
        self.metric = relevance / relevance.max(axis=1, keepdims=True, initial=1e-300)
        self.metric /= settings.LENGTH_SCALE**2
        self.sizes = np.exp(hyper[:, -KERNELS:])
        self.smooth, self.rough, self.remoteness = self._kernels(calls.places, slice(None))
        covariance = (calls.linear * self.weights[:, None]) @ calls.linear.T
        self.peak = self.term_weights.max(axis=1)[:, None, None]
        self.products = covariance**2 / self.peak
        covariance += self.sizes[:, 2, None, None] * self.products
        covariance += self.sizes[:, 0, None, None] * self.smooth
        covariance += self.sizes[:, 1, None, None] * self.rough
        covariance += (self.term_weights.max(axis=1) + self.sizes.sum(axis=1))[:, None, None]
        diagonal = np.einsum("rii->ri", covariance)
        diagonal += settings.JITTER * diagonal
        diagonal += self.sizes[:, 3:4] * self.remoteness + self.sizes[:, 4:]
        root = np.linalg.cholesky(covariance)
        self.volume = np.log(np.einsum("rii->ri", root)).sum(axis=1)
        self.whiten = _inverse_triangle(root)

    def negative_log_likelihood(self, values: Array) -> Array:
        """The negative log likelihood of (responses, calls, alternatives), at the best scale."""
        misfit = ((self.whiten @ values) ** 2).sum(axis=1) + 1e-300
        loss: Array = self.volume[:, None] + values.shape[1] / 2 * np.log(misfit)
        return loss

    def condition(self, values: Array) -> None:
        white = self.whiten @ values[..., None]
        self.scale = np.sqrt((white**2).mean(axis=(1, 2))) + 1e-150
        self.coefficients = (self.whiten.mT @ white)[..., 0] / self.scale[:, None]

    def updated(self) -> Array:
        """Better hyperparameters: each grows by the ratio of what it explains to what it costs."""
        prior, alpha, linear = self.prior, self.coefficients, self.calls.linear
        inverse = self.whiten.mT @ self.whiten
        explained = ((alpha @ linear) ** 2 * self.weights) @ prior.terms @ prior.factors
        spent = (np.einsum("rcf,cf->rf", inverse @ linear, linear) * self.weights) @ prior.terms
        diagonal = np.einsum("rii->ri", inverse)
        shapes, noises = (self.smooth, self.rough, self.products), (self.remoteness, 1.0)
        fits = [((k @ alpha[..., None])[..., 0] * alpha).sum(axis=1) for k in shapes]
        fits += [(noise * alpha**2).sum(axis=1) for noise in noises]
        costs = [np.einsum("rij,rij->r", k, inverse) for k in shapes]
        costs += [(noise * diagonal).sum(axis=1) for noise in noises]
        explained = np.hstack([explained, np.transpose(fits) * self.sizes])
        spent = np.hstack([spent @ prior.factors, np.transpose(costs) * self.sizes])
        pull = 2 * prior.precisions * (prior.means - self.hyper)
        up = explained.clip(min=0) + pull.clip(min=0) + 2 * prior.precisions
        down = spent.clip(min=0) - pull.clip(max=0) + 2 * prior.precisions
        hyper: Array = self.hyper + prior.rates * np.log(up / down).clip(-2, 2)
        return hyper.clip(*settings.HYPER_RANGE)

    def predict(self, points: Features, which: Array) -> tuple[Array, Array]:
        """For some responses, the changes from the centre at these points, and their deviations."""
        sizes, weights = self.sizes[which], self.weights[which]
        smooth, rough, remoteness = self._kernels(points.places, which)
        smooth -= self.smooth[which, :1]
        rough -= self.rough[which, :1]
        smooth *= sizes[:, 0, None, None]
        rough *= sizes[:, 1, None, None]
        smooth += rough
        own = weights @ (points.linear**2).T
        factor = sizes[:, 2, None, None] / self.peak[which]
        variances = own + factor[:, 0] * own**2 - 2 * smooth[..., 0]
        linear = points.linear @ (self.calls.linear.T * weights[..., None])
        smooth += linear
        smooth += factor * linear**2
        means = (smooth @ self.coefficients[which, :, None])[..., 0]
        variances += self.term_weights[which] @ points.unseen.T + sizes[:, 3:4] * remoteness
        white = smooth @ self.whiten[which].mT
        variances -= np.einsum("rpc,rpc->rp", white, white)
        scale = self.scale[which, None]
        return scale * means, scale * np.sqrt(variances.clip(min=0))

    def _kernels(self, places: Array, which: Array | slice) -> tuple[Array, Array, Array]:
        called = self.calls.places
        metric = self.metric[which]
        seen, own = called.T * metric[..., None], metric @ (places**2).T
        squares = places @ (-2 * seen)
        squares += own[..., None]
        squares += (np.einsum("rzc,cz->rc", seen, called) + settings.KINK_WIDTH**2)[:, None]
        rough = np.sqrt(squares)
        np.exp(np.negative(rough, out=rough), out=rough)
        squares += 1
        return np.reciprocal(squares, out=squares), rough, own**2


def _inverse_triangle(root: Array) -> Array:
    """The inverses of lower triangular matrices, by halves: numpy would treat them as full."""
    size = root.shape[-1]
    if size <= 16:
        return np.linalg.inv(root)
    half, inverse = size // 2, np.zeros_like(root)
    upper = inverse[:, :half, :half] = _inverse_triangle(root[:, :half, :half])
    lower = inverse[:, half:, half:] = _inverse_triangle(root[:, half:, half:])
    inverse[:, half:, :half] = -lower @ (root[:, half:, :half] @ upper)
    return inverse

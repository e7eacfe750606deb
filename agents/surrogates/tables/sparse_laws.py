"""Sparse laws for a part with more limits than Gaussian processes can be afforded for.

A limit on one element of a list mostly follows a few inputs, as a stress does its own bar's area.
Forward selection finds those for all limits at once.
"""

from typing import NamedTuple

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.scales import compress
from lteam.agents.surrogates.tables.features import Input, Listed
from lteam.agents.surrogates.tables.samples import Samples
from lteam.protocol.problem.names import stem

NEWEST, OLDER = 150, 150  # calls that are fitted: the latest, and a spread of the rest
MOST_TERMS = 6
TERM_GAIN = 0.7  # a term is kept if it leaves at most this share of the squared error
SPARE_VALUES = 3  # distinct ones that a response must have shown, beyond one for each term
EXACT, ROUGH = 1e-3, 0.3  # errors, as shares of a response's spread
MOST_LAWS = 400  # the tightest limits


class Fitted(NamedTuple):
    """For each response."""

    terms: Array  # (responses, MOST_TERMS): places among the features
    weights: Array
    errors: Array  # relative to its spread; infinite if nothing is borne out
    misfits: Array  # root mean square, on its own scale


def governing(samples: Samples, values: Array, columns: Array) -> Array:
    """Of the limits that differ only in their case, those that were the tightest in some call."""
    groups: dict[object, list[int]] = {}
    for column in columns.tolist():
        limit = samples.own.limits[column - samples.first_limit]
        alike = (stem(limit.name), limit.element) if samples.own.runs > 1 else column
        groups.setdefault(alike, []).append(column)
    kept = [np.take(group, values[:, group].argmin(axis=1)) for group in groups.values()]
    return np.unique(np.concatenate([columns[:0], *kept]))


class Laws:
    """A margin is a sum of a few terms: `log t` on a logarithmic scale, or `t` and `1 / t` on a
    plain one, where `t` is a numeric input or column over its value at the centre.

    `exact` laws need no other model. The rough ones among `columns` serve where there is none.
    """

    def __init__(
        self, samples: Samples, inputs: list[Input], rows: Array, centre: int, columns: Array
    ) -> None:
        """`rows` are the successful calls, and `columns` the limits to be explained."""
        self._inputs, self._centre = inputs, samples.codes[centre]
        older = rows[:-NEWEST][:: len(rows) // OLDER + 1]
        rows = np.unique(np.r_[older, rows[-NEWEST:], centre])
        columns = np.sort(columns[np.argsort(samples.values[centre, columns])[:MOST_LAWS]])
        values, logs = samples.values[rows][:, columns], self._logs(samples.codes[rows])
        spreads, scales = values.std(axis=0), (-1.0, 1.0, 0.0)
        fits, errors = [], []
        for warp in scales:
            valid = (1 + warp * values).min(axis=0) > settings.POLE_GAP
            warped = compress(values * valid, np.array(warp))
            fits.append(fitted := _select(_features(logs, warp), warped))
            errors.append(np.where(valid & (spreads > 0), fitted.errors, np.inf))
        best, every = np.argmin(errors, axis=0), np.arange(len(columns))
        self._errors = np.min(errors, axis=0)
        self._fitted = Fitted(*(np.stack(one)[best, every] for one in zip(*fits, strict=True)))
        self._all, self._warps = columns, np.take(scales, best)
        self._used = np.flatnonzero(self._errors < ROUGH)
        self.exact: Array = columns[self._errors < EXACT]

    @property
    def columns(self) -> Array:
        columns: Array = self._all[self._used]
        return columns

    @property
    def warps(self) -> Array:
        warps: Array = self._warps[self._used]
        return warps

    def leave(self, columns: list[int]) -> None:
        """These responses have a better model."""
        self._used = self._used[~np.isin(self.columns, columns)]

    def predict(self, codes: Array) -> tuple[Array, Array]:
        """The changes from the centre and their deviations, as (responses, points)."""
        terms, weights, errors, misfits = (table[self._used] for table in self._fitted)
        logs, means = self._logs(codes), np.zeros((len(terms), len(codes)))
        for warp in np.unique(self.warps):
            own, features = self.warps == warp, _features(logs, warp).T
            for places, factors in zip(terms[own].T, weights[own].T, strict=True):
                if factors.any():
                    means[own] += factors[:, None] * features[places]
        # What a law leaves unexplained is put down to all the inputs alike.
        moved = (codes != self._centre).mean(axis=1)
        return means, np.sqrt((errors[:, None] * means) ** 2 + misfits[:, None] ** 2 * moved)

    def _logs(self, codes: Array) -> Array:
        blocks = [np.zeros((len(codes), 1))]  # what a term that is not used points at
        for one, own, centre in zip(self._inputs, codes.T, self._centre, strict=True):
            if isinstance(one, Listed):
                blocks.append(one.logs[own.astype(np.intp)] - one.logs[int(centre)])
            else:
                blocks.append(one.offsets(own, centre)[:, None])
        return np.hstack(blocks).clip(-settings.WIDEST_RATIO * 3, settings.WIDEST_RATIO * 3)


def _features(logs: Array, warp: float) -> Array:
    return logs if warp else np.hstack([np.expm1(logs), -np.expm1(-logs)])


def _select(features: Array, values: Array) -> Fitted:
    """Orthogonal matching pursuit, for every column of `values` side by side."""
    features, values = features - features.mean(axis=0), (values - values.mean(axis=0)).T
    lengths = np.linalg.norm(features, axis=0) + 1e-300
    features = features / lengths
    terms = np.zeros((len(values), MOST_TERMS), np.intp)
    weights, residuals = np.zeros(terms.shape), values.copy()
    totals = left = (values**2).sum(axis=1)
    distinct = 1 + (np.diff(np.sort(values), axis=1) > 1e-9 * np.sqrt(totals)[:, None]).sum(axis=1)
    going = np.arange(len(values))
    for count in range(1, MOST_TERMS + 1):
        unexplained = left[going] > (EXACT / 100) ** 2 * totals[going]
        if not len(going := going[unexplained & (distinct[going] >= count + SPARE_VALUES)]):
            break
        best = np.abs(residuals[going] @ features).argmax(axis=1)
        chosen = np.column_stack([terms[going, : count - 1], best])
        basis = features.T[chosen]  # (responses, terms, calls)
        gram = basis @ basis.mT + 1e-12 * np.eye(count)
        solved = np.linalg.solve(gram, basis @ values[going, :, None])
        after = values[going] - (solved.mT @ basis)[:, 0]
        gains = (after**2).sum(axis=1) < TERM_GAIN * left[going]
        going = going[gains]
        terms[going, :count], weights[going, :count] = chosen[gains], solved[gains, :, 0]
        residuals[going] = after[gains]
        left = (residuals**2).sum(axis=1)
    errors = np.where(weights.any(axis=1), np.sqrt(left / (totals + 1e-300)), np.inf)
    return Fitted(terms, weights / lengths[terms], errors, np.sqrt(left / values.shape[1]))

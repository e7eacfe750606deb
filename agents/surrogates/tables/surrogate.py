"""A part's estimate of all its responses near one call, from rules and Gaussian processes."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.scales import compress, stretch
from lteam.agents.surrogates.tables.features import Features, features
from lteam.agents.surrogates.tables.gaussian_process import GaussianProcess, Prior
from lteam.agents.surrogates.tables.samples import Samples, refusal
from lteam.agents.surrogates.tables.sparse_laws import Laws, governing
from lteam.protocol.problem.declarations import Point
from lteam.protocol.search.effects import Rule

_LOWEST, _HIGHEST = settings.HYPER_RANGE
_QUANTUM = (_HIGHEST - _LOWEST) / 255


class Surrogate:
    """Each response is fitted on a plain scale and on a logarithmic one. The likelier of the two
    leads, and the other challenges it now and then.

    A fit takes the hyperparameters of the last from `memo`, and leaves better ones there.
    """

    def __init__(self, samples: Samples, point: Point, memo: bytes) -> None:
        self.samples, self.inputs, self.memo = samples, samples.inputs(point), memo
        centre = samples.rows[point]
        self.centre = samples.codes[centre]
        self.rules: list[Rule] = []
        values = self._values(centre)
        self.levels, self._origins = (
            values[centre].copy(),
            samples.values[centre, : samples.first_limit],
        )
        self.varying: list[int] = []
        self.warps: Array = np.empty(0)
        self._fits: list[tuple[GaussianProcess, Array, Array]] = []
        width = len(self.levels)
        kept = np.frombuffer(memo or bytes(1 + width), np.uint8)
        self._count, self._leaders = int(kept[0]), kept[1 : 1 + width].astype(np.intp)
        self._hyper = _LOWEST + _QUANTUM * kept[1 + width :].reshape(width, 2, -1)

        every = np.arange(len(values))
        succeeded = every[samples.values[:, -1] >= 0]
        self._laws: Laws | None = None
        wanted = self._by_laws(succeeded, centre)
        for rows, columns in ((succeeded, wanted), (every, np.array([width - 1]))):
            if np.ptp(values[rows][:, columns], axis=0).any():
                rows = samples.nearest(self.inputs, rows, centre)
                if len(columns := self._telling(values[rows], columns)):
                    self._fit(rows, columns, values[rows][:, columns].T)
        if self._laws:
            self._laws.leave(self.varying)
            self.varying += self._laws.columns.tolist()
            self.warps = np.r_[self.warps, self._laws.warps]
        self.levels[self.varying] = compress(self.levels[self.varying], self.warps)
        if self._fits:
            count = self._count + 1 if self._count < 255 else settings.EARLY_FITS
            hyper = np.rint((self._hyper.ravel() - _LOWEST) / _QUANTUM)
            self.memo = np.r_[count, self._leaders, hyper].astype(np.uint8).tobytes()

    def predict(self, codes: Array) -> tuple[Array, Array]:
        """The changes from the centre and their deviations, as (points, varying responses)."""
        found = [np.empty((2, 0, len(codes)))]
        for process, which, rows in self._fits:
            both = np.vstack([self.samples.codes[rows], codes])
            points = features(self.inputs, both, self.centre, len(rows))[len(rows) :]
            found.append(np.array(process.predict(points, which)))
        found += [np.array(self._laws.predict(codes))] if self._laws else []
        means, deviations = np.nan_to_num(np.concatenate(found, axis=1)).mT
        return means, settings.CAUTION * deviations

    def responses(self, codes: Array) -> tuple[Array, Array]:
        """All responses and their deviations at these points, each on its own scale."""
        samples, varying = self.samples, self.varying
        means, deviations = (
            np.tile(self.levels, (len(codes), 1)),
            np.zeros((len(codes), len(self.levels))),
        )
        changes, spreads = self.predict(codes)
        means[:, varying] = stretch(means[:, varying] + changes, self.warps)
        deviations[:, varying] = spreads * (1 + self.warps * means[:, varying])
        means[:, : samples.first_limit] += self._origins
        means[self.broken(codes) > 0, -1] = -settings.RULE_MISS
        most = settings.LARGEST
        return np.nan_to_num(means).clip(-most, most), np.nan_to_num(deviations).clip(0, most)

    def broken(self, codes: Array) -> Array:
        """How many of its rules each point breaks."""
        count = np.zeros(len(codes))
        for rule in self.rules:
            a, b = (
                np.take(classes, codes[:, self.samples.names.index(name)].astype(np.intp))
                for name, classes in zip(rule.names, rule.classes, strict=True)
            )
            count += ~np.array(rule.allowed)[a, b]
        return count

    def relevance(self, place: int) -> Array:
        """For each column of an input, the most that it matters to any response, from 0 to 1."""
        most: Array = np.zeros(1)
        for process, which, _ in self._fits:
            calls = process.calls
            columns = np.unique(calls.term_columns[calls.term_inputs == place])
            starts = calls.columns.searchsorted(columns[columns >= 0])
            most = np.maximum(most, process.metric[which][:, starts].max(axis=0))
        return most * settings.LENGTH_SCALE**2

    def _values(self, centre: int) -> Array:
        """The responses to fit. A flag is a half if it passes, or if a rule says why it fails."""
        samples = self.samples
        values = samples.values.copy()
        # A refusal would dwarf all other scores, so it counts as twice the largest of them.
        if not (wild := refusal(values[:, 0]))[centre]:
            largest = np.nanmax(np.abs(values[~wild, 0]))
            values[wild, 0] = np.sign(values[wild, 0]) * (2 * largest or 1)
        values[:, : samples.first_limit] -= values[centre, : samples.first_limit]
        for flag in np.flatnonzero(samples.flags & ~samples.equal):
            known = np.flatnonzero(np.isfinite(values[:, flag]))
            passed = values[known, flag] >= 0
            if not passed.all():
                rules, explained = samples.explain(known, passed)
                self.rules += [rule for rule in rules if rule not in self.rules]
                passed |= explained
            values[known, flag] = passed - 0.5
        return values

    def _by_laws(self, rows: Array, centre: int) -> Array:
        """Among many limits, fit laws first, and return the responses that are left."""
        samples, columns = self.samples, np.arange(len(self.levels) - 1)
        plain = (columns >= samples.first_limit) & ~(samples.flags | samples.equal)[:-1]
        if plain.sum() <= settings.MOST_LIMITS:
            return columns
        near = samples.nearest(self.inputs, rows, centre)
        limits = governing(samples, samples.values[near], columns[plain])
        if len(limits) > settings.MOST_LIMITS:
            self._laws = Laws(samples, self.inputs, rows, centre, limits)
            limits = np.setdiff1d(limits, self._laws.exact)
        return np.union1d(columns[~plain], limits)

    def _telling(self, values: Array, columns: Array) -> Array:
        """The responses that vary in these calls, but for limits that will not come to bind."""
        samples, seen = self.samples, values[:, columns]
        spread = np.ptp(seen, axis=0)
        limits = (columns >= samples.first_limit) & ~samples.equal[columns]
        wanted = (spread > 0) & ~(limits & (seen.min(axis=0) > settings.SLACK * spread))
        rivals = np.flatnonzero(wanted & limits & ~samples.flags[columns])
        if len(rivals) > settings.MOST_LIMITS:  # keep those that are the tightest nearby
            tightest = seen[:, rivals].argmin(axis=1)
            votes = np.bincount(tightest, 1 / (2 + np.arange(len(seen))), len(rivals))
            votes[np.argsort(seen[0, rivals], kind="stable")[: settings.MOST_LIMITS // 3]] += 1
            wanted[rivals[np.argsort(-votes, kind="stable")[settings.MOST_LIMITS :]]] = False
            wanted[rivals[votes == 0]] = False
        return np.compress(wanted, columns)

    def _fit(self, rows: Array, columns: Array, values: Array) -> None:
        calls: Features = features(self.inputs, self.samples.codes[rows], self.centre, len(rows))
        prior, early = Prior(calls), self._count < settings.EARLY_FITS
        if not self._hyper.size:
            self._hyper = np.tile(prior.means, (len(self.levels), 2, 1))
        due = early | ((self._count + columns) % settings.CHALLENGE_EVERY == 0)
        fitted, curved = np.nonzero(due[:, None] | (self._leaders[columns, None] == [0, 1]))
        # Axes: fit, call, scale.
        warps, odds = (
            it[fitted] * curved[:, None] for it in self._scales(rows[0], columns, values)
        )
        warped = compress(values[fitted][..., None], warps[:, None])
        odds += warps * warped.sum(axis=1)  # the Jacobian, as in Box and Cox
        warped -= warped[:, :1].copy()
        every, place = np.arange(len(fitted)), (columns[fitted], curved)
        updates = settings.EARLY_UPDATES if early else 1
        for _ in range(
            settings.FIRST_UPDATES if self.samples.earlier and not self._count else updates
        ):
            process = GaussianProcess(calls, prior, self._hyper[place])
            losses = process.negative_log_likelihood(warped) + odds
            best = losses.argmin(axis=1)
            process.condition(warped[every, :, best])
            self._hyper[place] = process.updated()
        contest = np.full((len(columns), 2), np.inf)
        contest[fitted, curved] = losses[every, best]
        self._leaders[columns] = contest.argmin(axis=1)
        which = np.flatnonzero(self._leaders[columns[fitted]] == curved)
        self._fits.append((process, which, rows))
        self.varying += columns.tolist()
        self.warps = np.r_[self.warps, warps[every, best][which]]

    def _scales(self, centre: int, columns: Array, values: Array) -> tuple[Array, Array]:
        """The logarithmic scales to try for each response, and the evidence that each needs."""
        samples, first = self.samples, self.samples.first_limit
        zeros = np.full((len(self.levels), 2), np.inf)  # where its quantity may be zero
        zeros[:first, 0] = -samples.values[centre, :first]
        for row, limit in enumerate(samples.own.limits, first):
            zeros[row] = (1, -1) if limit.sense == "max" else (-1, 1)
        low = values.min(axis=1, keepdims=True).clip(max=0)
        high = values.max(axis=1, keepdims=True).clip(min=0)
        gaps = (high - low) * settings.POLE_GUESSES
        poles = np.hstack([zeros[columns], low - gaps, high + gaps])
        valid = (poles < low * (1 + 1e-9)) | (poles > high * (1 + 1e-9))
        valid &= np.isfinite(poles) & ~samples.flags[columns, None]
        odds = np.r_[-0.5, 0.5, np.full(2 * gaps.shape[1], settings.GUESSED_SCALE_PRIOR)]
        return -1 / np.where(valid, poles, np.inf), np.where(valid, odds, settings.HUGE)

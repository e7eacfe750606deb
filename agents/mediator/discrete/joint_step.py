"""What the joined tables predict of any discrete change, with the continuous values following."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.discrete.recourse import Recourse
from lteam.agents.mediator.discrete.team_tables import Estimate, TeamTables
from lteam.agents.surrogates.expected_improvement import shortfall
from lteam.agents.surrogates.scales import stretch
from lteam.protocol.problem.designs import Design


class Forecast(NamedTuple):
    """For each combination of options, once the continuous values have followed it."""

    picks: Array  # its option of each discrete variable
    offsets: Array  # of the continuous variables
    estimate: Estimate
    scores: Array  # their changes, with the penalty for broken pairing rules
    deviations: Array  # of the scores
    spreads: Array  # the deviations of the constraints, as far as no continuous value mends them


class JointStep:
    """Scores are shares of `scale`, and merit is score + `penalty` * violation.

    `singles` is the estimate for each option by itself, and `base` the centre's constraints. The
    continuous values move within `radius`.
    """

    def __init__(
        self, tables: TeamTables, scale: float, penalty: float, radius: float, rng: Generator
    ) -> None:
        self.tables, self.scale, self.penalty, self.rng = tables, scale, penalty, rng
        self.size = size = len(tables.continuous)
        count, step = len(tables.options), settings.SLOPE_STEP
        offsets = np.vstack([np.zeros((count + 1, size)), step * np.eye(size)])
        picks = np.r_[np.arange(count), np.full(size + 1, tables.centre[0])]
        whole = tables.estimate(picks[:, None], offsets)
        self.singles = Estimate(*(table[:count] for table in whole))
        self.base = whole.constraints[count]
        gradient = whole.score[count + 1 :] / step / scale
        jacobian = (whole.constraints[count + 1 :] - self.base).T / step
        self.recourse = Recourse(gradient, jacobian, tables.equal, tables.box(radius), penalty)

    def assess(self, design: Design, constraints: Array | None = None) -> tuple[float, float]:
        """A design's score and violation, as they would be once its continuous values follow."""
        tables, recourse = self.tables, self.recourse
        constraints = tables.measure(design) if constraints is None else constraints
        missed = shortfall(constraints, tables.equal)
        if not self.size or not missed.any():
            return design.score, float(missed.sum())
        # Only as long a move as the misses call for: the rest is for later steps to find.
        needed = (missed / (np.abs(recourse.jacobian).sum(axis=1) + 1e-9)).max()
        reach = np.minimum(np.abs(recourse.box).max(axis=0), settings.MENDING_REACH * needed)
        offset, (low, high) = tables.locate(design.values), tables.box(np.inf)
        box = (low - offset).clip(-reach, 0), (high - offset).clip(0, reach)
        move = recourse.one(0 * offset, constraints, recourse.jacobian, box, 0 * constraints)
        left = shortfall(constraints + recourse.jacobian @ move, tables.equal).sum()
        change = float(recourse.gradient @ move)
        violation = left + settings.UNMENDED * missed.sum()
        return design.score + self.scale * max(change, change / 2), float(violation)

    @property
    def saving(self) -> float:
        """The most that the continuous values can take off the score."""
        return float(np.abs(self.recourse.gradient) @ np.abs(self.recourse.box).max(axis=0))

    def standing(self) -> float:
        """The centre's merit as the tables have it, less its score."""
        tables = self.tables
        score, violation = self.assess(tables.design, self.base)
        violation += settings.RULE_MISS * tables.broken(tables.centre[None])[0]
        merit = (score - tables.design.score) / self.scale + self.penalty * violation
        return float(merit + settings.ANY_MISS * (violation > settings.ADMM_ERROR))

    def prices(self, part: str) -> dict[str, Array]:
        """For each of a part's discrete inputs, what its options add to the others' merit."""
        tables, singles = self.tables, self.singles
        scores = singles.score.copy()
        if (own := tables.share_of.get(part)) is not None:
            scores -= stretch(singles.shares[:, own], tables.warps[tables.scores[own]])
        optimism = np.sqrt(singles.constraint_variances) + self._slack
        missed = np.maximum(shortfall(singles.constraints, tables.equal) - optimism, 0)
        missed[:, tables.constraints_of[part]] = 0
        merits = (scores / self.scale + self.penalty * missed.sum(axis=1)).clip(-1e3, 1e3)
        return {
            name: merits[tables.variable == n] - merits[tables.centre[n]]
            for n, name in enumerate(tables.discrete)
            if name in tables.scopes[part].chosen
        }

    def forecast(self, picks: Array) -> Forecast:
        """The continuous values first follow the sum of the single effects, then the estimate."""
        tables, recourse, rounds = self.tables, self.recourse, settings.ADMM_ITERATIONS // 2
        offsets, state = np.zeros((len(picks), self.size)), recourse.start(len(picks))
        if self.size:
            effects = self.singles.constraints - self.base
            summed = self.base + sum(effects[column] for column in picks.T)
            offsets, _ = recourse.many(summed, state, rounds)
        found = tables.estimate(picks, offsets)
        levels, spreads = found.constraints, np.sqrt(found.constraint_variances)
        scores, variances = found.score / self.scale, found.score_variance / np.square(self.scale)
        if self.size:
            at_rest = levels - offsets @ recourse.jacobian.T
            mended, multipliers = recourse.many(at_rest, state, rounds)
            levels += (mended - offsets) @ recourse.jacobian.T
            scores, offsets = scores + (mended - offsets) @ recourse.gradient, mended
            moved, error = recourse.moved, settings.ADMM_ERROR  # ADMM's own error is no miss
            levels[:, moved] -= levels[:, moved].clip(-error, error * tables.equal[moved])
            # Where continuous values can mend an error, it shows in the score instead.
            pulls = multipliers.clip(-self.penalty / 2, self.penalty / 2)
            variances = variances + ((pulls * spreads / 2) ** 2).sum(axis=1)
            spreads *= spreads / (spreads + self._slack + 1e-300)
        scores = np.maximum(scores, -settings.MOST_SAVING)
        scores += self.penalty * settings.RULE_MISS * tables.broken(picks)
        return Forecast(picks, offsets, found, scores, np.sqrt(variances), spreads)

    def polish(self, picks: Array, offsets: Array) -> Array:
        """The best continuous values for some combinations, by sequential linear programmes."""
        tables, recourse, size, step = self.tables, self.recourse, self.size, settings.SLOPE_STEP
        offsets = offsets.copy()
        for _ in range(settings.POLISH_ITERATIONS if size and len(picks) else 0):
            around = offsets[:, None] + np.vstack([np.zeros(size), step * np.eye(size)])
            found = tables.estimate(np.repeat(picks, size + 1, axis=0), around.reshape(-1, size))
            levels = np.nan_to_num(found.constraints).reshape(len(picks), size + 1, -1)
            spreads = np.sqrt(np.nan_to_num(found.constraint_variances[:: size + 1]))
            reserves = recourse.reserves(spreads, settings.NO_VIOLATION)
            for offset, near, reserve in zip(offsets, levels, reserves, strict=True):
                box = recourse.box[0] - offset, recourse.box[1] - offset
                offset += recourse.one(offset, near[0], (near[1:] - near[0]).T / step, box, reserve)
        return offsets

    @property
    def _slack(self) -> Array:
        """By how much the continuous values can be counted on to move each constraint."""
        slack: Array = settings.CHAIN_SLACK / 2 * self.recourse.reach
        return slack

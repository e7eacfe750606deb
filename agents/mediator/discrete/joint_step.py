"""The mediator's step over the posted tables: the candidates with most expected improvement."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.discrete.recourse import Recourse
from lteam.agents.mediator.discrete.tabu import Chains
from lteam.agents.mediator.discrete.team_tables import Estimate, TeamTables
from lteam.agents.surrogates.expected_improvement import expected_improvement, shortfall
from lteam.agents.surrogates.scales import stretch
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value, Values

Barred = Mapping[str, Collection[Value]]


class Candidate(NamedTuple):
    choices: Values
    gain: float = 0.0  # expected
    hopes: Mapping[str, float] | None = None  # each part's change of score, with a little luck
    suspects: tuple[str, ...] = ()  # the parts that may well object, or cost more than hoped


class JointStep:
    """Scores are shares of `scale`, and merit is score + `price` * violation."""

    def __init__(
        self, tables: TeamTables, scale: float, price: float, radius: float, rng: Generator
    ) -> None:
        self.tables, self.scale, self.price, self.rng = tables, scale, price, rng
        self.size = size = len(tables.continuous)
        count, step = len(tables.options), settings.SLOPE_STEP
        offsets = np.vstack([np.zeros((count + 1, size)), step * np.eye(size)])
        picks = np.r_[np.arange(count), np.full(size + 1, tables.centre[0])]
        whole = tables.estimate(picks[:, None], offsets)
        self.singles = Estimate(*(table[:count] for table in whole))
        self.base = whole.rows[count]
        gradient = whole.score[count + 1 :] / step / scale
        jacobian = (whole.rows[count + 1 :] - self.base).T / step
        self.recourse = Recourse(gradient, jacobian, tables.equal, tables.box(radius), price)

    def assess(self, design: Design, rows: Array | None = None) -> tuple[float, float]:
        """A design's score and violation, as they would be once its continuous values follow."""
        tables, recourse = self.tables, self.recourse
        rows = tables.measure(design) if rows is None else rows
        missed = shortfall(rows, tables.equal)
        if not self.size or not missed.any():
            return design.score, float(missed.sum())
        # Only as long a move as the misses call for: the rest is for later steps to find.
        needed = (missed / (np.abs(recourse.jacobian).sum(axis=1) + 1e-9)).max()
        reach = np.minimum(np.abs(recourse.box).max(axis=0), settings.MENDING_REACH * needed)
        offset, (low, high) = tables.locate(design.values), tables.box(np.inf)
        box = (low - offset).clip(-reach, 0), (high - offset).clip(0, reach)
        move = recourse.one(0 * offset, rows, recourse.jacobian, box, 0 * rows)
        left = shortfall(rows + recourse.jacobian @ move, tables.equal).sum()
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
        merit = (score - tables.design.score) / self.scale + self.price * violation
        return float(merit + settings.ANY_MISS * (violation > settings.ADMM_ERROR))

    def propose(
        self, target: float, barred: Barred, tried: Callable[[Values], bool], count: int
    ) -> list[Candidate]:
        """The best few that are unlike each other. A gain is a merit under `target`."""
        tables, allowed = self.tables, self._shortlist(self.tables.permits(barred))
        pool = self._swaps(np.flatnonzero(allowed))
        if len(tables.centre) > 1:
            known = self.singles, self.base, self.recourse, allowed, self.scale, self.rng
            pool = np.vstack([pool, Chains(tables, *known).walk()])
        allowed[tables.centre] = tables.permits(barred)[tables.centre]
        pool = pool[allowed[pool].all(axis=1)]
        keys = np.sqrt(np.pi + pool).sum(axis=1)
        pool = pool[np.unique(keys, return_index=True)[1]]
        if not len(pool := pool[tables.lawful(pool)]):
            return []
        offsets, found, scores, deviations, spreads = self._forecast(pool)
        changes = pool != tables.centre
        for n in np.flatnonzero(~changes.any(axis=1)):  # its own rounding must not pass for a gain
            if (missed := shortfall(found.rows[n], tables.equal).sum()) > settings.ADMM_ERROR:
                target = min(target, scores[n] + self.price * missed + settings.ANY_MISS)
        scores = scores + settings.CHANGE_PRICE * (5 + changes.sum(axis=1)) - target
        # Where the tables see nothing to gain, they may only be too sure of themselves.
        for doubt in (1, settings.SECOND_DOUBT):
            uncertainty = doubt * deviations, found.rows, doubt * spreads, tables.equal, self.price
            gains = expected_improvement(scores, *uncertainty, self.rng) / doubt
            if gains.max() > settings.LEAST_GAIN:
                break
        chosen: list[int] = []
        wide = count > settings.BATCH  # they are yet to be screened
        for n in np.argsort(-gains, kind="stable")[: max(settings.SHORTLIST, 5 * count)].tolist():
            if len(chosen) == count or (
                chosen and not wide and gains[n] < settings.RUNNER_UP * gains[chosen[0]]
            ):
                break
            shared = (changes[n] & (pool[n] == pool[chosen])).sum(axis=1)
            most = np.maximum(changes[chosen].sum(axis=1), changes[n].sum())
            unlike = (shared <= (settings.ALIKE_SCREENED if wide else settings.ALIKE) * most).all()
            if unlike and not tried(tables.choices(pool[n], offsets[n])):
                chosen.append(n)
        return self._candidates(chosen, pool, offsets, found, gains)

    def cheaper_swaps(self, tried: Callable[[Values], bool]) -> list[Candidate]:
        """Every untried change of one variable that may plausibly be cheaper and hold."""
        tables = self.tables
        pool = self._swaps(np.setdiff1d(np.arange(len(tables.options)), tables.centre))[:-1]
        if not len(pool := pool[tables.lawful(pool)]):
            return []
        offsets, found, scores, deviations, spreads = self._forecast(pool)
        doubt = spreads + settings.SWAP_DOUBT * np.abs(found.rows - self.base)
        risks = (shortfall(found.rows, tables.equal) / (doubt + settings.NO_MISS)).max(axis=1)
        savings = deviations - scores
        hopeful = np.flatnonzero((savings > settings.LEAST_GAIN) & (risks < settings.PLAUSIBLE))
        gains = savings * np.exp(-risks)
        order = hopeful[np.argsort(-gains[hopeful], kind="stable")].tolist()
        chosen = [n for n in order if not tried(tables.choices(pool[n], offsets[n]))]
        return self._candidates(chosen[: settings.SWAP_BATCH], pool, offsets, found, gains)

    def correction(self) -> Candidate:
        """The centre, with its continuous values moved so that its rows hold."""
        centre = self.tables.centre
        [offsets] = self._polish(centre[None], np.zeros((1, self.size)))
        return Candidate(self.tables.choices(centre, offsets))

    def prices(self, part: str) -> dict[str, Array]:
        """For each of a part's discrete inputs, what its options add to the others' merit."""
        tables, singles = self.tables, self.singles
        scores = singles.score.copy()
        if (own := tables.share_of.get(part)) is not None:
            scores -= stretch(singles.shares[:, own], tables.warps[tables.scores[own]])
        luck = np.sqrt(singles.row_variances) + settings.CHAIN_SLACK / 2 * self.recourse.reach
        missed = np.maximum(shortfall(singles.rows, tables.equal) - luck, 0)
        missed[:, tables.rows_of[part]] = 0
        merits = (scores / self.scale + self.price * missed.sum(axis=1)).clip(-1e3, 1e3)
        return {
            name: merits[tables.variable == n] - merits[tables.centre[n]]
            for n, name in enumerate(tables.discrete)
            if name in tables.scopes[part].chosen
        }

    def _swaps(self, options: Array) -> Array:
        """A candidate for each option, and last the centre."""
        pool = np.tile(self.tables.centre, (len(options) + 1, 1))
        pool[np.arange(len(options)), self.tables.variable[options]] = options
        return pool

    def _shortlist(self, allowed: Array) -> Array:
        """Of a variable with many options, those that look best under some weights on the rows."""
        tables, singles, kept = self.tables, self.singles, allowed.copy()
        most = max(settings.LEAST_OPTIONS, settings.ALL_OPTIONS // len(tables.centre))
        for own in map(slice, tables.starts[:-1], tables.starts[1:]):
            if allowed[own].sum() > most:
                rows = singles.rows[own] + np.sqrt(singles.row_variances[own]) / 2
                weights = self.price * np.exp(self.rng.uniform(-3, 1, (rows.shape[1], 8)))
                merits = (
                    singles.score[own, None] / self.scale + shortfall(rows, tables.equal) @ weights
                )
                # An option that frees a tight row may pay through another variable.
                freed = np.minimum(rows - self.base, settings.RULE_MISS) * (
                    self.base < settings.TIGHT
                )
                merits[:, ::2] -= freed @ weights[:, ::2]
                merits[~allowed[own]] = np.inf
                ranks = merits.argsort(axis=0, kind="stable").argsort(axis=0).min(axis=1)
                kept[own] &= ranks <= np.sort(ranks)[most - 1]
        return kept

    def _forecast(self, pool: Array) -> tuple[Array, Estimate, Array, Array, Array]:
        """With the continuous values following: their offsets, the estimate, the scores, and the
        deviations of the scores and of what cannot be mended of the rows.
        """
        tables, recourse, rounds = self.tables, self.recourse, settings.ADMM_ITERATIONS
        offsets, state = np.zeros((len(pool), self.size)), recourse.start(len(pool))
        if self.size:
            effects = self.singles.rows - self.base
            rows = self.base + sum(effects[column] for column in pool.T)
            offsets, _ = recourse.many(rows, state, rounds // 2)
        found = tables.estimate(pool, offsets)
        rows, scores, spreads = found.rows, found.score / self.scale, np.sqrt(found.row_variances)
        variances = found.score_variance / np.square(self.scale)
        if self.size:
            mended, multipliers = recourse.many(
                rows - offsets @ recourse.jacobian.T, state, rounds // 2
            )
            rows += (mended - offsets) @ recourse.jacobian.T
            scores, offsets = scores + (mended - offsets) @ recourse.gradient, mended
            moved = rows[:, recourse.moved]
            moved -= moved.clip(
                -settings.ADMM_ERROR, settings.ADMM_ERROR * tables.equal[recourse.moved]
            )
            rows[:, recourse.moved] = moved
            pulls = multipliers.clip(-self.price / 2, self.price / 2)
            variances = variances + ((pulls * spreads / 2) ** 2).sum(axis=1)
            spreads *= spreads / (spreads + settings.CHAIN_SLACK / 2 * recourse.reach + 1e-300)
        scores = np.maximum(scores, -settings.MOST_SAVING)
        scores += self.price * settings.RULE_MISS * tables.broken(pool)
        return offsets, found, scores, np.sqrt(variances), spreads

    def _candidates(
        self,
        chosen: list[int],
        pool: Array,
        offsets: Array,
        found: Estimate,
        gains: Array,
    ) -> list[Candidate]:
        tables, candidates = self.tables, []
        if len(chosen) > settings.SWAP_BATCH:
            return [Candidate(tables.choices(pool[n], offsets[n]), gains[n]) for n in chosen]
        for n, exact in zip(chosen, self._polish(pool[chosen], offsets[chosen]), strict=True):
            spreads = np.sqrt(found.row_variances[n])
            safety = (found.rows[n] + self.recourse.reach / 2) / (spreads + settings.NO_MISS)
            safety[tables.equal | (spreads < settings.NO_MISS) & (safety > -1)] = np.inf
            doubts = np.sqrt(found.share_variances[n]) / self.scale
            hopes = stretch(found.shares[n], tables.warps[tables.scores]) / self.scale - doubts
            vague = doubts > settings.VAGUE * abs(found.score[n]) / self.scale + settings.CLEAR_GAIN
            suspects = tuple(
                part
                for part, rows in tables.rows_of.items()
                if safety[rows].min() < settings.SUSPECT
                or (part in tables.share_of and vague[tables.share_of[part]])
            )
            hoped = {part: float(hopes[k]) for part, k in tables.share_of.items()}
            candidates.append(Candidate(tables.choices(pool[n], exact), gains[n], hoped, suspects))
        return candidates

    def _polish(self, picks: Array, offsets: Array) -> Array:
        """The best continuous values for some candidates, by sequential linear programmes."""
        tables, recourse, size, step = self.tables, self.recourse, self.size, settings.SLOPE_STEP
        offsets = offsets.copy()
        for _ in range(2 if size and len(picks) else 0):
            around = offsets[:, None] + np.vstack([np.zeros(size), step * np.eye(size)])
            found = tables.estimate(np.repeat(picks, size + 1, axis=0), around.reshape(-1, size))
            rows = np.nan_to_num(found.rows).reshape(len(picks), size + 1, -1)
            spreads = np.sqrt(np.nan_to_num(found.row_variances[:: size + 1]))
            reserves = np.minimum(settings.RESERVE * spreads, settings.MOST_ROW_RESERVE)
            reserves = (reserves + settings.NO_VIOLATION) * (recourse.reach > 0) * ~tables.equal
            for offset, near, reserve in zip(offsets, rows, reserves, strict=True):
                box = recourse.box[0] - offset, recourse.box[1] - offset
                offset += recourse.one(offset, near[0], (near[1:] - near[0]).T / step, box, reserve)
        return offsets

"""Tabu search over the team's tables, for combinations of options that are worth a closer look."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.discrete.joint_step import JointStep

_NEVER, _FORCED = 1e3, 1e2  # merits that outweigh all others
_PRESOLVE_FROM = 50_000  # constraints times options


def _hopeless(step: JointStep, constraints: Array) -> Array:
    """The options that miss one of these constraints whatever the other variables take.

    Where each element has a limit of its own, that leaves the chains hardly a constraint to mind.
    """
    tables, singles, base = step.tables, step.singles, step.base
    hopes = singles.constraints[:, constraints] - base[constraints]
    hopes += settings.PLAUSIBLE * np.sqrt(singles.constraint_variances[:, constraints])
    most = np.maximum.reduceat(hopes, tables.starts[:-1])
    others = most.sum(axis=0) - most[tables.variable]
    hopeless: Array = (hopes + others < -(base + step.recourse.reach)[constraints]).any(axis=1)
    return hopeless


class Chains:
    """Several chains that leave the centre side by side, each changing one variable at a step.

    The effects of single options are taken to add up. Each chain has a caution and a trust region
    of its own, and raises the weight of a constraint for as long as it misses it. Arrays are by
    chain, then by constraint or share of the score, then by option, and hold changes from where
    the chain stands.
    """

    def __init__(self, step: JointStep, allowed: Array) -> None:
        tables, singles, base, recourse = step.tables, step.singles, step.base, step.recourse
        scale, rng = step.scale, step.rng
        self.tables, self.recourse, self.rng = tables, recourse, rng
        count = int(np.clip(settings.CHAIN_WORK / len(tables.centre), *settings.CHAINS))
        moving = np.flatnonzero((singles.constraints != base).any(axis=0) | (recourse.reach > 0))
        if len(moving) * allowed.sum() > _PRESOLVE_FROM:
            allowed = allowed & ~_hopeless(step, moving)
        kept = np.union1d(np.flatnonzero(allowed), tables.centre)
        self.kept, self.variable = kept, tables.variable[kept]
        self.at = np.tile(np.searchsorted(kept, tables.centre), (count, 1))
        places = np.ix_(kept, moving)
        effects = (singles.constraints[places] - base[moving]).T
        spreads = np.sqrt(singles.constraint_variances[places]).T
        starts = np.searchsorted(self.variable, np.arange(len(tables.centre)))
        worst = np.minimum.reduceat(effects - spreads, starts, axis=1).sum(axis=1)
        reach = recourse.reach[moving]
        live = (base[moving] + worst - reach < 0) | tables.equal[moving]
        live &= effects.any(axis=1) | (reach > 0)
        self.live, effects, spreads = moving[live], effects[live], spreads[live]
        self.equal, self.levels = tables.equal[self.live], np.tile(base, (count, 1))

        noise = settings.CHAIN_NOISE * rng.standard_normal((3, count, len(kept)))
        caution = rng.permutation(np.linspace(*settings.CHAIN_CAUTIONS, count))[:, None] + noise[0]
        margins = effects - caution[:, None] * spreads * ~self.equal[:, None]
        self.constraints = margins.astype(np.float32)
        shares, warps = singles.shares[kept].T, tables.warps[tables.scores]
        bent, doubt = warps != 0, np.sqrt(singles.score_variance[kept]) / scale
        self.plain = shares[~bent].sum(axis=0) / scale + doubt * noise[1]
        # On a logarithmic scale, an option multiplies a share by a ratio.
        ratios = np.exp((shares[bent] * warps[bent, None]).clip(-30, 30))
        self.ratios = np.tile(ratios, (count, 1, 1))
        self.shares = np.tile(1 / (warps[bent] * scale), (count, 1))

        risk = doubt + np.sqrt((spreads**2).sum(axis=0))
        risk += settings.EFFECT_RISK * np.abs(effects).max(axis=0, initial=0)
        radius = np.quantile(risk, np.linspace(settings.LEAST_TRUSTED, 1, count))[:, None]
        self.barred = np.where(risk > radius * np.exp(noise[2]), _NEVER, 0.0)
        self.barred[:, self.at[0]] = 0
        away = np.isin(self.variable, np.flatnonzero(~allowed[tables.centre])) & allowed[kept]
        self.barred[:, away] = 0
        self.plain -= _FORCED * away
        spread = np.exp(rng.uniform(*settings.CHAIN_WEIGHTS, (count, 1)))
        self.weights = recourse.penalty * spread * np.ones(len(self.live))
        self.slack = rng.uniform(0, settings.CHAIN_SLACK, (count, 1)) * recourse.reach[self.live]
        self.state = recourse.start(count)

    def walk(self) -> Array:
        """Where the chains have been, and the best neighbours of those places that seem to hold."""
        at, variable, every = self.at, self.variable, np.arange(len(self.at))
        free_from, found = np.zeros(at.shape), []
        tenure = 1 + min(at.shape[1] // 4, settings.MOST_TENURE)
        for step in range(np.clip(settings.SPARE_STEPS + at.shape[1], *settings.CHAIN_STEPS)):
            scores, after = self._neighbours(step)
            clashes, penalty = self._clashes() * settings.RULE_MISS, self.recourse.penalty
            firm = scores + settings.FIRM * penalty * (clashes - after.sum(axis=1))
            safest = firm.argmin(axis=1)
            found.append(at.copy())
            found[-1][every, variable[safest]] = safest
            merits = scores + penalty * clashes - (self.weights.astype("f4")[:, None] @ after)[:, 0]
            best = (merits + _FORCED * (free_from[:, variable] > step)).argmin(axis=1)
            free_from[every, variable[best]] = step + 2 + self.rng.integers(tenure, size=len(at))
            self._take(best)
            found.append(at.copy())
        combined: Array = self.kept[np.vstack(found)]
        return combined

    def _neighbours(self, step: int) -> tuple[Array, Array]:
        """Each option's score, and how far below zero it leaves each constraint.

        What the continuous values can mend counts toward the score, at its multiplier.
        """
        recourse, equal, rounds = self.recourse, self.equal, settings.ADMM_ITERATIONS
        moves, multipliers = recourse.many(self.levels, self.state, rounds // (8 if step else 2))
        now = (self.levels + moves @ recourse.jacobian.T)[:, self.live]
        missed = np.where(equal, np.abs(now), -now) > settings.ADMM_ERROR
        if step:
            easing = np.where(missed.any(axis=1, keepdims=True), 1, settings.PENALTY_FALL)
            self.weights *= np.where(missed, settings.PENALTY_RISE, easing)
        after = self.constraints + np.where(missed & equal, 0, now).astype(np.float32)[..., None]
        if recourse.size or equal.any():
            after[:, equal] = -np.abs(after[:, equal])
            after += (self.slack * ~missed).astype(np.float32)[..., None]
        np.minimum(after, 0, out=after)
        scores = self.plain + self.barred
        scores += (self.shares[:, None] @ self.ratios)[:, 0]
        if recourse.size:
            prices = (multipliers[:, self.live] * ~(missed & ~equal)).astype(np.float32)
            scores -= (prices[:, None] @ self.constraints)[:, 0]
        np.put_along_axis(scores, self.at, np.inf, axis=1)
        return scores, after

    def _take(self, best: Array) -> None:
        every, changed = np.arange(len(best)), self.variable[best]
        self.at[every, changed] = best
        constraints, ratios = self.constraints[every, :, best], self.ratios[every, :, best]
        self.levels[:, self.live] += constraints
        self.shares *= ratios
        starts, ends = (self.variable.searchsorted(changed, side) for side in ("left", "right"))
        for n, own in enumerate(map(slice, starts, ends)):
            self.constraints[n, :, own] -= constraints[n, :, None]
            self.ratios[n, :, own] /= ratios[n, :, None]
            self.plain[n, own] -= self.plain[n, best[n]]

    def _clashes(self) -> Array | float:
        """How many more rules each option would break."""
        if not self.tables.rules:
            return 0.0
        count, picks = np.zeros(self.plain.shape), self.kept[self.at]
        for first, second, classes, broken in self.tables.rules:
            ours, theirs = classes[picks[:, [first]]], classes[picks[:, [second]]]
            these, those, now = (
                self.variable == first,
                self.variable == second,
                broken[ours, theirs],
            )
            count[:, these] += broken[classes[self.kept[these]], theirs] - now
            count[:, those] += broken[ours, classes[self.kept[those]]] - now
        return count

"""Choosing the candidates of a joint step: those with the most expected improvement."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.discrete.joint_step import Forecast, JointStep
from lteam.agents.mediator.discrete.tabu import Chains
from lteam.agents.mediator.discrete.team_tables import TeamTables
from lteam.agents.surrogates.expected_improvement import expected_improvement, shortfall
from lteam.agents.surrogates.scales import stretch
from lteam.protocol.problem.parameters import Value, Values

Barred = Mapping[str, Collection[Value]]
Tried = Callable[[Values], bool]


class Candidate(NamedTuple):
    choices: Values
    gain: float = 0.0  # expected
    hopes: Mapping[str, float] | None = None  # each part's change of score, less one deviation
    suspects: tuple[str, ...] = ()  # the parts that may well object, or cost more than hoped


def best_combinations(
    step: JointStep, target: float, barred: Barred, tried: Tried, count: int
) -> list[Candidate]:
    """The best few that are unlike each other. A gain is a merit under `target`."""
    if not len(picks := _combinations(step, barred)):
        return []
    tables, forecast = step.tables, step.forecast(picks)
    gains, changes = _gains(step, forecast, target), picks != tables.centre
    to_screen = count > settings.BATCH
    alike = settings.ALIKE_SCREENED if to_screen else settings.ALIKE
    chosen: list[int] = []
    for n in np.argsort(-gains, kind="stable")[: max(settings.SHORTLIST, 5 * count)].tolist():
        weak = chosen and not to_screen and gains[n] < settings.RUNNER_UP * gains[chosen[0]]
        if weak or len(chosen) == count:
            break
        shared = (changes[n] & (picks[n] == picks[chosen])).sum(axis=1)
        most = np.maximum(changes[chosen].sum(axis=1), changes[n].sum())
        unlike = (shared <= alike * most).all()
        if unlike and not tried(tables.choices(picks[n], forecast.offsets[n])):
            chosen.append(n)
    return _candidates(step, forecast, gains, chosen)


def cheaper_swaps(step: JointStep, tried: Tried) -> list[Candidate]:
    """Every untried change of one variable that may plausibly be cheaper and hold."""
    tables = step.tables
    picks = _swaps(tables, np.setdiff1d(np.arange(len(tables.options)), tables.centre))
    if not len(picks := picks[tables.keep_rules(picks)]):
        return []
    forecast = step.forecast(picks)
    levels = forecast.estimate.constraints
    spreads = forecast.spreads + settings.SWAP_DOUBT * np.abs(levels - step.base)
    risks = (shortfall(levels, tables.equal) / (spreads + settings.NO_MISS)).max(axis=1)
    savings = forecast.deviations - forecast.scores
    hopeful = np.flatnonzero((savings > settings.LEAST_GAIN) & (risks < settings.PLAUSIBLE))
    gains = savings * np.exp(-risks)
    order = hopeful[np.argsort(-gains[hopeful], kind="stable")].tolist()
    chosen = [n for n in order if not tried(tables.choices(picks[n], forecast.offsets[n]))]
    return _candidates(step, forecast, gains, chosen[: settings.SWAP_BATCH])


def correction(step: JointStep) -> Candidate:
    """The centre, with its continuous values moved so that its constraints hold."""
    centre = step.tables.centre
    [offsets] = step.polish(centre[None], np.zeros((1, step.size)))
    return Candidate(step.tables.choices(centre, offsets))


def _combinations(step: JointStep, barred: Barred) -> Array:
    """The single swaps, the centre and the finds of tabu search, each once, if they are allowed."""
    tables, permitted = step.tables, step.tables.permits(barred)
    allowed = _shortlist(step, permitted)
    picks = np.vstack([_swaps(tables, np.flatnonzero(allowed)), tables.centre])
    if len(tables.centre) > 1:
        picks = np.vstack([picks, Chains(step, allowed).walk()])
    allowed[tables.centre] = permitted[tables.centre]
    picks = picks[allowed[picks].all(axis=1)]
    keys = np.sqrt(np.pi + picks).sum(axis=1)  # far quicker to sort than whole lines
    picks = picks[np.unique(keys, return_index=True)[1]]
    kept: Array = picks[tables.keep_rules(picks)]
    return kept


def _swaps(tables: TeamTables, options: Array) -> Array:
    """For each option, the centre with that option in it."""
    picks = np.tile(tables.centre, (len(options), 1))
    picks[np.arange(len(options)), tables.variable[options]] = options
    return picks


def _shortlist(step: JointStep, allowed: Array) -> Array:
    """Of a variable with many options, those that look best under some random penalties."""
    tables, singles, kept = step.tables, step.singles, allowed.copy()
    most = max(settings.LEAST_OPTIONS, settings.ALL_OPTIONS // len(tables.centre))
    shape = len(step.base), settings.SHORTLIST_DRAWS
    for own in map(slice, tables.starts[:-1], tables.starts[1:]):
        if allowed[own].sum() > most:
            levels = singles.constraints[own] + np.sqrt(singles.constraint_variances[own]) / 2
            weights = step.penalty * np.exp(step.rng.uniform(*settings.SHORTLIST_WEIGHTS, shape))
            missed = shortfall(levels, tables.equal)
            merits = singles.score[own, None] / step.scale + missed @ weights
            # An option that frees a tight constraint may pay through another variable.
            tight = step.base < settings.TIGHT
            freed = np.minimum(levels - step.base, settings.RULE_MISS) * tight
            merits[:, ::2] -= freed @ weights[:, ::2]
            merits[~allowed[own]] = np.inf
            leaders = merits.argsort(axis=0, kind="stable")[:most]
            ranks = np.full(len(merits), most)
            np.minimum.at(ranks, leaders, np.arange(most)[:, None])
            kept[own] &= ranks <= np.sort(ranks)[most - 1]
    return kept


def _gains(step: JointStep, forecast: Forecast, target: float) -> Array:
    equal, levels, penalty = step.tables.equal, forecast.estimate.constraints, step.penalty
    changes = (forecast.picks != step.tables.centre).sum(axis=1)
    for n in np.flatnonzero(changes == 0):  # the centre's own rounding must not pass for a gain
        if (missed := shortfall(levels[n], equal).sum()) > settings.ADMM_ERROR:
            target = min(target, forecast.scores[n] + penalty * missed + settings.ANY_MISS)
    scores = forecast.scores + settings.CHANGE_PENALTY * (settings.CALL_CHANGES + changes) - target
    # Where the tables see nothing to gain, they may only be too sure of themselves.
    for factor in (1, settings.SECOND_DOUBT):
        deviations, spreads = factor * forecast.deviations, factor * forecast.spreads
        gains = expected_improvement(scores, deviations, levels, spreads, equal, penalty, step.rng)
        gains /= factor
        if gains.max() > settings.LEAST_GAIN:
            break
    return gains


def _candidates(
    step: JointStep, forecast: Forecast, gains: Array, chosen: list[int]
) -> list[Candidate]:
    """Many are yet to be screened. A few get exact continuous values, and their suspects."""
    tables, picks, found = step.tables, forecast.picks, forecast.estimate
    if len(chosen) > settings.SWAP_BATCH:
        return [Candidate(tables.choices(picks[n], forecast.offsets[n]), gains[n]) for n in chosen]
    candidates = []
    for n, exact in zip(chosen, step.polish(picks[chosen], forecast.offsets[chosen]), strict=True):
        spreads = np.sqrt(found.constraint_variances[n])
        safety = (found.constraints[n] + step.recourse.reach / 2) / (spreads + settings.NO_MISS)
        safety[tables.equal | (spreads < settings.NO_MISS) & (safety > -1)] = np.inf
        deviations = np.sqrt(found.share_variances[n]) / step.scale
        hopes = stretch(found.shares[n], tables.warps[tables.scores]) / step.scale - deviations
        vague = deviations > settings.VAGUE * abs(found.score[n]) / step.scale + settings.CLEAR_GAIN
        suspects = tuple(
            part
            for part, own in tables.constraints_of.items()
            if safety[own].min() < settings.SUSPECT
            or (part in tables.share_of and vague[tables.share_of[part]])
        )
        hoped = {part: float(hopes[k]) for part, k in tables.share_of.items()}
        candidates.append(Candidate(tables.choices(picks[n], exact), gains[n], hoped, suspects))
    return candidates

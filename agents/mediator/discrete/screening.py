"""Choosing among many candidates before paying for any call of a dear or well-known model.

Tables only add up single changes. Here each part predicts whole points by its full surrogate, and
those that are cheap beside a dear one are simply called.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.discrete.joint_step import JointStep
from lteam.agents.mediator.discrete.pool import Pool
from lteam.agents.mediator.discrete.proposals import (
    Barred,
    Candidate,
    best_combinations,
)
from lteam.agents.mediator.discrete.recourse import Recourse
from lteam.agents.mediator.search import Cycles
from lteam.agents.surrogates.expected_improvement import expected_improvement, shortfall
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.effects import Predict, Predicted


class Prediction(NamedTuple):
    """For each candidate. Scores are shares of the step's scale."""

    shares: Array  # each part's change of score
    share_deviations: Array
    constraints: Array
    spreads: Array  # the constraints' deviations


def propose(
    pool: Pool, step: JointStep, target: float, barred: Barred, count: int
) -> Cycles[list[Candidate]]:
    """The joint step's best candidates, screened where that is worth its arithmetic."""
    wanted = settings.SCREENED if pool.search.screens else count
    with np.errstate(all="ignore"):
        found = best_combinations(step, target, barred, pool.tried, wanted)
    if not pool.search.screens:
        return found
    return (yield from screen(pool, step, found, target, min(count, settings.SCREENED_BATCH)))


def screen(
    pool: Pool, step: JointStep, candidates: Sequence[Candidate], target: float, count: int
) -> Cycles[list[Candidate]]:
    """The most promising, with their continuous values moved to suit and their gains revised."""
    rounds = settings.SCREEN_ROUNDS[: None if step.size else 1]
    for kept in rounds:
        if not candidates:
            return []
        choices, last = [candidate.choices for candidate in candidates], kept == rounds[-1]
        predicted = yield from _predict(pool, step, choices, calling=last)
        with np.errstate(all="ignore"):
            candidates = _best(step, choices, predicted, target, kept, last)
    return [one for one in candidates if not pool.tried(one.choices)][:count]


def _best(
    step: JointStep,
    choices: Sequence[Values],
    predicted: Prediction,
    target: float,
    count: int,
    last: bool,
) -> list[Candidate]:
    """Their continuous values move, but in the `last` round they only get credit for a move."""
    tables, recourse, equal = step.tables, step.recourse, step.tables.equal
    shares, share_deviations, levels, spreads = predicted
    offsets = np.array([tables.locate(one) for one in choices]).reshape(len(choices), -1)
    if last:
        rough, _ = recourse.many(levels, recourse.start(len(levels)), settings.ADMM_ITERATIONS)
        moves = settings.CHAIN_SLACK * rough
    else:
        moves = np.array(
            [_move(recourse, *one) for one in zip(offsets, levels, spreads, strict=True)]
        )
    mended = levels + moves @ recourse.jacobian.T
    loose = equal & (recourse.reach > 0)  # equalities that a later step can close
    mended[:, loose] *= settings.UNMENDED
    scores = shares.sum(axis=1) + moves @ recourse.gradient + settings.CLEAR_GAIN / 10 - target
    deviations = np.linalg.norm(share_deviations, axis=1)
    gains = expected_improvement(
        scores, deviations, mended, spreads * ~loose, equal, step.penalty, step.rng
    )
    risks = (shortfall(levels, equal) * ~loose - levels.clip(min=0)) / (spreads + settings.NO_MISS)
    candidates = []
    for n in np.argsort(-gains, kind="stable")[:count].tolist():
        moved = choices[n] if last else choices[n] | tables.moved(offsets[n] + moves[n])
        owned = tables.constraints_of.items()
        suspects = tuple(part for part, own in owned if risks[n, own].max() > -settings.SUSPECT)
        hopes = dict(zip(tables.scopes, (shares[n] - share_deviations[n]).tolist(), strict=True))
        candidates.append(Candidate(moved, float(gains[n]), hopes, suspects))
    return candidates


def _move(recourse: Recourse, offset: Array, levels: Array, spreads: Array) -> Array:
    """Of one candidate's continuous values, from their offset."""
    box = recourse.box[0] - offset, recourse.box[1] - offset
    reserve = recourse.reserves(spreads, settings.SCREEN_RESERVE)
    move = recourse.one(offset, levels, recourse.jacobian, box, reserve)
    # Values that need not move spare every model that reads nothing else new.
    ends = levels + np.array([move, -offset]) @ recourse.jacobian.T
    missed, missed_at_rest = shortfall(ends, recourse.equal).sum(axis=1)
    saving = -recourse.gradient @ (offset + move)
    return -offset if missed_at_rest <= missed and saving < settings.LEAST_GAIN else move


def _predict(
    pool: Pool, step: JointStep, choices: Sequence[Values], calling: bool
) -> Cycles[Prediction]:
    """Pass the choices through the parts' surrogates or, if `calling`, through the cheap models."""
    search, wiring, tables = pool.search, pool.wiring, step.tables
    values = [one | search.requirements for one in choices]
    shares, share_deviations = np.zeros((2, len(values), len(pool.scopes)))
    levels, spreads = np.zeros((2, len(values), len(tables.equal)))
    guessed: list[set[str]] = [set() for _ in values]  # no model may be called on these outputs
    cheap = wiring.parts.keys() - search.dear if calling and search.dear else set()
    for stage in wiring.stages:
        points = {part: [wiring.parts[part].point(one) for one in values] for part in stage}
        yield from search.evaluate(
            {
                part: [
                    point
                    for point, names in zip(points[part], guessed, strict=True)
                    if names.isdisjoint(wiring.parts[part].inputs)
                ]
                for part in stage
                if part in wiring.agentless or part in cheap
            }
        )
        for part, (means, deviations) in (yield from _responses(pool, step, points)).items():
            for point, names in zip(points[part], guessed, strict=True):
                names.update(() if point in search.calls[part] else wiring.parts[part].outputs)
            responses, place = pool.responses[part], list(pool.scopes).index(part)
            shares[:, place] = means[:, 0] - responses.of([tables.design.calls[part]])[0, 0]
            share_deviations[:, place] = deviations[:, 0]
            first, span = responses.first_limit, tables.constraints_of[part]
            levels[:, span] = np.arcsinh(means[:, first:] / tables.scales[span])
            spreads[:, span] = deviations[:, first:] / tables.scales[span]
            for column, name in enumerate(pool.scopes[part].scoring.outputs, 1):
                if name in wiring.feedback:
                    loop = wiring.feedback.index(name)
                    gaps = means[:, column] - [float(one[name]) for one in values]
                    levels[:, len(tables.scales) + loop] = np.arcsinh(
                        gaps / tables.loop_scales[loop]
                    )
                else:
                    for one, value in zip(values, means[:, column].tolist(), strict=True):
                        one[name] = value
    return Prediction(shares / step.scale, share_deviations / step.scale, levels, spreads)


def _responses(
    pool: Pool, step: JointStep, points: Mapping[str, Sequence[Point]]
) -> Cycles[dict[str, tuple[Array, Array]]]:
    """Each part's responses at its points, and their deviations: from its calls, or predicted."""
    search, tasks, found = pool.search, {}, {}
    for part, asked in points.items():
        new = [point for point in dict.fromkeys(asked) if point not in search.calls[part]]
        if new and part not in pool.wiring.agentless:
            tasks[part] = Predict(pool.tabulated[part], new)
    answers = yield from search.ask(tasks)
    for part, asked in points.items():
        centre, calls = step.tables.design.calls[part], [*map(search.calls[part].get, asked)]
        # Where nothing better is known, the centre's responses stand in.
        means = pool.responses[part].of([call if call and call.ok else centre for call in calls])
        deviations, predicted = np.zeros_like(means), part in answers and answers[part].finding
        for n, (point, call) in enumerate(zip(asked, calls, strict=True)):
            if call:
                means[n, -1] = 0.5 if call.ok else -settings.HUGE
            elif isinstance(predicted, Predicted):
                place = tasks[part].points.index(point)
                means[n], deviations[n] = predicted.means[place], predicted.deviations[place]
        found[part] = means, deviations
    return found

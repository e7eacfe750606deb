"""Choosing among many candidates before paying for any call of a dear or well-known model.

Tables only add up single changes. Here each part predicts whole points by its full surrogate, and
those that are cheap beside a dear one are simply called.
"""

from collections.abc import Sequence

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.discrete.joint_step import Barred, Candidate, JointStep
from lteam.agents.mediator.discrete.pool import Pool
from lteam.agents.mediator.search import Cycles
from lteam.agents.surrogates.expected_improvement import expected_improvement, shortfall
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.effects import Predict, Predicted


def screen(
    pool: Pool, step: JointStep, candidates: Sequence[Candidate], target: float, count: int
) -> Cycles[list[Candidate]]:
    """The most promising, with their continuous values moved to suit and their gains revised."""
    tables, recourse = step.tables, step.recourse
    for kept in settings.SCREEN_ROUNDS[: None if step.size else 1]:
        if not candidates:
            return []
        last = kept == settings.SCREEN_ROUNDS[-1] or not step.size
        choices = [candidate.choices for candidate in candidates]
        shares, rows, spreads = yield from _forecast(pool, step, choices, calling=last)
        scores, deviations = shares[0].sum(axis=1), np.linalg.norm(shares[1], axis=1)
        offsets = np.array([tables.locate(one) for one in choices]).reshape(len(choices), -1)
        moves = np.zeros_like(offsets)
        with np.errstate(all="ignore"):
            for n in range(len(choices) if step.size and not last else 0):
                reserve = np.minimum(settings.RESERVE * spreads[n], settings.MOST_ROW_RESERVE)
                reserve = (reserve + settings.SCREEN_RESERVE) * (recourse.reach > 0) * ~tables.equal
                box = recourse.box[0] - offsets[n], recourse.box[1] - offsets[n]
                moves[n] = recourse.one(offsets[n], rows[n], recourse.jacobian, box, reserve)
                # Values that need not move spare every model that reads nothing else new.
                ends = rows[n] + np.array([moves[n], -offsets[n]]) @ recourse.jacobian.T
                missed, missed_at_rest = shortfall(ends, tables.equal).sum(axis=1)
                saving = -recourse.gradient @ (offsets[n] + moves[n])
                if missed_at_rest <= missed and saving < settings.LEAST_GAIN:
                    moves[n] = -offsets[n]
            if step.size and last:  # what is left to mend is for later steps
                moves = recourse.many(rows, recourse.start(len(rows)), settings.ADMM_ITERATIONS)[0]
                moves *= settings.CHAIN_SLACK
            mended = rows + moves @ recourse.jacobian.T
            loose = tables.equal & (recourse.reach > 0)
            mended[:, loose] *= settings.UNMENDED
            scores = scores + moves @ recourse.gradient + settings.CLEAR_GAIN / 10 - target
            gains = expected_improvement(
                scores, deviations, mended, spreads * ~loose, tables.equal, step.price, step.rng
            )
        order = np.argsort(-gains, kind="stable")[:kept].tolist()
        revised = []
        for n in order:
            moved = choices[n] if last else choices[n] | tables.moved(offsets[n] + moves[n])
            risks = (shortfall(rows[n], tables.equal) * ~loose - rows[n].clip(min=0)) / (
                spreads[n] + settings.NO_MISS
            )
            suspects = tuple(
                p for p, own in tables.rows_of.items() if risks[own].max() > -settings.SUSPECT
            )
            hopes = dict(zip(pool.scopes, (shares[0, n] - shares[1, n]).tolist(), strict=True))
            revised.append(Candidate(moved, float(gains[n]), hopes, suspects))
        candidates = revised
    return [one for one in candidates if not pool.tried(one.choices)][:count]


def _forecast(
    pool: Pool, step: JointStep, choices: Sequence[Values], calling: bool
) -> Cycles[tuple[Array, Array, Array]]:
    """Each part's change of score with its deviation, the team's rows, and their deviations."""
    search, wiring, tables = pool.search, pool.wiring, step.tables
    values = [one | search.requirements for one in choices]
    shares = np.zeros((2, len(values), len(pool.scopes)))
    rows, spreads = np.zeros((2, len(values), len(tables.equal)))
    guessed: list[set[str]] = [set() for _ in values]  # no model may be called on these outputs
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
                if part in wiring.unstaffed or (calling and search.dear and part not in search.dear)
            }
        )
        tasks = {}
        for part in stage:
            if new := [p for p in dict.fromkeys(points[part]) if p not in search.calls[part]]:
                tasks[part] = Predict(pool.tabulated[part], new)
        answers = yield from search.ask(
            {p: t for p, t in tasks.items() if p not in wiring.unstaffed}
        )
        for part in stage:
            scope, centre = pool.scopes[part], tables.design.calls[part]
            calls = [search.calls[part].get(point) for point in points[part]]
            # Where there is no successful call, the centre's responses stand in.
            known = pool.responses[part].of([centre, *(c if c and c.ok else centre for c in calls)])
            base, means, deviations = known[0, 0], known[1:], np.zeros_like(known[1:])
            predicted = answers[part].finding if part in answers else None
            for n, (point, call) in enumerate(zip(points[part], calls, strict=True)):
                if call:
                    means[n, -1] = 0.5 if call.ok else -settings.HUGE
                    continue
                guessed[n].update(wiring.parts[part].outputs)
                if isinstance(predicted, Predicted):
                    place = tasks[part].points.index(point)
                    means[n], deviations[n] = predicted.means[place], predicted.deviations[place]
            first, span = 1 + len(scope.scoring.outputs), tables.rows_of[part]
            shares[:, :, list(pool.scopes).index(part)] = means[:, 0] - base, deviations[:, 0]
            rows[:, span] = np.arcsinh(means[:, first:] / tables.scales[span])
            spreads[:, span] = deviations[:, first:] / tables.scales[span]
            for column, name in enumerate(scope.scoring.outputs, 1):
                if name in wiring.feedback:
                    loop = wiring.feedback.index(name)
                    gaps = means[:, column] - [float(one[name]) for one in values]
                    rows[:, len(tables.scales) + loop] = np.arcsinh(gaps / tables.loop_scales[loop])
                else:
                    for one, value in zip(values, means[:, column].tolist(), strict=True):
                        one[name] = value
    return shares / step.scale, rows, spreads


def propose(
    pool: Pool, step: JointStep, target: float, barred: Barred, count: int
) -> Cycles[list[Candidate]]:
    """The joint step's best candidates, screened where that is worth its arithmetic."""
    screens = pool.search.frugal
    with np.errstate(all="ignore"):
        found = step.propose(target, barred, pool.tried, settings.SCREENED if screens else count)
    if not screens:
        return found
    return (yield from screen(pool, step, found, target, min(count, settings.SCREENED_BATCH)))

"""Discrete moves: from the end of a descent to other combinations of listed sizes."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Box
from lteam.agents.mediator.continuous.probes import doubtful
from lteam.agents.mediator.continuous.rounding import plan_sizes
from lteam.agents.mediator.continuous.space import Sizes
from lteam.agents.mediator.continuous.sqp import Step
from lteam.agents.mediator.continuous.team_model import TeamModel
from lteam.agents.mediator.continuous.trust_region import Descent
from lteam.agents.mediator.lockstep import Path, Trial


def move_sizes(descent: Descent, tolerance: float, tried: set[Sizes]) -> Path[None]:
    """Try untried sizes nearby, for as long as the team model predicts a gain.

    A change of size often pays only after the continuous values have followed it, so each move
    is judged by a descent of its own.
    """
    space, misses, probed = descent.space, 0, False
    while space.discrete and misses < settings.MOVE_PATIENCE:
        design = descent.design = descent.best or descent.design
        tried.add(space.sizes(design.values))
        model = yield from descent.model()
        step = plan_sizes(model, _box(model, settings.MOVE_RADIUS / 2**misses), sorted(tried))
        if step is None:
            return
        least = tolerance * abs(design.score)
        if not probed:
            probed = True
            inputs = doubtful(model, step, settings.MOVE_RADIUS / 2, least / model.unit, True)
            if (yield from descent.probe(inputs)):
                continue
        if not _promising(model, step, least if descent.best else -np.inf):
            return
        misses += 1
        choices = model.choices(step.offset)
        tried.add(space.sizes(choices))
        if trial := (yield Trial(choices, design)):
            branch = Descent(space, trial, descent.relaxations, settings.MOVE_RADIUS)
            if space.smooth:
                yield from branch.run(tolerance, resize=False, rival=descent.best_score)
            if branch.best_score < descent.best_score - least:
                misses, probed = 0, False
            if branch.best_score < descent.best_score:
                descent.best, descent.radius = branch.best, branch.radius


def _promising(model: TeamModel, step: Step, least: float) -> bool:
    """Whether, with luck, the step saves `least` and misses the limits by no more than now."""
    errors = model.expand(step.offset).errors
    optimism = errors[0] + np.abs(step.multipliers).clip(max=settings.MOST_OPTIMISM) @ errors[1:]
    missed = (model.violation(step.constraints) - 2 * errors[1:]).clip(min=0).sum()
    feasible = missed < model.violation(model.constraints).sum() + settings.NO_VIOLATION
    return bool(feasible and (optimism - step.score) * model.unit > least)


def _box(model: TeamModel, radius: float) -> Box:
    """Continuous values keep their full reach, and every discrete one can go to its neighbours."""
    low, high = model.box(settings.MOVE_RADIUS)
    for n in model.space.discrete:
        near = model.space.extents[model.space.free[n]].domain.around(model.centre[n], 1)
        ends = [model.axes[n].offset(model.centre[n], float(value)) for value in near]
        low[n], high[n] = min(max(low[n], -radius), ends[0]), max(min(high[n], radius), ends[-1])
    return low, high

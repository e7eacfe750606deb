"""The predicted reduction of a step, and whether the team model promises more elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.continuous.sqp import Step, plan
from lteam.agents.mediator.continuous.team_model import TeamModel


@dataclass(frozen=True)
class Prediction:
    """Scores are in the team's own units."""

    score: float  # after the step
    reduction: float  # of the score, beyond the cost of mending the constraints that are missed now
    size: float  # what tolerances on the score are relative to
    missed: float  # the violation of all constraints, now
    left: float  # and after the step
    feasible: bool
    noise: float  # by which rounding blurs the reduction

    @property
    def worse(self) -> bool:
        """Whether the step adds to the violation, as when the model is too bent to plan in."""
        return not self.feasible and self.left > self.missed + settings.NO_VIOLATION

    def beyond(self, share: float) -> bool:
        """Whether the step saves more than this share of the score, or else mends a violation."""
        if self.feasible:
            return self.reduction > share * self.size
        return self.missed - self.left > settings.LEAST_MENDING * min(self.missed, 1)

    def within(self, share: float) -> bool:
        """Whether the step meets the constraints, and saves less than this share of the score."""
        return self.feasible and self.reduction < share * self.size

    @classmethod
    def of(cls, model: TeamModel, step: Step) -> "Prediction":
        missed, left = model.violation(model.constraints), model.violation(step.constraints).sum()
        pull = np.abs(step.multipliers)
        rest = 2 * settings.LEAST_RESERVE * pull.sum()
        gain = -step.score - step.multipliers @ (model.constraints * (missed > 0)) - rest
        # The planner leaves a little undone on a long step, even where nothing holds it back.
        unhindered = (
            pull.max() < settings.PENALTY / 2 and left < settings.LEFT_BY_SQP * step.length**2
        )
        return cls(
            score=model.design.score + step.score * model.unit,
            reduction=float(gain) * model.unit,
            size=max(abs(model.design.score), settings.LEAST_SIZE * model.unit),
            missed=float(missed.sum()),
            left=float(left),
            feasible=bool(left < settings.NO_VIOLATION or unhindered),
            noise=float(np.linalg.norm(model.noise * np.r_[1, pull])) * model.unit,
        )


def look_further(model: TeamModel, step: Step, predicted: Prediction) -> Step | None:
    """A step to a deeper basin, if one shows when the planner starts far off. It calls nothing."""
    low, high = box = model.box(settings.LOOK_RADIUS)
    best, score = None, step.score - settings.DEEPER * predicted.size / model.unit
    for n in model.space.search.rng.sample(
        range(model.size), min(model.size, settings.LOOK_VARIABLES)
    ):
        start = step.offset.copy()
        start[n] = (start[n] + (high[n] if 2 * start[n] < low[n] + high[n] else low[n])) / 2
        far = plan(model, box, replace(step, offset=start))
        errors = model.expand(far.offset).errors
        likely = far.score + settings.LOOK_CAUTION * (
            errors[0] + np.abs(far.multipliers) @ errors[1:]
        )
        elsewhere = np.abs(far.offset - step.offset).max() > 2 * settings.SAME_BASIN
        if likely < score and elsewhere and Prediction.of(model, far).feasible:
            best, score = far, likely
    return best

"""One descent: plan a step in the team model, let the parts judge it, and resize the region."""

import math
from collections.abc import Sequence

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.lockstep import Path, Trial
from lteam.agents.mediator.prediction import Prediction, look_further
from lteam.agents.mediator.probes import doubtful, probe, unprobed
from lteam.agents.mediator.rounding import pinned, plan_sizes
from lteam.agents.mediator.space import Allowance, Space
from lteam.agents.mediator.step import Step, plan
from lteam.agents.mediator.team_model import TeamModel
from lteam.protocol.problem.designs import Design


class Descent:
    """`design` is where the descent stands, and `best` the best acceptable design on its way."""

    def __init__(self, space: Space, design: Design, allowance: Allowance, radius: float) -> None:
        self.space, self.design, self.allowance, self.radius = space, design, allowance, radius
        self.best = design if space.allows(design, allowance) else None
        self.joined: Descent | None = None  # the earlier descent whose valley it ran into

    @property
    def record(self) -> float:
        return self.best.score if self.best else math.inf

    def run(
        self,
        tolerance: float,
        resize: bool = True,
        rival: float = math.inf,
        ended: Sequence["Descent"] = (),
        looks: int = 0,
    ) -> Path[None]:
        """Descend until less than `tolerance` of the score is left to gain.

        Without `resize`, discrete values stay. It gives up once it cannot beat `rival`, or when
        it heads for the place where another descent has ended. Near its end, it `looks` so many
        times for a deeper valley.
        """
        space = self.space
        while (yield from probe(space, self.design, unprobed(space, self.design))):
            pass
        misled = probed = False
        for _ in range(settings.STEPS + settings.STEPS_PER_VARIABLE * len(space.free)):
            if self.radius < settings.LEAST_RADIUS:
                return
            model = yield from TeamModel.around(space, self.design, self.allowance)
            box = model.box(self.radius)
            step = plan_sizes(model, box) if resize else None
            step = step or plan(model, pinned(model, box, model.origin))
            predicted = Prediction.of(model, step)
            if predicted.worse and step.length > settings.LEAST_BENT_STEP:
                self.radius = settings.SHRINK * min(self.radius, step.length)
                continue
            if joined := self._valley(model, step, predicted, ended):
                self.joined = joined
                return
            if looks and predicted.within(settings.LOOK_GAIN):
                looks -= 1
                if far := look_further(model, step, predicted):
                    yield from self._attempt(model, far)
                    continue
            stalled, stake = self._verdict(step, predicted, tolerance, rival, model.unit)
            if (stalled or misled) and not probed:
                probed, reach = True, min(self.radius, max(step.length, settings.SAME_VALLEY))
                inputs = doubtful(model, step, reach, settings.PROBE_STAKE * stake, resize)
                distance = min(settings.PROBE_DISTANCE, settings.PROBE_SHARE * reach)
                if (yield from probe(space, self.design, inputs, distance)):
                    continue
            if stalled:
                return
            if predicted.feasible:
                step = self._secure(model, step, predicted, tolerance)
            ratio = yield from self._attempt(model, step)
            self._update_radius(ratio, step.length)
            misled, probed = ratio is not None and ratio < settings.POOR_RATIO, False

    def _verdict(
        self, step: Step, predicted: Prediction, tolerance: float, rival: float, unit: float
    ) -> tuple[bool, float]:
        """Whether the step is not worth taking, and how wrong the model must be to change that."""
        if not predicted.feasible:
            least = settings.LEAST_MENDING * min(predicted.missed, 1) + 1e-9
            mended = predicted.missed - predicted.left
            return mended < least, max(mended, least) * settings.PENALTY
        least = tolerance * predicted.size
        behind = predicted.score - rival + least
        if behind > 2 * abs(predicted.reduction) and self._interior(step):
            return True, max(behind, least) / unit
        done = predicted.reduction < least and self.record < predicted.score + 2 * least
        return done, max(predicted.reduction, least) / unit

    def _interior(self, step: Step) -> bool:
        return step.length < settings.INTERIOR * self.radius

    def _valley(
        self, model: TeamModel, step: Step, predicted: Prediction, ended: Sequence["Descent"]
    ) -> "Descent | None":
        """The earlier descent that this one is about to match, in place or else in score."""
        same, discrete = settings.SAME_SCORE * predicted.size, self.space.discrete
        nearly_down = abs(predicted.reduction) < same and self._interior(step)
        for other in ended if predicted.feasible else ():
            if other.best and not other.joined and predicted.score > other.record - same / 2:
                apart = np.abs(model.locate(other.best.values) - step.offset)
                if apart.max() < settings.SAME_VALLEY and apart[discrete].sum() < 1e-9:
                    return other
                if nearly_down and predicted.score < other.record + same and self.space.smooth:
                    return other
        return None

    def _secure(
        self, model: TeamModel, step: Step, predicted: Prediction, tolerance: float
    ) -> Step:
        """Give up a little of a step's gain, so that the parts are likely to accept it."""
        damping, close = settings.LOOSE_DAMPING, settings.CLOSE_GAIN * predicted.size
        due = predicted.reduction < close and self.record > predicted.score + 2 * close
        if self.design is not self.best and (due or predicted.within(tolerance)):
            # Only the shortest of steps closes a loop or an equality to six digits.
            damping = settings.TIGHT_DAMPING
            step = plan(model, step.box, damping=damping)
        budget = min(
            settings.MOST_RESERVE * predicted.size,
            settings.RESERVE_SHARE * abs(self.record - predicted.score),
        )
        limits = ~model.equal
        pull = max(np.abs(step.multipliers[limits]).sum(), settings.LEAST_MERIT_WEIGHT)
        errors = np.fmin(model.expand(step.offset).errors[1:], budget / model.unit / pull)
        reserve = (errors + settings.LEAST_RESERVE) * limits
        if (step.rows < reserve)[limits].any():
            return plan(model, step.box, step, reserve, damping)
        return step

    def _attempt(self, model: TeamModel, step: Step) -> Path[float | None]:
        """Try a step, and return its reduction ratio; None if a call failed.

        That is the actual over the predicted reduction in merit, `score + weights @ violation`.
        """
        trial: Design | None = yield Trial(model.choices(step.offset), self.design)
        if trial is None:
            return None
        stood_well = self.design is self.best
        if trial.score < self.record and self.space.allows(trial, self.allowance):
            self.best = trial
        margin = settings.MULTIPLIER_MARGIN
        weights = margin * np.abs(step.multipliers) + settings.LEAST_MERIT_WEIGHT
        score, rows = model.measure(trial)
        before = model.violation(model.rows) @ weights
        mended = before - model.violation(step.rows) @ weights
        # A step that pays for feasibility must count as progress.
        stress = max(1.0, float(margin * step.score / mended)) if mended > 0 else 1.0
        predicted = stress * mended - step.score
        actual = stress * (before - model.violation(rows) @ weights) - score
        if actual > 0 or (trial is self.best and not stood_well):
            self.design = trial
        return float(actual / predicted) if predicted > 0 else -1.0

    def _update_radius(self, ratio: float | None, length: float) -> None:
        if ratio is None:  # the failure boundary moves too, so the radius need not shrink as fast
            least = settings.MOST_SHRINK_ON_FAILURE * self.radius
            self.radius = settings.SHRINK_ON_FAILURE * min(self.radius, max(length, least))
        elif ratio < settings.LOW_RATIO:
            least = settings.MOST_SHRINK * self.radius
            self.radius = settings.SHRINK * min(self.radius, max(length, least))
        elif ratio > settings.HIGH_RATIO:
            self.radius = max(self.radius, settings.GROW * length)

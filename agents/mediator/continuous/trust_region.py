"""One descent: plan a step in the team model, let the parts judge it, and resize the region."""

import math
from collections.abc import Sequence

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.continuous.loops import close_loops
from lteam.agents.mediator.continuous.prediction import Prediction, look_further
from lteam.agents.mediator.continuous.probes import (
    Inputs,
    doubtful,
    least_distance,
    probe,
    unprobed,
)
from lteam.agents.mediator.continuous.rounding import pinned, plan_sizes
from lteam.agents.mediator.continuous.space import Space
from lteam.agents.mediator.continuous.sqp import Step, plan
from lteam.agents.mediator.continuous.team_model import TeamModel
from lteam.agents.mediator.lockstep import Path, Trial
from lteam.agents.mediator.soft_limits import Relaxations
from lteam.agents.surrogates.scales import Sensitivity
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values


class Descent:
    """`design` is where the descent stands, and `best` the best acceptable design on its way."""

    def __init__(
        self, space: Space, design: Design, relaxations: Relaxations, radius: float
    ) -> None:
        self.space, self.design, self.relaxations, self.radius = space, design, relaxations, radius
        self.best = design if space.allows(design, relaxations) else None
        self.joined: Descent | None = None  # the earlier descent whose basin it ran into
        self._steps = 0
        self._sensitivities: list[Sensitivity] = []  # of the free variables, by the last model

    @property
    def best_score(self) -> float:
        return self.best.score if self.best else math.inf

    @property
    def guessed(self) -> bool:
        """Whether it joined another before any acceptable design bore the model out."""
        return self.joined is not None and self.best is None

    @property
    def zoomed(self) -> bool:
        """Whether it stands on a scale far below that of some range."""
        space = self.space
        axes = space.axes(self.design, self._sensitivities)
        return any(
            axis.rate(float(self.design.values[name])) * settings.RESCALE < extent.axis.unit
            for name, axis in zip(space.free, axes, strict=False)
            if not (extent := space.extents[name]).axis.log
        )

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
        times for a deeper basin.
        """
        yield from self._descend(tolerance, resize, rival, ended, looks)
        if not self.joined and self.design.score < min(self.best_score, rival):
            closed = yield from close_loops(self.space.search.wiring, self.design)
            if self._beats_best(closed):
                self.design = self.best = closed

    def _descend(
        self, tolerance: float, resize: bool, rival: float, ended: Sequence["Descent"], looks: int
    ) -> Path[None]:
        space = self.space
        while (yield from self.probe(unprobed(space, self.design))):
            pass
        misled = probed = False
        for _ in range(settings.STEPS + settings.STEPS_PER_VARIABLE * len(space.free)):
            if self.radius < settings.LEAST_RADIUS:
                return
            model = yield from self.model()
            box = model.box(self.radius)
            step = plan_sizes(model, box) if resize else None
            step = step or plan(model, pinned(model, box, model.origin))
            predicted = Prediction.of(model, step)
            if predicted.worse and step.length > settings.LEAST_BENT_STEP:
                self.radius = settings.SHRINK * min(self.radius, step.length)
                continue
            wide = self.radius > 2 * settings.RETRY_RADIUS and not (resize and space.discrete)
            if wide and not predicted.beyond(tolerance):
                # Over a wide region, the planner itself may have lost its way.
                near = plan(model, pinned(model, model.box(settings.RETRY_RADIUS), model.origin))
                if (nearby := Prediction.of(model, near)).beyond(2 * tolerance):
                    step, predicted, self.radius = near, nearby, settings.RETRY_RADIUS
            if joined := self._basin(model, step, predicted, ended):
                self.joined = joined
                return
            if looks and predicted.within(settings.LOOK_GAIN):
                looks -= 1
                if far := look_further(model, step, predicted):
                    yield from self._attempt(model, far)
                    continue
            stalled, stake = self._verdict(step, predicted, tolerance, rival, model.unit)
            if (stalled or misled) and not probed:
                probed, reach = True, min(self.radius, max(step.length, settings.SAME_BASIN))
                inputs = doubtful(model, step, reach, settings.PROBE_STAKE * stake, resize)
                distance = min(settings.PROBE_DISTANCE, settings.PROBE_SHARE * reach)
                if (yield from self.probe(inputs, max(distance, least_distance(model, step)))):
                    continue
            if stalled:
                return
            if predicted.feasible:
                step = self._secure(model, step, predicted, tolerance)
            ratio = yield from self._attempt(model, step)
            self._update_radius(ratio, step.length)
            if self.radius < settings.SCATTERS * model.scatter:
                return
            poor = settings.HIGH_RATIO if space.large else settings.POOR_RATIO
            misled, probed = ratio is not None and ratio < poor, False

    def model(self) -> Path[TeamModel]:
        """The team model where the descent stands, on axes that suit the place."""
        space, design = self.space, self.design
        used = space.axes(design, self._sensitivities)
        if self._steps < settings.POWER_TESTS:
            logs = space.axes(design, [Sensitivity(math.inf, power=True)] * len(space.free))
            if any(log.log and not it.log for log, it in zip(logs, used, strict=True)):
                test = yield from TeamModel.around(space, design, self.relaxations, logs)
                power_law = [sensitivity.power for sensitivity in test.sensitivities]
                used = [
                    logs[n] if n < len(power_law) and power_law[n] else it
                    for n, it in enumerate(used)
                ]
        model = yield from TeamModel.around(space, design, self.relaxations, used)
        self._sensitivities = model.sensitivities
        axes = space.axes(design, self._sensitivities)
        zooms = {
            name: old.rate(value) / new.rate(value)
            for name, value, old, new in zip(space.names, model.centre, used, axes, strict=True)
        }
        if all(1 / settings.RESCALE < zoom < settings.RESCALE for zoom in zooms.values()):
            return model
        if finer := [name for name, zoom in zooms.items() if zoom >= settings.RESCALE]:
            self.radius = max(
                self.radius, min(self.radius * max(zooms.values()), settings.WARM_RADIUS)
            )
            yield from self.probe([(p, n) for n in finer for p in space.search.wiring.readers[n]])
        return (yield from TeamModel.around(space, design, self.relaxations, axes))

    def probe(self, inputs: Inputs, distance: float = settings.PROBE_DISTANCE) -> Path[bool]:
        """Say whether it took a call. A probe that beats the best is offered as a design."""
        axes = self.space.axes(self.design, self._sensitivities)
        found = yield from probe(self.space, self.design, axes, inputs, distance)
        if better := [design for design in found or () if self._beats_best(design)]:
            self.best = min(better, key=lambda design: design.score)
            self.space.lockstep.lineage.offer(self.best, self.design)
        return found is not None

    def _beats_best(self, design: Design) -> bool:
        return design.score < self.best_score and self.space.allows(design, self.relaxations)

    def _verdict(
        self, step: Step, predicted: Prediction, tolerance: float, rival: float, unit: float
    ) -> tuple[bool, float]:
        """Whether the step is not worth taking, and how wrong the model must be to change that."""
        if not predicted.feasible:
            least = settings.LEAST_MENDING * min(predicted.missed, 1) + 1e-9
            mended = predicted.missed - predicted.left
            return mended < least, max(mended, least) * settings.PENALTY
        least = max(tolerance * predicted.size, settings.NOISE_STOP * predicted.noise)
        behind = predicted.score - rival + least
        if behind > 2 * abs(predicted.reduction) and self._interior(step):
            return True, max(behind, least) / unit
        done = predicted.reduction < least and self.best_score < predicted.score + 2 * least
        return done, max(predicted.reduction, least) / unit

    def _interior(self, step: Step) -> bool:
        return step.length < settings.INTERIOR * self.radius

    def _basin(
        self, model: TeamModel, step: Step, predicted: Prediction, ended: Sequence["Descent"]
    ) -> "Descent | None":
        """The earlier descent that this one is about to match, in place or else in score."""
        same, discrete = settings.SAME_SCORE * predicted.size, self.space.discrete
        nearly_down = abs(predicted.reduction) < same and self._interior(step)
        for other in ended if predicted.feasible else ():
            if other.best and not other.joined and predicted.score > other.best_score - same / 2:
                apart = np.abs(model.locate(other.best.values) - step.offset)
                if apart.max() < settings.SAME_BASIN and apart[discrete].sum() < 1e-9:
                    return other
                if nearly_down and predicted.score < other.best_score + same and self.space.smooth:
                    return other
        return None

    def _secure(
        self, model: TeamModel, step: Step, predicted: Prediction, tolerance: float
    ) -> Step:
        """Give up a little of a step's gain, so that the parts are likely to accept it."""
        damping, close = settings.LOOSE_DAMPING, settings.CLOSE_GAIN * predicted.size
        due = predicted.reduction < close and self.best_score > predicted.score + 2 * close
        stands_well = self.space.allows(self.design, self.relaxations)
        if not stands_well and (due or predicted.within(tolerance)):
            # Only the shortest of steps closes a loop or an equality to six digits.
            damping = settings.TIGHT_DAMPING
            step = plan(model, step.box, damping=damping)
        budget = min(
            settings.MOST_RESERVE * predicted.size,
            settings.RESERVE_SHARE * abs(self.best_score - predicted.score),
        )
        limits = ~model.equal
        pull = max(np.abs(step.multipliers[limits]).sum(), settings.LEAST_MERIT_WEIGHT)
        errors = np.fmin(model.expand(step.offset).errors[1:], budget / model.unit / pull)
        reserve = (errors + settings.LEAST_RESERVE) * limits
        if (step.constraints < reserve)[limits].any():
            secured = plan(model, step.box, step, reserve, damping)
            # Between limits that nearly touch, the multipliers understate what a reserve costs.
            most = settings.RESERVE_OVERRUN * (budget / model.unit + settings.LEAST_RESERVE * pull)
            if secured.score - step.score < most:
                return secured
        return step

    def _attempt(self, model: TeamModel, step: Step) -> Path[float | None]:
        """Try a step, and return its reduction ratio; None if a call failed.

        That is the actual over the predicted reduction in merit, `score + weights @ violation`.
        """
        margin, self._steps = settings.MULTIPLIER_MARGIN, self._steps + 1
        weights = margin * np.abs(step.multipliers) + settings.LEAST_MERIT_WEIGHT
        before = model.violation(model.constraints) @ weights
        mended = before - model.violation(step.constraints) @ weights
        # A step that pays for feasibility must count as progress.
        stress = max(1.0, float(margin * step.score / mended)) if mended > 0 else 1.0
        predicted = stress * mended - step.score
        stood_well = self.space.allows(self.design, self.relaxations)
        if stood_well and not predicted > 0:
            return -1.0  # not even the model favours it, so it is worth no call
        trial: Design | None = yield Trial(
            model.choices(step.offset), self.design, spares=self._spares(model, step)
        )
        if trial is None or trial.score > settings.REFUSAL > model.design.score:
            return None
        if trial.score < self.best_score and model.loops_within_noise(trial):
            trial = yield from close_loops(self.space.search.wiring, trial)
        if self._beats_best(trial):
            self.best = trial
        score, constraints = model.measure(trial)
        if min(trial.score, model.design.score) > 0:  # no step was to save more than the whole
            predicted = min(predicted, stress * mended + model.design.score / model.unit)
        actual = stress * (before - model.violation(constraints) @ weights) - score
        # Rounding errors must not pass for a poor model (Sun and Nocedal).
        noise = float(np.linalg.norm(model.noise * np.r_[1, weights]))
        actual, predicted = actual + noise, predicted + noise
        if actual > 0 or (trial is self.best and not stood_well):
            self.design = trial
        return float(actual / predicted) if predicted > 0 else -1.0

    def _spares(self, model: TeamModel, step: Step) -> list[Values]:
        """Probes around the end of a step, made beside it so that the next has better slopes."""
        count = min(self.space.search.parallel_calls - 1, model.size)
        distance = min(
            settings.PROBE_DISTANCE,
            max(settings.PROBE_SHARE * step.length, least_distance(model, step)),
        )
        moves = np.eye(model.size)[(count * self._steps + np.arange(count)) % model.size] * distance
        inward = np.where(step.offset > 0, -1, 1)
        return [model.choices(step.offset + inward * move) for move in moves]

    def _update_radius(self, ratio: float | None, length: float) -> None:
        if ratio is None:  # the failure boundary moves too, so the radius need not shrink as fast
            least = settings.MOST_SHRINK_ON_FAILURE * self.radius
            self.radius = settings.SHRINK_ON_FAILURE * min(self.radius, max(length, least))
        elif ratio < settings.LOW_RATIO:
            least = settings.MOST_SHRINK * self.radius
            self.radius = settings.SHRINK * min(self.radius, max(length, least))
        elif ratio > settings.HIGH_RATIO:
            self.radius = min(max(self.radius, settings.GROW * length), settings.MOST_RADIUS)

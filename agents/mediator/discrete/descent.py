"""A descent over discrete choices: joint steps from the design of least merit so far."""

import math
from collections.abc import Sequence

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.discrete.joint_step import JointStep
from lteam.agents.mediator.discrete.pool import Node, Pool
from lteam.agents.mediator.discrete.proposals import (
    Barred,
    Candidate,
    correction,
)
from lteam.agents.mediator.discrete.revisions import ask_to_revise
from lteam.agents.mediator.discrete.screening import propose
from lteam.agents.mediator.discrete.trials import critique
from lteam.agents.mediator.search import Cycles


class DiscreteDescent:
    """The penalty of violation rises while the centre misses a limit, and falls while it meets all.
    So the descent weaves along the limits, and near misses get mended.
    """

    def __init__(self, pool: Pool, nodes: Sequence[Node], barred: Barred) -> None:
        self.pool, self.nodes, self.barred = pool, list(nodes), barred
        self.penalty, self.radius = pool.penalty, settings.STEP_RADIUS
        self.misses = 0.0
        self.steps = 0
        # Among many variables, a step shows less of what is left to gain.
        self.breadth = max(len(pool.wiring.chosen) / settings.FEW_VARIABLES, 1)

    def run(self, patience: float) -> Cycles[Node]:
        """Go on until so many steps in a row gain nothing, and return where it stands.

        Behind the best design it gives up sooner, and at once on another descent's path.
        """
        pool = self.pool
        while True:
            centre = self._least(self.nodes)
            if self.steps and centre.descent not in (None, self):
                return centre
            centre.descent, self.steps = self, self.steps + 1
            step = yield from pool.step(centre.design, self.penalty, self.radius)
            if step is None:
                return centre
            if centre.violation:
                pool.reassess(centre, step)
            behind = self._merit(centre, step) - pool.best_score / step.scale
            if behind < 0 and not centre.violation:
                self.barred = {}
            yield from self._advance(centre, step, behind)
            near = behind < settings.SAME_SCORE
            if self.misses >= (patience if near else min(patience, self._behind_patience)):
                break
            most = settings.STEPS + settings.STEPS_PER_VARIABLE * len(step.tables.discrete)
            if self.steps >= most:
                break
        if pool.best and near and patience > 1:  # the next descents begin nearer to this penalty
            reached = min(2 * self.penalty, settings.MOST_FIRST_PENALTY)
            pool.penalty = math.sqrt(pool.penalty * reached)
        return self._least(self.nodes)

    def _advance(self, centre: Node, step: JointStep, behind: float) -> Cycles[None]:
        """One joint step and, if that gains nothing, the parts' own revisions."""
        pool, merit = self.pool, self._merit(centre, step)
        with np.errstate(all="ignore"):
            target = step.standing() if centre.violation else 0.0
        found = yield from propose(pool, step, target, self.barred, settings.BATCH)
        with np.errstate(all="ignore"):
            candidates = self._worthwhile(centre, step, found, behind)
        fresh = yield from critique(pool, step, candidates, target)
        penalized = self.penalty * centre.violation
        clear = max(settings.CLEAR_GAIN, settings.CLEAR_MENDING * penalized)
        promising = behind < settings.RIVAL or centre.score < pool.best_score
        if promising and all(self._merit(node, step) > merit - clear for node in fresh):
            fresh += yield from ask_to_revise(pool, step, self.barred, merit - clear)
        self.nodes += fresh
        gain = merit - min((self._merit(node, step) for node in fresh), default=math.inf)
        hope = max((candidate.gain for candidate in candidates), default=0.0)
        if gain > clear:
            self.misses = 0
            self.radius = min(self.radius / settings.SHRINK_ON_FAILURE, settings.WIDE_RADIUS)
        elif gain > 0 > behind and 0 < centre.violation < settings.NEAR_MISS:  # closing in
            self.misses += settings.SLIGHT_MISS
        else:
            # The tables have learned from the miss. It counts less while they see a way to win.
            hopeful = hope > max(behind / settings.HOPE, penalized / settings.HOPE, settings.RIVAL)
            self.misses += settings.SLIGHT_MISS if hopeful else 1 if candidates else 2
            self.radius = max(self.radius * settings.SHRINK_ON_FAILURE, settings.PROBE_DISTANCE)
        if gain <= clear or not self.steps % settings.PENALTY_EVERY:
            self._update_penalty(centre, behind)

    def _update_penalty(self, centre: Node, behind: float) -> None:
        if not centre.violation:
            self.penalty = max(self.penalty * settings.PENALTY_FALL, settings.LEAST_PENALTY)
        elif centre.violation > settings.ADMM_ERROR and behind < 0:
            if self.penalty * centre.violation < 1 and self.penalty < settings.MOST_PENALTY:
                self.misses = max(self.misses - settings.RISE_CREDIT, 0)
            self.penalty = min(self.penalty * settings.PENALTY_RISE, settings.MOST_PENALTY)

    def _worthwhile(
        self, centre: Node, step: JointStep, found: list[Candidate], behind: float
    ) -> list[Candidate]:
        top, near = found[0].gain if found else 0.0, centre.violation < settings.NEAR_MISS
        chosen = [candidate for candidate in found if candidate.gain > self.pool.least_gain]
        young = self.steps <= settings.FIRST_STEPS and centre is not self.pool.best
        if not chosen and (young or not near) and not self.pool.search.informed:
            chosen = found[:1]  # the tables know too little of this place to give it up
        hopeless = behind > settings.HOPE * self.breadth * top + 2 * settings.SAME_SCORE
        if near and not young and hopeless:
            chosen = []
        # A near miss that would be the best design is worth mending as it stands.
        mendable = step.size and centre.violation and near and behind < 0
        if mendable and top < settings.NEAR_MISS and not self.pool.predicts_continuous:
            corrected = correction(step)
            chosen += [corrected] * (not self.pool.tried(corrected.choices))
        return chosen

    @property
    def _behind_patience(self) -> float:
        return settings.BEHIND_PATIENCE * math.sqrt(self.breadth)

    def _merit(self, node: Node, step: JointStep) -> float:
        return self.pool.merit(node, self.penalty, step.scale)

    def _least(self, nodes: Sequence[Node]) -> Node:
        scale = self.pool.scale
        return min(nodes, key=lambda node: self.pool.merit(node, self.penalty, scale))

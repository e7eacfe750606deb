"""Which of its choices a part is asked to give up, in order to leave a local optimum."""

from random import Random

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.mediator.discrete.joint_step import JointStep
from lteam.agents.mediator.discrete.proposals import Barred
from lteam.agents.surrogates.expected_improvement import shortfall
from lteam.protocol.problem.parameters import Value, Values


def importances(step: JointStep) -> dict[str, float]:
    """How much each discrete choice matters, by its options' usual effect on the score.

    One counts for less if even its best other option misses the limits by far.
    """
    tables, found = step.tables, {}
    effects = np.nan_to_num(np.abs(step.singles.score) / step.scale, nan=1).clip(max=1)
    missed = np.nan_to_num(shortfall(step.singles.constraints, tables.equal).sum(axis=1), nan=1)
    for n, name in enumerate(tables.discrete):
        others = np.setdiff1d(np.flatnonzero(tables.variable == n), tables.centre)
        if len(others) and name in tables.wiring.chosen:
            effect = np.median(effects[others]) + settings.LEAST_IMPORTANCE
            importance = effect**settings.IMPORTANCE_POWER
            importance *= settings.CATALOG_IMPORTANCE if tables.wiring.domains[name].catalog else 1
            found[name] = importance / (1 + min(missed[others].min() / settings.FAR_MISS, 100))
    return found


class Perturbations:
    """It takes the variables in turn, and steers each away from where earlier turns ended."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self._left: dict[str, int] = {}  # how often each variable's value was given up
        self._explored: dict[str, set[Value]] = {}

    def choose(self, step: JointStep, part: str) -> Barred:
        """The variables whose values are to be given up, each with others that it must avoid."""
        rng, tables = self.rng, step.tables
        inputs = tables.scopes[part].chosen
        own = {name: it for name, it in importances(step).items() if name in inputs}
        due = {name: (self._left.get(name, 0) + rng.random()) / own[name] for name in own}
        names = sorted(own, key=due.__getitem__)
        count = 1 + int(rng.random() * (1 + len(own) / settings.PERTURBED_VARIABLES))
        if count > 1 and len(own) > settings.FEW_INPUTS and rng.random() < settings.TOGETHER:
            barred = _together(step, names, count, cheaper=rng.random() < settings.CHEAPER)
        else:
            barred = {name: self._avoided(step, name) for name in names[:count]}
        self._left |= {name: self._left.get(name, 0) + 1 for name in barred}
        return barred

    def ended(self, names: Barred, values: Values) -> None:
        for name in names:
            self._explored.setdefault(name, set()).add(values[name])

    def forget(self) -> None:
        """With a new best design, the old ways may lead somewhere else."""
        self._explored.clear()

    def _avoided(self, step: JointStep, name: str) -> set[Value]:
        explored, tables = self._explored.setdefault(name, set()), step.tables
        most = min(tables.count(name), settings.MOST_EXPLORED)
        if len(explored | {tables.design.values[name]}) >= most:
            explored.clear()
        return set(explored)


def _together(
    step: JointStep, names: list[str], count: int, cheaper: bool
) -> dict[str, set[Value]]:
    """Push those variables the same way that act on the limits most like the first.

    Such a group, like the pipes along one path, would at once undo a change to any one of them.
    """
    tables, singles, signs = step.tables, step.singles, (-1 if cheaper else 1)
    patterns: dict[str, Array] = {}
    wrong: dict[str, set[Value]] = {}
    for name in names:
        own = np.flatnonzero(tables.variable == tables.discrete.index(name))
        right = signs * singles.score[own] > 0
        if right.any():
            nearest = own[right][np.abs(singles.score[own[right]]).argmin()]
            pattern = np.nan_to_num(singles.constraints[nearest] - step.base)
            patterns[name] = pattern / (np.linalg.norm(pattern) + 1e-300)
            wrong[name] = {tables.options[n] for n in own[~right]}
    first = next(iter(patterns.values()), np.zeros(0))
    alike = sorted(patterns, key=lambda name: -patterns[name] @ first)
    return {name: wrong[name] for name in alike[:count]}

"""Two contextual bandits, which choose an agent by a goal's parameters as the learner does."""

from typing import Protocol

import numpy as np

from lteam.orgmanager.guidance.faults.features import Floats


class Bandit(Protocol):
    def risks(self, point: Floats) -> Floats:
        """The agent with the least gets the goal."""

    def learn(self, agent: int, point: Floats, failed: bool) -> None: ...


class Nearest:
    """An agent's failures at the five nearest goals that it has tried, the newest among equals.

    They are weighted by closeness, with a prior of 0.2. One that is untried goes first.
    """

    NEIGHBOURS, MEMORY = 5, 1000
    SOFTENING = 0.1  # added to each distance
    PRIOR_FAILURES, PRIOR_WEIGHT = 0.06, 0.3

    def __init__(self, agents: int, size: int) -> None:
        self._tries = [np.zeros((0, size + 1)) for _ in range(agents)]  # newest first

    def risks(self, point: Floats) -> Floats:
        return np.array([self._risk(own, point) if len(own) else 0.0 for own in self._tries])

    def learn(self, agent: int, point: Floats, failed: bool) -> None:
        self._tries[agent] = np.vstack(([*point, failed], self._tries[agent][: self.MEMORY - 1]))

    def _risk(self, tries: Floats, point: Floats) -> float:
        distances = np.linalg.norm(tries[:, :-1] - point, axis=1)
        nearest = np.argsort(distances, kind="stable")[: self.NEIGHBOURS]
        weights = (self.SOFTENING + distances[nearest]) ** -2
        failures = weights @ tries[nearest, -1] + self.PRIOR_FAILURES
        return float(failures / (weights.sum() + self.PRIOR_WEIGHT))


class LinUcb:
    """A ridge regression of each agent's successes, and half a deviation of optimism."""

    def __init__(self, agents: int, size: int) -> None:
        self._inverses = np.tile(np.eye(size + 1), (agents, 1, 1))
        self._successes = np.zeros((agents, size + 1))

    def risks(self, point: Floats) -> Floats:
        row = np.append(point, 1.0)
        solved = self._inverses @ row
        risks: Floats = 1 - (solved * self._successes).sum(axis=1) - np.sqrt(solved @ row) / 2
        return risks

    def learn(self, agent: int, point: Floats, failed: bool) -> None:
        row = np.append(point, 1.0)
        solved = self._inverses[agent] @ row
        self._inverses[agent] -= np.outer(solved, solved) / (1 + solved @ row)
        self._successes[agent] += row * (not failed)

"""How the continuous values should follow a discrete change, by a linear model."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array, Box
from lteam.agents.qp import solve_qp


class Recourse:
    """Minimizes  gradient @ u + penalty * shortfall(constraints + jacobian @ u)  in a box."""

    def __init__(self, gradient: Array, jacobian: Array, equal: Array, box: Box, penalty: float):
        self.gradient, self.jacobian, self.equal, self.box = gradient, jacobian, equal, box
        self.penalty, self.size = penalty, len(gradient)
        self.reach = np.abs(jacobian) @ np.abs(box).max(axis=0)  # how far each constraint can move
        self.moved = np.flatnonzero(self.reach > settings.NO_MISS)
        self._lengths = np.linalg.norm(jacobian[self.moved], axis=1)
        # ADMM keeps `matrix @ u` near a target that meets the constraints and lies in the box.
        matrix = np.vstack([jacobian[self.moved] / self._lengths[:, None], np.eye(self.size)])
        self._rho = settings.ADMM_RHO * max(float(np.linalg.norm(gradient)), settings.LEAST_SLOPE)
        damping = settings.RECOURSE_DAMPING * np.eye(self.size)
        solve = np.linalg.solve(damping + self._rho * matrix.T @ matrix, matrix.T)
        self._projection, self._pull = self._rho * matrix @ solve, gradient @ solve
        self._most = np.r_[penalty * self._lengths / self._rho, np.full(self.size, np.inf)]

    def reserves(self, spreads: Array, least: float) -> Array:
        """What to leave on the inequalities that can be moved, given their deviations."""
        wanted = np.minimum(settings.RESERVE * spreads, settings.MOST_RECOURSE_RESERVE)
        reserves: Array = (wanted + least) * (self.reach > 0) * ~self.equal
        return reserves

    def start(self, count: int) -> Array:
        """A state for `many` to go on from."""
        return np.zeros((2, count, len(self._most)))

    def many(self, constraints: Array, state: Array, iterations: int) -> tuple[Array, Array]:
        """Rough moves and multipliers for a stack of constraints, by ADMM. It updates `state`."""
        size, multipliers = self.size, np.zeros_like(constraints)
        if not size:
            return constraints[:, :0], multipliers
        low, high = np.empty_like(state)
        low[:, :-size], low[:, -size:] = -constraints[:, self.moved] / self._lengths, self.box[0]
        high[:, :-size] = np.where(self.equal[self.moved], low[:, :-size], np.inf)
        high[:, -size:] = self.box[1]
        target, dual = state
        most, least = self._most, -self._most
        for _ in range(iterations):
            reached = (target - dual) @ self._projection - self._pull
            reached += settings.ADMM_RELAXATION * (reached - target) + dual
            dual = reached - np.minimum(np.maximum(reached, low), high)
            dual = np.minimum(np.maximum(dual, least), most)
            target = reached - dual
        state[0], state[1] = target, dual
        multipliers[:, self.moved] = -self._rho * dual[:, :-size] / self._lengths
        return target[:, -size:], multipliers

    def one(
        self, offset: Array, constraints: Array, jacobian: Array, box: Box, reserve: Array
    ) -> Array:
        """The exact move from an offset. Constraints keep their `reserve`, if that is cheap."""
        spare, damping = np.flatnonzero(reserve > 0), settings.RECOURSE_DAMPING
        return solve_qp(
            damping * np.eye(self.size),
            self.gradient + damping * offset,
            np.vstack([jacobian, jacobian[spare]]),
            np.r_[constraints, (constraints - reserve)[spare]],
            np.r_[self.equal, np.zeros(len(spare), bool)],
            self.penalty * np.r_[np.full(len(constraints), settings.FIRM), np.ones(len(spare))],
            box,
        )[0]

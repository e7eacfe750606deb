"""How the continuous values should follow a discrete change, by a linear model of the rows."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array, Box
from lteam.agents.qp import solve_qp


class Recourse:
    """Minimizes  gradient @ u + price * shortfall(rows + jacobian @ u)  over moves u in a box."""

    def __init__(self, gradient: Array, jacobian: Array, equal: Array, box: Box, price: float):
        self.gradient, self.jacobian, self.equal, self.box = gradient, jacobian, equal, box
        self.price, self.size = price, len(gradient)
        self.reach = np.abs(jacobian) @ np.abs(box).max(axis=0)  # how far each row can be moved
        self.moved = np.flatnonzero(self.reach > settings.NO_MISS)
        self._lengths = np.linalg.norm(jacobian[self.moved], axis=1)
        # ADMM keeps `matrix @ u` near a target that meets the rows and lies in the box.
        matrix = np.vstack([jacobian[self.moved] / self._lengths[:, None], np.eye(self.size)])
        self._rho = settings.ADMM_RHO * max(float(np.linalg.norm(gradient)), settings.LEAST_SLOPE)
        damping = settings.RECOURSE_DAMPING * np.eye(self.size)
        solve = np.linalg.solve(damping + self._rho * matrix.T @ matrix, matrix.T)
        self._projection, self._pull = self._rho * matrix @ solve, gradient @ solve
        self._most = np.r_[price * self._lengths / self._rho, np.full(self.size, np.inf)]

    def start(self, count: int) -> Array:
        """A state for `many` to go on from."""
        return np.zeros((2, count, len(self._most)))

    def many(self, rows: Array, state: Array, iterations: int) -> tuple[Array, Array]:
        """Rough moves and multipliers for a stack of rows, by ADMM. It updates `state`."""
        size, multipliers = self.size, np.zeros_like(rows)
        if not size:
            return rows[:, :0], multipliers
        low, high = np.empty_like(state)
        low[:, :-size], low[:, -size:] = -rows[:, self.moved] / self._lengths, self.box[0]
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

    def one(self, offset: Array, rows: Array, jacobian: Array, box: Box, reserve: Array) -> Array:
        """The exact move from an offset. Each row keeps its `reserve`, if that costs little."""
        spare, damping = np.flatnonzero(reserve > 0), settings.RECOURSE_DAMPING
        return solve_qp(
            damping * np.eye(self.size),
            self.gradient + damping * offset,
            np.vstack([jacobian, jacobian[spare]]),
            np.r_[rows, (rows - reserve)[spare]],
            np.r_[self.equal, np.zeros(len(spare), bool)],
            self.price * np.r_[np.full(len(rows), settings.FIRM), np.ones(len(spare))],
            box,
        )[0]

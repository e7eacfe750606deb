"""The Hanoi water network: 34 pipes in three loops, fed from node 1."""

from itertools import pairwise

import numpy as np

from .problem import Problem

PATHS = [
    range(1, 14),
    [10, 14, 15, 16, 17, 18, 19, 3, 20, 21, 22],
    [20, 23, 24, 25, 26, 27, 16],
    [23, 28, 29, 30, 31, 32, 25],
]
METRES = np.array([100, 1350, 900, 1150, 1450, 450, 850, 850, 800, 950, 1200, 3500, 800, 500, 550,
                   2730, 1750, 800, 400, 2200, 1500, 500, 2650, 1230, 1300, 850, 300, 750, 1500,
                   2000, 1600, 150, 860, 950])  # fmt: skip
DEMANDS = np.array([890, 850, 130, 725, 1005, 1350, 550, 525, 525, 500, 560, 940, 615, 280, 310,
                    865, 1345, 60, 1275, 930, 485, 1045, 820, 170, 900, 370, 290, 360, 360, 105,
                    805]) / 3600  # fmt: skip
DESIGN = [40] * 9 + [30, 24, 24, 20, 16, 12, 12, 16, 24, 20, 40, 20, 12, 40, 30, 30, 20, 12, 12,
                     16, 12, 12, 16, 16, 24]  # fmt: skip


def network(pipes, demands, source):
    """A function from resistances to heads, by Hazen-Williams and Newton's method on the loops."""
    links = np.zeros((len(demands) + 1, len(pipes)))
    for n, (a, b) in enumerate(pipes):
        links[a - 1, n], links[b - 1, n] = -1, 1
    inverse = np.linalg.pinv(links[1:])
    start, loops = inverse @ demands, np.linalg.svd(links[1:])[2][len(demands) :]

    def heads(resistances):
        flows = start
        for _ in range(200):
            slopes = resistances * np.abs(flows) ** 0.852
            step = np.linalg.solve(loops * (1.852 * slopes) @ loops.T, loops @ (slopes * flows))
            flows = flows - step @ loops
            if np.abs(step).max() < 1e-9 * np.abs(start).max():
                return list(source - (resistances * np.abs(flows) ** 0.852 * flows) @ inverse)
        raise ArithmeticError("no convergence")

    return heads


def problem(_):
    heads = network([pair for path in PATHS for pair in pairwise(path)], DEMANDS, 100)

    def evaluate(x):
        inches = np.array(x, float)
        resistances = 10.667 * METRES / 130**1.852 / (0.0254 * inches) ** 4.871
        return float(1.1 * inches**1.5 @ METRES), heads(resistances)

    return Problem(
        variables=[("sizes", [12, 16, 20, 24, 30, 40])] * 34,
        evaluate=evaluate,
        limits=[("min", 30)] * 31,
        best=6.081e6,
        source="Fujiwara and Khang 1990; 6.081 M$ with EPANET's constant 10.667",
        design=DESIGN,
        columns={"price": lambda _, size: round(1.1 * size**1.5, 2)},
    )

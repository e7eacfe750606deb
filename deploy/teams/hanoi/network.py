"""Heads in 34 pipes that form three loops, fed from a reservoir at node 1."""

from itertools import pairwise

import numpy as np

PATHS = [
    range(1, 14),
    [10, 14, 15, 16, 17, 18, 19, 3, 20, 21, 22],
    [20, 23, 24, 25, 26, 27, 16],
    [23, 28, 29, 30, 31, 32, 25],
]
METRES = np.array([100, 1350, 900, 1150, 1450, 450, 850, 850, 800, 950, 1200, 3500, 800, 500, 550,
                   2730, 1750, 800, 400, 2200, 1500, 500, 2650, 1230, 1300, 850, 300, 750, 1500,
                   2000, 1600, 150, 860, 950])  # fmt: skip
# Of nodes 2 to 32, in m3/s.
DEMANDS = np.array([890, 850, 130, 725, 1005, 1350, 550, 525, 525, 500, 560, 940, 615, 280, 310,
                    865, 1345, 60, 1275, 930, 485, 1045, 820, 170, 900, 370, 290, 360, 360, 105,
                    805]) / 3600  # fmt: skip
RESERVOIR, ROUGHNESS = 100, 130

LINKS = np.zeros((len(DEMANDS) + 1, len(METRES)))
for n, (start, end) in enumerate(pair for path in PATHS for pair in pairwise(path)):
    LINKS[start - 1, n], LINKS[end - 1, n] = -1, 1
INVERSE, LOOPS = np.linalg.pinv(LINKS[1:]), np.linalg.svd(LINKS[1:])[2][len(DEMANDS) :]


def network(pipe):
    """By Hazen-Williams, and Newton's method on the flows around the loops."""
    diameters = 0.0254 * np.array([row["diameter"] for row in pipe])
    resistances = 10.667 * METRES / ROUGHNESS**1.852 / diameters**4.871
    flows = INVERSE @ DEMANDS
    for _ in range(200):
        slopes = resistances * np.abs(flows) ** 0.852
        step = np.linalg.solve(LOOPS * (1.852 * slopes) @ LOOPS.T, LOOPS @ (slopes * flows))
        if np.abs(step).max() < 1e-10:
            cost = METRES @ [row["price"] for row in pipe]
            return {"cost": cost, "head": RESERVOIR - (slopes * flows) @ INVERSE}
        flows = flows - step @ LOOPS
    raise ArithmeticError("the flows do not converge")

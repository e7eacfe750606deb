"""The 10-bar and 72-bar trusses: pin-jointed, of aluminium, in inches and kips."""

import numpy as np

from .problem import Problem

MODULUS, DENSITY, MAX_STRESS = 1e4, 0.1, 25
LARGE = [1.62, 1.8, 1.99, 2.13, 2.38, 2.62, 2.63, 2.88, 2.93, 3.09, 3.13, 3.38, 3.47, 3.55, 3.63,
         3.84, 3.87, 3.88, 4.18, 4.22, 4.49, 4.59, 4.8, 4.97, 5.12, 5.74, 7.22, 7.97, 11.5, 13.5,
         13.9, 14.2, 15.5, 16.0, 16.9, 18.8, 19.9, 22.0, 22.9, 26.5, 30.0, 33.5]  # fmt: skip
ALL = sorted([*LARGE, 0.111, 0.141, 0.196, 0.25, 0.307, 0.391, 0.442, 0.563, 0.602, 0.766, 0.785,
              0.994, 1.0, 1.228, 1.266, 1.457, 1.563, 8.53, 9.3, 10.85, 24.5, 28.0])  # fmt: skip


def truss(nodes, groups, free, cases, max_travel, sizes, **known):
    """Nodes count from 1. The first `free` move, and the first four have limited travel.

    The members of a group share one size, and one limit on their stress.
    """
    nodes = np.array(nodes, float)
    axes = nodes.shape[1]
    group = np.array([n for n, members in enumerate(groups) for _ in members])
    starts = np.searchsorted(group, range(len(groups)))
    ends = np.array([pair for members in groups for pair in members]) - 1
    spans = nodes[ends[:, 1]] - nodes[ends[:, 0]]
    lengths = np.linalg.norm(spans, axis=1)
    links = np.zeros((len(ends), *nodes.shape))  # each member's stretch for each node's move
    for n, (a, b) in enumerate(ends):
        links[n, a], links[n, b] = -spans[n] / lengths[n], spans[n] / lengths[n]
    links = links[:, :free].reshape(len(ends), -1)
    loads = np.array([[case.get(n + 1, (0,) * axes) for n in range(free)] for case in cases], float)
    loads = loads.reshape(len(cases), -1).T

    def evaluate(x):
        areas = np.array(x, float)[group]
        moves = np.linalg.solve(links.T * (MODULUS * areas / lengths) @ links, loads)
        stresses = np.abs(links @ moves).max(axis=1) * MODULUS / lengths
        travels = np.abs(moves[: 4 * axes]).max(axis=1)
        return float(DENSITY * areas @ lengths), [*np.maximum.reduceat(stresses, starts), *travels]

    limits = [("max", MAX_STRESS)] * len(groups) + [("max", max_travel)] * 4 * axes
    return Problem([("sizes", sizes)] * len(groups), evaluate, limits, **known)


def truss10():
    bars = [(5, 3), (3, 1), (6, 4), (4, 2), (3, 4), (1, 2), (5, 4), (6, 3), (3, 2), (4, 1)]
    return truss(
        nodes=[(720, 360), (720, 0), (360, 360), (360, 0), (0, 360), (0, 0)],
        groups=[[bar] for bar in bars],
        free=4,
        cases=[{2: (0, -100), 4: (0, -100)}],
        max_travel=2,
        sizes=LARGE,
        best=5490.74,
        source="Rajeev and Krishnamoorthy 1992; best as in Camp and Bichon 2004",
        design=[33.5, 1.62, 22.9, 14.2, 1.62, 1.62, 7.97, 22.9, 22.0, 1.62],
    )


def truss72():
    corners, sides = ((0, 0), (120, 0), (120, 120), (0, 120)), [(1, 2), (2, 3), (3, 4), (4, 1)]
    groups = []
    for top in (12, 8, 4, 0):  # the storeys, from the ground up
        groups.append([(top + a, top + 4 + a) for a, _ in sides])
        groups.append([(top + a, top + 4 + b) for side in sides for a, b in (side, side[::-1])])
        groups.append([(top + a, top + b) for a, b in sides])
        groups.append([(top + 1, top + 3), (top + 2, top + 4)])
    design = [1.99, 0.563, 0.111, 0.111, 1.228, 0.442, 0.111, 0.111, 0.563, 0.563, 0.111, 0.111,
              0.196, 0.563, 0.391, 0.563]  # fmt: skip
    return truss(
        nodes=[(x, y, z) for z in (240, 180, 120, 60, 0) for x, y in corners],
        groups=groups,
        free=16,
        cases=[{1: (5, 5, -5)}, dict.fromkeys((1, 2, 3, 4), (0, 0, -5))],
        max_travel=0.25,
        sizes=ALL,
        best=389.334,
        source="Wu and Chow 1995, 64 AISC sections; best as in Ho-Huu et al. 2016",
        design=design,
    )


def problem(name):
    return {"truss10": truss10, "truss72": truss72}[name]()

"""A rigid plane frame of two bays and three storeys, on fixed bases.

Sections are in cm, and their prices per metre.
"""

import numpy as np

E = 210e6  # kN/m^2
X, Y = (0.0, 7.0, 12.5), (0.0, 4.4, 7.9, 11.4)
FLOOR_LOAD = np.array([46.0, 38.0, 21.0])  # kN/m, factored
WIND = np.array([34.0, 31.0, 17.0])  # kN at each floor, in service
# (from node, to node, group), a node being (column line, level)
MEMBERS = [((c, s), (c, s + 1), 2 * (c == 1) + (s > 0)) for s in range(3) for c in range(3)]
MEMBERS += [((c, s + 1), (c + 1, s + 1), 4 + s) for s in range(3) for c in range(2)]
GROUP = np.array([m[2] for m in MEMBERS])


def _assemble():
    """Stiffness, and end forces per displacement, for unit A and unit I."""
    k, ends = np.zeros((2, 7, 27, 27)), np.zeros((2, 15, 6, 27))
    length, q, held, load = np.zeros(15), np.zeros(15), np.zeros((15, 6)), np.zeros(27)
    for m, (a, b, g) in enumerate(MEMBERS):
        dx, dy = X[b[0]] - X[a[0]], Y[b[1]] - Y[a[1]]
        n = length[m] = np.hypot(dx, dy)
        t = np.zeros((6, 27))
        for end, (line, level) in enumerate((a, b)):
            if level:
                at = 9 * (level - 1) + 3 * line
                t[3 * end : 3 * end + 3, at : at + 3] = [
                    [dx / n, dy / n, 0],
                    [-dy / n, dx / n, 0],
                    [0, 0, 1],
                ]
        local = np.zeros((2, 6, 6))
        local[0][np.ix_([0, 3], [0, 3])] = E * 1e-4 / n * np.array([[1, -1], [-1, 1]])
        local[1][np.ix_([1, 2, 4, 5], [1, 2, 4, 5])] = (
            E
            * 1e-8
            / n**3
            * np.array(
                [
                    [12, 6 * n, -12, 6 * n],
                    [6 * n, 4 * n * n, -6 * n, 2 * n * n],
                    [-12, -6 * n, 12, -6 * n],
                    [6 * n, 2 * n * n, -6 * n, 4 * n * n],
                ]
            )
        )
        ends[:, m] = local @ t
        k[:, g] += t.T @ local @ t
        q[m] = FLOOR_LOAD[g - 4] if g >= 4 else 0
        held[m] = q[m] * np.array([0, n / 2, n * n / 12, 0, n / 2, -n * n / 12])
        load -= t.T @ held[m]
    push = np.zeros(27)
    push[::9] = WIND
    return k.reshape(14, -1), ends, length, q, held, np.stack([load, push], 1)


K, ENDS, LENGTH, Q, HELD, LOADS = _assemble()
METRES = np.bincount(GROUP, LENGTH).tolist()


def _analyse(sections, gravity, wind):
    a, i, w = np.array([(s["A"], s["I"], s["W"]) for s in sections]).T
    u = np.linalg.solve((np.concatenate([a, i]) @ K).reshape(27, 27), LOADS)
    unit = ENDS @ (u @ (gravity, wind))
    f = unit[0] * a[GROUP, None] + unit[1] * i[GROUP, None] + gravity * HELD
    middle = f[:, 1] * LENGTH / 2 - f[:, 2] - gravity * Q * LENGTH**2 / 8
    moment = np.abs([f[:, 2], f[:, 5], middle]).max(0)
    stress = (10 * np.abs(f[:, 0]) / a[GROUP] + 1e3 * moment / w[GROUP]).tolist()  # MPa
    return {"column_stress": max(stress[:9]), "beam_stress": max(stress[9:])}, u[::9, 1].tolist()


def gravity(outer_low, outer_up, inner_low, inner_up, beam_1, beam_2, beam_roof):
    return _analyse(
        (outer_low, outer_up, inner_low, inner_up, beam_1, beam_2, beam_roof), 1.0, 0.0
    )[0]


def wind(outer_low, outer_up, inner_low, inner_up, beam_1, beam_2, beam_roof):
    out, sway = _analyse(
        (outer_low, outer_up, inner_low, inner_up, beam_1, beam_2, beam_roof), 0.8, 1.5
    )
    for s, below in enumerate([0.0, *sway[:2]]):
        out[f"drift_{s + 1}"] = 1e3 * abs(sway[s] - below) / (Y[s + 1] - Y[s])  # mm/m
    return out


def fabrication(outer_low, outer_up, inner_low, inner_up, beam_1, beam_2, beam_roof):
    sections = (outer_low, outer_up, inner_low, inner_up, beam_1, beam_2, beam_roof)
    joints = (
        (beam_1, outer_low),
        (beam_1, inner_low),
        (beam_2, outer_up),
        (beam_2, inner_up),
        (beam_roof, outer_up),
        (beam_roof, inner_up),
    )
    return {
        "cost": sum(m * s["price"] for m, s in zip(METRES, sections, strict=True)),
        "flange_ratio": max(beam["width"] / column["width"] for beam, column in joints),
    }

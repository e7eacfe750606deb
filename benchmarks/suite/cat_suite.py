"""Three constrained problems of Cat-Suite (github.com/bbopt/Cat-Suite), from their formulas."""

from math import cos, pi, sin

from .problem import Problem, zeros


def branin(values):
    a, b, i, j, x, y = values
    u = 15 * x - j
    valley = (15 * y - i * u * u / (4 * pi**2) + i * u / pi) ** 2
    height = valley + (i - 1 / (8 * pi)) * cos(15 * x - 5) + i
    cases = [(1, 1, i / 10), (0.4, 1.5, j / 10), (-0.75, 1.5, i / 5), (-0.5, 1.2, j / 7.5)]
    weight, slope, least = cases[2 * a + b]
    return weight * (height - 54.8104) / 51.9496, [least - slope * x * y]


def g09(values):
    a, b, i, j, x, y, z = values
    p = [[-5, 2.5, 7.5], [-5, 3.5, 8.5], [-4, 4.5, 10]][a][b]
    s = [[-5, -5, -4], [2.5, 4.5, 3], [1, 6.5, 9]][a][b]
    cost = (x - 10) ** 2 + 5 * (y - 12) ** 2 + z**4 + 3 * (i - 11) ** 2 + 10 * j**6
    return cost + 7 * p * p + s * s - 4 * p * s - 10 * p - 8 * s, [
        (2 * x * x + 3 * y**4 + z + 4 * i * i + 5 * j) / 2 - 127,
        (7 * x + 3 * y + 10 * z * z + i - j) / 2 - 282,
        23 * x + y * y + p - 8 * s - 196,
        4 * x * x + y * y - 3 * x * y + 2 * z * z + 5 * p - 11 * s,
    ]


def vessel(values):
    a, i, j, length, t = values
    waves = [(0.8, 15, 0.02, 0), (0.85, 18, 0.025, 0.3), (0.75, 12, 0.018, -0.4),
             (0.82, 20, 0.022, 0.5)]  # fmt: skip
    slope, wave, rate, phase = waves[a % 4]
    base, sign = [20, 50, 10, 40, 200, 160, 220, 180][a], 1 if a < 4 else -1
    r = base + sign * (slope * t + wave * sin(rate * t + phase))
    shell, head = i / 16, j / 16
    plates = 0.6224 * shell * length * r + 1.7781 * head * r * r
    return plates + shell**2 * (3.1661 * length + 19.84 * r), [
        0.0193 * r - shell,
        0.00954 * r - head,
        1296000 - pi * r * r * (length + 4 * r / 3),
    ]


PROBLEMS = {
    "cat_2": Problem(
        variables=[("labels", 2)] * 2 + [("int", 1, 5)] * 2 + [("real", 0, 1)] * 2,
        evaluate=branin,
        limits=zeros(1),
        best=-5.1273,
        source="Cat-Suite README, Cat-cstrs-2, June 2025",
    ),
    "cat_6": Problem(
        variables=[("labels", 3)] * 2 + [("int", -10, 10)] * 2 + [("real", -10, 10)] * 3,
        evaluate=g09,
        limits=zeros(4),
        best=555.58,
        source="Cat-Suite README, Cat-cstrs-6, June 2025",
    ),
    "cat_11": Problem(
        variables=[("labels", 8)] + [("int", 1, 99)] * 2 + [("real", 10, 200)] * 2,
        evaluate=vessel,
        limits=zeros(3),
        best=6059.714,
        source="the classic pressure vessel's optimum; Cat-Suite's 6184.75 is beaten",
    ),
}


def problem(name):
    return PROBLEMS[name]

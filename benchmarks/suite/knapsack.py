"""Forty parts of eight rows each, under one limit on mass. Lighter rows mostly cost more.

The masses and prices are made up.
"""

from random import Random

import numpy as np

from .problem import Problem


def _part(rng):
    """Each row's price, by its mass."""
    mass, price, power = rng.uniform(5, 60), rng.uniform(50, 900), rng.uniform(0.5, 1.5)
    shares = sorted(0.4 + 0.15 * (n + rng.random() * 0.9) for n in range(8))
    return {round(mass * s, 2): round(price / s**power * rng.uniform(0.85, 1.15)) for s in shares}


PARTS = [_part(rng) for rng in [Random(2027)] * 40]
LIMIT = round(sum(0.65 * min(rows) + 0.35 * max(rows) for rows in PARTS))
BEST = 20170  # by exact()


def exact():
    from scipy.optimize import milp

    masses, prices = np.array([row for rows in PARTS for row in rows.items()]).T
    limits = [(masses, 0, LIMIT), (np.kron(np.eye(40), np.ones(8)), 1, 1)]
    options = {"mip_rel_gap": 0}
    return milp(prices, constraints=limits, integrality=1, bounds=(0, 1), options=options).fun


def evaluate(masses):
    return float(sum(rows[mass] for rows, mass in zip(PARTS, masses, strict=True))), [sum(masses)]


def problem(_):
    return Problem(
        variables=[("sizes", list(rows)) for rows in PARTS],
        evaluate=evaluate,
        limits=[("max", LIMIT)],
        best=BEST,
        source="generated; exact by HiGHS",
        columns={"price": lambda part, mass: PARTS[part][mass]},
    )

"""Writes the tables in `selection/`: which of SciPy's solvers fail on which random problems.

A solver fails if it misses the tolerance within a budget of evaluations, so no figure depends on
the clock. Problems that every solver fails are left out.
"""

import contextlib
import csv
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import optimize, sparse
from scipy.sparse import linalg

ROWS = 400
Row = tuple[dict[str, float], dict[str, bool]]  # the features, and whether each solver failed


class Stop(Exception):
    pass


def minimizers(rng: np.random.Generator) -> Row:
    """A stretched, rotated, warped, rippled and noisy bowl. Success is a thousandfold descent."""
    size = int(rng.integers(2, 13))
    features = {
        "size": size,
        "condition": 10 ** rng.uniform(0, 5),
        "rotation": rng.choice([0, rng.uniform(0, 1)]),
        "power": rng.choice([1, 1.5, 2, 2, 4]),
        "warp": rng.choice([0, rng.uniform(0, 1)]),
        "ripple": rng.choice([0, 10 ** rng.uniform(-3, 0)]),
        "noise": rng.choice([0, 10 ** rng.uniform(-12, -2)]),
        "distance": 10 ** rng.uniform(-1, 1.5),
        "budget": int(10 ** rng.uniform(1.8, 2.7)),
    }
    f = features
    turn = np.linalg.qr(np.eye(size) + f["rotation"] * rng.normal(size=(size, size)))[0]
    stretch = turn * np.geomspace(1, f["condition"] ** 0.5, size)[:, None]
    start = rng.normal(size=size) * f["distance"]
    best = start + rng.normal(size=size) * f["distance"]

    def height(x: np.ndarray) -> float:
        y = x - best
        y[1:] += f["warp"] * y[:-1] ** 2
        return (abs(stretch @ y) ** f["power"]).sum() + f["ripple"] * (1 - np.cos(8 * y)).sum()

    def fails(method: str) -> bool:
        heights, noise = [], np.random.default_rng(0)

        def measured(x: np.ndarray) -> float:
            heights.append(height(x))
            if heights[-1] < 1e-3 * heights[0] or len(heights) >= f["budget"]:
                raise Stop
            return heights[-1] * (1 + f["noise"] * noise.normal())

        with contextlib.suppress(Stop):
            optimize.minimize(measured, start, method=method, tol=1e-14)
        return not heights[-1] < 1e-3 * heights[0]

    methods = ("Nelder-Mead", "Powell", "CG", "BFGS", "L-BFGS-B", "TNC", "SLSQP")
    return features, {method: fails(method) for method in methods}


def krylov(rng: np.random.Generator) -> Row:
    """A random sparse system. Success is a residual of a millionth, within a budget of products."""
    size, per_row = int(10 ** rng.uniform(1.5, 2.6)), int(rng.integers(2, 9))
    rest = sparse.random_array((size, size), density=per_row / size, rng=rng).toarray()
    rest *= rng.choice([-1, 1], rest.shape, p=[0.5, 0.5] if rng.random() < 0.5 else [1, 0])
    skew = rng.choice([0, 10 ** rng.uniform(-3, 0.5)], p=[0.3, 0.7])
    rest = rest + rest.T + skew * (rest - rest.T)
    dominance, negative = 10 ** rng.uniform(-0.4, 0.3), rng.choice([0, 0, rng.uniform(0, 0.5)])
    diagonal = dominance * (abs(rest).sum(axis=1) + 0.1)
    diagonal *= np.where(rng.random(size) < negative, -1, 1)
    scales = 10 ** (rng.choice([0, rng.uniform(0, 0.7)]) * rng.random(size))
    dense = (rest + np.diag(diagonal)) * scales * scales[:, None]
    matrix, source, pivots = sparse.csr_array(dense), rng.normal(size=size), np.diag(dense)
    features = {
        "size": size,
        "per_row": matrix.nnz / size,
        "asymmetry": round(np.linalg.norm(dense - dense.T) / np.linalg.norm(dense), 9),
        "dominance": np.median(abs(pivots) / (abs(dense).sum(axis=1) - abs(pivots) + 0.1)),
        "negative_pivots": np.mean(pivots < 0),
        "pivot_spread": abs(pivots).max() / abs(pivots).min(),
        "negative_entries": np.mean(matrix.data < 0),
        "budget": int(10 ** rng.uniform(1.4, 2.4)),
    }

    def fails(name: str) -> bool:
        products, last = [0], [np.zeros(size)]

        def times(operand: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
            def product(x: np.ndarray) -> np.ndarray:
                products[0] += 1
                if products[0] > features["budget"]:
                    raise Stop
                return operand @ x

            return product

        operator = linalg.LinearOperator(matrix.shape, times(matrix), times(matrix.T), dtype=float)
        with contextlib.suppress(Stop, ValueError):
            last[0] = getattr(linalg, name)(operator, source, rtol=1e-7)[0]
        return not np.linalg.norm(matrix @ last[0] - source) < 1e-6 * np.linalg.norm(source)

    names = ("cg", "bicg", "cgs", "bicgstab", "gmres", "lgmres", "tfqmr")
    return features, {name: fails(name) for name in names}


def write(draw: Callable[[np.random.Generator], Row]) -> None:
    rng, rows = np.random.default_rng(0), []
    while len(rows) < ROWS:
        features, failed = draw(rng)
        if not all(failed.values()):
            row = {name: f"{value:.4g}" for name, value in features.items()}
            rows.append(row | {f"failed_{name}": int(one) for name, one in failed.items()})
    with (Path(__file__).parent / "selection" / f"{draw.__name__}.csv").open("w") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write(minimizers)
    write(krylov)

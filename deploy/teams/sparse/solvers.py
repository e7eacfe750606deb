"""Each solves for an even source, and fails unless its residual is small."""

from pathlib import Path

import numpy as np
from scipy.sparse import linalg, load_npz

TOLERANCE = 1e-8
STEPS = 600
RESTART = 30


def direct(system):
    return solved(system, lambda a, b: linalg.spsolve(a.tocsc(), b))


def cg(system):
    return solved(system, lambda a, b: linalg.cg(a, b, rtol=TOLERANCE, maxiter=STEPS)[0])


def bicgstab(system):
    return solved(system, lambda a, b: linalg.bicgstab(a, b, rtol=TOLERANCE, maxiter=STEPS)[0])


def gmres(system):
    limits = {"rtol": TOLERANCE, "restart": RESTART, "maxiter": STEPS // RESTART}
    return solved(system, lambda a, b: linalg.gmres(a, b, **limits)[0])


def solved(system, method):
    matrix = load_npz(system)
    source = np.ones(matrix.shape[0])
    with np.errstate(all="ignore"):
        x = method(matrix, source)
        residual = np.linalg.norm(matrix @ x - source) / np.linalg.norm(source)
    if not residual <= 10 * TOLERANCE:
        raise ArithmeticError(f"the residual is {residual:.2g}")
    solution = Path(system).with_name("solution.npy")
    np.save(solution, x)
    return {"solution": solution, "residual": residual}

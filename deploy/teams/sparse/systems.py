"""A substance that spreads, decays and is blown along, on a square or a cube of cells."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse


def assemble(dimensions, cells, decay, weather):
    """By central differences. Half of the days are still, and any wind breaks symmetry."""
    rng = np.random.default_rng(weather)
    wind = rng.choice([0.0, rng.uniform(1, 6)])  # the Péclet number of a cell
    side = round(cells ** (1 / dimensions))
    line = sparse.diags_array(
        [-1 - wind / 2, 2.0, -1 + wind / 2], offsets=[-1, 0, 1], shape=(side, side)
    )
    matrix = line
    for _ in range(dimensions - 1):
        matrix = sparse.kronsum(matrix, line)
    matrix = sparse.csr_array(matrix + decay * sparse.eye_array(side**dimensions))
    system = Path(tempfile.mkdtemp(prefix="sparse-"), "system.npz")
    sparse.save_npz(system, matrix, compressed=False)
    return {"system": system, "symmetric": (matrix != matrix.T).nnz == 0}


def summarize(solution):
    peak = np.load(solution).max()
    shutil.rmtree(Path(solution).parent)
    return {"peak": peak}

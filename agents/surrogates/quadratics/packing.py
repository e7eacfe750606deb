"""Quadratics to the compact form in which they are posted, and back."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.quadratics.regression import Quadratic
from lteam.protocol.search.quadratic import Quadratics


def pack(fitted: Quadratic, responses: Array, inputs: Array) -> Quadratics:
    """Slopes keep double precision, since they must land a step on a linear limit."""
    lower = np.tri(len(inputs), dtype=bool)
    curvatures = fitted.curvature[:, lower]
    sizes = np.abs(curvatures).max(axis=1)
    bent = sizes > settings.FLAT * np.abs(fitted.slope).max(axis=1)
    numbers = np.column_stack([fitted.warp, fitted.roughness, sizes * bent, fitted.slope])
    spreads = [triangle.tobytes() for triangle in fitted.spread[:, lower].astype("<f4")]
    distinct = list(dict.fromkeys(spreads))
    return Quadratics(
        tuple(responses.tolist()),
        tuple(inputs.tolist()),
        plain=tuple(bool(bend.any()) for bend in fitted.bend),
        numbers=numbers.astype("<f8").tobytes(),
        curvatures=(curvatures[bent] / sizes[bent, None]).astype("<f4").tobytes(),
        spreads=b"".join(distinct),
        spread_of=tuple(map(distinct.index, spreads)),
    )


def unpack(posted: Quadratics, bends: Array) -> Quadratic:
    """`bends` are those of the axes of its inputs."""
    count, n = len(posted.responses), len(posted.inputs)
    numbers = np.frombuffer(posted.numbers, "<f8").reshape(count, 3 + n)
    warp, roughness, sizes = numbers[:, :3].T
    curvature = np.zeros((count, n, n))
    curvature[sizes > 0] = _triangles(posted.curvatures, n) * sizes[sizes > 0, None, None]
    curvature += np.tril(curvature, -1).mT
    spread = _triangles(posted.spreads, n)[list(posted.spread_of)]
    bend = np.outer(posted.plain, bends)
    return Quadratic(warp, bend, numbers[:, 3:], curvature, roughness, spread)


def _triangles(data: bytes, n: int) -> Array:
    entries = np.frombuffer(data, "<f4").reshape(-1, n * (n + 1) // 2)
    matrices = np.zeros((len(entries), n, n))
    matrices[:, np.tri(n, dtype=bool)] = entries
    return matrices

"""A cantilever of equal elements, with a unit load at its tip."""

import numpy as np

MODULUS, LENGTH, WIDTH = 1.0, 1.0, 0.1


def beam(depth):
    """The tip's deflection by virtual work, which is what beam elements give too."""
    depth = np.array(depth)
    arms = np.linspace(LENGTH, 0, len(depth) + 1)  # from each node to the tip
    stiffness = MODULUS * WIDTH * depth**3 / 12
    return {
        "compliance": np.sum(-np.diff(arms**3) / 3 / stiffness),
        "volume": WIDTH * LENGTH * depth.mean(),
    }

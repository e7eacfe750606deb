"""A descent over the numbers of one design, with all else held."""

import math

from lteam.agents import settings
from lteam.agents.mediator.continuous.size_moves import move_sizes
from lteam.agents.mediator.continuous.space import Space
from lteam.agents.mediator.continuous.trust_region import Descent
from lteam.agents.mediator.lockstep import Lockstep, Path
from lteam.agents.mediator.soft_limits import Relaxations
from lteam.protocol.problem.designs import Design


def descend(
    lockstep: Lockstep,
    design: Design,
    relaxations: Relaxations,
    tolerance: float = settings.ROUGH_TOLERANCE,
    rival: float = math.inf,
    sizes: bool = False,
) -> Path[Design]:
    """Descend over a design's continuous values and loops, and with `sizes` all its numbers.

    It ends when less than `tolerance` of the score is left to gain, or once it cannot beat `rival`.
    It returns its best design within the relaxations or, if it met none, its last.
    """
    wiring = lockstep.search.wiring
    still = () if sizes else {n for n in wiring.chosen if not wiring.domains[n].continuous}
    descent = Descent(
        Space(lockstep, design.values, still), design, relaxations, settings.WARM_RADIUS
    )
    if descent.space.free:
        yield from descent.run(tolerance, rival=rival)
        yield from move_sizes(descent, tolerance, set())
    return descent.best or descent.design

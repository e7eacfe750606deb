"""The paper's three-part summary of where a negotiation stands."""

import math

NEWS_LASTS = 4  # cycles; the paper's m
DROP_LASTS = 2  # and its n


class SituationVector:
    """Whether bounds were exchanged lately, whether a threshold dropped lately, and the phase.

    The phase is 1 until a bound is exchanged, 2 while conflicts bring new ones, and 3 once the
    parts know enough of each other to have made a design within all limits.
    """

    def __init__(self) -> None:
        self.cycle = 0
        self.exchanged = self.dropped = -math.inf  # the last cycle in which each happened
        self.informed = False

    def __str__(self) -> str:
        news = self.cycle - self.exchanged <= NEWS_LASTS
        drop = self.cycle - self.dropped <= DROP_LASTS
        phase = 3 if self.informed else 1 if self.exchanged < 0 else 2
        return f"{news:d}{drop:d}{phase}"

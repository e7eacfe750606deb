"""Limits on a model's inputs and results."""

from typing import Literal

from msgspec import Struct

ROUNDING = 1e-9  # how far `min` and `max` may be missed, relative to the limit
EQUALITY = 1e-6  # the same for `equal` and for feedback loops

Sense = Literal["min", "max", "equal"]


class Limit(Struct, frozen=True, omit_defaults=True):
    """`of` must stay above, below or at `bound`: a number, or the name of an input or result."""

    name: str
    of: str
    sense: Sense
    bound: float | str
    relax: tuple[float, ...] = ()  # the bounds that a soft limit may give way to, in order
    scale: float = 1.0  # what a margin is relative to where the bound is zero

    def margin(self, value: float, bound: float) -> float:
        """The room to spare, relative to the bound. It is negative when the bound is missed."""
        excess = (value - bound) / (abs(bound) or self.scale)
        if self.sense == "equal":
            return -abs(excess)
        return excess if self.sense == "min" else -excess

    def met(self, value: float, bound: float) -> bool:
        return self.margin(value, bound) >= -(EQUALITY if self.sense == "equal" else ROUNDING)

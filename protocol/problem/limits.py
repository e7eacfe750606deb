"""Limits on a model's inputs and results."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from lteam.protocol.problem.names import indexed

ROUNDING = 1e-9  # how far `min` and `max` may be missed, relative to the limit
EQUALITY = 1e-6  # the same for `equal` and for feedback loops
RESIDUE = 2e-15  # what floating point leaves of an exact fit between numbers near 1
RESIDUE_BITS = 10  # between larger ones it leaves more, but in no more significant bits than this

Sense = Literal["min", "max", "equal"]


class Limit(Struct, frozen=True, omit_defaults=True):
    """`of` must stay above, below or at `bound`: a number, or the name of an input or result."""

    name: str
    of: str
    sense: Sense
    bound: float | str
    relax: tuple[float, ...] = ()  # the bounds that a soft limit may give way to, in order
    scale: float = 1.0  # what a margin is relative to where the bound is zero
    tolerance: float | None = None  # by how much an `equal` may be missed, in its own unit
    element: int | None = None  # of the list that it is on

    @property
    def names(self) -> tuple[str, ...]:
        return (self.of, self.bound) if isinstance(self.bound, str) else (self.of,)

    def spread(self, lengths: Mapping[str, int]) -> list["Limit"]:
        """One limit for each element, if either side is a list."""
        counts = [lengths[side] for side in self.names if side in lengths]
        if not counts:
            return [self]

        def at(n: int, name: str) -> "Limit":
            of = indexed(self.of, n) if self.of in lengths else self.of
            bound = indexed(str(self.bound), n) if self.bound in lengths else self.bound
            return replace(self, name=name, of=of, bound=bound, element=n)

        if self.element is not None:  # its other side was known to be a list already
            return [at(self.element, self.name)]
        return [at(n, indexed(self.name, n)) for n in range(min(counts))]

    def margin(self, value: float, bound: float) -> float:
        """The room to spare, relative to the bound. It is negative when the bound is missed."""
        excess = (value - bound) / (abs(bound) or self.scale)
        if self.sense == "equal":
            return -abs(excess)
        return excess if self.sense == "min" else -excess

    def allowance(self, bound: float) -> float:
        """How far below zero the margin may be."""
        if self.tolerance:
            return self.tolerance / (abs(bound) or self.scale)
        return EQUALITY if self.sense == "equal" else ROUNDING

    def met(self, value: float, bound: float, size: float = 1.0) -> bool:
        """`size` tightens the tolerance at a bound of zero: see `size_among`."""
        return self.margin(value, bound) >= -self.allowance(bound) * (1.0 if bound else size)

    def size_among(self, value: float, bound: float, others: Iterable[float]) -> float:
        """The size of the quantity, if it is too small for its value to pass as zero; else 1.

        Without a `scale`, a bound of zero would take picofarads for rounding errors. The size is
        then the largest that the quantity has had: this value, or any of the `others`.
        """
        if bound or self.scale != 1 or self.tolerance:
            return 1.0
        if self.margin(value, bound) >= 0 or not self.met(value, bound):
            return 1.0
        if abs(value) <= RESIDUE or math.ldexp(math.frexp(value)[0], RESIDUE_BITS).is_integer():
            return 1.0
        size = abs(value)
        for other in others:
            size = max(size, abs(other))
            if self.met(value, bound, size):
                return 1.0
        return size

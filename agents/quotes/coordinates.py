"""The coordinates in which steps are measured, so that no one has to scale a parameter."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lteam.protocol.parameters import Domain, Value

Array = NDArray[Any]
Box = tuple[Array, Array]  # lower and upper ends

WIDEST_UNIT = 2.5  # in logarithms: models bend within a factor of 12, however wide their range
TINY = 1e-12  # how near to its pole a logarithmic scale reaches


def grow(exponent: Array) -> Array:
    """An exponential that does not overflow."""
    grown: Array = np.exp(np.minimum(exponent, 60.0))
    return grown


def stretch(offset: Array, bend: Array) -> Array:
    """Undo a logarithm, keeping the slope at zero. A bend of zero changes nothing."""
    flat = bend == 0
    return np.where(flat, offset, np.expm1(np.minimum(bend * offset, 60.0)) / (bend + flat))


def compress(change: Array, bend: Array) -> Array:
    """The inverse of `stretch`: the logarithm of the distance to a pole at `-1 / bend`."""
    flat = bend == 0
    return np.where(flat, change, np.log1p(np.maximum(bend * change, TINY - 1)) / (bend + flat))


@dataclass(frozen=True)
class Axis:
    """Distance along one parameter: in logarithms where it is positive, and about 1 end to end."""

    unit: float
    log: bool = False
    shift: float = 0.0  # lets a logarithmic axis reach zero

    @classmethod
    def spanning(cls, low: float, high: float) -> "Axis":
        if low <= 0 or low == high:
            return cls(high - low or 1.0)
        return cls(min(math.log(high / low), WIDEST_UNIT), log=True)

    @property
    def bend(self) -> float:
        return self.unit if self.log else 0.0

    def rate(self, value: float) -> float:
        """How fast the value changes along the axis."""
        return self.unit * (value + self.shift) if self.log else self.unit

    def offset(self, origin: float, value: float) -> float:
        if self.log:
            return math.log(max((value + self.shift) / (origin + self.shift), 1e-300)) / self.unit
        return (value - origin) / self.unit

    def moved(self, origin: float, offset: float) -> float:
        if self.log:
            return origin + (origin + self.shift) * math.expm1(offset * self.unit)
        return origin + offset * self.unit


class Ladder:
    """A numeric domain with its values in order."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.discrete = not domain.continuous
        self._choices = sorted(domain.choices, key=float)
        self.low = float(self._at(0)) if self.discrete else domain.low
        self.high = float(self._at(domain.size - 1)) if self.discrete else domain.high
        self.axis = Axis.spanning(self.low, self.high)

    def around(self, number: float, reach: int) -> list[Value]:
        """The value nearest to `number` in a discrete domain, and `reach` more on each side."""
        size = self.domain.size
        above = bisect_left(range(size), number, key=lambda index: float(self._at(index)))
        sides = (max(above - 1, 0), min(above, size - 1))
        middle = min(sides, key=lambda index: abs(float(self._at(index)) - number))
        return [self._at(n) for n in range(max(middle - reach, 0), min(middle + reach + 1, size))]

    def nearest(self, number: float) -> Value:
        return self.around(number, 0)[0] if self.discrete else self.domain.nearest(number)

    def at_share(self, share: float) -> Value:
        """The value this far from one end to the other: by count if few, else along the axis."""
        if self.discrete and self.domain.size <= 100:
            return self._at(min(int(share * self.domain.size), self.domain.size - 1))
        length = self.axis.offset(self.low, self.high)
        return self.nearest(self.axis.moved(self.low, share * length))

    def _at(self, index: int) -> Value:
        return self._choices[index] if self._choices else self.domain.at(index)

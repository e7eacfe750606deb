"""The scales on which steps are measured, so that no one has to scale a parameter."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.protocol.problem.parameters import Domain, Value


def grow(exponent: Array) -> Array:
    """An exponential that does not overflow."""
    grown: Array = np.exp(np.minimum(exponent, 60.0))
    return grown


def stretch(offset: Array, bend: Array) -> Array:
    """`(exp(bend * offset) - 1) / bend`, which undoes a logarithm. A bend of 0 changes nothing."""
    flat = bend == 0
    return np.where(flat, offset, np.expm1(np.minimum(bend * offset, 60.0)) / (bend + flat))


def compress(change: Array, bend: Array) -> Array:
    """The inverse of `stretch`: the logarithm of the distance to a pole at `-1 / bend`."""
    flat = bend == 0
    return np.where(
        flat, change, np.log1p(np.maximum(bend * change, settings.POLE_GAP - 1)) / (bend + flat)
    )


@dataclass(frozen=True)
class Axis:
    """Distance along one parameter: in logarithms where it is positive, and about 1 end to end."""

    unit: float
    log: bool = False

    @classmethod
    def spanning(cls, low: float, high: float) -> "Axis":
        if low <= 0 or low == high:
            return cls(high - low or 1.0)
        return cls(min(math.log(high / low), settings.WIDEST_UNIT), log=True)

    @property
    def bend(self) -> float:
        return self.unit if self.log else 0.0

    def rate(self, value: float) -> float:
        """How fast the value changes along the axis."""
        return self.unit * value if self.log else self.unit

    def offset(self, origin: float, value: float) -> float:
        if self.log:
            return math.log(max(value / origin, 1e-300)) / self.unit
        return (value - origin) / self.unit

    def moved(self, origin: float, offset: float) -> float:
        if self.log:
            return origin + origin * math.expm1(offset * self.unit)
        return origin + offset * self.unit


class Sensitivity(NamedTuple):
    """How a variable acts near a design."""

    length: float  # natural: the least move that changes a response by its own size
    power: bool  # some response is a power law in it


class Extent:
    """A numeric domain, with the axis that spans it."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.discrete = not domain.continuous
        self.low, self.high = domain.ends
        # A range may start at zero, or at 1e-9, only because its owner knew no better lower end.
        self.from_zero = not domain.choices and 0 <= self.low < settings.TINY_END * self.high
        self.axis = Axis.spanning(0.0 if self.from_zero else self.low, self.high)

    def axis_at(self, value: float, sensitivity: Sensitivity) -> Axis:
        """The axis near a value. In a generous range it follows the variable's natural length."""
        if self.domain.choices or self.axis.log:
            return self.axis
        if sensitivity.power and self.from_zero and value > self.low:
            return Axis(settings.WIDEST_UNIT, log=True)
        least = max(settings.LEAST_LENGTH * self.axis.unit, self.domain.step)
        size = max(abs(value), sensitivity.length, least)
        return Axis(min(self.axis.unit, settings.AXIS_REACH * size))

    def at_share(self, share: float, zoom: float = 1.0) -> Value:
        """The value this far from one end to the other: by count if few, else along the axis.

        A `zoom` under 1 shrinks a range that reaches zero toward it.
        """
        if self.discrete and (size := self.domain.size) <= settings.FEW_SIZES:
            return self.domain.ranked(min(int(share * size), size - 1))
        value = self.axis.moved(self.low, share * self.axis.offset(self.low, self.high))
        if self.from_zero:
            return self.domain.nearest(self.low + zoom * (value - self.low))
        return self.domain.nearest(zoom * value if self.low < 0 <= self.high else value)

"""Parameters and the values that they may take."""

import math
from bisect import bisect_left
from functools import cached_property
from random import Random
from typing import Literal

from msgspec import Struct

Value = bool | int | float | str
Values = dict[str, Value]
Supply = Literal["equal", "at_least", "at_most"]
NO_ROW = ""  # the choice of no row, in an optional catalogue


class Domain(Struct, frozen=True, omit_defaults=True, dict=True):
    """A range, a range in steps, or a list of choices. A catalogue's choices are its row names."""

    low: float = 0.0
    high: float = 0.0
    step: float = 0.0  # 0 for a continuous range, 1 for plain integers
    choices: tuple[Value, ...] = ()
    catalog: bool = False
    supply: Supply = "equal"  # how a producer must meet an assumption of this parameter
    unit: str = ""
    default: Value | None = None
    tolerance: float | None = None  # how closely a loop through it must close, in its unit
    written: str = ""  # the format in which a program gets a continuous value
    text: bool = False  # it is any text, such as a file's path. Only a goal team has these

    @property
    def continuous(self) -> bool:
        return not self.choices and not self.step

    @cached_property
    def numeric(self) -> bool:
        return not self.text and not any(isinstance(choice, str | bool) for choice in self.choices)

    @property
    def size(self) -> int:
        """The number of values in a domain that is not continuous."""
        return len(self.choices) or math.floor((self.high - self.low) / self.step + 1e-9) + 1

    def at(self, index: int) -> Value:
        """The value with this index, in a domain that is not continuous."""
        if self.choices:
            return self.choices[index]
        # Fifteen digits drop the binary noise of the sum: 0.1 + 2 * 0.1 is 0.3.
        value = float(f"{self.low + index * self.step:.15g}")
        return int(value) if self.low % 1 == 0 and self.step % 1 == 0 else value

    @property
    def ends(self) -> tuple[float, float]:
        """The lowest and the highest value of a numeric domain."""
        if self.continuous:
            return self.low, self.high
        return float(self.ranked(0)), float(self.ranked(self.size - 1))

    def ranked(self, rank: int) -> Value:
        """Like `at`, but from the lowest number up, whatever the order of the choices."""
        return self._rising[rank] if self.choices else self.at(rank)

    def around(self, number: float, reach: int) -> list[Value]:
        """The value nearest to `number` in a discrete domain, and `reach` more on each side."""
        ranks = range(self.size)
        above = bisect_left(ranks, number, key=lambda rank: float(self.ranked(rank)))
        sides = ranks[max(above - 1, 0) : above + 1]
        middle = min(sides, key=lambda rank: abs(float(self.ranked(rank)) - number))
        return [self.ranked(rank) for rank in ranks[max(middle - reach, 0) : middle + reach + 1]]

    def nearest(self, number: float) -> Value:
        """The value of a numeric domain that is closest to `number`."""
        if self.choices:
            return min(self.choices, key=lambda choice: abs(float(choice) - number))
        number = float(min(max(number, self.low), self.high))
        if self.continuous:
            return self._as_written(number)
        return self.at(min(round((number - self.low) / self.step), self.size - 1))

    def holds(self, value: Value) -> bool:
        if self.choices:
            return value in self.choices
        if isinstance(value, str):
            return False
        return self.low <= value <= self.high if self.continuous else self.nearest(value) == value

    def sample(self, rng: Random) -> Value:
        if self.continuous:
            return self._as_written(rng.uniform(self.low, self.high))
        return self.at(rng.randrange(self.size))

    def _as_written(self, number: float) -> float:
        """So that a design reports the very value that its program got."""
        rounded = float(format(number, self.written)) if self.written else number
        return rounded if self.low <= rounded <= self.high else number

    @cached_property
    def _rising(self) -> list[Value]:
        return sorted(self.choices, key=float)

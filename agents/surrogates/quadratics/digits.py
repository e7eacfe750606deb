"""How finely a model prints its results, as its calls show it."""

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array


class Digits:
    """For each column of numbers, the most significant digits and the finest decimal seen."""

    def __init__(self, columns: int) -> None:
        self.most = np.zeros(columns, dtype=int)
        self._finest = np.full(columns, np.inf)  # as a power of ten
        self._last: Array = np.zeros(columns)

    @property
    def full(self) -> Array:
        """Which columns have had a number too long to have been rounded."""
        return self.most > settings.ROUNDED_DIGITS

    def add(self, row: Array) -> None:
        changed, self._last = row != self._last, row
        for column in np.flatnonzero(changed & ~self.full & (row != 0)):
            # Twelve digits drop the binary noise of a difference, such as `stress - 200`.
            mantissa, exponent = f"{abs(row[column]):.11e}".split("e")
            count = len(mantissa.rstrip("0")) - 1
            self.most[column] = max(self.most[column], count)
            self._finest[column] = min(self._finest[column], int(exponent) - count + 1)

    def quanta(self, row: Array) -> Array:
        """The step between printed numbers near a row, be it by digits or by decimals."""
        exponents = np.floor(np.log10(np.abs(row) + 1e-300))
        by_digits = exponents - np.maximum(self.most, settings.FEWEST_DIGITS) + 1
        by_decimals = np.where(self.most >= settings.FEWEST_DIGITS, self._finest, -np.inf)
        return np.where(self.full, 0.0, 10.0 ** np.maximum(by_digits, by_decimals))

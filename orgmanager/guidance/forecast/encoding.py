"""A goal's parameters, as the coordinates of a Gaussian process."""

import math
from collections.abc import Mapping, Sequence
from os.path import splitext
from zlib import crc32

import numpy as np
from msgspec import Struct

from lteam.orgmanager.guidance.forecast.gaussian_process import Floats
from lteam.protocol.problem.parameters import Domain, Value, Values

QUANTILES = 33
APART = 100.0  # the distance between two labels, at which nothing carries over
FARTHEST = 4.0  # standard deviations


class Scale(Struct, frozen=True):
    """Maps a number to the mean of its standardized logarithm and its standardized rank.

    So units do not matter, nor do a few huge values, and a power law is nearly a line.
    """

    quantiles: list[float]
    ranks: list[float]  # of each of them, from 0 to 1
    unit: float  # the logarithm turns linear below this, so that it passes through zero
    mean: float
    deviation: float

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "Scale":
        every = np.quantile(numbers, np.linspace(0, 1, QUANTILES), method="nearest")
        quantiles, counts = np.unique(every, return_counts=True)
        ranks = (np.cumsum(counts) - counts / 2) / QUANTILES
        sizes = abs(every[every != 0])
        unit = (
            float(sizes.min() if every[0] > 0 else np.quantile(sizes, 0.25)) if sizes.size else 1.0
        )
        logs = _logarithms(every, unit)
        return cls(quantiles.tolist(), ranks.tolist(), unit, float(logs.mean()), float(logs.std()))

    def places(self, numbers: Floats) -> Floats:
        ranks = (np.interp(numbers, self.quantiles, self.ranks) - 0.5) * math.sqrt(12)
        logs = (_logarithms(numbers, self.unit) - self.mean) / (self.deviation or 1.0)
        places: Floats = (ranks + logs.clip(-FARTHEST, FARTHEST)) / 2
        return places


class Encoding(Struct, frozen=True):
    """Numbers come first, then labels. Text gives two labels: itself, and a file's suffix."""

    scales: dict[str, Scale] = {}
    labels: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()

    @classmethod
    def of(cls, domains: Mapping[str, Domain | None], goals: Sequence[Values]) -> "Encoding":
        """A range's ends count as two more goals, which steadies the first few."""
        known = {name: domain for name, domain in domains.items() if domain}
        scales = {
            name: Scale.of([*domain.ends, *(_number(goal.get(name)) for goal in goals)])
            for name, domain in known.items()
            if domain.numeric
        }
        labels = tuple(name for name, domain in known.items() if not domain.numeric)
        return cls(scales, labels, tuple(name for name in labels if known[name].text))

    @property
    def size(self) -> int:
        return len(self.scales) + len(self.labels) + len(self.texts)

    def places(self, goals: Sequence[Values]) -> Floats:
        """A row of `size` coordinates for each goal."""
        columns = [
            scale.places(np.array([_number(goal.get(name)) for goal in goals]))
            for name, scale in self.scales.items()
        ]
        labels = [[str(goal.get(name)) for goal in goals] for name in self.labels]
        labels += [[_suffix(str(goal.get(name))) for goal in goals] for name in self.texts]
        columns += [APART * np.array([crc32(one.encode()) for one in column]) for column in labels]
        return np.array(columns, float).reshape(self.size, len(goals)).T.copy()


def _suffix(path: str) -> str:
    return splitext(path)[1].casefold()  # noqa: PTH122


def _number(value: Value | None) -> float:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else 0.0


def _logarithms(numbers: Floats, unit: float) -> Floats:
    """log(1 + |x| / unit) with the sign of x, in a form that cannot overflow."""
    logs: Floats = np.copysign(np.log(abs(numbers) / 2 + unit / 2) - math.log(unit / 2), numbers)
    return logs

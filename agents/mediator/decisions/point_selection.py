"""Which points of a front to show, and under which cap to search next."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.decisions.hypervolume import best_subset, undominated


class PointSelection:
    """`points` is the front so far. One is *settled* if it is the best under one of the `caps`,
    and the front is then flat from it to that cap. The others were only met on the way.
    """

    def __init__(self, points: Array, caps: Sequence[float], most: int) -> None:
        """`points` has a row (x, y) for each, by rising x. At `most` so many are chosen."""
        self.points, self.most, self._caps = points, most, np.sort(caps)
        x, y = points.T
        self._best_under = np.maximum(x.searchsorted(self._caps, "right") - 1, 0)
        self._settled = np.unique(self._best_under)
        # For each settled point, the highest cap under which it is the best.
        self._flat_until = self._caps[self._best_under.searchsorted(self._settled, "right") - 1]
        # The first point may be far dearer than it need be, since nothing but its `x` was sought.
        self._end_cap = float(x[0] + settings.END_SLACK * np.ptp(x))
        self._end = int(x.searchsorted(self._end_cap, "right")) - 1
        self.extent = np.array([np.ptp(x), y[self._end] - y[-1]])
        self._reference = np.array([x[-1], y[self._end]]) + settings.REFERENCE * self.extent
        self._flat = self.extent <= settings.SAME * np.abs(points[-1])

    @cached_property
    def chosen(self) -> Array:
        """The places of the points with the most hypervolume."""
        if self._flat.any():
            return np.array([len(self.points) - 1 if self._flat[0] else self._end])
        return self._best(self.points)[0]

    def caps_of(self, place: int) -> list[float]:
        caps: list[float] = self._caps[self._best_under == place].tolist()
        return caps

    def unit_at(self, cap: float) -> float:
        """The change in `x` that would change `y` by its own size, at the slope around a cap."""
        x, y = self.points.T
        ends = (cap + settings.SECANT * self.extent[0] * np.array([-1, 1])).clip(x[0], x[-1])
        fall = -np.diff(np.interp(ends, x, y))[0]
        unit = abs(np.interp(cap, x, y)) * np.ptp(ends) / fall if fall > 0 else 0.0
        return float(max(unit, settings.SECANT * self.extent[0]))

    def gain_by(self, points: Array) -> float:
        """By what share another front has more hypervolume."""
        return self._best(points)[1] / self._best(self.points)[1] - 1

    def next_cap(self) -> float | None:
        """Where a new point promises most; else at a chosen one that is not settled."""
        if len(self._caps) < 2 and not self._flat[0]:
            return self._end_cap
        if self._flat.any():
            return None
        both = np.vstack([self.points, self._interpolated()])
        kept = undominated(both)
        wanted = kept[self._best(both[kept])[0]]
        new, room = both[wanted[wanted >= len(self.points)]], len(self.chosen) < self.most
        if len(new) and (room or self.gain_by(both[wanted]) > settings.LEAST_GAIN):
            return self._cap_for(self._most_valuable(new))
        unsettled = self.points[np.setdiff1d(self.chosen, self._settled)]
        return self._most_valuable(unsettled) if len(unsettled) else None

    def new_gap(self, checked: Sequence[float]) -> float | None:
        """A cap in the largest gap between chosen points that has none of these caps in it."""
        x, y = self.points[self.chosen].T
        areas = np.r_[np.diff(x) * -np.diff(y), 0]
        areas[x.searchsorted(checked, "right") - 1] = 0
        n = areas.argmax()
        return float(x[n] + x[n + 1]) / 2 if areas[n] > 0 else None

    def _best(self, points: Array) -> tuple[Array, float]:
        ends = np.isin(points[:, 0], self.points[[self._end, -1], 0])
        scaled = (points - self._reference) / self.extent
        return best_subset(scaled, settings.END_BONUS * ends, self.most)

    def _interpolated(self) -> Array:
        """Points on a smooth curve through the settled ones, where no search has been."""
        from scipy.interpolate import PchipInterpolator

        x, y = self.points[self._settled].T
        flat_until, epsilon = self._flat_until[:-1], settings.JUST_BELOW * self.extent[0]
        gaps = np.flatnonzero(x[1:] - flat_until > 2 * epsilon)
        if not len(gaps):
            return np.empty((0, 2))
        flats = np.c_[flat_until, y[:-1]][flat_until - x[:-1] > settings.FLAT * np.diff(x)]
        curve = PchipInterpolator(*np.unique(np.vstack([np.c_[x, y], flats]), axis=0).T)
        lengths = np.diff(x) / self.extent[0] + (-np.diff(y) / self.extent[1]).clip(max=1)
        counts = 3 + (settings.GRID / 2 * lengths).astype(int)
        grid = np.concatenate([np.linspace(flat_until[n], x[n + 1], counts[n])[1:-1] for n in gaps])
        return np.column_stack([grid, curve(grid)])

    def _most_valuable(self, points: Array) -> float:
        """The `x` of the point that would add most to the settled ones."""
        first = [self.points[0, 0], self._reference[1]]
        x, y = np.vstack([first, self.points[self._settled]]).T
        after = np.minimum(x.searchsorted(points[:, 0], "right"), len(x) - 1)
        areas = (x[after] - points[:, 0]) * (y[after - 1] - points[:, 1])
        return float(points[areas.argmax(), 0])

    def _cap_for(self, wanted: float) -> float:
        """Where a gap looks like a single jump, a cap just below its end shows if it is."""
        x, epsilon = self.points[self._settled, 0], settings.JUST_BELOW * self.extent[0]
        after = int(x.searchsorted(wanted))
        empty = (self._flat_until[after - 1] - x[after - 1]) / (x[after] - x[after - 1])
        # A point that stands on its cap would only follow a lower one.
        slides = self._flat_until[after] - x[after] < epsilon
        return float(x[after] - epsilon) if empty > settings.STEP and not slides else wanted

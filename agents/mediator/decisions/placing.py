"""Which points of a front to show, and under which cap to search next."""

from collections.abc import Sequence

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.decisions.hypervolume import best_subset, undominated


class Placing:
    """`points` is the front so far. One is *settled* if it is the best under one of the `caps`,
    and the front is then flat from it to that cap. The others were only met on the way.
    """

    def __init__(self, points: Array, caps: Sequence[float], most: int) -> None:
        self.points, self.caps, self.most = points, np.sort(caps), most
        x, y = points.T
        self.under = np.maximum(x.searchsorted(self.caps, "right") - 1, 0)  # each cap's best point
        self.settled = np.unique(self.under)
        # The first may be far dearer than it need be, since nothing but its `x` was sought.
        self.end = int(x.searchsorted(x[0] + settings.END_SLACK * np.ptp(x), "right")) - 1
        self.extent = np.array([x[-1] - x[0], y[self.end] - y[-1]])
        self.reference = np.array([x[-1], y[self.end]]) + settings.REFERENCE * self.extent
        self.single = bool((self.extent <= settings.SAME * np.abs(points[-1])).any())

    def chosen(self) -> Array:
        """The places of the points with the most hypervolume."""
        return np.array([self.end]) if self.single else self._best(self.points)[0]

    def next_cap(self) -> float | None:
        x = self.points[:, 0]
        if len(self.caps) < 2 and self.extent[0] > settings.SAME * abs(x[-1]):
            return float(x[0] + settings.END_SLACK * self.extent[0])
        if self.single:
            return None
        chosen, volume = self._best(self.points)
        both = np.vstack([self.points, self._imagined()])
        kept = undominated(both)
        wanted, hoped = self._best(both[kept])
        new = both[kept[wanted][kept[wanted] >= len(x)]]
        if len(new) and (len(chosen) < self.most or hoped > volume * (1 + settings.LEAST_GAIN)):
            return self._cap_for(new[self._stakes(new).argmax()][0])
        if len(loose := self.points[np.setdiff1d(chosen, self.settled)]):
            return float(loose[self._stakes(loose).argmax()][0])
        return None

    def _best(self, points: Array) -> tuple[Array, float]:
        scaled = (points - self.reference) / self.extent
        ends = np.isin(points[:, 0], self.points[[self.end, -1], 0])
        return best_subset(scaled, settings.END_BONUS * ends, self.most)

    def _imagined(self) -> Array:
        """Points on a smooth curve through the settled ones, where no search has been."""
        from scipy.interpolate import PchipInterpolator

        x, y = self.points.T
        edges = self._edges()
        wide = edges - x[self.settled] > settings.END_SLACK * self.extent[0]
        knots = np.vstack([self.points[self.settled], np.c_[edges, y[self.settled]][wide][:-1]])
        if len(knots := np.unique(knots, axis=0)) < 2:
            return np.empty((0, 2))
        gaps = np.c_[edges[:-1], x[self.settled[1:]]]
        gaps = gaps[np.diff(gaps)[:, 0] > 2 * settings.JUST_BELOW * self.extent[0]]
        sizes = (
            np.diff(gaps)[:, 0] / self.extent[0]
            - np.diff(np.interp(gaps, x, y))[:, 0] / self.extent[1]
        )
        places = [
            np.linspace(*gap, 3 + int(settings.GRID / 2 * n))[1:-1]
            for gap, n in zip(gaps, sizes, strict=True)
        ]
        grid = np.concatenate([np.empty(0), *places])
        return np.c_[grid, PchipInterpolator(*knots.T)(grid)]

    def _edges(self) -> Array:
        """The highest cap of each settled point."""
        edges: Array = self.caps[self.under.searchsorted(self.settled, "right") - 1]
        return edges

    def _stakes(self, points: Array) -> Array:
        """The area between the settled points on both sides of each."""
        x, y = np.vstack([[self.points[0, 0], self.reference[1]], self.points[self.settled]]).T
        after = np.minimum(x.searchsorted(points[:, 0], "right"), len(x) - 1)
        stakes: Array = (x[after] - points[:, 0]) * (y[after - 1] - points[:, 1])
        return stakes

    def _cap_for(self, wanted: float) -> float:
        """Where a gap looks like one step of a stair, a cap just below its end shows if it is."""
        x, edges = self.points[self.settled, 0], self._edges()
        after = int(x.searchsorted(wanted))
        empty = (edges[after - 1] - x[after - 1]) / (x[after] - x[after - 1])
        # A point that stands on its cap would only slide along.
        slides = edges[after] - x[after] < settings.JUST_BELOW * self.extent[0]
        if empty > settings.STEP_SHARE and not slides:
            return float(x[after] - settings.JUST_BELOW * self.extent[0])
        return float(wanted)

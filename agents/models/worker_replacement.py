"""When a worker that keeps failing is replaced. It does no I/O."""

from collections import OrderedDict

from lteam.protocol.problem.declarations import TRIES, Point

FIRST_THRESHOLD = TRIES - 1  # so that the last try at a point is made by a new worker
REMEMBERED = 1000  # failed points


class Replacement:
    """A worker is replaced after `threshold` failures in a row.

    A model that leaks, or spoils its own state, works again in a new worker. One that raises in
    a region, or at random, does not. So the threshold doubles at each replacement, and starts
    again only when a new worker succeeds where the old one failed.
    """

    def __init__(self) -> None:
        self.threshold = FIRST_THRESHOLD
        self._failed: OrderedDict[Point, int] = OrderedDict()  # and the replacements until then
        self._replacements = 0
        self._flaky = False  # a point has recovered with no replacement, so recovery proves nothing

    def replaced(self) -> None:
        self._replacements += 1
        self.threshold *= 2

    def called(self, point: Point, ok: bool) -> None:
        if not ok:
            self._failed[point] = self._replacements
            if len(self._failed) > REMEMBERED:
                self._failed.popitem(last=False)
        elif point in self._failed:
            self._flaky |= self._failed.pop(point) == self._replacements
            if not self._flaky:
                self.threshold = FIRST_THRESHOLD

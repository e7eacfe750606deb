"""What one part knows of a variant of its problem: the problem's own calls, in other terms."""

from collections.abc import Sequence
from itertools import islice

from lteam.agents.call_history import CallHistory, Work
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.search.variants import Recast, Variant


class VariantHistory(CallHistory):
    """It is only a cache. Each call is made by the `real` history, and so only once."""

    def __init__(self, real: CallHistory, variant: Variant) -> None:
        self.variant, self._real, self._read = variant, real, 0
        self._recast = recast = Recast(real.declared, variant)
        earlier = real.earlier.recast(recast) if real.earlier else None
        super().__init__(recast.declaration, real.catalogs, earlier)
        self.restrict(variant.restriction)

    @classmethod
    def of(cls, real: CallHistory, variant: Variant) -> "VariantHistory":
        """Up to date, for the task in hand."""
        view = real.view
        if not isinstance(view, cls) or view.variant != variant:
            view = real.view = cls(real, variant)
        view.rng = real.rng
        view._catch_up()
        return view

    def call(self, points: Sequence[Point]) -> Work[list[Call]]:
        yield from self._real.call(list(filter(self.permits, points)))
        self._catch_up()
        return [self.calls.get(point) or Call(point) for point in points]

    def _catch_up(self) -> None:
        for point, call in islice(self._real.calls.items(), self._read, None):
            if self.variant.admits(self.declaration, point):
                self.calls[point] = self._recast(call)
        self._read = len(self._real.calls)

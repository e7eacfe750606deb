"""A variant of a problem has other limits, rules or another objective, but the same models."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from lteam.protocol.problem.declarations import Call, Declaration, Point
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.measures import Measure
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.shortlists import EASING
from lteam.protocol.search.restrictions import Restriction

MEASURE = "(measure)"  # no result's name has brackets


class Variant(Struct, frozen=True, omit_defaults=True):
    """How it differs for one part."""

    eased: tuple[str, ...] = ()  # the limits that give way, in all their elements and cases
    measure: str = ""  # a number that is known as `MEASURE`: an output, unless `cap` limits it
    factor: float = 1.0  # `MEASURE` is that number times this, plus the offset
    offset: float = 0.0
    cap: Limit | None = None
    restriction: Restriction = Restriction()  # in place of the problem's own

    def admits(self, narrowed: Declaration, point: Point) -> bool:
        """Whether a point has none of the values that the restriction has struck out."""
        kept, named = self.restriction.kept, zip(narrowed.inputs, point, strict=True)
        return not kept or all(narrowed.domains[n].holds(it) for n, it in named if n in kept)


class Recast:
    """A part's `declaration`, and any of its calls, in the terms of a variant."""

    def __init__(self, own: Declaration, variant: Variant) -> None:
        self._own, self._variant = own, variant
        self._exposed = (MEASURE,) * bool(variant.measure and not variant.cap)
        # Each new bound that is a reading: the reading that it gives way from, and its limit.
        self._bounds: dict[str, tuple[str, Limit]] = {}
        limits = [
            one
            for limit in own.limits
            for one in (self._eased(limit) if stem(limit.name) in variant.eased else [limit])
        ]
        limits += filter(None, [variant.cap])
        self.declaration = replace(own, outputs=own.outputs + self._exposed, limits=tuple(limits))

    def __call__(self, call: Call) -> Call:
        if not call.ok or (self.declaration.readings == self._own.readings and not self._exposed):
            return call
        read = dict(zip(self._own.readings, call.readings, strict=True))
        read |= {name: _bound(limit, read[old]) for name, (old, limit) in self._bounds.items()}
        if (variant := self._variant).measure:
            value = Measure(self._own.part, variant.measure).in_call(self._own, call)
            read[MEASURE] = variant.factor * value + variant.offset
        outputs = call.outputs + tuple(read[name] for name in self._exposed)
        readings = tuple(read[name] for name in self.declaration.readings)
        return replace(call, outputs=outputs, readings=readings)

    def _eased(self, limit: Limit) -> Iterator[Limit]:
        """An equality becomes a band."""
        sides = [replace(limit, sense="min"), replace(limit, sense="max")]
        for side in sides if limit.sense == "equal" else [limit]:
            side = replace(side, relax=tuple(_bound(side, step) for step in side.relax))
            if isinstance(side.bound, str):
                name = f"({side.sense} of {side.name})"
                self._bounds[name] = side.bound, side
                yield replace(side, bound=name)
            else:
                yield replace(side, bound=_bound(side, side.bound))


def _bound(limit: Limit, bound: float) -> float:
    """Once it has given way."""
    return bound + (EASING if limit.sense == "max" else -EASING) * (abs(bound) or limit.scale)

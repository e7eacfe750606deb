"""The designs that a problem shows beside its best: runners-up, prices of limits, and a front."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value

EASING = 0.05  # of a limit's bound, or of its scale where that is zero, in finding its price


class TradeOff(Struct, frozen=True, omit_defaults=True):
    """What a front trades the objective against."""

    name: str  # of a measure
    maximize: bool = False
    points: int = 10  # at most


class Price(Struct, frozen=True):
    """The best design that was found with one limit eased, in all its elements and cases."""

    part: str
    limit: str  # as the team file names it
    design: Design  # as the true limits judge it


class Shortlist(Struct, frozen=True, tag="shortlist", omit_defaults=True):
    """As a note, it takes the place of the one before."""

    top: tuple[Design, ...] = ()  # the best first
    prices: tuple[Price, ...] = ()
    front: tuple[Design, ...] = ()  # from the best objective to the best measure

    @property
    def designs(self) -> Iterable[Design]:
        return (*self.top, *(price.design for price in self.prices), *self.front)

    def only(self, kept: Callable[[Design], bool]) -> "Shortlist":
        prices = tuple(price for price in self.prices if kept(price.design))
        return Shortlist(tuple(filter(kept, self.top)), prices, tuple(filter(kept, self.front)))


def best_distinct(designs: Iterable[Design], names: Sequence[str], most: int) -> list[Design]:
    """The best few, of which no two agree in all these choices. Of equals, the first wins."""
    found: dict[tuple[Value, ...], Design] = {}
    for design in sorted(designs, key=lambda design: design.rank):
        found.setdefault(tuple(design.values[name] for name in names), design)
    return list(found.values())[:most]

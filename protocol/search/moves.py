"""The tasks in which a part chooses values: to initiate, to extend and to revise a design."""

from msgspec import Struct

from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.search.effects import Scope


class Draw(Struct, frozen=True, array_like=True):
    """Values for these inputs: those of `start`, and else at a `share` of the way through their
    domains, or at random in their `middle`. A `zoom` under 1 shrinks ranges toward zero.
    """

    names: tuple[str, ...]
    start: Values = {}
    share: float | None = None
    zoom: float = 1.0
    middle: float = 1.0


class Initiate(Struct, frozen=True, tag="initiate"):
    """Choose values for new designs, with no call."""

    draws: list[Draw]


class Initiated(Struct, frozen=True, tag="initiated"):
    values: list[Values]


class Terms(Struct, frozen=True, array_like=True):
    """How the team weighs a part's points: merit = score / `scale` + `penalty` * violation."""

    scope: Scope
    scale: float
    penalty: float
    units: tuple[float, ...]  # of each limit's margin
    memo: bytes


class Extend(Struct, frozen=True, tag="extend"):
    """Call the model at this point and, while it misses a limit, choose these inputs again."""

    point: Point
    private: tuple[str, ...]
    terms: Terms
    prices: dict[str, list[float]] = {}  # of each row, where its catalogue has a `cost`


class Revise(Struct, frozen=True, tag="revise"):
    """Propose a better point, or the best that gives up the present values of those in `leave`."""

    point: Point
    # For each input that it may change, what each option adds to the merit of all other parts,
    # in half precision.
    prices: dict[str, bytes]
    leave: tuple[str, ...]
    terms: Terms


class Proposed(Struct, frozen=True, tag="proposed", omit_defaults=True):
    point: Point | None  # None if it has nothing to propose
    memo: bytes
    barred: dict[str, list[Value]] = {}  # the values given up, with those much like them

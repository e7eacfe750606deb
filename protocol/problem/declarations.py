"""What an agent says of itself when it joins, and the record of one call of its model."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.names import spread
from lteam.protocol.problem.parameters import Domain, Value

TRIES = 3  # for one point, if the model raises or crashes
TIMED_OUT = "timed out"  # how the error of such a call starts; it is not tried again

DesignRole = Literal["initiate", "extend", "critique", "revise"]
Point = tuple[Value, ...]  # a value for each of a model's inputs, in their declared order
Lengths = dict[str, int]  # of lists, by name


class Call(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One point, as a model judged it. A call with no `cost` failed, and has no results.

    The declaration that its problem began with names its numbers, and gives its model's key.
    """

    point: Point
    cost: float | None = None
    outputs: tuple[float, ...] = ()  # in the team's units
    readings: tuple[float, ...] = ()  # one for each of `Declaration.readings`, in the agent's units
    failures: int = 0  # tries that failed, the last one included
    error: str = ""  # why the last failed try did
    seconds: float = 0.0  # that its tries took, roughly. No decision of a search may rest on it
    rows: int = 0  # a digest of the catalogue rows that it was given, if any
    others: tuple[tuple[str, float], ...] = ()  # the results that nothing names, by their names
    lengths: tuple[tuple[str, int], ...] = ()  # of the results that are lists, but not so declared
    reused: bool = False  # it was made outside this problem, so it costs nothing and only proposes
    runs: int | None = None  # of the model, besides its `failures`, where that is not `ok`

    @property
    def ok(self) -> bool:
        return self.cost is not None

    @property
    def tries(self) -> int:
        """How often the model was run for it."""
        return 0 if self.reused else self.failures + (self.ok if self.runs is None else self.runs)

    def was_given(self, rows: int) -> bool:
        """Whether it saw the rows with this digest. One from an old log is taken to have."""
        return self.rows in (0, rows)


class Declaration(Struct, frozen=True, omit_defaults=True, dict=True):
    """An agent as the board sees it: names, domains and limits, but no model and no catalogue."""

    name: str
    part: str = ""  # the job that it does in a design team
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    domains: dict[str, Domain] = {}  # of those inputs and outputs that are parameters
    limits: tuple[Limit, ...] = ()
    roles: tuple[DesignRole, ...] = ()
    default_roles: tuple[DesignRole, ...] = ()
    capabilities: dict[str, float] = {}
    plays: tuple[str, ...] = ()  # its roles in a goal team
    fingerprint: str = ""  # changes whenever its model, catalogues or table do
    units: dict[str, str] = {}  # the team's unit, as it takes it, for those of its names with one
    bare: bool = False  # it only calls its model when asked, and the mediator plays its roles
    key: str = ""  # changes whenever its model does, but not with its limits, ranges or catalogues
    expense: float = 0.0  # about how many seconds a call takes; 0 if not given
    replicas: int = 1  # how many calls it can make at once
    runs: int = 1  # of its model for one call: one for each case
    lengths: Lengths = {}  # of its results that proved to be lists when it was called
    limit_units: dict[str, str] = {}  # by a limit's name in the team file, in its own model's terms
    logic: str = ""  # like `fingerprint`, but only an edit to code that it runs changes it

    @cached_property
    def readings(self) -> tuple[str, ...]:
        """The inputs and results that its limits name, in order of first mention."""
        return tuple(dict.fromkeys(name for limit in self.limits for name in limit.names))

    def spread(self, lengths: Mapping[str, int]) -> "Declaration":
        """With the elements of these lists in place of their names."""
        if not lengths and not self.lengths:
            return self
        return replace(
            self,
            inputs=spread(self.inputs, lengths),
            outputs=spread(self.outputs, lengths),
            limits=tuple(one for limit in self.limits for one in limit.spread(lengths)),
            units={one: u for name, u in self.units.items() for one in spread([name], lengths)},
            lengths={},
        )

    def point(self, values: Mapping[str, Value]) -> Point:
        return tuple([values[name] for name in self.inputs])

    def gauges(self, call: Call) -> list[tuple[float, float]]:
        """For each limit, the value and the unrelaxed bound in a successful call."""
        read = dict(zip(self.readings, call.readings, strict=True))
        return [
            (read[limit.of], read[limit.bound] if isinstance(limit.bound, str) else limit.bound)
            for limit in self.limits
        ]


def lengths_by_part(
    team: Iterable[Declaration], found: Mapping[str, Lengths]
) -> dict[str, Lengths]:
    """The lists that each part has `found` among its results, and those that it reads."""
    team = list(team)
    passed = {
        name: length
        for own in team
        for name, length in found.get(own.part, {}).items()
        if name in own.outputs
    }
    return {
        own.part: found.get(own.part, {}) | {n: passed[n] for n in own.inputs if n in passed}
        for own in team
    }

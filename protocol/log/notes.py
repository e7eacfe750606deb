"""What a search posts on the board as it goes: its story, from which the manager learns.

Notes are facts. A kind may be added, and may gain fields that have defaults; nothing else changes.
"""

from typing import Literal

from msgspec import Struct

from lteam.protocol.problem.declarations import DesignRole
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.shortlists import Shortlist


class Objection(Struct, frozen=True, array_like=True):
    """A part's reason to refuse a design: a limit, an assumption or its quality threshold."""

    part: str
    limit: str
    value: float
    bound: float


class Move(Struct, frozen=True, tag="move", omit_defaults=True):
    """One part's work on one design. Moves that share a `design` number are its path."""

    design: int
    part: str
    role: DesignRole
    state: Literal["partial", "accepted", "rejected"]  # of the design, after this move
    values: Values = {}  # what the move chose, assumed or produced
    score: float | None = None  # of the design so far
    objections: tuple[Objection, ...] = ()
    parent: int | None = None  # the design that this one branches from or revises
    kept: tuple[str, ...] = ()  # the parts whose moves a branch takes over from its parent
    situation: str = ""
    calls: int = 0
    exchanged: bool = False  # a conflict here led to an exchange of bounds
    method: str = ""  # how a revision was made
    barred: Values = {}  # the values that a revision gave up, for others to replace


class Bound(Struct, frozen=True, tag="bound", omit_defaults=True):
    """A single-clause constraint on a shared parameter."""

    part: str
    parameter: str
    sense: Literal["min", "max"]
    value: float
    declared: bool = False  # else it is inferred from calls, and may be wrong
    withdrawn: bool = False
    design: int | None = None  # the one design that it holds for, if not for all

    def allows(self, value: float) -> bool:
        return value >= self.value if self.sense == "min" else value <= self.value


class Constraint(Struct, frozen=True, tag="constraint", omit_defaults=True):
    """A part has posted a local model of its results, in place of its last one."""

    part: str
    design: int  # around which it holds
    kind: str  # a "quadratic" in numbers, or a "table" with the effect of each option
    names: tuple[str, ...]  # the inputs that it speaks of
    rules: tuple[tuple[str, str], ...] = ()  # the pairs of them that it has found must match


class Open(Struct, frozen=True, tag="open"):
    """The designs that the team is now working on, in place of those before."""

    designs: tuple[int, ...]


class Concession(Struct, frozen=True, tag="concession"):
    """A part gives way on a soft limit or, where `limit` is empty, on its quality threshold."""

    part: str
    limit: str
    bound: float


class Best(Struct, frozen=True, tag="best"):
    """The best design so far: what the problem ends with if it is stopped now."""

    number: int
    design: Design
    calls: int  # made in the whole problem by then


class Opaque(Struct, frozen=True, tag="opaque", omit_defaults=True):
    """Working state, which only the search or the learner that wrote it can read."""

    author: int = 0  # its id; 0 in formats 1 and 2
    data: bytes = b""


Note = Move | Bound | Constraint | Open | Concession | Best | Shortlist | Opaque

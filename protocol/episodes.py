"""One design problem from start to end, as the mediator and the manager see it."""

from msgspec import Struct

from lteam.protocol.advice import Advice
from lteam.protocol.charter import Charter
from lteam.protocol.declarations import Declaration
from lteam.protocol.notes import Note
from lteam.protocol.problems import Ending, Problem


class Brief(Struct, frozen=True):
    """All that a search starts from. It stays fixed until the problem ends."""

    problem: Problem
    charter: Charter
    declarations: tuple[Declaration, ...]
    advice: Advice


class Episode(Struct, frozen=True):
    brief: Brief
    notes: list[Note]
    ending: Ending

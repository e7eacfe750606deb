"""One line of a story."""

from typing import Literal

from msgspec import Struct

Kind = Literal[
    "partial", "critique", "accepted", "rejected", "objection",  # of designs
    "bound", "constraint", "concession",
    "achieved", "failed", "suspension", "withdrawn",  # of goals
]  # fmt: skip

TEAM = "(team)"  # who speaks for several parts at once


class StoryEvent(Struct, frozen=True, array_like=True):
    number: int | None  # of the design, or of the assignment
    who: str
    kind: Kind
    text: str

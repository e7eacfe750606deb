"""What the manager has learned, as it posts it for one problem, and what a search tells it.

The log holds both as opaque bytes, so they may change with a new `LEARNER` or `SEARCH` id.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from lteam.protocol.goals.policies import Policy
from lteam.protocol.log.notes import Note, Opaque
from lteam.protocol.log.records import PostedAdvice
from lteam.protocol.problem.declarations import DesignRole
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.versions import LEARNER, SEARCH
from lteam.protocol.wire.codec import Malformed, decode, encode

CONVERGED = "it no longer gained"  # why a search ends when no limit cuts it short


# Where a search stands: with no acceptable design yet, or with one on a problem that is unlike
# those solved before, or much like them. The paper's negotiation has situations of its own.
Situation = Literal["seeking", "new", "familiar"]


class Tally(Struct, frozen=True, tag="turn"):
    """What came of one turn that a part led."""

    part: str
    situation: Situation
    role: DesignRole
    calls: int  # by all parts
    gain: float  # as a share of the score; 1 for the first acceptable design, and 0 for none


# The notes that a search posts for the learner alone. A kind whose meaning changes takes a new tag.
Memo = Tally


class Rating(Struct, frozen=True, array_like=True):
    """The paper's estimates for one part that plays one role in one situation."""

    part: str
    situation: str
    role: DesignRole
    utility: float
    probability: float
    cost: float
    potential: float
    visits: int


class Candidate(Struct, frozen=True, array_like=True):
    """An earlier problem's design, and the score that it had there."""

    design: Values
    score: float
    acceptable: bool = True


class Hints(Struct, frozen=True, omit_defaults=True):
    """What earlier problems suggest for this one. It only proposes: live models judge."""

    starts: tuple[Values, ...] = ()  # the most promising first; they may no longer fit the team
    doubt: float = 1.0  # near 0 if much the same problem has been solved, 1 if nothing like it
    edition: int = 0  # of the team that `doubt` holds for
    settled: Candidate | None = None  # this very problem, if it was searched as long as is asked
    rivals: tuple[Candidate, ...] = ()  # of other orders, and likely to meet this one too


class Advice(Struct, frozen=True, omit_defaults=True):
    ratings: tuple[Rating, ...] = ()
    hints: Hints = Hints()
    policies: tuple[Policy, ...] = ()

    def posted(self) -> PostedAdvice:
        learned = replace(self, policies=())
        data = b"" if learned == Advice() else encode(learned)
        return PostedAdvice(self.policies, Opaque(LEARNER, data))

    @classmethod
    def read(cls, posted: PostedAdvice) -> "Advice":
        """Of another learner's advice, only the policies count."""
        ours = posted.learned.author == LEARNER and posted.learned.data
        learned = decode(posted.learned.data, cls) if ours else cls()
        return replace(learned, policies=posted.policies)


def sealed(notes: Iterable[Note | Memo]) -> list[Note]:
    return [note if isinstance(note, Note) else Opaque(SEARCH, encode(note)) for note in notes]


def unsealed(notes: Iterable[Note]) -> Iterator[Note | Memo]:
    """The facts, and those memos that are still of a known kind."""
    for note in notes:
        with suppress(Malformed):
            yield decode(note.data, Memo) if isinstance(note, Opaque) else note

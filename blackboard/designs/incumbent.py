"""The designs that a problem would end with if it were stopped now."""

from collections.abc import Iterable
from typing import NamedTuple

from lteam.protocol.log.notes import Best, Note
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.shortlists import Shortlist


class Incumbent(NamedTuple):
    best: Design | None = None
    shortlist: Shortlist = Shortlist()

    @property
    def designs(self) -> list[Design]:
        return [self.best, *self.shortlist.designs] if self.best else []

    def after(self, notes: Iterable[Note]) -> "Incumbent":
        """A search that began again posts designs that are worse than the one that was kept."""
        best, shortlist = self
        for note in notes:
            if isinstance(note, Best) and (best is None or note.design.rank <= best.rank):
                best = note.design
            elif isinstance(note, Shortlist):
                shortlist = note
        return Incumbent(best, shortlist)

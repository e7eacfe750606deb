"""Which design each step came from, and the moves that tell of the way to a best one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from lteam.agents.mediator.search import Search
from lteam.protocol.log.notes import Move, Open
from lteam.protocol.problem.declarations import DesignRole
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.wire.messages import MEDIATOR


class Contribution(NamedTuple):
    """Values that an agent chose for a design, and those that it ruled out."""

    part: str
    role: DesignRole
    values: Values
    barred: Values = {}  # noqa: RUF012


@dataclass
class _Link:
    number: int
    design: Design
    parent: "_Link | None"
    contributions: Sequence[Contribution] = ()
    told: bool = False


class Lineage:
    def __init__(self, search: Search) -> None:
        self.search = search
        self._links: dict[int, _Link] = {}  # by the identity of the design
        self._open: list[int] = []

    @property
    def designs(self) -> list[Design]:
        """All that were offered, the oldest first."""
        return [link.design for link in self._links.values()]

    def offer(
        self, design: Design, parent: Design | None, contributions: Sequence[Contribution] = ()
    ) -> None:
        """Number a design and offer it. Only the way to an open or a best one is posted."""
        search = self.search
        link = _Link(next(search.numbers), design, self._links.get(id(parent)), contributions)
        self._links[id(design)] = link
        if search.improves(design):
            self.tell(design)
        search.offer(link.number, design)

    def open(self, designs: Sequence[Design]) -> list[int]:
        """Post these designs as the open ones, and return their numbers."""
        numbers = [self.tell(design) for design in designs]
        if numbers != self._open:
            self._open = numbers
            self.search.notes.append(Open(tuple(dict.fromkeys(numbers))))
        return numbers

    def tell(self, design: Design) -> int:
        """Post the moves that led to a design, unless they are posted, and return its number."""
        link: _Link | None = self._links[id(design)]
        untold: list[Move] = []
        while link and not link.told:
            untold[:0] = self._moves(link)
            link.told, link = True, link.parent
        self.search.notes += untold
        return self._links[id(design)].number

    def _moves(self, link: _Link) -> list[Move]:
        """Who chose each new value, and then a critique by each part that called its model.

        Whatever no agent chose is the mediator's doing.
        """
        search, design, before = self.search, link.design, link.parent and link.parent.design
        known = before.values if before else search.requirements
        new = {n: v for n, v in design.values.items() if n not in known or known[n] != v}
        claimed = {name for one in link.contributions for name in one.values}
        left = {n: new[n] for n in search.wiring.variables if n in new and n not in claimed}
        leaders = [it for it in link.contributions if it.role != "extend"]
        joint = [Contribution(MEDIATOR, "revise" if before else "initiate", left)] * bool(
            left or not link.contributions
        )
        moves = [
            Move(link.number, it.part, it.role, "partial", it.values, barred=it.barred)
            for it in (*leaders, *joint, *(it for it in link.contributions if it.role == "extend"))
        ]
        for part, call in design.calls.items():
            if not before or call != before.calls[part]:
                outputs = set(search.wiring.parts[part].outputs) - set(search.wiring.feedback)
                values = {name: value for name, value in new.items() if name in outputs}
                moves.append(Move(link.number, part, "critique", "partial", values))
        moves[0] = replace(moves[0], parent=link.parent.number if link.parent else None)
        moves[-1] = replace(
            moves[-1],
            state="accepted" if design.acceptable else "rejected",
            score=design.score,
            objections=search.objections(design),
        )
        return moves

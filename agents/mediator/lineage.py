"""Which design each step came from, and the moves that tell of the way to a best one."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from lteam.agents.mediator.search import Search
from lteam.protocol.log.notes import Move
from lteam.protocol.problem.designs import Design
from lteam.protocol.wire.messages import MEDIATOR


@dataclass
class _Link:
    number: int
    design: Design
    parent: "_Link | None"
    told: bool = False


class Lineage:
    def __init__(self, search: Search) -> None:
        self.search = search
        self._links: dict[int, _Link] = {}  # by the identity of the design

    def adopt(self, number: int, design: Design) -> None:
        """Take up a design whose moves someone else posts."""
        self._links.setdefault(id(design), _Link(number, design, None, told=True))

    def offer(self, design: Design, parent: Design | None) -> None:
        """Number a design and offer it. Only the steps that led to a best design are posted."""
        search = self.search
        link = _Link(next(search.numbers), design, self._links.get(id(parent)))
        self._links[id(design)] = link
        if search.improves(design):
            self.tell(design)
        search.offer(link.number, design)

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
        """The mediator's step, then a critique by each part that had to call its model."""
        search, design, before = self.search, link.design, link.parent and link.parent.design
        known = before.values if before else search.requirements
        new = {n: v for n, v in design.values.items() if n not in known or known[n] != v}
        chosen = {name: new.pop(name) for name in search.wiring.variables if name in new}
        critics = [p for p, call in design.calls.items() if not before or call != before.calls[p]]
        role: Literal["initiate", "revise"] = "revise" if before else "initiate"
        parent = link.parent.number if link.parent else None
        moves = [Move(link.number, MEDIATOR, role, "partial", chosen, parent=parent)]
        for part in critics:
            values = {n: new[n] for n in search.wiring.parts[part].outputs if n in new}
            moves.append(Move(link.number, part, "critique", "partial", values))
        moves[-1] = replace(
            moves[-1],
            state="accepted" if design.acceptable else "rejected",
            score=design.score,
            objections=search.objections(design),
        )
        return moves

"""The open designs and the posted constraints of one problem: a fold over its search's notes."""

from collections.abc import Iterable
from dataclasses import dataclass

from lteam.protocol.log.notes import Best, Bound, Constraint, Move, Note, Open
from lteam.protocol.problem.parameters import Values
from lteam.protocol.wire.messages import OpenDesign

# A move gives only what it changes, so closed designs are kept for the sake of their successors.
MOST_DESIGNS = 256

Posted = Constraint | Bound


@dataclass
class _Design:
    inherited: Values
    moves: list[Move]


class OpenDesigns:
    """A design is open while the latest `Open` names it, or its last move is partial."""

    def __init__(self) -> None:
        self._known: dict[int, _Design] = {}  # the least recently used first
        self._named: tuple[int, ...] = ()
        self._best: int | None = None
        self._posted: dict[tuple[object, ...], Posted] = {}
        self._left_designs: list[OpenDesign] = []
        self._left_constraints: list[Posted] = []

    def successor(self) -> "OpenDesigns":
        """A search that begins again numbers its designs anew. Ours stand until it has its own."""
        fresh = OpenDesigns()
        fresh._left_designs, fresh._left_constraints = self.designs(), self.constraints()
        return fresh

    def fold(self, notes: Iterable[Note]) -> None:
        for note in notes:
            match note:
                case Move():
                    self._move(note)
                case Open():
                    self._named = note.designs
                    for number in note.designs:
                        self._use(number)
                case Best():
                    self._best = note.number
                case Constraint():
                    self._posted[note.part, None] = note
                case Bound(withdrawn=True):
                    self._posted.pop(_key(note), None)
                case Bound():
                    self._posted[_key(note)] = note
        if self._left_designs and self._open():
            self._left_designs = []
        if self._posted:
            self._left_constraints = []
        self._forget()

    def designs(self) -> list[OpenDesign]:
        found = []
        for number in self._open():
            design = self._known[number]
            last, values = design.moves[-1], _values(design)
            found.append(OpenDesign(number, values, last.score, last.state, last.part, last.role))
        return found or self._left_designs

    def constraints(self) -> list[Posted]:
        return list(self._posted.values()) or self._left_constraints

    def _open(self) -> list[int]:
        partial = (n for n, design in self._known.items() if design.moves[-1].state == "partial")
        return sorted({*partial, *self._known.keys() & self._named})

    def _move(self, move: Move) -> None:
        design = self._use(move.design)
        if design is None:
            design = self._known[move.design] = _Design({}, [])
        if parent := self._use(move.parent):
            if move.kept:  # a branch takes over some of its parent's moves, and no more
                design.moves[:0] = (one for one in parent.moves if one.part in move.kept)
            else:
                design.inherited = _values(parent)
        design.moves.append(move)
        if move.state != "partial":  # the bounds that held for it alone end with it
            for key in [key for key in self._posted if key[-1] == move.design]:
                del self._posted[key]

    def _use(self, number: int | None) -> _Design | None:
        if number is None or number not in self._known:
            return None
        design = self._known[number] = self._known.pop(number)
        return design

    def _forget(self) -> None:
        if (excess := len(self._known) - MOST_DESIGNS) > 0:
            needed = {self._best, *self._open()}
            for number in sorted(self._known, key=needed.__contains__)[:excess]:
                del self._known[number]


def _values(design: _Design) -> Values:
    return design.inherited | {n: v for move in design.moves for n, v in move.values.items()}


def _key(bound: Bound) -> tuple[object, ...]:
    return bound.part, bound.parameter, bound.sense, bound.declared, bound.design

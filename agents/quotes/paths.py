"""Runs descents in step, so that their calls share cycles, and tells the story of the best."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from lteam.agents.mediator.search import Cycles, Search
from lteam.protocol.log.notes import Move
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values


@dataclass(frozen=True)
class Trial:
    """Asks for the whole design that follows from these choices; None if a call fails."""

    choices: Values
    parent: Design | None = None


@dataclass(frozen=True)
class Probes:
    """Asks for single parts to be called."""

    points: dict[str, list[Point]]


R = TypeVar("R")
Path = Generator[Trial | Probes, Any, R]


@dataclass
class _Link:
    number: int
    design: Design
    parent: "_Link | None"
    told: bool = False


class Walker:
    def __init__(self, search: Search) -> None:
        self.search = search
        self._links: dict[int, _Link] = {}  # by the identity of the design

    def walk(self, paths: Sequence[Path[R]]) -> Cycles[list[R | None]]:
        """Follow the paths to their ends, and return what each found.

        One whose quotes cannot be solved finds None; the designs on its way are still offered.
        """
        found: dict[int, R | None] = {}
        wants: dict[int, Trial | Probes] = {}
        replies: dict[int, Design | None] = dict.fromkeys(range(len(paths)))
        while True:
            for n, reply in replies.items():
                try:
                    # Quotes may overflow far from their calls; the planner passes over such places.
                    with np.errstate(all="ignore"):
                        wants[n] = paths[n].send(reply)
                except StopIteration as end:
                    found[n] = end.value
                    wants.pop(n, None)
                except np.linalg.LinAlgError:
                    found[n] = None
                    wants.pop(n, None)
            if not wants:
                return [found[n] for n in range(len(paths))]
            # Trials wait for the paths that probe, and so go out in the largest batches.
            if probes := {n: want for n, want in wants.items() if isinstance(want, Probes)}:
                points: dict[str, list[Point]] = {}
                for want in probes.values():
                    for part, asked in want.points.items():
                        points.setdefault(part, []).extend(asked)
                yield from self.search.evaluate(points)
                replies = dict.fromkeys(probes)
            else:
                trials = {n: want for n, want in wants.items() if isinstance(want, Trial)}
                designs = yield from self.search.complete([t.choices for t in trials.values()])
                for trial, design in zip(trials.values(), designs, strict=True):
                    if design is not None:
                        self._offer(design, trial.parent)
                replies = dict(zip(trials, designs, strict=True))

    def _offer(self, design: Design, parent: Design | None) -> None:
        """Only the steps that led to a best design are posted."""
        search = self.search
        link = self._links[id(design)] = _Link(
            next(search.numbers), design, self._links.get(id(parent))
        )
        if search.improves(design):
            untold: list[Move] = []
            ancestor: _Link | None = link
            while ancestor and not ancestor.told:
                untold[:0] = self._moves(ancestor)
                ancestor.told, ancestor = True, ancestor.parent
            search.notes += untold
        search.offer(link.number, design)

    def _moves(self, link: _Link) -> list[Move]:
        wiring, design = self.search.wiring, link.design
        objections = self.search.objections(design)
        state: Any = "accepted" if design.acceptable else "rejected"
        if link.parent:
            before = link.parent.design
            shifts = {
                part: abs(wiring.score(part, call) - wiring.score(part, before.calls[part]))
                for part, call in design.calls.items()
                if call != before.calls[part]
            }
            leader = max(design.calls, key=lambda part: shifts.get(part, -1.0))
            changed = {n: value for n, value in design.values.items() if value != before.values[n]}
            verdict = (state, changed, design.score, objections, link.parent.number)
            return [Move(link.number, leader, "revise", *verdict, method="quotes")]
        moves: list[Move] = []
        left = {n: value for n, value in design.values.items() if n not in self.search.requirements}
        for part, own in wiring.parts.items():
            values = {name: left.pop(name) for name in own.inputs + own.outputs if name in left}
            role: Any = "extend" if moves else "initiate"
            if len(moves) + 1 < len(wiring.parts):
                moves.append(Move(link.number, part, role, "partial", values))
            else:
                moves.append(Move(link.number, part, role, state, values, design.score, objections))
        return moves

"""Runs several descents in step, so that their calls share cycles and keep replicas busy."""

from collections.abc import Sequence
from typing import Any, TypeVar

from lteam.agents.quotes.descent import Path, Probes, Trial
from lteam.agents.search import Cycles, Search
from lteam.protocol.declarations import Point

R = TypeVar("R")


class Walker:
    def __init__(self, search: Search) -> None:
        self.search = search

    def walk(self, paths: Sequence[Path[R]]) -> Cycles[list[R]]:
        """Follow the paths to their ends, and return what each found."""
        found: dict[int, R] = {}
        wants: dict[int, Trial | Probes] = {}
        replies: dict[int, Any] = dict.fromkeys(range(len(paths)))
        while True:
            for n, reply in replies.items():
                try:
                    wants[n] = paths[n].send(reply)
                except StopIteration as end:
                    found[n] = end.value
                    wants.pop(n, None)
            if not wants:
                return [found[n] for n in range(len(paths))]
            probes = {n: want for n, want in wants.items() if isinstance(want, Probes)}
            if probes:
                points: dict[str, list[Point]] = {}
                for want in probes.values():
                    for part, asked in want.points.items():
                        points.setdefault(part, []).extend(asked)
                yield from self.search.evaluate(points)
                replies = dict.fromkeys(probes)
            else:
                trials = {n: want for n, want in wants.items() if isinstance(want, Trial)}
                designs = yield from self.search.complete([t.choices for t in trials.values()])
                for design in designs:
                    if design is not None:
                        self.search.offer(next(self.search.numbers), design)
                replies = dict(zip(trials, designs, strict=True))

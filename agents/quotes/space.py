"""What a search by quotes may vary, and what it has learned of each part."""

from collections.abc import Mapping

import numpy as np

from lteam.agents.quotes.axes import Array, Axis, Ladder
from lteam.agents.quotes.ledger import Ledger
from lteam.agents.search import Search
from lteam.protocol.parameters import Value, Values
from lteam.agents.quotes.tune import T

# How many steps each soft limit, by part and name, is allowed to give way.
Allowance = Mapping[tuple[str, str], int]


class Space:
    """The variables are the numeric choices, the assumptions of loops, and the outputs passed on."""

    def __init__(self, search: Search, values: Mapping[str, Value]) -> None:
        """Choices that are not numbers are held at `values`."""
        self.search = search
        wiring = search.wiring
        self.ladders = {
            name: Ladder(domain)
            for name, domain in wiring.domains.items()
            if name in wiring.readers and domain.numeric and not domain.catalog
        }
        self.held: Values = {}
        self.free: list[str] = []
        for name in wiring.chosen + wiring.feedback:
            ladder = self.ladders.get(name)
            if ladder is None:
                self.held[name] = values[name]
            elif ladder.low == ladder.high and name not in wiring.feedback:
                self.held[name] = ladder.nearest(ladder.low)
            else:
                self.free.append(name)
        self.passed = [
            name for name in wiring.readers if name in wiring.producer and name not in self.free
        ]
        self.names = self.free + self.passed
        self.index = {name: n for n, name in enumerate(self.names)}
        self.discrete = [n for n, name in enumerate(self.free) if self.ladders[name].discrete]
        held = self.held | search.requirements
        self.ledgers = {part: Ledger(search, part, self.index, held) for part in wiring.parts}

    def update(self) -> None:
        for ledger in self.ledgers.values():
            ledger.update()

    def produced(self, name: str) -> Array:
        """Every value that an output has had."""
        ledger = self.ledgers[self.search.wiring.producer[name]]
        return ledger.responses[:, 1 + ledger.outputs.index(name)]

    def axis(self, name: str, value: float) -> Axis:
        """An output may leave its range, or have none, so its axis follows what was produced."""
        ladder = self.ladders.get(name)
        if self.index[name] < len(self.free):
            return self.ladders[name].axis
        seen = self.produced(name)
        if seen.min() > 0 and (ladder is None or ladder.low >= 0):
            return Axis(ladder.axis.unit if ladder and ladder.low else T("unit", 2.5), log=True)
        usual = ladder.high - ladder.low if ladder else 2 * float(np.abs(seen).mean())
        return Axis(max(usual, abs(value)) or 1.0)

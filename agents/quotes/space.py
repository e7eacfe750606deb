"""What a search by quotes may vary, and what it has learned of each part."""

from collections.abc import Mapping

import numpy as np

from lteam.agents.quotes.axes import Array, Axis, Ladder
from lteam.agents.quotes.ledger import Ledger
from lteam.agents.search import Search
from lteam.protocol.designs import Design, checks
from lteam.protocol.parameters import Value, Values
from lteam.agents.quotes.tune import T

# How many steps each soft limit, by part and name, is allowed to give way.
Allowance = dict[tuple[str, str], int]
Sizes = tuple[float, ...]  # a value for each discrete variable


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
        self.zeroed: set[str] = set()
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
        self.smooth = len(self.discrete) < len(self.free)  # some variable is continuous
        held = self.held | search.requirements
        self.ledgers = {part: Ledger(search, part, self.index, held) for part in wiring.parts}

    def update(self) -> None:
        for ledger in self.ledgers.values():
            ledger.update()

    def draw(self, count: int) -> list[Values]:
        """Random starts that between them cover each axis evenly."""
        rng, starts = self.search.rng, [dict(self.held) for _ in range(count)]
        for name in self.free:
            for start, stratum in zip(starts, rng.sample(range(count), count), strict=True):
                start[name] = self.ladders[name].at_share((stratum + rng.random()) / count)
        return starts

    def admit(self, values: Mapping[str, Value]) -> Values:
        """A start from the domains, as near to `values` as can be, and random where they end."""
        known = [name for name in self.free if not isinstance(values.get(name, ""), str)]
        return self.draw(1)[0] | {n: self.ladders[n].nearest(float(values[n])) for n in known}

    def sizes(self, values: Mapping[str, Value]) -> Sizes:
        return tuple(float(values[self.free[n]]) for n in self.discrete)

    def concessions(self, design: Design) -> Allowance:
        found = checks(self.search.wiring, design.values, design.calls, relax=True)
        return {(check.part, check.limit.name): check.steps for check in found if check.steps}

    def allows(self, design: Design, allowance: Allowance) -> bool:
        taken = self.concessions(design) if design.acceptable and design.steps else {}
        return design.acceptable and all(n <= allowance.get(key, 0) for key, n in taken.items())

    def stand_at(self, design: Design) -> None:
        self.zeroed.update(name for name in self.free if design.values[name] == 0)

    def produced(self, name: str) -> Array:
        """Every value that an output has had."""
        ledger = self.ledgers[self.search.wiring.producer[name]]
        return ledger.responses[:, 1 + ledger.outputs.index(name)]

    def axis(self, name: str, value: float) -> Axis:
        """An output may leave its range, or have none, so its axis follows what was produced."""
        ladder = self.ladders.get(name)
        if self.index[name] < len(self.free):
            ladder = self.ladders[name]
            if ladder.low == 0 < value and not ladder.discrete and name not in self.zeroed:
                readers = (self.ledgers[part] for part in self.search.wiring.readers[name])
                singular = any((it.failed[:, it.names.index(name)] == 0).any() for it in readers)
                if singular or value < T("small", 0.05) * ladder.high:
                    return Axis(T("unit", 2.5), log=True, shift=1e-3 * value if singular else T("shift", 0.1) * value)
            return ladder.axis
        seen = self.produced(name)
        if seen.min() > 0 and (ladder is None or ladder.low >= 0):
            return Axis(ladder.axis.unit if ladder and ladder.low else T("unit", 2.5), log=True)
        usual = ladder.high - ladder.low if ladder else 2 * float(np.abs(seen).mean())
        return Axis(max(usual, abs(value)) or 1.0)

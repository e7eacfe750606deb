"""The numbers of a design that a front can trade against its objective."""

from typing import NamedTuple

from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.wiring import Wiring

COST = "cost"


class Measure(NamedTuple):
    """An output, a limited result or a chosen number of one part; or else the team's cost."""

    part: str  # empty for the cost
    name: str

    def of(self, design: Design, wiring: Wiring) -> float:
        if not self.part:
            return design.cost
        return self.in_call(wiring.parts[self.part], design.calls[self.part])

    def in_call(self, own: Declaration, call: Call) -> float:
        if self.name in own.outputs:
            return call.outputs[own.outputs.index(self.name)]
        if self.name in own.inputs:
            return float(call.point[own.inputs.index(self.name)])
        return call.readings[own.readings.index(self.name)]


def measures(wiring: Wiring) -> dict[str, Measure]:
    """By `part.name` and, unless two parts mean different things by it, by the name alone."""
    found: dict[str, list[Measure]] = {}
    for part, own in wiring.parts.items():
        if part not in wiring.agentless:
            results = [name for name in own.readings if name not in own.inputs]
            for name in dict.fromkeys([*own.outputs, *results]):
                found.setdefault(name, []).append(Measure(part, name))
    named = {f"{one.part}.{one.name}": one for some in found.values() for one in some}
    named |= {name: some[0] for name, some in found.items() if len(some) == 1}
    named |= {name: Measure(part, name) for name, part in wiring.producer.items()}
    for name in wiring.chosen:
        domain, readers = wiring.domains[name], wiring.agents_reading(name)
        if domain.numeric and not domain.catalog and readers:
            named[name] = Measure(readers[0], name)
    return named | {COST: Measure("", COST)}

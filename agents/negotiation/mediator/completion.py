"""From the parts' proposals to a design that every model has been called on exactly."""

from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.mediator.starts.given_designs import judge_given
from lteam.agents.negotiation.restoration import Gauge, restore
from lteam.protocol.problem.designs import Design, checks
from lteam.protocol.problem.parameters import Values


def complete_design(search: Search, values: Values) -> Cycles[Design | None]:
    """Replace assumptions by what is produced, close the loops, and restore what that breaks."""
    [design] = yield from judge_given(search, [_choices(search, values)])
    if design is not None and (design.violation or design.steps):
        design = yield from _restore(search, design)
    return design


def _choices(search: Search, values: Values) -> Values:
    return {name: values[name] for name in search.wiring.variables}


def _restore(search: Search, design: Design) -> Cycles[Design]:
    wiring, choices = search.wiring, _choices(search, design.values)
    names = [name for name in choices if wiring.domains[name].continuous]
    if not names:
        return design
    found = [design]

    def measure(vectors: list[list[float]]) -> Cycles[list[list[Gauge] | None]]:
        trials = [choices | dict(zip(names, vector, strict=True)) for vector in vectors]
        designs = yield from search.complete(trials)
        found.extend(filter(None, designs))
        return [
            [(c.limit, c.value, c.bound) for c in checks(wiring, d.values, d.calls, relax=False)]
            if d
            else None
            for d in designs
        ]

    start = [float(choices[name]) for name in names]
    ranges = [wiring.domains[name].ends for name in names]
    yield from restore(start, ranges, measure)
    return min(found, key=lambda design: design.rank)

"""From the parts' proposals to a design that every model has been called on exactly."""

from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.negotiation.restoration import Gauge, restore
from lteam.protocol.problem.designs import Design, checks
from lteam.protocol.problem.parameters import Values

SUBSTITUTIONS = 40


def settle(search: Search, values: Values) -> Cycles[Design | None]:
    """Replace assumptions by what is produced, close the loops, and mend what that breaks."""
    wiring = search.wiring
    [design] = yield from search.complete([{n: values[n] for n in wiring.variables}])
    if design is not None and wiring.feedback:
        design = yield from _substitute(search, design)
    if design is not None and (design.violation or design.steps):
        design = yield from _mend(search, design)
    return design


def _choices(search: Search, design: Design) -> Values:
    return {name: design.values[name] for name in search.wiring.variables}


def _substitute(search: Search, design: Design) -> Cycles[Design]:
    """Feed produced values back for as long as that closes the loops quickly."""
    for _ in range(SUBSTITUTIONS):
        fed, gap = _feedback(search, design)
        if not gap:
            break
        [after] = yield from search.complete([_choices(search, design) | fed])
        if after is None or _feedback(search, after)[1] > 0.7 * gap:
            break
        design = after
    return design


def _feedback(search: Search, design: Design) -> tuple[Values, float]:
    """What the loops produce, and how far that is from what was assumed."""
    loops = [
        check
        for check in checks(search.wiring, design.values, design.calls, relax=False)
        if check.limit not in search.wiring.parts[check.part].limits
    ]
    fed: Values = {check.limit.of: check.value for check in loops}
    return fed, sum(-check.margin for check in loops if not check.met)


def _mend(search: Search, design: Design) -> Cycles[Design]:
    wiring, choices = search.wiring, _choices(search, design)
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
    # A value that was fed back was produced, and so may lie outside its range.
    ranges = [
        (min(wiring.domains[name].low, value), max(wiring.domains[name].high, value))
        for name, value in zip(names, start, strict=True)
    ]
    yield from restore(start, ranges, measure)
    return min(found, key=lambda design: design.rank)

"""A design as a table: what each part chose, produced and costs, and the parts that are bought."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from lteam.agents.models.worker.rows import GAP, LEFT_OUT, is_gap
from lteam.deploy.api.results import Result
from lteam.deploy.reports.text.blocks import Table, abridged, joined, whole
from lteam.deploy.reports.text.formatting import (
    amount,
    counted,
    first_of,
    folded,
    number,
    quantity,
    units_of,
)
from lteam.protocol.problem.names import indexed, nested, stem
from lteam.protocol.problem.parameters import NO_ROW, Value
from lteam.protocol.problem.rules import CATALOGUES, RULES

_MOST_KINDS = 20  # of rows in one list, each with a line of its own
_MOST_CASES = 12
_MOST_RUNS = 6  # of places in a list, in one line
_MOST_LEFT_OUT = 10

Line = tuple[str, str, float | None]  # the parameter, its value and its price


def parts_table(result: Result) -> Table:
    """What is bought, what the parts share, and then what each chose, produced (->) and costs."""
    design, wiring = result.ending.design, result.wiring
    assert design is not None
    priced = wiring.team_spec.costs
    readers = {name: wiring.agents_reading(name) for name in wiring.chosen if name not in priced}
    groups = {CATALOGUES: list(priced), "(shared)": [n for n in readers if len(readers[n]) != 1]}
    for part, own in wiring.parts.items():
        if part not in wiring.agentless:
            groups[part] = [*(n for n in own.inputs if readers.get(n) == [part]), *own.outputs]
    rows = []
    for part, names in groups.items():
        staffed = part in wiring.parts and part not in (CATALOGUES, RULES)
        lines = list(_lines(result, names)) or [("", "", None)] * staffed
        for n, (name, value, price) in enumerate(lines):
            price = design.calls[part].cost if staffed and not n else price
            cost = "" if price is None else amount(price, among=design.cost)
            rows.append(("" if n else part, name, value, cost))
    rows.append(("total" if result.reported else "total (nearest)", "", "", amount(design.cost)))
    return Table(("part", "parameter", "value", "cost"), rows, right=["cost"])


def left_out(result: Result) -> list[str]:
    """The rows that lack a value which a rule, a cost or a model reads."""
    found = [error.removeprefix(LEFT_OUT) for error in result.ending.left_out]
    for name, rows in result.team.team_spec.columns.items() if result.team else ():
        found += [
            f"{name} {row!r}, whose {title!r} {str(cell).removeprefix(GAP)}"
            for row, cells in rows.items()
            for title, cell in cells.items()
            if is_gap(cell)
        ]
    return [first_of(found, _MOST_LEFT_OUT, "Rows left out: {}.", between="; ")] * bool(found)


def _lines(result: Result, names: Sequence[str]) -> Iterator[Line]:
    design, wiring, units = result.ending.design, result.wiring, units_of(result.team)
    assert design is not None
    team_spec, outputs = wiring.team_spec, set(map(stem, wiring.producer))
    catalogs = {stem(name) for name in wiring.chosen if wiring.domains[name].catalog}
    titles = {stem(name): title for name, title in team_spec.costs.items()}

    def price(name: str, row: Value) -> float | None:
        if stem(name) not in titles:
            return None
        return (
            0.0
            if row == NO_ROW
            else float(team_spec.columns[stem(name)][str(row)][titles[stem(name)]])
        )

    for name, held in nested({n: design.values[n] for n in names}, team_spec.cases).items():
        mark, unit = "-> " * (stem(name) in outputs), units.get(name, "")
        by_case = held if isinstance(held, dict) else {"": held}
        if len(by_case) > _MOST_CASES:
            every = [v for it in by_case.values() for v in (it if isinstance(it, list) else [it])]
            over = f", over {counted(len(by_case), 'case')}"
            yield mark + name, joined(folded(every, unit), over), None
            continue
        for case, value in by_case.items():
            label = mark + indexed(name, case)
            if not isinstance(value, list):
                yield label, quantity(value, unit), price(name, value)
            elif stem(name) in catalogs:
                yield from _bought(label, value, {row: price(name, row) for row in value})
            else:
                yield label, folded(value, unit), None


def _bought(
    name: str, rows: Sequence[Value], prices: Mapping[Value, float | None]
) -> Iterator[Line]:
    """A line for each row that a list takes, with where and how often."""
    places: dict[Value, list[int]] = {}
    for n, row in enumerate(rows):
        places.setdefault(row, []).append(n)
    totals = {
        row: None if each is None else each * len(places[row]) for row, each in prices.items()
    }
    kinds = list(places)
    for row in kinds[:_MOST_KINDS]:
        times = f"{len(places[row])} x " * (len(places[row]) > 1)
        yield joined(name, "[", _spans(places[row]), "]"), times + number(row), totals[row]
    if rest := kinds[_MOST_KINDS:]:
        count, priced = sum(len(places[row]) for row in rest), totals[rest[0]] is not None
        total = sum(totals[row] or 0.0 for row in rest) if priced else None
        every = "; ".join(f"{number(row)} at {whole(_spans(places[row]))}" for row in rest)
        yield name, abridged(f"{count:,} more, of {counted(len(rest), 'kind')}", every), total


def _spans(places: Sequence[int]) -> str:
    """Such as "0-8, 19"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(places), lambda it: it[1] - it[0])]
    spans = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    few = spans[:_MOST_RUNS] + ["..."] * (len(spans) > _MOST_RUNS)
    return abridged(", ".join(few), ", ".join(spans))

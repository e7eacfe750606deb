"""A design in each of its load cases: what is given, chosen and produced, and how limits stand."""

from lteam.deploy.api.results import Result
from lteam.deploy.reports.result.limits import limit_row
from lteam.deploy.reports.text.blocks import Table
from lteam.deploy.reports.text.formatting import folded, quantity, units_of
from lteam.protocol.problem.names import nested, stem

_MOST_COLUMNS = 8  # with more cases than this, each has a row


def cases_table(result: Result) -> Table | None:
    cases, design = result.wiring.team_spec.cases, result.ending.design
    if not (cases and design):
        return None
    units, outputs = units_of(result.team), set(map(stem, result.wiring.producer))
    rows: list[list[str]] = []
    for name, held in nested(result.wiring.team_spec.case_values | design.values, cases).items():
        if isinstance(held, dict):
            unit = units.get(name, "")
            cells = ((folded if isinstance(v, list) else quantity)(v, unit) for v in held.values())
            rows.append(["-> " * (name in outputs) + name, *cells])
    for group in result.limit_groups:
        worst: dict[str, str] = {}
        for case, one in group.by_case.items():
            _, _, value, _, margin = limit_row(result, one)
            worst[case] = f"{value} ({margin}{', governs' * (not worst and group.governed)})"
        if worst:
            rows.append([group.key, *(worst.get(case, "") for case in cases)])
    if len(cases) <= _MOST_COLUMNS:
        return Table(("case", *cases), rows)
    header, *by_case = zip(("case", *cases), *rows, strict=True)
    return Table(header, by_case)

"""Requirements, as given one by one or as a table of problems."""

import re
from collections.abc import Mapping
from pathlib import Path

from lteam.agents.models.worker.rows import column_key
from lteam.deploy.teamfile.domains import read_value
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.sheets import Sheet, as_text, read_sheet
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.team_spec import TeamSpec

ID = "id"
_HEADER_UNIT = re.compile(r"\s*[\[(](.*)[\])]$")


def requirements_from(team_spec: TeamSpec, given: Mapping[str, object]) -> Values:
    """Every requirement, in the team's units. Those that are not given take their defaults."""
    known, mistakes = team_spec.requirements, Mistakes(team_spec.name)
    for name in given:
        if name not in known:
            near = suggest(str(name), known) or f" It has: {', '.join(known) or 'none'}."
            mistakes.add("", f"there is no requirement {name!r}.{near}")
    values: Values = {}
    for name, domain in known.items():
        try:
            if name in given:
                values[name] = read_value(given[name], domain)
            elif domain.default is not None:
                values[name] = domain.default
            else:
                raise LteamError("has no default, so it needs a value.")
        except LteamError as error:
            mistakes.add(f"requirement {name!r}", str(error))
    mistakes.raise_any()
    return values


def read_problems(path: Path | str, team_spec: TeamSpec) -> list[tuple[str, Values]]:
    """Each row's id and requirements. Columns that name no requirement are passed over."""
    table = read_sheet(Path(path), [ID, *team_spec.requirements])
    columns = _columns(table, team_spec)
    defaults = {name: domain.default for name, domain in team_spec.requirements.items()}
    problems: list[Values] = [
        {name: "" if default is None else default for name, default in defaults.items()}
        for _ in table.rows
    ]
    for name, domain in team_spec.requirements.items():
        if (column := columns.get(name)) is None:
            continue
        in_header = _HEADER_UNIT.search(table.header[column])
        unit = in_header[1].strip(" -") if in_header else table.units[column]
        marks = table.marks(column)
        for values, (row, cells) in zip(problems, table.rows, strict=True):
            try:
                values[name] = read_value(cells[column], domain, unit, marks)
            except LteamError as error:
                table.mistakes.add(table.place(row, column), str(error))
    ids = _ids(table, columns.get(ID))
    table.mistakes.raise_any()
    return list(zip(ids, problems, strict=True))


def _columns(table: Sheet, team_spec: TeamSpec) -> dict[str, int]:
    place, names = f"row {table.header_row}", [ID, *team_spec.requirements]
    by_key = {column_key(name): name for name in names}
    columns: dict[str, int] = {}
    others = []
    for column, title in enumerate(table.header):
        bare = _HEADER_UNIT.sub("", title)
        name = bare if bare in names else by_key.get(column_key(title))
        if name is None:
            others += [bare] if bare and bare not in team_spec.parameters else []
        elif columns.setdefault(name, column) != column:
            table.mistakes.add(place, f"two columns give {name!r}.")
    missing = [name for name in team_spec.requirements if name not in columns]
    for name in missing:
        # A default must not stand in for a column whose name is misspelt.
        alike = [other for other in others if _resembles(other, name)]
        if alike:
            table.mistakes.add(place, f"{alike[0]!r} is no requirement. Did you mean {name!r}?")
        elif team_spec.requirements[name].default is None:
            table.mistakes.add(place, f"it needs a column {name!r}, which has no default.")
    if missing and len(missing) == len(team_spec.requirements) and not table.mistakes.found:
        table.mistakes.add(place, f"no column names a requirement: {', '.join(missing)}.")
    table.mistakes.raise_any()
    return columns


def _resembles(title: str, name: str) -> bool:
    shorter, longer = sorted((set(column_key(one).split("_")) for one in (title, name)), key=len)
    return shorter <= longer or bool(suggest(column_key(title), [name]))


def _ids(table: Sheet, column: int | None) -> list[str]:
    if column is None:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    rows: dict[str, int] = {}
    for row, cells in table.rows:
        if not (name := as_text(cells[column])):
            table.mistakes.add(table.place(row, column), "is empty.")
        elif rows.setdefault(name, row) != row:
            table.mistakes.add(table.place(row, column), f"{name!r} is also in row {rows[name]}.")
    return list(rows)

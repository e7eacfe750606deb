"""Requirements, as given one by one or as a table of problems."""

from collections.abc import Mapping
from pathlib import Path

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.tables.records import read_records
from lteam.deploy.teamfile.values.domains import read_value
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.team_spec import TeamSpec

ID = "id"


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
    domains = team_spec.requirements
    defaults = {name: one.default for name, one in domains.items() if one.default is not None}
    needed = domains.keys() - defaults
    records = read_records(
        path, domains, needed, kind="requirement", labels=[ID], others=team_spec.parameters
    )
    given = ((record.label, defaults | record.values) for record in records)
    return [(label, {name: values[name] for name in domains}) for label, values in given]

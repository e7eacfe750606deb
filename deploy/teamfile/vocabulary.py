"""The names that a team file gives values to, and the team's unit for each."""

from pathlib import Path

from msgspec.structs import replace

from lteam.deploy.teamfile.catalogs import Catalog, read_catalog
from lteam.deploy.teamfile.domains import read_domain, with_default
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.paths import locate
from lteam.deploy.teamfile.schema import ParameterTable, TeamFile
from lteam.deploy.teamfile.shape import listed
from lteam.deploy.teamfile.units import SAME, conversion
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.parameters import Domain, Values


class Vocabulary:
    """All that can be known without opening a model. A catalogue is read when an agent needs it."""

    def __init__(self, file: TeamFile, folder: Path, mistakes: Mistakes) -> None:
        self.file, self.folder, self.mistakes = file, folder, mistakes
        self.catalog_files: list[Path] = []
        self.catalogs: dict[str, Catalog] = {}
        self._rows: dict[str, dict[str, Values]] = {}
        self.producers: dict[str, list[str]] = {}
        for agent, table in file.agents.items():
            for name in listed(table.outputs):
                self.producers.setdefault(name, []).append(agent)
        self.names = {*file.requirements, *file.parameters, *self.producers}
        self.counts = {name: one.count for name, one in file.parameters.items() if one.count}
        self.units = self._units()
        self.requirements = {
            name: read_domain(f"requirements.{name}", self._with_unit(name), mistakes)
            for name in file.requirements
        }
        self.parameters = {
            name: replace(
                read_domain(f"parameters.{name}", self._with_unit(name), mistakes),
                tolerance=table.tolerance,
            )
            for name, table in file.parameters.items()
            if not table.catalog and not names_only_a_unit(table)
        }
        self._check_tables()

    def is_catalog(self, name: str) -> bool:
        return name in self.file.parameters and bool(self.file.parameters[name].catalog)

    def is_chosen(self, name: str) -> bool:
        return (name in self.parameters or self.is_catalog(name)) and name not in self.producers

    def domain(self, name: str) -> Domain | None:
        """Of a parameter."""
        if not self.is_catalog(name):
            return self.parameters.get(name)
        rows = Domain(choices=tuple(self.rows(name)) or ("",), catalog=True)
        return with_default(f"parameters.{name}", self.file.parameters[name], rows, self.mistakes)

    def rows(self, name: str) -> dict[str, Values]:
        if name not in self._rows:
            table, self._rows[name] = self.file.parameters[name], {}
            self.catalog_files.append(locate(self.folder, table.catalog))
            with self.mistakes.at(f"parameters.{name}.catalog"):
                path, key = self.catalog_files[-1], listed(table.key)
                self.catalogs[name] = read_catalog(path, table.sheet, table.text, key)
                self._rows[name] = dict(self.catalogs[name])
        return self._rows[name]

    def _with_unit(self, name: str) -> ParameterTable:
        tables = self.file.requirements if name in self.file.requirements else self.file.parameters
        return replace(tables[name], unit=self.units.get(name, ""))  # type: ignore[return-value]

    def _units(self) -> dict[str, str]:
        """The team file's unit for a name; else its producer's; else the one its agents share."""
        tables = {**self.file.parameters, **self.file.requirements}
        units = {name: table.unit for name, table in tables.items() if table.unit}
        for name, producers in self.producers.items():
            if unit := self.file.agents[producers[0]].units.get(name):
                units.setdefault(name, unit)
        stated = set(units)
        for agent, table in self.file.agents.items():
            for name, unit in table.units.items():
                if name in self.names and name not in stated:
                    with self.mistakes.at(f"agents.{agent}.units.{name}"):
                        if conversion(unit, units.setdefault(name, unit)) != SAME:
                            raise LteamError(
                                f"is {unit!r} here and {units[name]!r} for another agent, so the "
                                f"team needs a `unit` for {name!r}, or its producer does."
                            )
        return units

    def _check_tables(self) -> None:
        for name, table in self.file.parameters.items():
            with self.mistakes.at(f"parameters.{name}"):
                if name in self.file.requirements:
                    raise LteamError("is also a requirement. Keep it in one of the two tables.")
                bare = ParameterTable(catalog=table.catalog, sheet=table.sheet, text=table.text)
                if table.catalog and replace(table, default=None, key=()) != bare:
                    raise LteamError(
                        "has a `catalog`, so it takes only `sheet`, `text`, `key` and `default`."
                    )
                if not table.catalog and (table.sheet or table.text or table.key):
                    raise LteamError("has no `catalog`, so it takes no `sheet`, `text` or `key`.")
                if table.tolerance and name not in self.producers:
                    raise LteamError("has a `tolerance`, which only an output on a loop takes.")
        if "id" in self.file.requirements:
            self.mistakes.add("requirements.id", "this name is taken: it labels each problem.")
        for name, producers in self.producers.items():
            with self.mistakes.at(f"agents.{producers[-1]}.outputs"):
                parts = {self.file.agents[agent].part or agent: agent for agent in producers}
                if len(parts) > 1:
                    raise LteamError(
                        f"{name!r} is produced by {' and '.join(map(repr, parts.values()))}. "
                        "Rename one or, if they are alternatives, give them the same `part`."
                    )
                if name in self.requirements:
                    raise LteamError(f"{name!r} is a requirement, so no agent can produce it.")
                if self.is_catalog(name) or not self.parameters.get(name, Domain()).numeric:
                    raise LteamError(f"an output is a number, but the choices of {name!r} are not.")


def names_only_a_unit(table: ParameterTable) -> bool:
    """Such an entry gives the team's unit for an output, which is still waited for."""
    return bool(table.unit) and table == ParameterTable(unit=table.unit)

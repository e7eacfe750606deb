"""The names that a team file gives values to, and the team's unit for each."""

from functools import cache
from pathlib import Path

from msgspec.structs import replace

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.parsing import listed
from lteam.deploy.teamfile.paths import locate
from lteam.deploy.teamfile.problem.cases import Cases, case_value, check_cases, read_case_table
from lteam.deploy.teamfile.problem.catalogs import Catalog, read_catalog
from lteam.deploy.teamfile.problem.fix_and_exclude import read_choice, share_out
from lteam.deploy.teamfile.schema import DomainTable, ParameterTable, TeamFile
from lteam.deploy.teamfile.values.domains import read_domain, remark_on_ranges
from lteam.deploy.teamfile.values.units import SAME, conversion
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.names import elements, indexed, stem
from lteam.protocol.problem.parameters import NO_ROW, Domain, Values

MAX_CHOSEN = 1_000  # values of one parameter, with every element and case
_BLANK = ParameterTable()
_OF_CATALOGS = ("sheet", "text", "key", "cost", "optional")
_NOT_OF_CATALOGS = ("range", "step", "integer", "choices", "unit", "supply", "tolerance")


class DeclaredNames:
    """The requirements, parameters, cases and outputs, as far as they are known without a model.

    A catalogue is read when an agent needs it.
    """

    def __init__(self, file: TeamFile, folder: Path, mistakes: Mistakes) -> None:
        self.file, self.folder, self.mistakes = file, folder, mistakes
        self.table_files: list[Path] = []
        self.catalogs: dict[str, Catalog] = {}
        self._read_catalog = cache(read_catalog)  # several parameters may choose from one
        self._rows: dict[str, dict[str, Values]] = {}
        self._domains: dict[str, Domain] = {}
        self.producers: dict[str, list[str]] = {}
        for agent, table in file.agents.items():
            for name in listed(table.outputs):
                self.producers.setdefault(name, []).append(agent)
        self.rule_texts = (file.rules,) if isinstance(file.rules, str) else file.rules
        self.names = {*file.requirements, *file.parameters, *self.producers}
        self.cases, self._case_units = self._read_cases()
        self.of_cases = {name: it for values in self.cases.values() for name, it in values.items()}
        self.names |= self.of_cases.keys()
        # Those with a value in each case. The outputs that follow from them are added later.
        self.varying = {*self.of_cases, *(n for n, it in file.parameters.items() if it.per_case)}
        self.counts = {name: one.count for name, one in file.parameters.items() if one.count}
        self.counts |= {n: len(it) for n, it in self.of_cases.items() if isinstance(it, tuple)}
        self.units = self._units()
        self.requirements = {
            name: read_domain(f"requirements.{name}", self._with_unit(name), mistakes)
            for name, table in file.requirements.items()
            if name not in self.of_cases or table != DomainTable(unit=table.unit)
        }
        self.parameters = {
            name: replace(
                read_domain(f"parameters.{name}", self._with_unit(name), mistakes),
                tolerance=table.tolerance,
            )
            for name, table in file.parameters.items()
            if not table.catalog and not has_no_values(table)
        }
        self.case_values = self._case_values()
        for name in self.of_cases:  # its entry gave only its unit and its range
            if all(name in values for values in self.cases.values()):
                self.requirements.pop(name, None)
        self._check_tables()

    def is_catalog(self, name: str) -> bool:
        return name in self.file.parameters and bool(self.file.parameters[name].catalog)

    def is_chosen(self, name: str) -> bool:
        return (name in self.parameters or self.is_catalog(name)) and name not in self.producers

    def is_given(self, name: str) -> bool:
        return name in self.requirements or name in self.of_cases

    def is_text(self, name: str) -> bool:
        domain = self.parameters.get(name) or self.requirements.get(name) or Domain()
        given = (value for plain, value in self.case_values.items() if stem(plain) == name)
        return any(isinstance(value, str) for value in (*domain.choices, *given))

    def is_unsound(self, name: str) -> bool:
        """Whether a name's own entry has a mistake, so that its uses cannot be checked."""
        empty = self.is_catalog(name) and not any(self.rows(name).values())
        return empty or self.mistakes.under(f"parameters.{name}", f"requirements.{name}")

    def in_case(self, name: str, case: str) -> str:
        """The plain name that `name` has in a case. A requirement stands in where that has none."""
        lacking = name in self.requirements and name not in self.cases.get(case, ())
        return indexed(name, case) if name in self.varying and not lacking else name

    def in_cases(self, name: str) -> list[str]:
        return list(dict.fromkeys(self.in_case(name, case) for case in self.cases or [""]))

    def domain(self, name: str) -> Domain | None:
        """The domain of a parameter or, if it is a list, of each element."""
        if not self.is_catalog(name):
            return self.parameters.get(name)
        if name not in self._domains:
            self._domains[name] = Domain(choices=tuple(self.rows(name)) or ("",), catalog=True)
        return self._domains[name]

    def plain_domains(self, name: str) -> dict[str, Domain]:
        """The domain of each element of a parameter in each case, with its default."""
        domain, count = self.domain(name), self.counts.get(name)
        assert domain is not None
        found = {one: domain for plain in self.in_cases(name) for one in elements(plain, count)}
        default = self.file.parameters[name].default
        if default is not None and not self.is_unsound(name):
            with self.mistakes.at(f"parameters.{name}.default"):
                for one, value in share_out(name, list(found), default):
                    found[one] = replace(domain, default=read_choice(value, domain))
        return found

    def case_domains(self) -> dict[str, Domain]:
        """A domain for each of the cases' values that is not a number."""
        values = self.case_values.items()
        return {name: Domain(choices=(it,)) for name, it in values if isinstance(it, str | bool)}

    def rows(self, name: str) -> dict[str, Values]:
        if name not in self._rows:
            table, self._rows[name] = self.file.parameters[name], {}
            self.table_files.append(locate(self.folder, table.catalog))
            with self.mistakes.at(f"parameters.{name}.catalog"):
                path, key = self.table_files[-1], listed(table.key)
                self.catalogs[name] = self._read_catalog(path, table.sheet, table.text, key)
                self._rows[name] = ({NO_ROW: {}} if table.optional else {}) | self.catalogs[name]
        return self._rows[name]

    def _read_cases(self) -> tuple[Cases, dict[str, str]]:
        cases, units = self.file.cases, dict[str, str]()
        if isinstance(cases, str):
            self.table_files.append(locate(self.folder, cases))
            cases, tables = {}, {**self.file.parameters, **self.file.requirements}
            known = dict.fromkeys(self.names, "")
            for agent in self.file.agents.values():
                known |= agent.units
            known |= {name: table.unit for name, table in tables.items() if table.unit}
            text = [
                n for n, it in tables.items() if any(isinstance(c, str) for c in it.choices or ())
            ]
            with self.mistakes.at("cases"):
                cases, units = read_case_table(self.table_files[-1], known, text)
        check_cases(cases, self.file.requirements, self.mistakes)
        return cases, units

    def _case_values(self) -> Values:
        found: Values = {}
        for case, values in self.cases.items():
            for name, given in values.items():
                count = len(given) if isinstance(given, tuple) else None
                domain, unit = self.requirements.get(name), self.units.get(name, "")
                with self.mistakes.at(f"cases.{case}.{name}"):
                    for plain, value in zip(
                        elements(indexed(name, case), count),
                        given if isinstance(given, tuple) else [given],
                        strict=True,
                    ):
                        found[plain] = case_value(value, domain, unit)
        by_case = [
            (case, {name: found[one] for name in values if (one := indexed(name, case)) in found})
            for case, values in self.cases.items()
        ]
        remark_on_ranges(self.requirements, by_case, "case")
        return found

    def _with_unit(self, name: str) -> DomainTable:
        tables = self.file.requirements if name in self.file.requirements else self.file.parameters
        table = replace(tables[name], unit=self.units.get(name, ""))
        # A parameter's default may differ from element to element: see `plain_domains`.
        late = isinstance(table, ParameterTable) and (table.range or table.choices)
        return replace(table, default=None) if late else table

    def _units(self) -> dict[str, str]:
        """The team file's unit for a name; else its producer's; else the one its agents share."""
        tables = {**self.file.parameters, **self.file.requirements}
        units = self._case_units | {name: one.unit for name, one in tables.items() if one.unit}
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
                self._check_parameter(name, table)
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
                if name in self.of_cases:
                    raise LteamError(f"the cases give {name!r}, so no agent can produce it.")
                if self.is_catalog(name) or not self.parameters.get(name, Domain()).numeric:
                    raise LteamError(f"an output is a number, but the choices of {name!r} are not.")

    def _check_parameter(self, name: str, table: ParameterTable) -> None:
        if name in self.file.requirements:
            raise LteamError("is also a requirement. Keep it in one of the two tables.")
        if name in self.of_cases and not has_no_values(table):
            raise LteamError("is given by the cases, so it is not chosen. Keep only its `unit`.")
        foreign = _NOT_OF_CATALOGS if table.catalog else _OF_CATALOGS
        if used := [key for key in foreign if getattr(table, key) != getattr(_BLANK, key)]:
            has = "a" if table.catalog else "no"
            raise LteamError(f"has {has} `catalog`, so it takes no `{'` or `'.join(used)}`.")
        if table.tolerance and name not in self.producers:
            raise LteamError("has a `tolerance`, which only an output on a loop takes.")
        if table.per_case and not self.cases and not self.mistakes.under("cases"):
            raise LteamError("is `per_case`, but the team has no [cases].")
        values = (table.count or 1) * (len(self.cases) if table.per_case else 1)
        if values > MAX_CHOSEN and not has_no_values(table):
            self.counts.pop(name, None)
            raise LteamError(f"has {values:,} values to choose, over the limit of {MAX_CHOSEN:,}.")


def has_no_values(table: ParameterTable) -> bool:
    """Whether an entry gives only the unit or the shape of a result, which cannot be assumed."""
    shaped = ParameterTable(unit=table.unit, count=table.count, per_case=table.per_case)
    return table == shaped != _BLANK

"""Ties the team's names to the variables of an FMU, an OpenMDAO component or a workbook."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lteam.agents.models.adapters.ports import INPUT, OUTPUT
from lteam.agents.models.specs import Component, Fmu, Port, Variable, Workbook
from lteam.agents.models.worker.rows import find_title
from lteam.agents.spec import AgentSpec, Conversion
from lteam.deploy.teamfile.declared_names import DeclaredNames
from lteam.deploy.teamfile.parsing import listed
from lteam.deploy.teamfile.values.units import SAME, conversion, is_unit
from lteam.protocol.errors import LteamError, some_of, suggest


def team_name(variable: str) -> str:
    """`pipe.length` is pipe_length, and `aircraft:span` is aircraft_span."""
    return re.sub(r"\W+", "_", variable).strip("_")


class Ports:
    """The ties of one agent. A variable that the team has no name for keeps its own value."""

    def __init__(
        self,
        agent: str,
        model: Fmu | Component | Workbook,
        variables: Sequence[Variable],
        declared: DeclaredNames,
    ) -> None:
        self.declared, self.mistakes = declared, declared.mistakes
        self.table, self.place = declared.file.agents[agent], f"agents.{agent}"
        self._fold = str.casefold if model.any_case else str
        self._variables = self._by_team_name(variables)
        self._outputs = listed(self.table.outputs)
        limited = " ".join(
            f"{one.of or name} {one.min} {one.max} {one.equal}"
            for name, one in self.table.limits.items()
        )
        named = dict.fromkeys(["cost", *self._outputs, *re.findall(r"\w+", limited)])
        # What the team provides is given to the agent, even if only a limit reads it.
        given = [name for name in named if name in declared.names and name not in self._outputs]
        self.units = dict(self.table.units)
        inputs = tuple(self._inputs())
        results = tuple(
            self._port(name, variable, result=True)
            for name in named
            if name not in given and (variable := self._find(name))
        )
        self.model = replace(model, inputs=inputs, results=results)
        awaited = (name for name in given if name in declared.producers)
        self.inputs = tuple(dict.fromkeys([*(port.name for port in inputs), *awaited]))
        tied = {port.variable for port in inputs}
        self.defaulted = tuple(
            name
            for name, one in self._variables.items()
            if one.kind == INPUT and one.name not in tied
        )
        for name in self._outputs:
            if name in self.units:
                declared.units.setdefault(name, self.units[name])

    def share_units(self) -> None:
        """Where the team states no unit for a value that it gives, it takes the model's."""
        tables = {**self.declared.file.parameters, **self.declared.file.requirements}
        for name in self.inputs:
            unstated = (
                name in tables and not tables[name].unit and name not in self.declared.producers
            )
            if unstated and (unit := self.units.get(name)):
                with self.mistakes.at(self.place):
                    if (
                        conversion(unit, other := self.declared.units.setdefault(name, unit))
                        != SAME
                    ):
                        raise LteamError(
                            f"takes {name!r} in {unit} and another agent in {other}, "
                            "so the team needs a `unit` for it."
                        )

    def check(self, spec: AgentSpec) -> None:
        own, gives = spec.declaration, {port.name for port in self.model.results}
        offered = [name for name, one in self._variables.items() if one.kind != INPUT]
        if spec.cost is None and "cost" not in gives:
            what = 'its model has no `cost`. Give it one here, or name its own: names.cost = "...".'
            self.mistakes.add(self.place, what)
        for key, names in (("outputs", own.outputs), ("limits", own.readings)):
            for name in names:
                if name not in gives and (key == "outputs" or name not in own.inputs):
                    what = f"its model has no result {name!r}.{_hint(name, offered)}"
                    self.mistakes.add(f"{self.place}.{key}", what)

    def _by_team_name(self, variables: Sequence[Variable]) -> dict[str, Variable]:
        # Of `a.b` and `a_b`, the one that is spelt so comes last, and wins.
        ordered = sorted(variables, key=lambda one: one.name == team_name(one.name))
        found = {self._fold(team_name(one.name)): one for one in ordered}
        exact = {self._fold(one.name): one for one in variables}
        renamed = {}
        for name, written in self.table.names.items():
            if one := exact.get(self._fold(written)) or found.get(self._fold(written)):
                renamed[self._fold(team_name(name))] = one
            else:
                hint = _hint(written, [one.name for one in variables])
                self.mistakes.add(f"{self.place}.names", f"its model has no {written!r}.{hint}")
        return {name: one for name, one in found.items() if one not in renamed.values()} | renamed

    def _find(self, name: str) -> Variable | None:
        return self._variables.get(self._fold(team_name(name)))

    def _inputs(self) -> Iterator[Port]:
        file, stated = self.declared.file, self.table.inputs is not None
        known = dict.fromkeys([*file.requirements, *file.parameters, *self.declared.producers])
        known |= dict.fromkeys(sorted(self.declared.names))
        for name in listed(self.table.inputs or ()) if stated else known:
            ports = list(self._columns(name)) if self.declared.is_catalog(name) else []
            variable = self._find(name) if name not in self._outputs else None
            if variable and (variable.kind == INPUT or (stated and variable.kind != OUTPUT)):
                ports.append(self._port(name, variable))
            if stated and not ports:
                takes = [name for name, one in self._variables.items() if one.kind == INPUT]
                why = " It computes that." if variable else _hint(name, takes)
                self.mistakes.add(f"{self.place}.inputs", f"its model does not take {name!r}.{why}")
            yield from ports

    def _columns(self, catalog: str) -> Iterator[Port]:
        """`motor.power` and `motor_power` get the column `power` of the catalogue `motor`."""
        types = self.declared.catalogs[catalog].types if self.declared.rows(catalog) else {}
        prefix = self._fold(f"{team_name(catalog)}_")
        for name, one in self._variables.items():
            if one.kind == INPUT and name.startswith(prefix) and name not in self.declared.names:
                with self.mistakes.at(f"{self.place}.inputs"):
                    try:
                        title = find_title(name.removeprefix(prefix), tuple(types))
                    except KeyError as error:
                        raise LteamError(error.args[0]) from None
                    if title:
                        change = _change(types[title][1], one.unit)
                        yield Port(catalog, one.name, one.size, title, change)

    def _port(self, name: str, variable: Variable, result: bool = False) -> Port:
        """The agent works in the variable's unit, unless its `units` name another."""
        change = SAME
        if variable.unit and not self.declared.is_catalog(name):
            units = self.units.setdefault(name, variable.unit), variable.unit
            with self.mistakes.at(f"{self.place}.units.{name}"):
                change = _change(*units[::-1]) if result else _change(*units)
        return Port(name, variable.name, variable.size, conversion=change)


def _change(source: str, target: str) -> Conversion:
    """The conversion between two units, or none if either is only a label."""
    if source and target and source != target and is_unit(source) and is_unit(target):
        return conversion(source, target)
    return SAME


def _hint(name: str, known: Sequence[str]) -> str:
    return suggest(name, known) or f" It has: {some_of(known) or 'none'}."

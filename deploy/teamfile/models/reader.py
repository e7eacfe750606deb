"""The keys of an agent's table that say which model it has, and how to run it."""

import ast
from pathlib import Path

import msgspec
from msgspec.structs import replace

from lteam.agents.models.adapters.ports import INPUT, OUTPUT
from lteam.agents.models.specs import (
    Component,
    Fmu,
    Function,
    Model,
    Variable,
    Workbook,
)
from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.declared_names import DeclaredNames
from lteam.deploy.teamfile.models.ports import Ports
from lteam.deploy.teamfile.models.programs import ProgramReader
from lteam.deploy.teamfile.models.signatures import signature_from
from lteam.deploy.teamfile.models.source_files import Sources
from lteam.deploy.teamfile.parsing import listed
from lteam.deploy.teamfile.schema import AgentTable
from lteam.deploy.teamfile.values.units import SAME
from lteam.protocol.errors import LteamError, suggest

# The keys that only one kind of agent has.
_OF_PROGRAMS = ("template", "stdin", "patterns", "exit_codes")
_OF_PARTS = ("inputs", "outputs", "limits", "units", "cost", "roles", "default_roles", "part")
_FOREIGN = {
    "model": _OF_PROGRAMS,
    "command": ("python", "names"),
    "fmu": _OF_PROGRAMS,
    "workbook": _OF_PROGRAMS,
    "plays": (*_OF_PROGRAMS, *_OF_PARTS, "names"),
}
_OF_THE_KEY = ("model", "command", "plays", "python", "template", "stdin")
_OF_THE_KEY_IF_USED = ("files", "exit_codes", "fmu", "workbook", "names")  # so old keys still hold


def kinds_of(table: AgentTable) -> list[str]:
    """The keys that say what an agent runs. A local one has exactly one."""
    return [key for key in _FOREIGN if getattr(table, key)]


class ModelReader:
    """Reads an agent's model, whatever its kind, and finds the names that it takes.

    A model may bring the units of its outputs, so a team's readers are all made before any is read.
    """

    def __init__(
        self, name: str, declared: DeclaredNames, trees: dict[Path, ast.Module | str]
    ) -> None:
        self.name, self.declared, self.mistakes = name, declared, declared.mistakes
        self.table, self.place = declared.file.agents[name], f"agents.{name}"
        self.sources = Sources(declared.folder, name, trees)
        self.defaulted: tuple[str, ...] = ()  # arguments of its model that the team does not give
        self._check_keys()
        self.python = ""
        if self.table.python:
            with self.mistakes.at(f"{self.place}.python"):
                self.python = self.sources.interpreter(self.table.python)
        self.support: dict[str, str] = {}  # its `files`, by their paths in a call's folder
        with self.mistakes.at(f"{self.place}.files"):
            self.support = self.sources.support(listed(self.table.files))
        self._model: Model | None = None
        self._inputs = listed(self.table.inputs or ())
        self._ports: Ports | None = None
        self._program: ProgramReader | None = None
        for kind in kinds_of(self.table)[:1]:
            with self.mistakes.at(f"{self.place}.{kind}"):
                self._open(kind)
        keys = (*_FOREIGN, "inputs", "template", "stdin", "names")
        # Whether its inputs are known, in spite of any mistakes.
        self.understood = bool(self._model) and not self.mistakes.under(
            *(f"{self.place}.{key}" for key in keys)
        )

    def read(self) -> tuple[Model | None, tuple[str, ...]]:
        """The model, and the names that it reads."""
        if self._ports:
            self._ports.share_units()
        return self._model, self._inputs

    def check(self, spec: AgentSpec) -> None:
        """Hold the model to what its agent declares."""
        if checker := self._ports or self._program:
            checker.check(spec)

    @property
    def units(self) -> dict[str, str]:
        """The units that the model and its limits work in."""
        return self._ports.units if self._ports else self.table.units

    @property
    def settings(self) -> list[object]:
        """The keys of its table that decide a call's results."""
        patterns = msgspec.to_builtins(self.table.patterns)
        for one in patterns.values():
            if isinstance(one, dict) and not one["all"]:
                del one["all"]
        used = [(key, one) for key in _OF_THE_KEY_IF_USED if (one := getattr(self.table, key))]
        ports = self._ports.model.inputs + self._ports.model.results if self._ports else ()
        return [
            *(getattr(self.table, key) for key in _OF_THE_KEY),
            patterns,
            *used,
            *self.support,  # a file's digest does not tell its name
            *(port for port in ports if port.conversion != SAME),
        ]

    def _check_keys(self) -> None:
        kinds = kinds_of(self.table)
        if len(kinds) > 1:
            self.mistakes.add(self.place, f"has both `{kinds[0]}` and `{kinds[1]}`. Keep one.")
        elif not kinds and not self.mistakes.under(self.place):
            what = (
                "needs a `model`, a `command`, an `fmu`, a `workbook`, `plays` or `remote = true`."
            )
            self.mistakes.add(self.place, what)
        elif kinds:
            for key in _FOREIGN[kinds[0]]:
                if getattr(self.table, key):
                    self.mistakes.add(f"{self.place}.{key}", f"has no use beside `{kinds[0]}`.")

    def _open(self, kind: str) -> None:
        table, sources = self.table, self.sources
        if kind == "command":
            self._program = ProgramReader(self.name, sources, self.support, self.declared)
            self._model, self._inputs = self._program.model, self._program.inputs
        elif kind == "model":
            function = sources.function(table.model)
            ask = table.inputs is None or bool(table.names)
            variables = sources.arguments(function, self.python, ask)
            if variables and variables[0].kind in (INPUT, OUTPUT):
                file, name, siblings = function.file, function.name, function.siblings
                self._tie(Component(file, name=name, siblings=siblings), variables)
            else:
                self._model = function = self._function(function, variables)
                self._inputs = function.arguments
        elif kind != "plays":
            model = (Fmu if kind == "fmu" else Workbook)(str(sources.file(getattr(table, kind))))
            self._tie(model, sources.describe(model, self.python))

    def _tie(self, model: Fmu | Component | Workbook, variables: list[Variable]) -> None:
        ports = self._ports = Ports(self.name, model, variables, self.declared)
        self._model, self._inputs, self.defaulted = ports.model, ports.inputs, ports.defaulted

    def _function(self, function: Function, arguments: list[Variable] | None) -> Function:
        if self.table.names:
            self.mistakes.add(f"{self.place}.names", "has no use beside a function.")
        stated = None if self.table.inputs is None else listed(self.table.inputs)
        if arguments is None:
            return replace(function, arguments=stated or ())
        signature = signature_from(arguments)
        known = (*signature.required, *signature.optional)
        if stated is None:
            if signature.takes_any and not known:
                raise LteamError("its function names no arguments, so it needs `inputs = [...]`.")
            self.defaulted = tuple(n for n in signature.optional if n not in self.declared.names)
            return replace(function, arguments=tuple(n for n in known if n not in self.defaulted))
        for name in stated:
            if name not in known and not signature.takes_any:
                what = f"{function.name}() has no argument {name!r}.{suggest(name, known)}"
                self.mistakes.add(f"{self.place}.inputs", what)
        for name in signature.required:
            if name not in stated and not suggest(name, set(stated) - set(known)):
                self.mistakes.add(f"{self.place}.inputs", f"{function.name}() also needs {name!r}.")
        return replace(function, arguments=stated)

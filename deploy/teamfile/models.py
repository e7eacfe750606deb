"""The keys of an agent's table that say which model it has, and how to run it."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from lteam.agents.models.adapters.failures import FailedCall
from lteam.agents.models.adapters.templates import Deck, fill, placeholders
from lteam.agents.models.specs import Function, Model, Program
from lteam.agents.models.worker.rows import Gap, Row
from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.shape import listed
from lteam.deploy.teamfile.sources import Sources
from lteam.deploy.teamfile.vocabulary import Vocabulary
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Domain

# The keys that only one kind of agent has.
_OF_PROGRAMS = ("template", "stdin", "patterns")
_OF_PARTS = ("inputs", "outputs", "limits", "units", "cost", "roles", "default_roles", "part")
_OF_THE_KEY = ("model", "command", "plays", "python", *_OF_PROGRAMS)
_OF_THE_KEY_IF_USED = ("files", "exit_codes")  # so that old workspaces still know their models


class ModelReader:
    """All that depends on the kind of an agent's model."""

    def __init__(self, name: str, words: Vocabulary, trees: dict[Path, ast.Module | str]) -> None:
        self.words, self.mistakes = words, words.mistakes
        self.table, self.place = words.file.agents[name], f"agents.{name}"
        self.sources = Sources(words.folder, name, trees)
        self.defaulted: tuple[str, ...] = ()  # arguments of its model that the team does not give
        self.understood = False  # no mistake hides what the model reads
        self._check_keys()
        self.python = ""
        if self.table.python:
            with self.mistakes.at(f"{self.place}.python"):
                self.python = self.sources.interpreter(self.table.python)
        self._support: dict[str, str] = {}
        for written in listed(self.table.files):
            with self.mistakes.at(f"{self.place}.files"):
                for inner, source in self.sources.support(written).items():
                    if self._support.setdefault(inner, source) != source:
                        raise LteamError(f"two are named {inner!r} in a call's folder.")

    def read(self, results: Sequence[str] = ()) -> tuple[Model | None, tuple[str, ...]]:
        """The model, and the names that it reads."""
        table = self.table
        model: Model | None = None
        inputs = listed(table.inputs or ())
        if table.model:
            with self.mistakes.at(f"{self.place}.model"):
                model = self._function()
                inputs = model.arguments
        elif table.command:
            model = self.sources.program(table, self._support, self.words.counts, self.mistakes)
            inputs = self._program_inputs(model)
        keys = ("model", "inputs", "template", "stdin", "command")
        self.understood = bool(model) and not self.mistakes.under(
            *(f"{self.place}.{key}" for key in keys)
        )
        return model, inputs

    def check(self, spec: AgentSpec) -> None:
        """Hold the model to what its agent declares."""
        if isinstance(spec.model, Program):
            self._check_program(spec, spec.model)

    @property
    def units(self) -> dict[str, str]:
        """What the model and its limits work in."""
        return self.table.units

    @property
    def settings(self) -> list[object]:
        """Those that decide a call's results."""
        used = {key: one for key in _OF_THE_KEY_IF_USED if (one := getattr(self.table, key))}
        # A file's digest does not tell its name.
        return [getattr(self.table, key) for key in _OF_THE_KEY] + [used, [*self._support]] * bool(
            used
        )

    def _check_keys(self) -> None:
        table = self.table
        kinds = [key for key in ("model", "command", "plays") if getattr(table, key)]
        if len(kinds) > 1:
            self.mistakes.add(self.place, f"has both `{kinds[0]}` and `{kinds[1]}`. Keep one.")
        elif not kinds and not self.mistakes.under(self.place):
            self.mistakes.add(
                self.place, "needs a `model`, a `command`, `plays` or `remote = true`."
            )
        elif kinds:
            foreign = {
                "model": (*_OF_PROGRAMS, "exit_codes"),
                "command": ("python",),
                "plays": (*_OF_PROGRAMS, "exit_codes", *_OF_PARTS),
            }
            for key in foreign[kinds[0]]:
                if getattr(table, key):
                    self.mistakes.add(f"{self.place}.{key}", f"has no use beside `{kinds[0]}`.")

    def _function(self) -> Function:
        function = self.sources.function(self.table.model)
        stated = None if self.table.inputs is None else listed(self.table.inputs)
        signature = self.sources.signature(function, self.python, ask=stated is None)
        if signature is None:
            return replace(function, arguments=stated or ())
        known = (*signature.required, *signature.optional)
        if stated is None:
            if signature.takes_any and not known:
                raise LteamError("its function names no arguments, so it needs `inputs = [...]`.")
            self.defaulted = tuple(n for n in signature.optional if n not in self.words.names)
            return replace(function, arguments=tuple(n for n in known if n not in self.defaulted))
        for name in stated:
            if name not in known and not signature.takes_any:
                what = f"{function.name}() has no argument {name!r}.{suggest(name, known)}"
                self.mistakes.add(f"{self.place}.inputs", what)
        for name in signature.required:
            if name not in stated and not suggest(name, set(stated) - set(known)):
                self.mistakes.add(f"{self.place}.inputs", f"{function.name}() also needs {name!r}.")
        return replace(function, arguments=stated)

    def _program_inputs(self, model: Program) -> tuple[str, ...]:
        named = [one[1] for one in self._placeholders(model)]
        templated = self.mistakes.under(f"{self.place}.template", f"{self.place}.stdin")
        if self.table.inputs is None and not named and not templated:
            self.mistakes.add(f"{self.place}.inputs", "list the names that the program reads.")
        return tuple(dict.fromkeys([*listed(self.table.inputs or ()), *named]))

    def _placeholders(self, model: Program) -> list[re.Match[str]]:
        templates = filter(None, [model.stdin, *model.templates.values()])
        return placeholders(
            [*model.command[1:], *(Deck(t.file, t.encoding).text for t in templates)]
        )

    def _check_program(self, spec: AgentSpec, model: Program) -> None:
        own = spec.declaration
        inputs = {name: self._sample(spec, name) for name in own.inputs}
        inputs |= {n: [inputs[n]] * count for n, count in self.words.counts.items() if n in inputs}
        for found in self._placeholders(model):
            try:
                if not self.mistakes.under(f"parameters.{found[1]}"):
                    fill(found[0], inputs)
            except Gap:
                pass  # that leaves out one row
            except (KeyError, ValueError, FailedCall) as error:
                self.mistakes.add(self.place, f"{found[0]} cannot be filled in: {error.args[0]}")
        if model.patterns and not self.mistakes.under(f"{self.place}.patterns"):
            results = [*own.outputs, *(name for name in own.readings if name not in own.inputs)]
            for name in ["cost"] * (spec.cost is None) + results:
                if name not in model.patterns:
                    near = suggest(name, model.patterns.keys() - set(results))
                    self.mistakes.add(f"{self.place}.patterns", f"none gives {name!r}.{near}")

    def _sample(self, spec: AgentSpec, name: str) -> object:
        """A value of the type that the model will get."""
        if rows := spec.catalogs.get(name):
            return next((Row(cells, name, row) for row, cells in rows.items() if cells), None)
        domain = spec.declaration.domains.get(name) or self.words.requirements.get(name) or Domain()
        return domain.nearest(0) if domain.numeric else domain.choices[0]

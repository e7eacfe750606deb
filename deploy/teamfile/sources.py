"""Where an agent's code is, and what it reads. No model is imported into this process."""

import ast
import os
import re
import shlex
import shutil
import warnings
from collections.abc import Container
from pathlib import Path

from lteam.agents.models.adapters.encodings import encoding_of
from lteam.agents.models.adapters.templates import Deck
from lteam.agents.models.specs import Function, Pattern, Program, Template
from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.paths import is_file, locate, no_file
from lteam.deploy.teamfile.schema import AgentTable, PatternTable
from lteam.deploy.teamfile.shape import listed
from lteam.deploy.teamfile.signatures import (
    Signature,
    arguments_of,
    imports,
    plain_definition,
    signature_from,
)
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.declarations import Declaration

MAX_TEMPLATE_BYTES = 16 << 20
MAX_SUPPORT_FILES = 10_000
_NOT_SUPPORT = {"__pycache__", ".git"}  # they change while the model stays the same


class Sources:
    """The files that one agent's table names. `files` gathers all that its results depend on."""

    def __init__(self, folder: Path, agent: str, trees: dict[Path, ast.Module | str]) -> None:
        self.folder, self.agent, self._trees = folder, agent, trees
        self.files: list[Path] = []

    def file(self, written: str | Path) -> Path:
        path = written if isinstance(written, Path) else locate(self.folder, written)
        if not is_file(path):
            raise LteamError(no_file(path))
        if not os.access(path, os.R_OK):
            raise LteamError(f"{path} may not be read.")
        self.files.append(path)
        return path

    def interpreter(self, written: str) -> str:
        path = locate(self.folder, written)
        found = shutil.which(path / "bin" / "python") or shutil.which(path) or shutil.which(written)
        if not found:
            raise LteamError(f"{written!r} is neither a Python interpreter nor an environment.")
        return str(Path(found).absolute())  # its links are kept: they make it an environment

    def function(self, written: str) -> Function:
        file, _, name = (part.strip() for part in written.rpartition(":"))
        if not file or not all(part.isidentifier() for part in name.split(".")):
            raise LteamError('must be a file and a function, as in "pump.py:evaluate".')
        path = self.file(file)
        return Function(str(path), name, siblings=self._siblings(path))

    def signature(self, function: Function, python: str, ask: bool = True) -> Signature | None:
        """From the source, or else by `ask`ing a worker, which imports the model."""
        tree = self._tree(Path(function.file))
        if isinstance(tree, str):
            if not python:  # another Python may have other syntax
                raise LteamError(tree)
        elif plain := plain_definition(tree, function):
            return signature_from(arguments_of(plain.args))
        if not ask:
            return None
        from lteam.agents.models.pool import ask_signature

        spec = AgentSpec(
            Declaration(self.agent), model=function, folder=str(self.folder), python=python
        )
        return signature_from(ask_signature(spec))

    def support(self, written: str) -> dict[str, str]:
        """All that a `files` entry names, by its path in a call's folder. See `Program.files`."""
        root, name = locate(self.folder, written), _name_in_call(written)
        if not os.path.isdir(root):  # noqa: PTH112 - never raises
            return {name: str(self.file(written))}
        if self.folder.resolve().is_relative_to(root.resolve()):
            raise LteamError(f"{written!r} holds the team itself. List what the model needs of it.")
        found = {}
        for folder, folders, files in os.walk(root, followlinks=True):
            folders[:] = sorted(set(folders) - _NOT_SUPPORT)
            inner = Path(name, Path(folder).relative_to(root))
            found[str(inner)] = folder + os.sep
            for file in sorted(files):
                found[str(inner / file)] = str(self.file(Path(folder, file)))
            if len(found) > MAX_SUPPORT_FILES:
                raise LteamError(f"{written!r} holds more than {MAX_SUPPORT_FILES:,} files.")
        return found

    def program(
        self, table: AgentTable, files: dict[str, str], lists: Container[str], mistakes: Mistakes
    ) -> Program:
        place = f"agents.{self.agent}"
        templates, stdin, patterns, command = dict[str, Template](), None, {}, tuple[str, ...]()
        names = {os.path.normpath(source): name for name, source in files.items()}
        for written in listed(table.template):
            with mistakes.at(f"{place}.template"):
                deck = self._template(written)
                # One that is among the `files` takes the place of its copy.
                name = names.get(os.path.normpath(deck.file)) or Path(deck.file).name
                if templates.setdefault(name, deck) != deck:
                    raise LteamError(f"two are named {name!r}. List their folders in `files`.")
        if table.stdin:
            with mistakes.at(f"{place}.stdin"):
                stdin = self._template(table.stdin)
        for name, given in table.patterns.items():
            with mistakes.at(f"{place}.patterns.{name}"):
                one = PatternTable(given) if isinstance(given, str) else given
                patterns[name] = _pattern(one.regex, one.file, one.all or name in lists)
        # An old result among the files must not pass for a new one.
        results = {pattern.file for pattern in patterns.values()} - set(listed(table.files))
        written_there = results | templates.keys()
        files = {name: source for name, source in files.items() if name not in written_there}
        with mistakes.at(f"{place}.command"):
            command = self._command(table.command, written_there | files.keys())
        return Program(command, stdin, templates, patterns, files, table.exit_codes or (0,))

    def _template(self, written: str) -> Template:
        path = self.file(written)
        if path.stat().st_size > MAX_TEMPLATE_BYTES:
            raise LteamError(f"{path} is larger than the limit of {MAX_TEMPLATE_BYTES >> 20} MB.")
        # Binary records among the text pass through as they are.
        template = Template(str(path), encoding_of(path.read_bytes()) or "utf-8")
        try:
            Deck(template.file, template.encoding)
        except UnicodeError:
            raise LteamError(f"{path} is not whole {template.encoding} text.") from None
        return template

    def _command(self, written: str | tuple[str, ...], own_files: set[str]) -> tuple[str, ...]:
        try:
            program, *arguments = shlex.split(written) if isinstance(written, str) else written
        except ValueError as error:
            raise LteamError(f"cannot be split into words: {error}.") from None
        if operators := {"<", ">", ">>", "|", "&&", "2>&1"} & set(arguments):
            raise LteamError(
                f"has {min(operators)!r}, but no shell runs it. Use `stdin`, or a script."
            )
        if "/" in program or is_file(locate(self.folder, program)):
            found = str(self.file(program))
            if not os.access(found, os.X_OK):
                raise LteamError(f"{found} is not executable. Try: chmod +x {shlex.quote(found)}")
        elif on_path := shutil.which(program):
            found = str(Path(on_path).absolute())
        else:
            raise LteamError(f"{program!r} is neither beside the team file nor on the PATH.")
        return found, *(self._argument(argument, own_files) for argument in arguments)

    def _argument(self, argument: str, own_files: set[str]) -> str:
        """A call runs in a fresh folder, so a file beside the team file needs its whole path."""
        path = self.folder / argument
        if os.path.normpath(argument) in own_files or not is_file(path):
            return argument
        if path.suffix == ".py":
            self._siblings(self.file(argument))
        elif not Path(argument).is_absolute():
            self.file(argument)
        return str(path)

    def _siblings(self, model: Path) -> tuple[str, ...]:
        names: dict[str, None] = {}
        pending = [model]
        for path in pending:
            tree = self._tree(path) if path.suffix == ".py" else ""
            for name in () if isinstance(tree, str) else imports(tree):
                if name not in names and (files := _module_files(model.parent, name)):
                    names[name] = None
                    pending += files
        self.files += pending[1:]
        return tuple(names)

    def _tree(self, path: Path) -> ast.Module | str:
        """Or why there is none."""
        if path not in self._trees:
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._trees[path] = ast.parse(path.read_bytes())
            except SyntaxError as error:
                self._trees[path] = f"{path}, line {error.lineno}: {error.msg}."
            except (OSError, ValueError, RecursionError, MemoryError) as error:
                self._trees[path] = f"{path} cannot be read as Python: {error}."
        return self._trees[path]


def _name_in_call(written: str) -> str:
    """What lies in the team's folder keeps its path, and anything else its own name."""
    path = Path(os.path.normpath(locate(Path(), written)))
    return path.name if path.is_absolute() or ".." in path.parts else str(path)


def _pattern(regex: str, file: str, every: bool) -> Pattern:
    try:
        groups = re.compile(regex).groups
    except (re.error, RecursionError, OverflowError) as error:
        raise LteamError(f"is not a regular expression: {error}.") from None
    if groups != 1:
        raise LteamError(r"needs exactly one group, around the number, as in 'MASS = (\S+)'.")
    if Path(file).is_absolute() or ".." in Path(file).parts:
        raise LteamError("its file must be in the call's own folder, or old output could be read.")
    return Pattern(regex, file and os.path.normpath(file), every)


def _module_files(folder: Path, name: str) -> list[Path]:
    module, package = folder / f"{name}.py", folder / name
    if module.is_file() and not (package / "__init__.py").is_file():
        return [module]
    if any(package.glob("*.py")):
        return sorted(package.rglob("*.py"))
    return sorted(folder.glob(f"{name}.*so"))

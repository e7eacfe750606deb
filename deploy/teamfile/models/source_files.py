"""Where an agent's code is, and what it reads. No model is imported into this process."""

import ast
import os
import shutil
import warnings
from collections.abc import Iterable
from pathlib import Path

from lteam.agents.models.specs import Function, Model, Variable
from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.models.signatures import (
    Signature,
    arguments_of,
    imports,
    plain_definition,
    signature_from,
)
from lteam.deploy.teamfile.paths import is_file, locate, no_file
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.declarations import Declaration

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
        return Function(str(path), name, siblings=self.siblings(path))

    def signature(self, function: Function, python: str) -> Signature:
        return signature_from(self.arguments(function, python) or [])

    def arguments(self, function: Function, python: str, ask: bool = True) -> list[Variable] | None:
        """Its arguments, from its source or by `ask`ing a worker. OpenMDAO is always asked."""
        tree = self.tree(Path(function.file))
        if isinstance(tree, str):
            if not python:  # another Python may have other syntax
                raise LteamError(tree)
        elif plain := plain_definition(tree, function):
            return arguments_of(plain.args)
        else:
            ask |= "openmdao" in imports(tree) or function.name.rpartition(".")[2][0].isupper()
        return self.describe(function, python) if ask else None

    def describe(self, model: Model, python: str) -> list[Variable]:
        """The model's variables. This loads it, in a worker."""
        from lteam.agents.models.pool import describe

        own = Declaration(self.agent)
        return describe(AgentSpec(own, model=model, folder=str(self.folder), python=python))

    def support(self, entries: Iterable[str]) -> dict[str, str]:
        """All that `files` names, by its path in a call's folder. See `Program.files`."""
        found: dict[str, str] = {}
        for written in entries:
            for name, source in self._support(written).items():
                if found.setdefault(name, source) != source:
                    raise LteamError(f"two would be named {name!r} in a call's folder.")
        return found

    def _support(self, written: str) -> dict[str, str]:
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

    def siblings(self, model: Path) -> tuple[str, ...]:
        """The modules beside a file that it imports, directly or not. Their files join `files`."""
        names: dict[str, None] = {}
        pending = [model]
        for path in pending:
            tree = self.tree(path) if path.suffix == ".py" else ""
            for name in () if isinstance(tree, str) else imports(tree):
                if name not in names and (files := _module_files(model.parent, name)):
                    names[name] = None
                    pending += files
        self.files += pending[1:]
        return tuple(names)

    def tree(self, path: Path) -> ast.Module | str:
        """A Python file's syntax tree, or why it has none."""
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


def _module_files(folder: Path, name: str) -> list[Path]:
    module, package = folder / f"{name}.py", folder / name
    if module.is_file() and not (package / "__init__.py").is_file():
        return [module]
    if any(package.glob("*.py")):
        return sorted(package.rglob("*.py"))
    return sorted(folder.glob(f"{name}.*so"))

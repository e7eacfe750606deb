"""A digest of the code that an agent runs, so that other edits keep what was learned of it.

Of a Python file it takes the statements that the agent's functions can reach, without comments,
docstrings or layout. Where the syntax cannot tell whether a statement matters, it counts.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from lteam.agents.models.specs import Component, Function, Model
from lteam.deploy.teamfile.models.source_files import Sources
from lteam.protocol.files import digest

EVERYTHING = "*"
# Code that mentions one of these can reach a name without spelling it.
_DYNAMIC = {"globals", "locals", "vars", "eval", "exec", "modules", "__subclasses__", "__import__"}
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Import = ast.Import | ast.ImportFrom


def logic_digest(facts: object, sources: Sources, models: Iterable[Model | None]) -> str:
    """A digest of `facts`, and of as much of each file of `sources` as these models can run."""
    entries = [one for one in models if isinstance(one, Function | Component)]
    try:
        code = _reached(sources, [(Path(one.file), one.name.partition(".")[0]) for one in entries])
    except RecursionError:  # an expression of thousands of terms
        code = {}
    texts = (code[path] if path in code else digest(path) for path in set(sources.files))
    parts = sorted(filter(None, texts))
    return hashlib.sha256(repr((msgspec.to_builtins(facts), parts)).encode()).hexdigest()[:16]


def _reached(sources: Sources, entries: list[tuple[Path, str]]) -> dict[Path, str]:
    trees = {path: sources.tree(path) for path in sources.files if path.suffix == ".py"}
    modules = {path: _Module(tree) for path, tree in trees.items() if not isinstance(tree, str)}
    # A module beside a function is followed name by name. A script or a package counts whole.
    folders = {path.parent for path, _ in entries}
    imported = {
        path.with_name(f"{name}.py") for path, one in modules.items() for name in one.imports
    }
    followed = {path for path in imported if path.parent in folders} | dict(entries).keys()
    pending = entries + [(path, EVERYTHING) for path in modules if path not in followed]
    pending += [(path, "") for path in followed]  # to import one runs its other statements
    seen = set()
    for path, name in pending:
        if path in modules and (path, name) not in seen:
            seen.add((path, name))
            for module, wanted in modules[path].reach(name):
                pending += [(folder / f"{module}.py", wanted) for folder in folders]
    return {path: module.text() for path, module in modules.items()}


class _Module:
    """A file's top-level statements, and those of them that have been reached."""

    def __init__(self, tree: ast.Module) -> None:
        self.statements = [one for node in tree.body if not _is_idle(node) for one in _split(node)]
        self.imports = {module for node in ast.walk(tree) for module, _, _ in _imported(node)}
        self._mentions = [_mentioned(one) for one in self.statements]
        self._binders: dict[str, list[int]] = {}
        for index, statement in enumerate(self.statements):
            for name in _bound(statement) or [""]:  # "" is wanted by all
                self._binders.setdefault(name, []).append(index)
        self._names: set[str] = set()

    def reach(self, name: str) -> Iterator[tuple[str, str]]:
        """Take in all that a name needs, and yield each module and name that this needs in turn."""
        self._names |= self._closure({name, ""})
        while more := self._with_side_effects() - self._names:
            self._names |= self._closure(more)
        nodes = [node for statement in self._kept() for node in ast.walk(statement)]
        for module, wanted, local in (found for node in nodes for found in _imported(node)):
            yield from (
                (module, one) for one in ([wanted] if wanted else _attributes(nodes, local))
            )

    def text(self) -> str:
        kept = sorted(self._kept(), key=_place)
        return repr(_plain(kept, docstrings="__doc__" in self._names)) if kept else ""

    def _kept(self) -> list[ast.stmt]:
        if EVERYTHING in self._names or self._names & _DYNAMIC:
            return self.statements
        indexes = {index for name in self._names for index in self._binders.get(name, ())}
        return [
            one
            for index, one in enumerate(self.statements)
            if index in indexes and not _is_main(one)
        ]

    def _closure(self, names: set[str]) -> set[str]:
        found, pending = set(names), list(names)
        for name in pending:
            for index in self._binders.get(name, ()):
                if not _is_main(self.statements[index]):
                    pending += (new := self._mentions[index] - found)
                    found |= new
        return found

    def _with_side_effects(self) -> set[str]:
        """The names whose definitions may change something that has been reached."""
        return {name for one in self.statements if self._alters(one) for name in _bound(one)}

    def _alters(self, statement: ast.stmt) -> bool:
        """Whether a call that it makes on import may change something that has been reached."""
        calls: list[ast.expr] = []
        if isinstance(statement, _Definition):
            calls = [*statement.decorator_list, *getattr(statement, "bases", ())]
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
        touched = self._closure({name for call in calls for name in _mentioned(call)})
        binders = [self.statements[i] for name in touched for i in self._binders.get(name, ())]
        for binder in binders:
            changed = {n for g in ast.walk(binder) if isinstance(g, ast.Global) for n in g.names}
            if isinstance(binder, ast.Assign | ast.AnnAssign) and not _is_constant(binder):
                changed |= set(_bound(binder))
            if changed & self._names:
                return True
        return False


def _is_idle(node: ast.AST) -> bool:
    """A docstring, `...` or `pass`."""
    constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return constant or isinstance(node, ast.Pass)


def _is_main(statement: ast.stmt) -> bool:
    """Whether it runs only when the file is a script."""
    is_if = isinstance(statement, ast.If) and not statement.orelse
    return is_if and ast.unparse(statement.test) == "__name__ == '__main__'"  # type: ignore[attr-defined]


def _is_constant(statement: ast.Assign | ast.AnnAssign) -> bool:
    """Whether nothing can change its value in place."""
    plain = ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp
    nodes = ast.walk(statement.value) if statement.value else ()
    return all(isinstance(node, plain) for node in nodes if isinstance(node, ast.expr))


def _split(statement: ast.stmt) -> list[ast.stmt]:
    """One import for each name."""
    if isinstance(statement, ast.Import):
        return [ast.Import([alias]) for alias in statement.names]
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [one], statement.level) for one in statement.names]
    return [statement]


def _bound(statement: ast.stmt) -> list[str]:
    """The names that it defines, if that is all it does."""
    if isinstance(statement, _Definition):
        return [statement.name]
    if isinstance(statement, _Import):
        return [local for _, _, local in _imported(statement) if local != EVERYTHING]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        nodes = [node for target in targets for node in ast.walk(target)]
        if not any(isinstance(node, ast.Subscript | ast.Attribute) for node in nodes):
            return [node.id for node in nodes if isinstance(node, ast.Name)]
    return []


def _mentioned(code: ast.AST) -> set[str]:
    """The module's names that it may use."""
    nodes = list(ast.walk(code))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    if isinstance(code, ast.FunctionDef) and not any(isinstance(n, ast.Global) for n in nodes):
        names -= {node.arg for node in ast.walk(code.args) if isinstance(node, ast.arg)}
        names -= {name for statement in code.body for name in _bound(statement)}
        names = names.union(*map(_mentioned, [code.args, *code.decorator_list]))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return names | (attributes & {*_DYNAMIC, "__doc__"} - {"eval", "exec"})


def _imported(node: ast.AST) -> Iterator[tuple[str, str, str]]:
    """Each module, the name that is taken from it if any, and the name that it gets here."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            module = alias.name.partition(".")[0]
            yield module, "", alias.asname or module
    elif isinstance(node, ast.ImportFrom):
        yield from ((node.module or "", one.name, one.asname or one.name) for one in node.names)


def _attributes(nodes: list[ast.AST], module: str) -> set[str]:
    """The attributes that are read of an imported module; all, if it is itself passed around."""
    uses = {node for node in nodes if isinstance(node, ast.Name) and node.id == module}
    reads = [node for node in nodes if isinstance(node, ast.Attribute) and node.value in uses]
    plain = len(reads) == len(uses) and not any(node.attr == "__dict__" for node in reads)
    return {node.attr for node in reads} if plain else {EVERYTHING}


def _place(statement: ast.stmt) -> str:
    """A sort key by which functions and imports may move about, and all else keeps its order."""
    plain = isinstance(statement, ast.FunctionDef) and not statement.decorator_list
    return "".join(_bound(statement)) if plain or isinstance(statement, _Import) else ""


def _plain(node: object, docstrings: bool) -> object:
    """A tree without positions, type hints, or the empty fields that Pythons differ in."""
    if isinstance(node, list):
        return [_plain(one, docstrings) for one in node if docstrings or not _is_idle(one)]
    if not isinstance(node, ast.AST):
        return node
    hints = ("returns", "annotation") * (not isinstance(node, ast.AnnAssign))
    fields = (pair for pair in ast.iter_fields(node) if pair[0] not in (*hints, "kind"))
    plain = ((name, _plain(value, docstrings)) for name, value in fields)
    return type(node).__name__, [pair for pair in plain if pair[1] not in (None, [])]

"""What a Python file defines and imports, read from its syntax without running it."""

import ast
from collections.abc import Iterator

from msgspec import Struct

from lteam.agents.models.specs import Function, Variable
from lteam.protocol.errors import LteamError, suggest


class Signature(Struct, frozen=True):
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    takes_any: bool = False


def imports(tree: ast.Module) -> Iterator[str]:
    """The top-level names of the modules that it imports anywhere."""
    for node in _statements(tree, into_functions=True):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _statements(node: ast.AST, into_functions: bool) -> Iterator[ast.AST]:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield child
            if into_functions or not isinstance(child, ast.FunctionDef | ast.ClassDef):
                yield from _statements(child, into_functions)


def plain_definition(tree: ast.Module, function: Function) -> ast.FunctionDef | None:
    """The function's `def`, if nothing else in the file can give it other arguments."""
    name, bound = function.name.partition(".")[0], list[tuple[str, ast.AST]]()
    for node in _statements(tree, into_functions=False):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            bound.append((node.name, node))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            bound += [(alias.asname or alias.name, node) for alias in node.names]
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            leaves = (leaf for target in targets for leaf in ast.walk(target))
            bound += [(leaf.id, node) for leaf in leaves if isinstance(leaf, ast.Name)]
    nodes = [node for one, node in bound if one in (name, "*")]
    functions = [one for one, node in bound if isinstance(node, ast.FunctionDef)]
    if not nodes and not _makes_names(tree) and (near := suggest(name, functions)):
        raise LteamError(f"{function.file} has no function {name!r}.{near}")
    match nodes:
        case [*_, ast.FunctionDef(decorator_list=[]) as last] if last in tree.body:
            return last if name == function.name else None
    return None


def _makes_names(tree: ast.Module) -> bool:
    """Whether a module may define names that its source does not spell."""
    used = (getattr(node, "id", None) or getattr(node, "name", None) for node in ast.walk(tree))
    return not {"globals", "locals", "vars", "setattr", "exec", "__getattr__"}.isdisjoint(used)


def arguments_of(given: ast.arguments) -> list[Variable]:
    """A `def`'s arguments, in the form that a worker reports."""
    positional = [*given.posonlyargs, *given.args]
    first_default = len(positional) - len(given.defaults)
    return [
        *(
            Variable(one.arg, "POSITIONAL_ONLY" * (one in given.posonlyargs), n >= first_default)
            for n, one in enumerate(positional)
        ),
        *(
            Variable(one.arg, "", default is not None)
            for one, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
        ),
        *([Variable("", "VAR_KEYWORD", True)] if given.kwarg else []),
    ]


def signature_from(arguments: list[Variable]) -> Signature:
    for one in arguments:
        if one.kind == "POSITIONAL_ONLY" and not one.optional:
            raise LteamError(f"its argument {one.name!r} cannot be given by name. Remove the `/`.")
    named = [one for one in arguments if not one.kind.startswith(("VAR_", "POSITIONAL_ONLY"))]
    return Signature(
        tuple(one.name for one in named if not one.optional),
        tuple(one.name for one in named if one.optional),
        any(one.kind == "VAR_KEYWORD" for one in arguments),
    )

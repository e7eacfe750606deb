"""The sides of limits that are expressions."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from lteam.agents.rules.symbols import symbol
from lteam.deploy.teamfile.declared_names import DeclaredNames
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.expressions import Misshapen, Unrolled, names_in, numbers, parse
from lteam.protocol.problem.names import elements


def is_expression(side: str, known: Collection[str]) -> bool:
    """Tell one from a result's name, which may be "Max Load", "wall-stress" or "T (K)"."""
    if side in known or side.isidentifier():
        return False
    if re.search(r"^\[[-\d]|[*+<>=]|\b(abs|min|max|sum) *\(|\[-?\d+\]| [-/] ", side):
        return True
    with suppress(LteamError):
        parse(side)
        return "(" not in side[1:] and (
            any(name in known for name in names_in(side)) or bool(re.search(r"^-|/ *\d", side))
        )
    return False


def check_expression(
    text: str,
    inputs: Collection[str],
    declared: DeclaredNames,
    code: Sequence[Path],
    all_cases: bool,
) -> None:
    """Raise at any mistake that shows without a call. A name that is no input is a result."""

    def look_up(name: str) -> Unrolled:
        rows = declared.rows(name) if declared.is_catalog(name) else None
        count = declared.counts.get(name)
        if all_cases and name in declared.varying:
            count = (count or 1) * len(declared.cases)
        found: list[Unrolled] = [
            symbol(one, rows, declared.is_text(name)) for one in elements(name, count)
        ]
        return found if count else found[0]

    names = names_in(text)
    results = [name for name in names if name not in inputs]
    for name in (name for name in results if name not in declared.names):
        # A name that the model's code never spells is a slip, if the team has one much like it.
        near = suggest(name, declared.names)
        if near and code and not any(name.encode() in path.read_bytes() for path in code):
            raise LteamError(f"{name!r} is no input, and its model has no such result.{near}")
    if not any(declared.mistakes.under(f"parameters.{name}") for name in names):
        try:
            numbers(text, look_up)
        except Misshapen:  # only a call shows which results are lists
            if not results and not declared.producers.keys() & set(names):
                raise

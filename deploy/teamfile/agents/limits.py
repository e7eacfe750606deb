"""An agent's `limits` tables."""

import re
from collections.abc import Iterator
from itertools import pairwise

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.schema import LimitTable
from lteam.deploy.teamfile.values.numerals import numeral
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.limits import Limit, Sense

SENSES: tuple[Sense, ...] = ("min", "max", "equal")


def read_limits(place: str, tables: dict[str, LimitTable], mistakes: Mistakes) -> list[Limit]:
    limits: list[Limit] = []
    for name, table in tables.items():
        if not mistakes.under(f"{place}.{name}"):
            with mistakes.at(f"{place}.{name}"):
                limits += _limits(name, table)
    return limits


def _limits(name: str, table: LimitTable) -> Iterator[Limit]:
    """A table with both `min` and `max` is two limits, `name.min` and `name.max`."""
    bounds = {sense: bound for sense in SENSES if (bound := getattr(table, sense)) is not None}
    relax = table.relax if isinstance(table.relax, tuple) else (table.relax,)
    if not bounds:
        raise LteamError("needs `min`, `max` or `equal`.")
    if "equal" in bounds and (len(bounds) > 1 or relax):
        raise LteamError("has `equal`, so it takes no `min`, `max` or `relax`.")
    if table.tolerance and "equal" not in bounds:
        raise LteamError("has a `tolerance`, which only `equal` takes. Move the bound instead.")
    if len(bounds) > 1 and relax:
        raise LteamError("can relax only one side. Make two limits, with the same `of`.")
    if isinstance(table.min, float) and isinstance(table.max, float) and table.min > table.max:
        raise LteamError(f"its `min` of {table.min:g} is above its `max` of {table.max:g}.")
    for sense, given in bounds.items():
        bound = str(list(given)) if isinstance(given, tuple) else given  # which is an expression
        if isinstance(bound, str) and _is_quantity(bound):
            raise LteamError(
                f"its `{sense}` is the text {bound!r}. Write a bare number, in the agent's units."
            )
        steps = relax if isinstance(bound, str) else (bound, *relax)
        if any(a >= b if sense == "max" else a <= b for a, b in pairwise(steps)):
            way = "above" if sense == "max" else "below"
            raise LteamError(f"each bound in `relax` must be {way} the one before it.")
        full_name = name if len(bounds) == 1 else f"{name}.{sense}"
        scale = float(table.scale)
        yield Limit(full_name, table.of or name, sense, bound, relax, scale, table.tolerance)


def _is_quantity(bound: str) -> bool:
    """Whether it is a number as text, such as "25" or "25 kW", but not "1.1 * load"."""
    found = numeral(bound)
    return not re.match(r"[-+*/]", found.unit) if found else not bound

"""The search knows lists and cases by plain names: `pipe[3]`, `speed[cold]`, `head[cold][3]`."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

MAX_COUNT = 10_000  # elements of one list
MAX_CASES = 1_000
MAX_NAMES = 20_000  # inputs, outputs and limits of one agent, with every element and case

_LAST = re.compile(r"(.+)\[([^\[\]]+)\]", re.DOTALL)


def indexed(name: str, index: int | str) -> str:
    """An element of a list, or a value in a case. With no case, it is the name itself."""
    return name if index == "" else f"{name}[{index}]"


def elements(name: str, count: int | None) -> list[str]:
    return [name] if count is None else [indexed(name, n) for n in range(count)]


def spread(names: Iterable[str], lengths: Mapping[str, int]) -> tuple[str, ...]:
    """With the elements of each list in its place."""
    return tuple(one for name in names for one in elements(name, lengths.get(name)))


def split(name: str, cases: Collection[str]) -> tuple[str, str, int | None]:
    """The name that the team file has, the case and the element."""
    found = _LAST.fullmatch(name)
    if not found:
        return name, "", None
    stem, last = found.groups()
    if last.isdecimal() and (inner := _LAST.fullmatch(stem)) and inner[2] in cases:
        return inner[1], inner[2], int(last)
    if last in cases:
        return stem, last, None
    return (stem, "", int(last)) if last.isdecimal() else (name, "", None)


def stem(name: str) -> str:
    """Without any case or element."""
    return name.partition("[")[0] or name


def meant_by(name: str, among: Iterable[str]) -> list[str]:
    """The name itself, or else its elements and cases."""
    return [one for one in among if one == name or one.startswith(f"{name}[")]


def nested(values: Mapping[str, Any], cases: Sequence[str]) -> dict[str, Any]:
    """With the elements of each list as a list, and the values in each case as a dict."""
    for by_case in (False, True):
        groups: dict[str, dict[str, Any]] = {}
        for name, value in values.items():
            if found := _LAST.fullmatch(name):
                groups.setdefault(found[1], {})[found[2]] = value
        whole: dict[str, Any] = {}
        for name, group in groups.items():
            places = list(cases) if by_case else list(map(str, range(len(group))))
            if name not in values and group.keys() == set(places):
                ordered = {place: group[place] for place in places}
                whole[name] = ordered if by_case else list(ordered.values())
        owners = {indexed(name, place): name for name in whole for place in groups[name]}
        values = {owners.get(n, n): whole[owners[n]] if n in owners else values[n] for n in values}
    return dict(values)

"""Load cases: their values, from the team file or from a table, and who must run in each."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from lteam.agents.models.worker.rows import spellings
from lteam.deploy.teamfile.catalogs import read_catalog
from lteam.deploy.teamfile.domains import read_value
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.numerals import numeral
from lteam.deploy.teamfile.schema import CaseValue
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.names import MAX_CASES, MAX_COUNT, nested
from lteam.protocol.problem.parameters import Domain, Value

Cases = dict[str, dict[str, CaseValue]]
_UNIT = re.compile(r"\s*[\[(]([^\[(]*)[\])]$")
_ELEMENT = re.compile(r"\[\d+\]")


def read_case_table(path: Path, known: Collection[str]) -> tuple[Cases, dict[str, str]]:
    """A case for each row, which the first column names, and the units that the header gives.

    A title that is one of the `known` names but for its letter case or spaces means that name.
    """
    table, mistakes = read_catalog(path), Mistakes(path)
    by_key = {spellings(name)[0].casefold(): name for name in known}
    names, units = {}, {}
    for title, (_, unit) in table.types.items():
        if title not in table.key:
            found = _UNIT.search(title)
            bare = title[: found.start()] if found and not _ELEMENT.fullmatch(found[0]) else title
            name = _ELEMENT.sub("", bare)
            meant = name if name in known else by_key.get(spellings(name)[0].casefold(), name)
            names[title] = meant + bare[len(name) :]
            if unit := found[1] if found and bare != title else unit:
                units[meant] = unit
            mistakes.extend((f"case {row!r}", f"{gap}.") for row, gap in table.gaps(title).items())
    if table.namesakes:
        mistakes.add("", "two cases have one name. The first column must tell them apart.")
    mistakes.raise_any()
    cases: Cases = {}
    for case, cells in table.items():
        values = nested({name: cells[title] for title, name in names.items()}, ())
        cases[case] = {n: tuple(it) if isinstance(it, list) else it for n, it in values.items()}
    return cases, units


def check_cases(cases: Cases, required: Collection[str], mistakes: Mistakes) -> None:
    """Each must give every name but the `required` ones, whose requirement stands in."""
    if len(cases) > MAX_CASES:
        mistakes.add("cases", f"there are {len(cases):,}, over the limit of {MAX_CASES:,}.")
        mistakes.raise_any()
    firsts = {name: value for values in reversed(cases.values()) for name, value in values.items()}
    for case, values in cases.items():
        place = f"cases.{case}"
        if not re.fullmatch(r"[^\[\]\x00-\x1f]{1,100}", case):
            mistakes.add(place, "a case's name has 1 to 100 characters, and no [ or ].")
        for name, first in firsts.items():
            if name in values:
                count = len(value) if isinstance(value := values[name], tuple) else None
                if count != (len(first) if isinstance(first, tuple) else None):
                    mistakes.add(f"{place}.{name}", "must have as many elements in every case.")
                elif count and count > MAX_COUNT:
                    mistakes.add(f"{place}.{name}", f"is over the limit of {MAX_COUNT:,} elements.")
            elif name not in required and not mistakes.under(f"{place}.{name}"):
                # Of two spellings, the rarer is the slip.
                giving = [other for other in cases if name in cases[other]]
                if (near := suggest(name, values)) and 2 * len(giving) <= len(cases):
                    mistakes.add(f"cases.{giving[0]}.{name}", f"{case!r} has no such value.{near}")
                elif not any(
                    suggest(name, [other]) for other in values if other not in cases[giving[0]]
                ):
                    mistakes.add(place, f"needs {name!r}, as {giving[0]!r} has it.")


def case_value(given: Value, domain: Domain | None, unit: str, stated: str) -> Value:
    """In the team's `unit`. A bare number is in the `stated` one, if its table has that."""
    if domain is not None:
        return read_value(given, domain, stated)
    if not unit:
        return given
    if not numeral(given):
        raise LteamError(f"is in {unit}, so it must be a number, not {given!r:.80}.")
    number = read_value(given, Domain(unit=unit), stated)
    return given if number == given else number


def varying(
    starts: Collection[str], agents: Mapping[str, tuple[Collection[str], Collection[str]]]
) -> set[str]:
    """The names that have a value in each case: these, and the outputs that follow from them.

    `agents` has the inputs and outputs of those that take one case at a time.
    """
    found = set(starts)
    while fresh := {
        name
        for inputs, outputs in agents.values()
        if not found.isdisjoint(inputs)
        for name in outputs
        if name not in found
    }:
        found |= fresh
    return found

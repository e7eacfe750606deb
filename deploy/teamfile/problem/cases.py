"""Load cases: their values, from the team file or from a table, and who must run in each."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.schema import CaseValue
from lteam.deploy.teamfile.tables.records import read_open_records
from lteam.deploy.teamfile.values.domains import read_value
from lteam.deploy.teamfile.values.numerals import numeral
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.names import MAX_CASES, MAX_COUNT, nested
from lteam.protocol.problem.parameters import Domain, Value

Cases = dict[str, dict[str, CaseValue]]


def read_case_table(
    path: Path, known: Mapping[str, str], text: Collection[str]
) -> tuple[Cases, dict[str, str]]:
    """A case for each row, which the first column names, and the unit of each name's numbers."""
    records, units = read_open_records(path, known, text)
    cases: Cases = {}
    for record in records:
        values = nested(record.values, ()).items()
        cases[record.label] = {n: tuple(it) if isinstance(it, list) else it for n, it in values}
    return cases, units


def check_cases(cases: Cases, required: Collection[str], mistakes: Mistakes) -> None:
    """Each case must give every name but the `required` ones, whose requirement stands in."""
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


def case_value(given: Value, domain: Domain | None, unit: str) -> Value:
    """The value in the team's `unit`, and of its requirement's type if it has one."""
    if domain is not None:
        return read_value(given, domain)
    if not unit:
        return given
    if not numeral(given):
        raise LteamError(f"is in {unit}, so it must be a number, not {given!r:.80}.")
    number = read_value(given, Domain(unit=unit))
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

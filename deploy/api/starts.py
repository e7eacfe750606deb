"""The designs that a user gives: to start from, or to be judged."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from lteam.deploy.api.result_rows import flatten
from lteam.deploy.api.results import Result
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.tables.records import read_records
from lteam.deploy.teamfile.values.domains import chosen_value, read_value
from lteam.protocol.errors import LteamError, some_of, suggest
from lteam.protocol.problem.parameters import Domain, Value, Values
from lteam.protocol.problem.wiring import Wiring

MAX_STARTS = 1_000
MAX_START_VALUES = 1_000_000  # over all the problems of a run, since each carries them

Start = str | os.PathLike[str] | Mapping[str, object] | Result
_OF_RESULTS = ("id", "status", "stopped", "cost", "relaxed", "calls", "failures", "seconds")


def read_starts(given: Start | Sequence[Start], wiring: Wiring) -> tuple[Values, ...]:
    """Tables, dicts or results. A design may leave values out, and an empty one is passed over."""
    domains = {name: wiring.domains[name] for name in wiring.variables}
    others = {*_OF_RESULTS, *wiring.team_spec.requirements, *wiring.producer}
    starts = []
    for one in given if isinstance(given, list | tuple) else [given]:
        if isinstance(one, str | os.PathLike):
            records = read_records(
                Path(one), domains, kind="parameter", sparse=domains, others=others
            )
            mistakes, rows = Mistakes(Path(one)), [(f"row {it.row}, ", it.values) for it in records]
        elif isinstance(one, Result | Mapping):
            design = one.nearest if isinstance(one, Result) else one
            cells = dict(cell for name, value in design.items() for cell in flatten(name, value))
            mistakes, rows = Mistakes("the start"), [("", cells)]  # type: ignore[list-item]
        else:
            raise LteamError(f"A start is a table's path, a dict or a result, not {one!r:.80}.")
        starts += [_design(place, row, wiring, domains, others, mistakes) for place, row in rows]
        mistakes.raise_any()
    distinct = {
        tuple(start.items()): start for start in starts if any(map(_is_set, start.values()))
    }
    if not distinct:
        raise LteamError("The start holds no design.")
    if len(distinct) > MAX_STARTS:
        raise LteamError(f"There may be at most {MAX_STARTS:,} starts, not {len(distinct):,}.")
    return tuple(distinct.values())


def whole_design(starts: tuple[Values, ...], fixed: Values, wiring: Wiring) -> Values:
    """The one design to judge: what is fixed, else the start's value, else the default."""
    if len(starts) > 1:
        raise LteamError(f"One design can be judged at a time, but the start has {len(starts):,}.")
    defaults = {n: value for n in wiring.chosen if (value := wiring.domains[n].default) is not None}
    design = defaults | (starts[0] if starts else {}) | fixed
    if missing := [name for name in wiring.chosen if name not in design]:
        advice = f"Give --start FILE, or --fix {missing[0]}=..."
        raise LteamError(f"The design needs a value for {some_of(missing)}. {advice}")
    return design


def _design(
    place: str,
    row: Mapping[str, object],
    wiring: Wiring,
    domains: Mapping[str, Domain],
    others: set[str],
    mistakes: Mistakes,
) -> Values:
    design: Values = {}
    for name, given in row.items():
        with mistakes.at(f"{place}{name}"):
            if name in domains and (given is not None or "" in domains[name].choices):
                # What was assumed for a loop is only a first guess.
                read = read_value if name in wiring.feedback else chosen_value
                design[name] = read("" if given is None else given, domains[name])
            elif name not in domains and name not in others:
                raise LteamError(f"there is no such parameter.{suggest(name, domains)}")
    return design


def _is_set(value: Value) -> bool:
    return value != ""

"""Numbers, values and objectives, as people read them."""

import json
import re
import shlex
from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from lteam.deploy.reports.text.blocks import abridged, whole
from lteam.protocol.log.records import Began
from lteam.protocol.problem.names import elements, indexed, nested, stem
from lteam.protocol.problem.parameters import Value
from lteam.protocol.problem.team_spec import TeamSpec

_IN_FULL = 8  # elements of a list
_LONGEST, _LONGEST_OPENED = 200, 20_000  # characters of a goal's output


def number(value: Value) -> str:
    """Six significant digits, but every digit of a large whole amount."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return value or "none"
    if 1e5 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.6g}" if abs(value) >= 1e4 else f"{value + 0.0:.6g}"


def amount(value: float, among: float | None = None) -> str:
    """A cost. It has cents if it, or the total that it is listed with, is large enough."""
    size = abs(value if among is None else among)
    return f"{value + 0.0:,.2f}" if 100 <= size < 1e15 else number(value)


def percent(share: float) -> str:
    return f"{share:,.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quantity(value: Value, unit: str = "") -> str:
    return f"{number(value)} {unit}" if unit else number(value)


def titled(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def rounded(value: float) -> float:
    """For a chart, where further digits would only take room."""
    return float(f"{value:.8g}")


def listing(
    values: Mapping[str, Value],
    units: Mapping[str, str] | None = None,
    most: int | None = None,
    among: Container[str] = (),
) -> str:
    """The first `most` of them. A list counts as one value, unless it goes on `among` others."""
    shown, units = {}, units or {}
    for name, value in nested(values, ()).items():
        unit = units.get(name, "")
        if not isinstance(value, list):
            shown[name] = quantity(value, unit)
        elif indexed(name, len(value)) in among:
            shown |= {indexed(name, n): quantity(one, unit) for n, one in enumerate(value)}
        else:
            shown[name] = folded(value, unit)
    short = first_of([f"{name} = {text}" for name, text in shown.items()], most or len(shown))
    return abridged(str(short), ", ".join(f"{name} = {whole(it)}" for name, it in shown.items()))


def folded(values: Sequence[Value], unit: str = "") -> str:
    """A long list shows its ends, its length and its range."""
    shown = [number(value).replace(",", "") for value in values]
    every = quantity(f"[{', '.join(shown)}]", unit)
    if len(values) <= _IN_FULL:
        return every
    ends = quantity(f"[{', '.join([*shown[:3], '...', shown[-1]])}]", unit)
    numbers = [value for value in values if not isinstance(value, str | bool)]
    span = f", from {number(min(numbers))} to {number(max(numbers))}" if numbers else ""
    return abridged(f"{ends} ({counted(len(values), 'value')}{span})", every)


def first_of(items: Sequence[str], most: int, sentence: str = "{}", between: str = ", ") -> str:
    """A sentence around the first few items, and how many more there are."""
    more = f" and {len(items) - most:,} more" * (len(items) > most)
    short, every = between.join(items[:most]) + more, between.join(items)
    return abridged(sentence.format(short), sentence.format(every))


def json_value(value: object) -> str:
    """A goal's output, which may be of any length."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    short, longer = (
        text[:most] + f" and {len(text) - most:,} more characters" * (len(text) > most)
        for most in (_LONGEST, _LONGEST_OPENED)
    )
    return abridged(short, longer)


def units_of(team: Began | None) -> dict[str, str]:
    """The team's unit for each name that has one."""
    if team is None:
        return {}
    given = {name: domain.unit for name, domain in team.team_spec.requirements.items()}
    return with_lists(
        given | {n: unit for own in team.declarations for n, unit in own.units.items()}
    )


def with_lists(units: Mapping[str, str]) -> dict[str, str]:
    """A list has its elements' unit, and so has a list in one case."""
    owners = ((stem(name), name.rpartition("[")[0] or name, unit) for name, unit in units.items())
    return {name: unit for *names, unit in owners for name in names} | dict(units)


def objective(team_spec: TeamSpec) -> str:
    return team_spec.objective or "cost"


def attained(team_spec: TeamSpec, score: float) -> float:
    """The objective's value for a score, which is always minimized."""
    return team_spec.sign * score


def scored(team_spec: TeamSpec, score: float, units: Mapping[str, str] | None = None) -> str:
    """Such as "cost 6,332.66" or "range 412.5 km"."""
    return f"{objective(team_spec)} {in_objective(team_spec, attained(team_spec, score), units)}"


def in_objective(team_spec: TeamSpec, value: float, units: Mapping[str, str] | None = None) -> str:
    shown = number if team_spec.objective else amount
    return quantity(shown(value), (units or {}).get(objective(team_spec), ""))


def repeat_command(team_path: Path | str, agent: str, inputs: Mapping[str, Value]) -> str:
    """The command that repeats one call of a model."""
    written: dict[str, object] = {}
    for name, value in nested(inputs, ()).items():
        if not isinstance(value, list):
            written[name] = value
        elif any(re.search(r"""[,"'\s]""", str(one)) for one in value):
            written |= dict(zip(elements(name, len(value)), value, strict=True))
        else:
            written[name] = f"[{','.join(map(str, value))}]"
    settings = (word for name, value in written.items() for word in ("--set", f"{name}={value}"))
    return shlex.join(["lteam", "call", str(team_path), agent, *settings])

"""Numbers, values and objectives, as people read them."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from lteam.protocol.log.records import Began
from lteam.protocol.problem.names import elements, nested, stem
from lteam.protocol.problem.parameters import Value
from lteam.protocol.problem.team_spec import TeamSpec

_IN_FULL = 8  # elements of a list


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


def listing(values: Mapping[str, Value], units: Mapping[str, str] | None = None) -> str:
    """A whole list counts as one value."""
    shown = (
        (
            name,
            (folded if isinstance(value, list) else quantity)(value, (units or {}).get(name, "")),
        )
        for name, value in nested(values, ()).items()
    )
    return ", ".join(f"{name} = {text}" for name, text in shown)


def folded(values: Sequence[Value], unit: str = "") -> str:
    """A long list shows its ends, its length and its range."""
    shown, long = [number(value).replace(",", "") for value in values], len(values) > _IN_FULL
    said = quantity(f"[{', '.join([*shown[:3], '...', shown[-1]] if long else shown)}]", unit)
    if not long:
        return said
    numbers = [value for value in values if not isinstance(value, str | bool)]
    span = f", from {number(min(numbers))} to {number(max(numbers))}" if numbers else ""
    return f"{said} ({counted(len(values), 'value')}{span})"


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


def scored(team_spec: TeamSpec, score: float) -> str:
    """Such as "cost 6,332.66" or "range 412.5"."""
    shown = number if team_spec.objective else amount
    return f"{objective(team_spec)} {shown(attained(team_spec, score))}"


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

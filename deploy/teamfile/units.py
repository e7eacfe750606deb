"""Units, reduced to a factor and an offset. pint loads only when two spellings differ."""

import math
import re
import warnings
from functools import cache
from typing import Any

from lteam.agents.spec import Conversion
from lteam.protocol.errors import LteamError

SAME: Conversion = (1.0, 0.0)
_FAR = 2.0**30  # a value beside which any offset is small
_BARE_POWER = re.compile(r"\b([kdcm]?m|in|ft|s)([234])\b")  # m3/h
_POWER = re.compile(r"(?:\^|\*\*) *\(?-?\d(?:\.\d+)?\)?(?! *(?:\^|\*\*|\d))")
_TRADE_UNITS = (
    "gpm = gallon / minute = GPM",
    "cfm = foot ** 3 / minute = CFM",
    "@alias revolutions_per_minute = RPM",
    "Nm = newton * meter",  # to pint, a yarn count
)


@cache
def conversion(source: str, target: str) -> Conversion:
    if source == target:
        return SAME
    registry, units = _registry(), (parse_unit(source), parse_unit(target))

    def convert(number: float) -> float:
        return float(registry.Quantity(number, units[0]).to(units[1]).magnitude)

    refusal = f"{source!r} cannot be converted to {target!r}"
    try:
        with warnings.catch_warnings(action="ignore"):  # decibels take the logarithm of 0
            offset, one = convert(0.0), convert(1.0)
        factor = (convert(_FAR) - offset) / _FAR
    except (TypeError, ValueError, ArithmeticError):
        kinds = " and ".join(dict.fromkeys(str(unit.dimensionality) for unit in units))
        hint = " For temperatures, write degC and degF." if {source, target} & {"C", "F"} else ""
        raise LteamError(f"{refusal} ({kinds}).{hint}") from None
    if not math.isclose(one, factor + offset, rel_tol=1e-9):
        raise LteamError(f"{refusal} by a factor and an offset.")
    # pint takes a radian for 1, so it would make 60 rpm 6.28 Hz.
    roots = [dict(registry.Quantity(1, unit).to_root_units().unit_items()) for unit in units]
    if roots[0].get("radian") != roots[1].get("radian"):
        raise LteamError(f"{refusal}: only one holds an angle. Use rpm, rps or rad/s for both.")
    return tidy(factor), float(f"{offset:.13g}")


def tidy(number: float) -> float:
    """Without the binary noise of a conversion: an inch is 25.4 mm."""
    return float(f"{number:.15g}")


def parse_unit(unit: str) -> Any:
    # pint computes powers of any size, so it gets only small ones.
    if len(unit) <= 60 and not re.search(r"\^|\*\*", _POWER.sub("", unit)):
        try:
            return _registry().parse_units(_BARE_POWER.sub(r"\1**\2", unit))
        except Exception:  # its parser raises errors of many kinds
            pass
    raise LteamError(f"{unit[:60]!r} is not a known unit.")


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for definition in _TRADE_UNITS:
        registry.define(definition)
    return registry

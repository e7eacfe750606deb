"""Units, reduced to a factor and an offset. pint loads only for what it was never asked before."""

import math
import re
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from lteam.agents.spec import Conversion
from lteam.deploy.teamfile.values.numerals import CURRENCY, same_money
from lteam.deploy.teamfile.values.user_cache import UserCache
from lteam.protocol.errors import LteamError
from lteam.protocol.files import digest

SAME: Conversion = (1.0, 0.0)
_FAR = 2.0**30  # a value beside which any offset is small
_LONGEST = 60  # characters in a unit
_BARE_POWER = re.compile(r"\b([kdcm]?m|in|ft|s)([234])\b")  # m3/h
_POWER = re.compile(r"(?:\^|\*\*) *\(?-?\d(?:\.\d+)?\)?(?! *(?:\^|\*\*|\d))")
_TRADE_UNITS = (
    "gpm = gallon / minute = GPM",
    "cfm = foot ** 3 / minute = CFM",
    "@alias revolutions_per_minute = RPM",
    "Nm = newton * meter",  # to pint, a yarn count
    "MMBtu = 1e6 * Btu = MMBTU = mmBtu",
    "MBH = 1e3 * Btu / hour",
    "PS = metric_horsepower",  # to pint, petasiemens
)
# What pint reads one way, and a trade another.
_AMBIGUOUS = {
    r"(?i:[km]{0,2}(?:bbl|barrel)s?)": "oil_barrel (42 gallons) or beer_barrel (31)",
    r"(?i:mbtu)": "kBtu (a thousand) or MMBtu (a million)",
    r"(?i:tons?)|mt|MT": "tonne, short_ton, long_ton or refrigeration_ton",
    r"[mM](?:lbs?|gal)": "klb or kgal for thousands, or the number in full",
    r"(?i:mils?)": "thou, mm or mrad",
    r"(?i:cwt)": "US_cwt (100 lb) or UK_cwt (112 lb)",
}
# Data sheets print these in any case. None has a twin, as mW has in MW.
_ANY_CASE = {
    unit.casefold(): unit
    for unit in (
        *("kW", "kWh", "kVA", "kV", "kN", "kNm", "kPa", "kJ", "kg", "km", "kHz", "Hz", "mm", "cm"),
        *("bar", "psi", "hp", "lb", "lbs", "lbf", "oz", "ft", "in", "rpm", "Btu", "kBtu", "GPa"),
    )
} | {"mpa": "MPa"}
_AS_WRITTEN = ("mPa", "kn", "kG", "Mm", "mM")  # other units than their look-alikes above
_SIGNS = {'"': "in", "''": "in", "\u2033": "in", "\u201d": "in", "'": "ft", "°": "deg"}
_WORD = re.compile(r"[A-Za-z_]+")


@cache
def conversion(source: str, target: str) -> Conversion:
    if _spelt(source) == _spelt(target) or same_money(source, target):
        return SAME
    if CURRENCY.match(source) or CURRENCY.match(target):
        raise LteamError(f"{source!r} cannot be converted to {target!r}.")
    # From bbl/d to bbl/h, it does not matter which barrel is meant.
    for word in sorted(set(_WORD.findall(_spelt(source))) ^ set(_WORD.findall(_spelt(target)))):
        for pattern, choices in _AMBIGUOUS.items():
            if re.fullmatch(pattern, word):
                raise LteamError(f"{word!r} differs from trade to trade. Write {choices}.")
    check_unit(source)
    check_unit(target)
    answer = _conversions(source, target)
    if isinstance(answer, str):
        raise LteamError(answer)
    return answer


def conversion_if_any(source: str, target: str) -> Conversion | None:
    try:
        return conversion(source, target) if source and target else None
    except LteamError:
        return None


def tidy(number: float) -> float:
    """Round off the binary noise of a conversion, so that an inch is 25.4 mm."""
    return float(f"{number:.15g}")


def check_unit(unit: str) -> None:
    if not is_unit(unit):
        raise LteamError(f"{unit[:_LONGEST]!r} is not a known unit.")


def is_unit(text: str) -> bool:
    if _spelt(text) in _ANY_CASE.values():  # the commonest need no pint
        return True
    # pint computes powers of any size, so it gets only small ones.
    small = len(text) <= _LONGEST and not re.search(r"\^|\*\*", _POWER.sub("", text))
    return small and _known(text)


def _spelt(unit: str) -> str:
    """The unit as pint spells it: `KW` is kW, and `in.` and `"` are in."""
    unit = _SIGNS.get(unit, unit.removesuffix("."))
    unit = re.sub(r"(?<=metric) |(?<=short) |(?<=long) ", "_", re.sub(r"^/", "1/", unit))
    return _WORD.sub(
        lambda word: word[0] if word[0] in _AS_WRITTEN else _ANY_CASE.get(word[0].lower(), word[0]),
        unit,
    )


def _convert_by_pint(source: str, target: str) -> Conversion | str:
    """The conversion, or why there is none."""
    registry, units = _registry(), (_parse(source), _parse(target))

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
        return f"{refusal} ({kinds}).{hint}"
    if not math.isclose(one, factor + offset, rel_tol=1e-9):
        return f"{refusal} by a factor and an offset."
    # pint takes a radian for 1, so it would make 60 rpm 6.28 Hz.
    roots = [dict(registry.Quantity(1, unit).to_root_units().unit_items()) for unit in units]
    if roots[0].get("radian") != roots[1].get("radian"):
        return f"{refusal}: only one holds an angle. Use rpm, rps or rad/s for both."
    return tidy(factor), float(f"{offset:.13g}")


def _known_to_pint(unit: str) -> bool:
    _registry()  # its own failure is no answer
    try:
        _parse(unit)
    except Exception:  # its parser raises errors of many kinds
        return False
    return True


def _parse(unit: str) -> Any:
    return _registry().parse_units(_BARE_POWER.sub(r"\1**\2", _spelt(unit)))


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for definition in _TRADE_UNITS:
        registry.define(definition)
    return registry


@cache
def _version() -> str:
    from importlib.metadata import version

    return f"{version('pint')} {digest(Path(__file__))}"


# Importing pint and reading its definitions takes longer than many a whole run.
_conversions = UserCache("conversions", _convert_by_pint, _version)
_known = UserCache("units", _known_to_pint, _version)

"""The tables that give a name its values, and single values read against them."""

import logging
import math
import os
import unicodedata
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.schema import DomainTable, ParameterTable
from lteam.deploy.teamfile.values.numerals import CURRENCY, numeral
from lteam.deploy.teamfile.values.units import SAME, conversion, tidy
from lteam.protocol.errors import LteamError
from lteam.protocol.goals.classes import misfit
from lteam.protocol.problem.parameters import Domain, Value, Values

MOST_STEPS = 10**12

log = logging.getLogger("lteam")


def read_domain(place: str, table: DomainTable, mistakes: Mistakes) -> Domain:
    """After a mistake the result is a stand-in, so that the rest of the file can be checked."""
    try:
        domain = _domain(table)
    except LteamError as error:
        if not mistakes.under(place):
            mistakes.add(place, str(error))
        return Domain(0.0, 1.0, unit=table.unit)
    if isinstance(table, ParameterTable):
        domain = replace(domain, supply=table.supply)
        if not domain.choices and domain.low == domain.high:
            domain = replace(domain, step=0.0, choices=(domain.nearest(domain.low),))
    return with_default(place, table, domain, mistakes)


def with_default(place: str, table: DomainTable, domain: Domain, mistakes: Mistakes) -> Domain:
    if table.default is None or mistakes.under(place):
        return domain
    try:
        # A requirement's range only serves for sampling.
        read = chosen_value if isinstance(table, ParameterTable) else read_value
        value = read(table.default, domain)
    except LteamError as error:
        mistakes.add(f"{place}.default", str(error))
        return domain
    return replace(domain, default=value)


def chosen_value(given: object, domain: Domain) -> Value:
    """Like `read_value`, but a design must lie in its parameters' ranges, and on their steps."""
    value = read_value(given, domain)
    return value if domain.choices else _within(float(value), domain)


def _within(number: float, domain: Domain) -> Value:
    near = domain.nearest(number)
    if math.isclose(float(near), number):
        return near
    if domain.low <= number <= domain.high:
        raise LteamError(f"{number:.12g} is not one of its steps. Did you mean {near:.12g}?")
    raise LteamError(f"{number:.12g} is outside its range, {domain.low:g} to {domain.high:g}.")


def _domain(table: DomainTable) -> Domain:
    if table.text is True:
        if table.choices or table.range or table.step or table.integer or table.unit:
            raise LteamError("is `text`, so it takes only a `default`.")
        return Domain(text=True)
    if table.choices:
        if table.range or table.step or table.integer:
            raise LteamError("has `choices`, so it takes no `range`, `step` or `integer`.")
        domain = Domain(choices=tuple(dict.fromkeys(table.choices)), unit=table.unit)
        if table.unit and not domain.numeric:
            raise LteamError("has a `unit`, but its choices are not numbers.")
        return domain
    if table.range:
        low, high = table.range
    elif isinstance(table.default, int | float) and not isinstance(table.default, bool):
        if isinstance(table, ParameterTable):
            raise LteamError("needs a `range`. A value that is fixed goes under [requirements].")
        low = high = float(table.default)
    else:
        raise LteamError("needs `range = [low, high]` or `choices = [...]`.")
    if low > high or not math.isfinite(high - low):
        raise LteamError(f"its range must run from low to high, not from {low:g} to {high:g}.")
    step = table.step or float(table.integer)
    if table.integer:
        low, high = float(math.ceil(low)), float(math.floor(high))
        if step % 1 or low > high:
            raise LteamError("is `integer`, but its range and step do not give whole numbers.")
    if step and (high - low) / step > MOST_STEPS:
        raise LteamError(f"has more than {MOST_STEPS:.0e} values. Make it continuous.")
    return Domain(low, high, step, unit=table.unit)


def narrow(place: str, listed: tuple[Value, ...], whole: Domain, mistakes: Mistakes) -> Domain:
    """A requirement within a named range: its two ends, or some of its choices."""
    try:
        values = tuple(read_value(value, whole) for value in listed)
        if whole.text:
            raise LteamError("is `text`, so it has no range.")
        if whole.choices:
            return replace(whole, choices=values)
        if len(values) != 2 or float(values[0]) > float(values[1]):
            raise LteamError("must be [low, high].")
    except LteamError as error:
        mistakes.add(place, str(error))
        return whole
    return replace(whole, low=float(values[0]), high=float(values[1]))


def is_whole(domain: Domain) -> bool:
    if domain.choices:
        return all(type(choice) is int for choice in domain.choices)
    return bool(domain.step) and domain.step % 1 == 0 and domain.low % 1 == 0


def read_value(given: object, domain: Domain, unit: str = "", marks: str = "") -> Value:
    """What a user gave, in the domain's unit and type. A number may lie outside its range.

    `unit` is for a number that brings none of its own, and `marks` is as in `Numeral.value`.
    """
    if hasattr(given, "magnitude") and hasattr(given, "units"):  # a quantity of pint's
        unit, given = str(given.units), given.magnitude
    if hasattr(given, "item") and getattr(given, "size", 0) == 1:
        given = given.item()
    if domain.text:
        return _text(given)
    if not domain.numeric:
        return _choice(given, domain)
    found = numeral(given)
    if not found:
        raise LteamError("is empty." if given == "" else f"must be a number, not {given!r:.80}.")
    number = found.value(marks)
    unit = found.marking_under(unit or domain.unit) or unit
    if unit and (domain.unit or not CURRENCY.fullmatch(unit)):
        if not domain.unit and unit != "%":
            raise LteamError(f"is given in {unit!r:.80}, but the team file gives it no `unit`.")
        factor, offset = change = conversion(unit, domain.unit)
        number = number if change == SAME else tidy(number * factor + offset)
        if not math.isfinite(number):
            raise LteamError("is too large.")
    if domain.choices:
        near = domain.nearest(number)
        return near if math.isclose(float(near), number) else _choice(number, domain)
    if is_whole(domain) and number.is_integer() and abs(number) < 2**53:
        return int(number)
    if domain.step == 1 and is_whole(domain):
        raise LteamError(f"must be a whole number, not {number:g}.")
    return number


def remark_on_ranges(
    domains: Mapping[str, Domain], given: Sequence[tuple[str, Values]], kind: str
) -> None:
    """A number outside its range is allowed, but is often in another unit than the team's.

    `given` holds the label and the values of each problem, or whatever else `kind` names.
    """
    for name, domain in domains.items():
        if domain.choices or domain.low == domain.high:
            continue
        outside = [
            (label, values[name])
            for label, values in given
            if name in values and not domain.low <= float(values[name]) <= domain.high
        ]
        if outside:
            (label, value), unit = outside[0], f" {domain.unit}".rstrip()
            where = f" in {kind} {label!r}" * (len(given) > 1)
            others = f", as in {len(outside) - 1:,} more" * (len(outside) > 1)
            log.warning(
                f"{name} is {value:.12g}{unit}{where}: outside its range, "
                f"{domain.low:g} to {domain.high:g}{unit}{others}."
            )


def _text(given: object) -> str:
    if isinstance(given, os.PathLike):
        return os.fsdecode(given)
    if not isinstance(given, str | int | float):
        raise LteamError(f"must be text, not {given!r:.80}.")
    return f"{given:.15g}" if isinstance(given, float) else str(given)


class ChoiceIndex:
    """Finds a choice as it is spelt or, if only one fits, in any Unicode form or letter case."""

    def __init__(self, choices: Sequence[Value]) -> None:
        self._choices = choices
        self._by_fold: dict[Callable[[str], str], dict[str, list[Value]]] = {}

    def find(self, given: object) -> Value | None:
        for fold in (str, _composed, _folded):
            if fold not in self._by_fold:
                index = self._by_fold[fold] = {}
                for choice in self._choices:
                    index.setdefault(fold(str(choice)), []).append(choice)
            if len(same := self._by_fold[fold].get(fold(_spelling(given)), [])) == 1:
                return same[0]
        return None


def _choice(given: object, domain: Domain) -> Value:
    if (found := ChoiceIndex(domain.choices).find(given)) is not None:
        return found
    raise LteamError(why_no_choice(given, domain))


def why_no_choice(given: object, domain: Domain) -> str:
    named = replace(domain, choices=tuple(one for one in domain.choices if one != ""))
    return misfit(text, named) if (text := _spelling(given)) else "is empty."


def _spelling(given: object) -> str:
    return f"{given:.15g}" if isinstance(given, float) else str(given).strip()


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()

"""Number formats that change what a cell says: `85%`, `007`, `M8`, `5.5 kW`, `€ 950`."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct

from lteam.deploy.teamfile.values.numerals import Formatted
from lteam.deploy.teamfile.values.units import tidy

# ECMA-376, part 1, 18.8.31. Colours, locales, padding and fills show nothing.
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].'
    r"|(?P<digits>(?i:general)|@|[0#?.][0#?.,]*(?:[eE][-+]0+|(?:\\? \?+)?/[?\d]+)?)|(?P<plain>.)",
    re.DOTALL,
)


class Format(Struct, frozen=True):
    digits: tuple[str, ...]  # each run of placeholders
    literals: tuple[str, ...]  # before, between and after those
    percent: bool

    @property
    def adds_meaning(self) -> bool:
        """Whether it does more than round and group."""
        return any(map(str.strip, self.literals)) or self.digits[0].startswith("00")


@lru_cache(maxsize=1024)
def parse_format(code: str) -> Format | None:
    """The format of positive numbers. None for dates, and for formats that scale or choose."""
    digits, literals, percent = list[str](), [""], False
    for token in _TOKEN.finditer(code):
        if token[0] == ";":
            break
        if re.match(r"\[[<>=]|[dhmsyDHMSY]$", token[0]) or (token["digits"] or "").endswith(","):
            return None
        if token["digits"]:
            digits.append(token["digits"])
            literals.append("")
        elif token.lastgroup:
            literals[-1] += token[token.lastgroup]
            percent |= token[0] == "%"
    return Format(tuple(digits), tuple(literals), percent) if digits else None


@lru_cache(maxsize=4096)
def shown(number: float, form: Format) -> float | Formatted:
    """A number as the user sees it, but never rounded or grouped."""
    value = tidy(number * 100) if form.percent else number
    if len(form.digits) == 1:
        runs = [_digits(abs(value), form.digits[0])]
    elif value.is_integer() and not "".join(form.digits).strip("0#"):  # 000-0000
        runs = _spread(f"{abs(value):.0f}", form.digits)
    else:
        return number
    parts = (run + literal for run, literal in zip(runs, form.literals[1:], strict=True))
    cell = Formatted("-" * (value < 0) + (form.literals[0] + "".join(parts)).strip())
    cell.number = value
    return cell


def _digits(number: float, placeholders: str) -> str:
    if "/" in placeholders and (exact := Fraction(number)).denominator <= 64:
        units, part = divmod(exact, 1)
        return " ".join(str(one) for one in (units, part) if one) or "0"
    least_whole, _, least_decimals = re.split("[eE]", placeholders)[0].partition(".")
    whole, _, decimals = f"{Decimal(f'{number:.15g}'):f}".partition(".")
    decimals = decimals.ljust(least_decimals.count("0"), "0")
    return f"{whole.zfill(least_whole.count('0'))}.{decimals}".rstrip(".")


def _spread(digits: str, placeholders: tuple[str, ...]) -> list[str]:
    """Digits fill the runs from the right, and the first takes all that are left."""
    digits, runs = digits.zfill("".join(placeholders).count("0")), []
    for run in reversed(placeholders[1:]):
        runs.append(digits[-len(run) :])
        digits = digits[: -len(run)]
    return [digits, *reversed(runs)]

"""Placeholders, in a program's input files and arguments."""

from __future__ import annotations

import re
from codecs import BOM_UTF16_BE

from .failures import FailedCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Table = dict[str, Any]

WIDTH = 20  # characters of a number: all that CalculiX reads
PLAIN = ".13g"  # so many digits always fit
# name[index].column:format
PLACEHOLDER = r"\{\{\s*([\w-]+)((?:\[\d+\])*)(?:\.([^{}:]+?))?\s*(?::([^{}]*?)\s*)?\}\}"


class Deck:
    """A template file. All but its placeholders passes through unchanged, byte for byte."""

    def __init__(self, file: str, encoding: str) -> None:
        with open(file, "rb") as stream:
            data = stream.read()
        if encoding.lower() == "utf-16":  # which Python would write back in its own byte order
            encoding += "-be" if data.startswith(BOM_UTF16_BE) else "-le"
        self.text, self._encoding = data.decode(encoding, "surrogateescape"), encoding

    def filled(self, inputs: Table) -> bytes:
        try:
            return fill(self.text, inputs).encode(self._encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            text = error.object[error.start : error.end]
            raise FailedCall(
                f"{text!r} cannot be written in {self._encoding}. Save the template as UTF-8."
            ) from None


def placeholders(texts: Iterable[str]) -> list[re.Match[str]]:
    """One match for each that differs. Its groups are the name, indices, column and format."""
    found = (one for text in texts for one in re.finditer(PLACEHOLDER, text))
    return list({one.groups(): one for one in found}.values())


def fill(template: str, inputs: Table) -> str:
    def text(found: re.Match[str]) -> str:
        name, indices, column, form = found.groups()
        value = inputs[name]
        for index in map(int, re.findall(r"\d+", indices)):
            if not isinstance(value, list):
                raise FailedCall(f"{name!r} is not a list")
            if index >= len(value):
                raise FailedCall(f"{name!r} has {len(value)} elements, which count from 0")
            value = value[index]
        return _written(value, column, form)

    return re.sub(PLACEHOLDER, text, template)


def shortened(number: float) -> str:
    """With all its digits, or as many as fit."""
    text, digits = repr(number), 16
    while len(text) > WIDTH:
        text, digits = f"{number:.{digits}g}", digits - 1
    return text


def _written(value: Any, column: str | None, form: str | None) -> str:
    if isinstance(value, list):
        between = "\n" if value and isinstance(value[0], list) else " "
        return between.join(_written(one, column, form) for one in value)
    if value is None:  # no row of an optional catalogue
        value = 0 if column else "none"
    elif isinstance(value, dict):
        value = value[column] if column else value.name  # type: ignore[attr-defined]
    elif column:
        raise FailedCall("it is not a catalogue")
    return shortened(value) if isinstance(value, float) and not form else format(value, form or "")

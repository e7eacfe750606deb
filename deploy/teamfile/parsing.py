"""From TOML text to the types of `schema`. msgspec alone would stop at the first mistake."""

import math
import re
import tomllib
from contextlib import suppress
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import NODEFAULT, Struct

from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.protocol.errors import suggest

MAX_NESTING = 32
_LONG_KEY = re.compile(rf"(?:\.[^.,=\n]++){{{4 * MAX_NESTING}}}")  # takes tomllib quadratic time
_SPELLINGS = {"catalogue": "catalog", "maximise": "maximize", "minimise": "minimize"}
_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}

Names = str | tuple[str, ...]  # one name needs no list around it


def listed(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def parse(mistakes: Mistakes) -> dict[str, Any]:
    """The file's tables. Nothing can be said of a file that is not TOML, so that raises."""
    raw: dict[str, Any] = {}
    try:
        if _LONG_KEY.search(mistakes.toml):
            raise RecursionError
        raw = tomllib.loads(mistakes.toml.replace("\N{NO-BREAK SPACE}", " "))
        _check_values(raw, "", 0, mistakes)
    except RecursionError:
        mistakes.add("", f"it is nested deeper than the limit of {MAX_NESTING} levels.")
        mistakes.raise_any()
    except ValueError as error:
        where = re.search(r"at line (\d+)", str(error))
        line = mistakes.toml.split("\n")[int(where[1]) - 1].strip()[:200] if where else ""
        hint = "\nUse straight quotes." if set(line) & set("\u201c\u201d\u2018\u2019") else ""
        mistakes.add("", f"this is not TOML: {error}\n    {line}{hint}".rstrip())
        mistakes.raise_any()
    return raw


def _check_values(raw: Any, place: str, depth: int, mistakes: Mistakes) -> None:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(raw, dict):
        for key, item in raw.items():
            _check_values(item, _inside(place, key), depth + 1, mistakes)
    elif isinstance(raw, list):
        for item in raw:
            _check_values(item, place, depth + 1, mistakes)
    elif isinstance(raw, float) and not math.isfinite(raw):
        mistakes.add(place, f"must be a finite number, not {raw}.")
    elif isinstance(raw, int) and abs(raw) >= 1 << 63:
        mistakes.add(place, "is too large for a whole number. Write it with an exponent.")
    elif isinstance(raw, str) and "\0" in raw:
        mistakes.add(place, "holds a NUL character.")
        mistakes.raise_any()


def conform(raw: Any, kind: Any, place: str, mistakes: Mistakes) -> Any:
    """`raw` as a `kind`, less the pieces that are wrong; NODEFAULT if nothing can be kept."""
    for option in _options(kind):
        origin, arguments = get_origin(option), get_args(option)
        if isinstance(raw, dict) and _is_table(option):
            return _table(raw, option, place, mistakes)
        if isinstance(raw, dict) and origin is dict:
            entries = {
                key: conform(item, arguments[1], _inside(place, key), mistakes)
                for key, item in raw.items()
            }
            return {key: item for key, item in entries.items() if item is not NODEFAULT}
        if origin is tuple and (_is_table(arguments[0]) or get_origin(arguments[0]) is Literal):
            items = [
                conform(item, arguments[0], f"{place}[{index}]", mistakes)
                for index, item in enumerate(raw if isinstance(raw, list) else [raw])
            ]
            return tuple(item for item in items if item is not NODEFAULT)
        if isinstance(raw, str) and origin is Literal:
            if _keyword(raw) in arguments:
                return _keyword(raw)
            near = suggest(raw, arguments) or f" Use one of {', '.join(arguments)}."
            mistakes.add(place, f"cannot be {raw!r}.{near}")
            return NODEFAULT
    try:
        return raw if kind is Any else msgspec.convert(raw, kind)
    except msgspec.ValidationError as error:
        mistakes.add(place, _in_plain_words(str(error), raw))
    if _is_table(kind):  # an empty one, so that those who name it are not blamed as well
        with suppress(TypeError):
            return kind()
    return NODEFAULT


def _table(raw: dict[str, Any], kind: Any, place: str, mistakes: Mistakes) -> Any:
    fields, values = _fields(kind), {}
    for written, item in raw.items():
        key = _keyword(written)
        if key not in fields:
            near = suggest(key, fields)
            hint = near or f" The keys here are {', '.join(fields)}."
            mistakes.add(_inside(place, written), f"unknown key.{hint}")
            if not near or (key := near.split("'")[1]) in raw:
                continue
            # Read it as what was probably meant, so that one slip is one mistake.
            value = conform(item, fields[key].type, "", Mistakes(""))
            mistakes.silence(_inside(place, key))
        else:
            if fields[key].name in values:
                mistakes.add(_inside(place, written), f"`{key}` is given twice.")
            value = conform(item, fields[key].type, _inside(place, key), mistakes)
        if value is not NODEFAULT:
            values[fields[key].name] = value
    missing = [key for key, field in fields.items() if field.required and field.name not in values]
    for key in missing:
        if not mistakes.under(_inside(place, key)):
            mistakes.add(place, f"needs `{key}`.")
    return NODEFAULT if missing else kind(**values)


@cache
def _fields(kind: type[Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(kind)}


def _options(kind: Any) -> list[Any]:
    if get_origin(kind) is Annotated:
        return _options(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [option for member in get_args(kind) for option in _options(member)]
    return [kind]


def _is_table(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Struct)


def _keyword(text: str) -> str:
    key = re.sub("[ -]", "_", text.strip().casefold())
    return _SPELLINGS.get(key, key)


def _inside(place: str, key: str) -> str:
    return f"{place}.{key}" if place else key


def _in_plain_words(complaint: str, raw: Any) -> str:
    def words(types: re.Match[str]) -> str:
        return " or ".join(_WORDS.get(one, one) for one in types[1].split(" | ") if one != "null")

    wanted = re.sub("`(.*?)`", words, re.split(", got| - at", complaint)[0])
    return f"{wanted.replace('Expected', 'must be', 1)}, not {raw!r:.80}."

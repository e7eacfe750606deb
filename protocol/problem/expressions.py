"""From an expression as a user writes it to formulas over plain names.

A formula is an expression too, with no list or case in it. It reads a name by `value(name,
column)`. A condition becomes a margin, which is at least zero exactly where the condition holds, so
that a search can tell how near it is. `agents/rules/formulas.py` has the functions that they call.
"""

import ast
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import NO_ROW, Value

MAX_LENGTH = 4_000  # characters of an expression
MAX_DEPTH = 100
MAX_UNROLLED = 20_000_000  # characters of all that it unrolls to, on the way included
FUNCTIONS = ("abs", "min", "max", "sum")
_CONSTANTS = {"true": True, "false": False, "none": None}
_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/",
    ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
}  # fmt: skip
# How far a comparison may be missed, relative to its sides. Sums of listed numbers leave rounding
# errors. A continuous value can be moved to meet an inequality exactly, but not an equality.
_ROUNDING, _EQUALITY = 1e-12, 1e-9

Kind = Literal["number", "text", "row", "condition"]


class Misshapen(LteamError):
    """The expression would do with lists of other lengths."""


@dataclass(frozen=True)
class Formula:
    source: str
    kind: Kind
    continuous: bool = False  # it names a continuous parameter
    name: str = ""  # if it is just a name
    choices: Collection[Value] = ()  # of that name, or a constant's one value
    column: Callable[[str], "Formula"] | None = None  # of that name's catalogue
    conjuncts: tuple["Formula", ...] = ()  # if it holds where all of these do
    gap: str = ""  # if it is an equality of numbers: the difference of its sides


Unrolled = Formula | list["Unrolled"] | dict[str, "Unrolled"]  # a dict is by case


def reading(name: str, column: str = "") -> str:
    return f"value({name!r}, {column!r})"


@lru_cache(maxsize=1024)
def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise LteamError(f"it is longer than the limit of {MAX_LENGTH:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(" ".join(text.split("\n")).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        why = getattr(error, "msg", "it is nested too deeply")
        hint = " Compare with ==, <=, >= or !=." if "=" in text else ""
        raise LteamError(f"{text[:80]!r} is not an expression: {why}.{hint}") from None


@lru_cache(maxsize=1024)
def names_in(text: str) -> tuple[str, ...]:
    """Those that stand for values, in order of first mention."""
    nodes = list(ast.walk(parse(text)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    cases = {node.slice for node in nodes if isinstance(node, ast.Subscript)}
    found = [node for node in nodes if isinstance(node, ast.Name) and node not in called | cases]
    ordered = (node.id for node in sorted(found, key=lambda node: node.col_offset))
    return tuple(name for name in dict.fromkeys(ordered) if name not in _CONSTANTS)


def conditions(text: str, look_up: Callable[[str], Unrolled]) -> list[Formula]:
    """A rule holds where all of these do."""
    found = list(_leaves(_Unroller(look_up).unroll(parse(text))))
    if any(one.kind in ("number", "text") and not one.name for one in found):
        raise LteamError("it is a value, not a condition. Compare it with something.")
    return [part for one in map(_condition, found) for part in one.conjuncts or [one]]


def numbers(text: str, look_up: Callable[[str], Unrolled]) -> str | list[str]:
    """The formula of a number, or one for each element of a list."""
    found = _Unroller(look_up).unroll(parse(text))
    sources = [_number(one).source for one in _leaves(found)]
    return sources[0] if isinstance(found, Formula) else sources


class _Unroller:
    def __init__(self, look_up: Callable[[str], Unrolled]) -> None:
        self._look_up, self._written = look_up, 0

    def unroll(self, node: ast.expr, depth: int = 0) -> Unrolled:
        if depth > MAX_DEPTH:
            raise LteamError(f"it is over the limit of {MAX_DEPTH} levels. Use a list and sum().")

        def inner(*nodes: ast.expr) -> list[Unrolled]:
            return [self.unroll(one, depth + 1) for one in nodes]

        match node:
            case ast.Constant(value):
                return _constant(value)
            case ast.Name(name):
                return _constant(_CONSTANTS[name]) if name in _CONSTANTS else self._look_up(name)
            case ast.List(items) | ast.Tuple(items) if items:
                return self._listed(inner(*items))
            case ast.Attribute(owner, title):
                return self._member(inner(owner)[0], title)
            case ast.Subscript(owner, index):
                return self._item(inner(owner)[0], index)
            case ast.UnaryOp(ast.Not(), operand):
                return self._each(_negated, *inner(operand))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                form = "(-{})" if isinstance(sign, ast.USub) else "{}"
                return self._each(_arithmetic(form), *inner(operand))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                form = f"({{}} {_OPERATORS[type(operator)]} {{}})"
                return self._each(_arithmetic(form), *inner(left, right))
            case ast.BoolOp(operator, operands):
                return self._each(
                    _all if isinstance(operator, ast.And) else _any, *inner(*operands)
                )
            case ast.Compare(left, operators, others):
                sides = inner(left, *others)
                return self._each(_all, *map(self._compared, operators, sides, sides[1:]))
            case ast.IfExp(test, body, otherwise):
                return self._each(_either, *inner(test, body, otherwise))
            case ast.Call(ast.Name(name), arguments, []) if arguments:
                if name not in FUNCTIONS:
                    hint = suggest(name, FUNCTIONS) or f" There are {', '.join(FUNCTIONS)}."
                    raise LteamError(f"there is no function {name!r}.{hint}")
                return self._called(name, inner(*arguments))
            case ast.BinOp(op=ast.BitXor()):
                raise LteamError("write a power with **, not ^.")
            case ast.GeneratorExp() | ast.ListComp():
                raise LteamError("it has a loop. Lists need none, as in sum(pipe.price * 2).")
        raise LteamError(
            f"{ast.unparse(node)[:80]!r} is not allowed. An expression has arithmetic, "
            f"comparisons, and, or, not, {', '.join(FUNCTIONS)}."
        )

    def _each(self, make: Callable[..., Formula], *operands: Unrolled) -> Unrolled:
        """Case by case and element by element. A single value goes with each."""
        if by_case := [one for one in operands if isinstance(one, dict)]:
            return {
                case: self._each(make, *(_in_case(one, case) for one in operands))
                for case in by_case[0]
            }
        lengths = sorted({len(one) for one in operands if isinstance(one, list)})
        if len(lengths) > 1:
            raise Misshapen(f"it pairs a list of {lengths[0]} with a list of {lengths[-1]}.")
        if lengths:
            return [
                self._each(make, *(one[n] if isinstance(one, list) else one for one in operands))
                for n in range(lengths[0])
            ]
        made = make(*operands)
        self._written += len(made.source)
        if self._written > MAX_UNROLLED:
            raise LteamError("it is too large, once it is written out for each element and case.")
        return made

    def _listed(self, items: list[Unrolled]) -> Unrolled:
        cases = next((one for one in items if isinstance(one, dict)), None)
        return {case: [_in_case(one, case) for one in items] for case in cases} if cases else items

    def _member(self, owner: Unrolled, title: str) -> Unrolled:
        """A value in one case, or a catalogue's column."""
        if isinstance(owner, dict) and title in owner:
            return owner[title]

        def column(one: Formula) -> Formula:
            if one.column:
                return one.column(title)
            if isinstance(owner, dict):
                raise LteamError(f"there is no case {title!r}.{suggest(title, owner)}")
            raise LteamError(f"{one.name or 'it'} is not a catalogue, so it has no {title!r}.")

        return self._each(column, owner)

    def _item(self, owner: Unrolled, index: ast.expr) -> Unrolled:
        if isinstance(index, ast.Name) and isinstance(owner, dict):
            return self._member(owner, index.id)
        if isinstance(index, ast.Constant) and isinstance(index.value, str):
            return self._member(owner, index.value)
        if isinstance(owner, dict):
            return {case: self._item(one, index) for case, one in owner.items()}
        if isinstance(owner, Formula):
            raise Misshapen(f"{owner.name or 'it'} is not a list. Give it a `count`.")
        if isinstance(index, ast.Slice):
            ends = index.lower, index.upper, index.step
            start, stop, step = (None if end is None else _whole(end) for end in ends)
            if step == 0 or not (some := owner[start:stop:step]):
                raise LteamError(f"[{ast.unparse(index)}] leaves no element.")
            return some
        if not -len(owner) <= (place := _whole(index)) < len(owner):
            raise LteamError(f"there is no element [{place}]: they run from 0 to {len(owner) - 1}.")
        return owner[place]

    def _compared(self, operator: ast.cmpop, left: Unrolled, right: Unrolled) -> Unrolled:
        if isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn):
            opposite = ast.In() if isinstance(operator, ast.NotIn) else ast.Eq()
            return self._each(_negated, self._compared(opposite, left, right))
        if not isinstance(operator, ast.In):
            return self._each(lambda a, b: _comparison(operator, a, b), left, right)
        if isinstance(right, list):
            return self._each(_any, *(self._compared(ast.Eq(), left, one) for one in right))
        return self._each(_within, left, right)

    def _called(self, name: str, arguments: list[Unrolled]) -> Unrolled:
        """With one argument, `min`, `max` and `sum` run over its elements, or else its cases."""
        first, *others = arguments
        if name == "abs" and others:
            raise LteamError("abs() takes one value.")
        if not others and name != "abs":
            if isinstance(first, dict) and any(isinstance(one, list) for one in first.values()):
                return {case: self._called(name, [one]) for case, one in first.items()}
            arguments = [*_leaves(first)]
        form = f"{name}({', '.join(['{}'] * len(arguments))})"
        return self._each(_arithmetic(form), *arguments)


def _in_case(one: Unrolled, case: str) -> Unrolled:
    return one[case] if isinstance(one, dict) else one


def _leaves(one: Unrolled) -> Iterator[Formula]:
    if isinstance(one, Formula):
        yield one
    else:
        for item in one.values() if isinstance(one, dict) else one:
            yield from _leaves(item)


def _whole(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
            return -number
    raise LteamError(f"an element's place is a whole number, not {ast.unparse(node)[:80]!r}.")


def _constant(value: object) -> Formula:
    if value is None or isinstance(value, str):
        return Formula(repr(value or NO_ROW), "text", choices=[value or NO_ROW])
    if not isinstance(value, int | float) or not abs(value) < 1e308:
        raise LteamError("it has a value that is neither text nor a finite number.")
    return Formula(repr(float(value)), "number", choices=[value])


def _made(form: str, kind: Kind, *operands: Formula) -> Formula:
    source = form.format(*(one.source for one in operands))
    return Formula(source, kind, any(one.continuous for one in operands))


def _number(one: Formula) -> Formula:
    """A condition counts as 1 or 0, and so does an optional catalogue."""
    if one.kind == "condition" or (one.kind == "row" and NO_ROW in one.choices):
        return _made("holds({})", "number", _condition(one))
    if one.kind != "number":
        hint = f" Name a column, as in {one.name}.price." if one.column else ""
        raise LteamError(f"{one.name or one.source[:80]} is not a number.{hint}")
    return one


def _condition(one: Formula) -> Formula:
    if one.kind == "condition":
        return one
    return _made("flag({})" if one.kind == "number" else "negated(same({}, ''))", "condition", one)


def _arithmetic(form: str) -> Callable[..., Formula]:
    return lambda *operands: _made(form, "number", *map(_number, operands))


def _negated(one: Formula) -> Formula:
    return _made("negated({})", "condition", _condition(one))


def _all(*operands: Formula) -> Formula:
    parts = [part for one in map(_condition, operands) for part in one.conjuncts or [one]]
    if len(parts) == 1:
        return parts[0]
    whole = _made(f"min({', '.join(['{}'] * len(parts))})", "condition", *parts)
    return Formula(whole.source, "condition", whole.continuous, conjuncts=tuple(parts))


def _any(*operands: Formula) -> Formula:
    return _made(
        f"any({', '.join(['{}'] * len(operands))})", "condition", *map(_condition, operands)
    )


def _either(test: Formula, body: Formula, otherwise: Formula) -> Formula:
    both = body.kind == otherwise.kind == "condition"
    sides = (body, otherwise) if both else map(_number, (body, otherwise))
    return _made("either({}, {}, {})", "condition" if both else "number", _condition(test), *sides)


def _within(part: Formula, whole: Formula) -> Formula:
    if {part.kind, whole.kind} - {"text", "row"}:
        raise LteamError("`in` needs a list on its right, or text on both sides.")
    return _made("within({}, {})", "condition", part, whole)


def _mixes_words(*sides: Formula) -> bool:
    """Whether a side has numbers among its words, as in choices = ["none", 2, 3.5]."""
    choices = (choice for side in sides if side.kind == "text" for choice in side.choices)
    return not all(isinstance(choice, str) for choice in choices)


def _comparison(operator: ast.cmpop, left: Formula, right: Formula) -> Formula:
    equality = isinstance(operator, ast.Eq | ast.Is)
    if equality and ({left.kind, right.kind} <= {"text", "row"} or _mixes_words(left, right)):
        for named, constant in ((left, right), (right, left)):
            for written in constant.choices if named.name and not constant.name else ():
                if named.choices and written not in named.choices:
                    near = suggest(str(written), map(str, named.choices))
                    shown = None if written == NO_ROW else written
                    raise LteamError(f"{named.name} is never {shown!r}.{near}")
        return _made("same({}, {})", "condition", left, right)
    left, right = _number(left), _number(right)
    if isinstance(operator, ast.Lt | ast.LtE):
        left, right = right, left
    continuous = left.continuous or right.continuous
    slack = (_EQUALITY if equality else 0.0) if continuous else _ROUNDING
    gap = _made(f"gap({{}}, {{}}, {slack})", "condition", left, right)
    if equality:
        return Formula(f"(-abs({gap.source}))", "condition", continuous, gap=gap.source)
    return _made("above({})", "condition", gap) if isinstance(operator, ast.Lt | ast.Gt) else gap

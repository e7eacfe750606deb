"""Evaluating the formulas of `protocol/problem/expressions.py`, on single values or on arrays."""

import ast
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from simpleeval import SimpleEval

from lteam.agents.arrays import Array

_TINY = 1e-300  # a margin that is missed by no distance, as `1 > 1` is
_LEAST_SIZE = 1e-6  # of a comparison with zero, which has no size to go by

# numpy's operators give infinity or NaN where Python's raise, or compute without end.
_OPERATORS = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide, ast.Mod: np.mod, ast.Pow: np.power, ast.USub: np.negative,
}  # fmt: skip


def _flag(true: Array) -> Array:
    """No small move changes it, so beside any other margin it is infinite."""
    return np.where(true, np.inf, -np.inf)


def _gap(left: Array, right: Array, slack: float) -> Array:
    """left - right, or 0 where that is within `slack` of the larger side."""
    gap, size = np.subtract(left, right), np.maximum(np.abs(left), np.abs(right))
    size = np.where(np.multiply(left, right) == 0, np.maximum(size, _LEAST_SIZE), size)
    return np.where(np.abs(gap) < slack * size, 0.0, gap)


def _same(left: Array, right: Array) -> Array:
    """Beside text a number is text too, since an array of mixed choices holds it so."""
    left, right = np.asarray(left), np.asarray(right)
    if left.dtype.kind != right.dtype.kind:
        left, right = left.astype(str), right.astype(str)
    return _flag(left == right)


def _above(margin: Array) -> Array:
    return np.where(margin == 0, -_TINY, margin)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "sum": lambda *values: reduce(np.add, values),
    "any": lambda *margins: reduce(np.fmax, margins),  # one side may well be undefined
    "gap": _gap,
    "above": _above,
    "negated": lambda margin: _above(-margin),
    "flag": _flag,
    "holds": lambda margin: 1.0 * (margin >= 0),
    "either": lambda margin, body, otherwise: np.where(margin >= 0, body, otherwise),
    "same": _same,
    "within": lambda part, whole: _flag((np.strings.find(whole, part) >= 0) & (part != "")),
}
_parsed = lru_cache(maxsize=1 << 16)(SimpleEval.parse)


class Evaluator:
    """`value` gives a name's value or column: a number or text, or an array of either."""

    def __init__(self, value: Callable[[str, str], Any]) -> None:
        self._library = SimpleEval(_OPERATORS, _FUNCTIONS | {"value": value}, {}, {})

    def __call__(self, formula: str) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(self._library.eval(formula, _parsed(formula)), float)

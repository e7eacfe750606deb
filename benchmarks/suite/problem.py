"""What a test problem consists of."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Problem:
    # ("real", low, high), ("int", low, high), ("sizes", [numbers]) or ("labels", count)
    variables: list
    evaluate: Callable  # values, where a label is its index -> cost, [limited values]
    limits: list  # (sense, bound) for each limited value
    best: float
    source: str
    design: list | None = None  # a published design that attains `best`
    # Further columns of a catalogue of sizes: title -> function of (variable, size).
    columns: dict = field(default_factory=dict)


def zeros(inequalities, equalities=0):
    return [("max", 0)] * inequalities + [("equal", 0)] * equalities

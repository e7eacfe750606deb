"""Rules and the prices of catalogues, which the mediator works out itself, with no model."""

import ast
from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct

from lteam.protocol.problem.expressions import reading
from lteam.protocol.problem.parameters import Domain, Value, Values

# The parts that stand for them in a design. No agent's name has brackets.
RULES, CATALOGUES = "(rules)", "(catalogues)"
MAX_RULES = 20_000  # once they are written out for each element and case
MOST_FILTERED = 100_000  # values of a range in steps, for a rule on it alone to filter them

Columns = dict[str, dict[str, Values]]  # by catalogue and row, the cells that rules or costs name


class DesignRule(Struct, frozen=True, omit_defaults=True, dict=True):
    """One of the conditions that a rule of the team file comes to."""

    text: str  # the whole rule, as it was written
    formula: str  # see `expressions`. It must be at least zero
    equal: bool = False  # it must be zero

    @cached_property
    def terms(self) -> tuple[tuple[str, str], ...]:
        """The names that it reads, each with a column or with none."""
        calls = (node for node in ast.walk(ast.parse(self.formula)) if isinstance(node, ast.Call))
        found = (call.args for call in calls if getattr(call.func, "id", "") == "value")
        return tuple(dict.fromkeys((ast.literal_eval(a), ast.literal_eval(b)) for a, b in found))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in self.terms))

    def filters(self, chosen: Mapping[str, Domain]) -> bool:
        """Whether it is settled before a search: it names no choice, or one with few values."""
        own = [chosen[name] for name in self.names if name in chosen]
        return len(own) < 2 and all(not it.continuous and it.size <= MOST_FILTERED for it in own)


def exclusion(name: str, value: Value) -> DesignRule:
    """The rule that `--exclude` makes."""
    constant = value if isinstance(value, str) else float(value)
    formula = f"negated(same({reading(name)}, {constant!r}))"
    return DesignRule(f"--exclude {name}={'none' if value == '' else value}", formula)

"""The rules of one problem, evaluated on one design or on many at once."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.models.worker.rows import is_gap
from lteam.agents.rules.formulas import Evaluator
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.parameters import NO_ROW, Domain, Value, Values
from lteam.protocol.problem.rules import DesignRule

MOST_PAIRS = 4_000_000  # of kinds of rows, for a rule on two choices to be tabulated
MOST_REMEMBERED = 50_000

Codes = Mapping[str, Array]  # for a listed choice its place in the list, and else the number


class RuleBook:
    """Evaluates rules. `domains` are those of the choices, and all other names are `given`.

    `rows` holds each catalogue under its plain name, or under the name of its list.
    """

    def __init__(
        self,
        rules: Iterable[DesignRule],
        domains: Mapping[str, Domain],
        rows: Mapping[str, Mapping[str, Values]],
        given: Mapping[str, Value],
    ) -> None:
        self.rules, self.domains, self.rows, self.given = list(rules), domains, rows, given
        self.on: dict[str, list[DesignRule]] = {}  # the rules on each choice
        for rule in self.rules:
            for name in self.chosen(rule):
                self.on.setdefault(name, []).append(rule)
        self._evaluate = Evaluator(self._value)
        self._values: Mapping[str, Value] = {}
        self._varied: Codes = {}
        self._margins: dict[tuple[object, ...], float] = {}
        self._cells: dict[tuple[str, str], Array] = {}
        self._pairs: dict[DesignRule, tuple[Array, Array, Array] | None] = {}

    def chosen(self, rule: DesignRule) -> list[str]:
        return [name for name in rule.names if name in self.domains]

    def is_discrete(self, rule: DesignRule) -> bool:
        return not any(self.domains[name].continuous for name in self.chosen(rule))

    def is_pairing(self, rule: DesignRule) -> bool:
        """Whether a table can say which pairs of two choices' options it allows."""
        domains = [self.domains[name] for name in self.chosen(rule)]
        if len(domains) != 2 or not self.is_discrete(rule):
            return False
        return not all(domain.choices for domain in domains) or self.pairs(rule) is not None

    def margin(self, rule: DesignRule, values: Mapping[str, Value], varied: Codes) -> Array:
        """A rule's margin in each design that `varied` holds; 1 or -1 where no distance tells."""
        self._values, self._varied = values, varied
        return np.nan_to_num(self._evaluate(rule.formula), nan=-1.0, posinf=1.0, neginf=-1.0)

    def miss(self, rule: DesignRule, values: Mapping[str, Value], varied: Codes) -> Array:
        """By how much the rule is broken: 0 where it holds."""
        margin = self.margin(rule, values, varied)
        return np.abs(margin) if rule.equal else np.maximum(-margin, 0)

    def margin_at(self, rule: DesignRule, values: Mapping[str, Value]) -> float:
        """A rule's margin in one design. It is cached: most rules see the same values again."""
        key = rule.formula, *map(values.get, rule.names)
        if key not in self._margins:
            if len(self._margins) > MOST_REMEMBERED:
                self._margins.clear()
            self._margins[key] = float(self.margin(rule, values, {}))
        return self._margins[key]

    def breaks(self, rule: DesignRule, values: Mapping[str, Value]) -> bool:
        margin = self.margin_at(rule, values)
        return margin != 0 if rule.equal else margin < 0

    def broken(self, values: Mapping[str, Value]) -> list[DesignRule]:
        return [rule for rule in self.rules if self.breaks(rule, values)]

    def keeps(self, values: Mapping[str, Value]) -> bool:
        return not any(self.breaks(rule, values) for rule in self.rules)

    def kept(
        self, rules: Iterable[DesignRule], values: Mapping[str, Value], varied: Codes
    ) -> Array:
        """Which of the designs that `varied` holds keep all of these rules."""
        kept = np.ones(len(next(iter(varied.values()), ())), bool)
        for rule in rules:
            kept &= self.miss(rule, values, varied) == 0
        return kept

    def options(self, name: str) -> Array:
        """The codes of all the values of a choice that is not continuous."""
        domain = self.domains[name]
        places = np.arange(domain.size)
        return places if domain.choices else np.array([domain.at(n) for n in range(domain.size)])

    def pairs(self, rule: DesignRule) -> tuple[Array, Array, Array] | None:
        """For a rule on two choices: the class of each one's options, and which pairs it allows."""
        if rule not in self._pairs:
            self._pairs[rule] = None
            names = self.chosen(rule)
            if len(names) == 2 and all(self.domains[name].choices for name in names):
                self._pairs[rule] = self.tabulate(rule, *map(self.options, names))
        return self._pairs[rule]

    def tabulate(
        self, rule: DesignRule, ours: Array, theirs: Array
    ) -> tuple[Array, Array, Array] | None:
        """Like `pairs`, for just these options. Those of a class are alike to the rule."""
        first, second = self.chosen(rule)
        (ours, these), (theirs, those) = (
            self._classes(rule, first, ours),
            self._classes(rule, second, theirs),
        )
        if len(ours) * len(theirs) > MOST_PAIRS:
            return None
        misses = self.miss(rule, {}, {first: ours[:, None], second: theirs[None]})
        return these, those, np.broadcast_to(misses == 0, (len(ours), len(theirs)))

    def cells(self, name: str, column: str) -> Array:
        """What a formula reads of each of a choice's listed values. Among words, 2 is "2.0"."""
        if (name, column) not in self._cells:
            choices = self.domains[name].choices
            found = [self.cell(name, column, choice) for choice in choices]
            text = any(isinstance(cell, str) for cell in found)
            self._cells[name, column] = np.array(found, str if text else float)
        return self._cells[name, column]

    def _classes(self, rule: DesignRule, name: str, codes: Array) -> tuple[Array, Array]:
        """One option of each class, and the class of each option."""
        self._varied = {name: codes}
        read = (self._value(*term) for term in rule.terms if term[0] == name)
        kinds = np.column_stack([np.unique(cells, return_inverse=True)[1] for cells in read])
        _, firsts, classes = np.unique(kinds, axis=0, return_index=True, return_inverse=True)
        return codes[firsts], classes.ravel()

    def _value(self, name: str, column: str) -> Any:
        if name not in self._varied:
            return self.cell(name, column, self._values.get(name, self.given.get(name, NO_ROW)))
        codes = self._varied[name]
        return (
            self.cells(name, column)[codes.astype(np.intp)]
            if self.domains[name].choices
            else 1.0 * codes
        )

    def cell(self, name: str, column: str, value: Value) -> float | str:
        """A value itself or, with a `column`, its row's cell. No row has 0, or empty text."""
        if column:
            rows = self.rows.get(name) or self.rows[stem(name)]
            if value == NO_ROW or is_gap(rows[str(value)][column]):
                cells = (row[column] for row in rows.values() if row and not is_gap(row[column]))
                return NO_ROW if isinstance(next(cells), str) else 0.0
            value = rows[str(value)][column]
        return value if isinstance(value, str) else float(value)

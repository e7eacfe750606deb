"""The parts with no agent: the rules, and the prices of catalogues.

To the search they are parts like any other, but the mediator answers for them, at no call.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.call_history import CallHistory
from lteam.agents.roles.caches import listed
from lteam.agents.roles.dispatch import perform
from lteam.agents.rules.book import RuleBook
from lteam.agents.surrogates.tables.effects import tabulate
from lteam.agents.surrogates.tables.samples import Samples
from lteam.protocol.problem.declarations import Call, Declaration, Point
from lteam.protocol.problem.limits import EQUALITY, ROUNDING
from lteam.protocol.problem.parameters import Value
from lteam.protocol.problem.rules import DesignRule
from lteam.protocol.search.effects import Rule, Tabulate
from lteam.protocol.search.tasks import Answer, Request, Task


class AgentlessPart:
    """Its cost is the sum of the `costs`, a column for each choice, and its limits are `rules`."""

    def __init__(
        self,
        own: Declaration,
        book: RuleBook,
        costs: Mapping[str, str],
        rules: Sequence[DesignRule],
    ) -> None:
        self.book, self.costs, self.rules = book, costs, rules
        self.history = CallHistory(own, {})

    def answer(self, task: Task) -> Answer:
        if isinstance(task, Tabulate):
            return Answer(tabulate(_Exact(self, task)), [])
        work = perform(self.history, Request(task), "")
        try:
            points = next(work)
            while True:
                points = work.send(list(map(self.call, points)))
        except StopIteration as end:
            answer: Answer = end.value
            return answer

    def call(self, point: Point) -> Call:
        values = dict(zip(self.history.declaration.inputs, point, strict=True))
        cost = sum(float(self.book.cell(n, column, values[n])) for n, column in self.costs.items())
        readings = tuple(self._reading(rule, values) for rule in self.rules)
        return Call(point, cost + 0.0, (), readings, runs=0)

    def _reading(self, rule: DesignRule, values: Mapping[str, Value]) -> float:
        """A broken rule must not pass for a limit that is met to within rounding."""
        margin = self.book.margin_at(rule, values)
        if margin == 0 or (margin > 0 and not rule.equal):
            return margin
        return float(
            np.copysign(max(abs(margin), 2 * (EQUALITY if rule.equal else ROUNDING)), margin)
        )


class _Exact:
    """Stands in for a surrogate. The joint step has the rules on two discrete choices by itself."""

    def __init__(self, part: AgentlessPart, task: Tabulate) -> None:
        own, book = part.history.declaration, part.book
        self._part, self._values = part, dict(zip(own.inputs, task.point, strict=True))
        self.samples = Samples(own, task.scope, listed(part.history), task.point)
        self.inputs = self.samples.inputs(task.point)
        self.centre: Array = np.array(self.samples.encode(task.point))
        call = part.call(task.point)
        self.levels: Array = np.r_[0.0, self.samples.responses.of([call])[0, 1:-1], 0.5]
        self._rows = {
            n: rule
            for n, rule in enumerate(part.rules, 1)
            if book.chosen(rule) and not book.is_pairing(rule)
        }
        self.varying = [0] * bool(part.costs) + list(self._rows)
        self.warps: Array = np.zeros(len(self.varying))
        self.rules: list[Rule] = []
        self.memo = b""

    def predict(self, codes: Array) -> tuple[Array, Array]:
        book, columns = self._part.book, dict(zip(self.samples.names, codes.T, strict=True))
        changes = np.zeros((len(codes), len(self.varying)))
        for (name, column), centre in zip(columns.items(), self.centre.tolist(), strict=True):
            if title := self._part.costs.get(name):
                prices = book.cells(name, title)
                changes[:, 0] += prices[column.astype(np.intp)] - prices[int(centre)]
        for n, (row, rule) in enumerate(self._rows.items()):
            varied = {name: columns[name] for name in book.chosen(rule)}
            changes[:, n] = book.margin(rule, self._values, varied) - self.levels[row]
        return changes, np.zeros_like(changes)

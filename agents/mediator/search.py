"""The mediator's view of one problem: every call so far, the best design, and the budget."""

from collections.abc import Generator, Mapping, Sequence
from itertools import count
from random import Random
from typing import TypeVar

from lteam.agents import settings
from lteam.agents.mediator.problem_rules import ProblemRules
from lteam.protocol.log.notes import Best, Note, Objection
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.designs import Design, checks, judge, small_sizes
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.search.advice import Memo
from lteam.protocol.search.episodes import Brief
from lteam.protocol.search.tasks import Answer, Evaluate, Request, Task

T = TypeVar("T")
# A search is a generator. Each yield is one cycle: at most one request for each part.
Cycles = Generator[dict[str, Request], dict[str, Answer], T]


class Stop(Exception):
    """The problem's budget is spent or its target is met. The message says which."""


class Search:
    """Decisions may depend on the brief, the answers and `rng`, and on nothing else.

    A mediator that restarts is handed the same answers again. If it asks otherwise, the search
    begins again, and pays only for the calls that are not in the log.
    """

    def __init__(self, brief: Brief) -> None:
        self.brief, self.rules = brief, ProblemRules(brief)
        self.requirements = self.rules.given  # with the cases' values, and the fixed ones
        self.options = brief.problem.options
        self.advice = brief.advice
        hints = brief.advice.hints
        self.doubt = hints.doubt if hints.edition == brief.edition else 1.0  # of earlier designs
        self.wiring = self.rules.wiring
        self.rng = Random(brief.problem.seed)
        self.calls: dict[str, dict[Point, Call]] = {part: {} for part in self.wiring.parts}
        self.earlier: dict[str, list[Call]] = {}  # of other problems, that hold in this one
        self.informed = False  # whether each part has many earlier calls to go by
        expenses = {p: it.expense or settings.USUAL_EXPENSE for p, it in self.wiring.parts.items()}
        least = max(min(expenses.values()) * settings.DEAR, max(expenses.values()) / settings.DEAR)
        self.dear = {part for part, expense in expenses.items() if expense >= least}
        # How many calls each part can make at once, of those that set the pace.
        pacing = self.dear or self.wiring.parts.keys() - self.rules.agentless
        widths = (self.wiring.parts[p].replicas // self.wiring.parts[p].runs for p in pacing)
        self.parallel_calls = min(widths, default=1) or 1
        self.fruitless = 0  # calls of earlier problems that came after their best design
        self.best: Design | None = None  # the nearest, until one is acceptable
        self.notes: list[Note | Memo] = []  # not yet posted
        self.numbers = count(1)  # for designs
        self._tries = 0

    @property
    def spent(self) -> int:
        """Points called so far. Retries are left out, so that a flaky model steers nothing."""
        return sum(len(self.calls[part]) for part in self.calls.keys() - self.rules.agentless)

    @property
    def screens(self) -> bool:
        """Whether to predict before calling: some calls are dear, or predictions are good."""
        return self.informed or bool(self.dear)

    def given(self, part: str) -> Values:
        """The inputs of a part that the problem sets."""
        inputs = self.wiring.parts[part].inputs
        return {name: self.requirements[name] for name in inputs if name in self.requirements}

    def key(self, values: Mapping[str, Value]) -> tuple[Value, ...]:
        """What tells one design from another."""
        return tuple([values[name] for name in self.wiring.variables])

    def ask(self, tasks: Mapping[str, Task]) -> Cycles[dict[str, Answer]]:
        """Run one cycle, in which the named parts work at once."""
        rules, answers = self.rules, dict[str, Answer]()
        if sent := {
            p: rules.restricted(p, t) for p, t in tasks.items() if p not in rules.agentless
        }:
            budgets = self._budgets(sent)
            answers = yield {part: Request(task, budgets.get(part)) for part, task in sent.items()}
        answers = answers | rules.answers(tasks)
        for part, answer in answers.items():
            self.calls[part].update((call.point, call) for call in answer.calls)
            self._tries += sum(call.tries for call in answer.calls)
        return answers

    def evaluate(self, points: Mapping[str, Sequence[Point]]) -> Cycles[dict[str, list[Call]]]:
        """A call for each point, in one cycle or, if all are known, in none."""
        new = {
            part: [point for point in dict.fromkeys(asked) if point not in self.calls[part]]
            for part, asked in points.items()
        }
        yield from self.ask({part: Evaluate(asked) for part, asked in new.items() if asked})
        return {
            part: [self.calls[part].get(point) or Call(point) for point in asked]
            for part, asked in points.items()
        }

    def complete(self, choices: Sequence[Mapping[str, Value]]) -> Cycles[list[Design | None]]:
        """Pass each set of choices through all parts in order; None where a call fails,
        or where they break a rule.

        Each set holds a value for each of `wiring.variables`.
        """
        wiring = self.wiring
        alive = {n: {**chosen, **self.requirements} for n, chosen in enumerate(choices)}
        alive = {n: values for n, values in alive.items() if self.rules.book.keeps(values)}
        for stage in wiring.stages:
            calls = yield from self.evaluate(
                {part: [wiring.parts[part].point(v) for v in alive.values()] for part in stage}
            )
            for column, (n, values) in enumerate(list(alive.items())):
                if all(calls[part][column].ok for part in stage):
                    for part in stage:
                        values.update(self.produced(part, calls[part][column]))
                else:
                    del alive[n]
        return [self.judge(alive[n]) if n in alive else None for n in range(len(choices))]

    def known(self, choices: Mapping[str, Value]) -> Values | None:
        """All the values that follow from these choices, if every call for them has succeeded."""
        values = {name: choices[name] for name in self.wiring.variables} | self.requirements
        for part, own in self.wiring.parts.items():
            if part not in self.rules.agentless:
                call = self.calls[part].get(own.point(values))
                if call is None or not call.ok:
                    return None
                values |= self.produced(part, call)
        if not self.rules.book.keeps(values):
            return None
        for part, agentless in self.rules.agentless.items():
            answer = agentless.answer(Evaluate([self.wiring.parts[part].point(values)]))
            self.calls[part].update((call.point, call) for call in answer.calls)
        return values

    def produced(self, part: str, call: Call) -> Values:
        """The outputs of a call that pass on to their readers: all but those that are fed back."""
        outputs = zip(self.wiring.parts[part].outputs, call.outputs, strict=True)
        return {name: value for name, value in outputs if name not in self.wiring.feedback}

    def judge(self, values: Mapping[str, Value]) -> Design:
        """Judge values that every part has been called on."""
        calls = {
            part: self.calls[part][own.point(values)] for part, own in self.wiring.parts.items()
        }
        sizes = small_sizes(self.wiring, values, calls, self.calls)
        return judge(self.wiring, values, calls, self.options.relax, sizes)

    def objections(self, design: Design) -> tuple[Objection, ...]:
        """The limits that a design misses, even where they give way as far as they may."""
        found = checks(self.wiring, design.values, design.calls, self.options.relax, design.sizes)
        return tuple(Objection(c.part, c.limit.name, c.value, c.bound) for c in found if not c.met)

    def improves(self, design: Design) -> bool:
        return self.best is None or design.rank < self.best.rank

    def offer(self, number: int, design: Design) -> None:
        """Keep and post the design if it is the best so far."""
        if not self.improves(design):
            return
        if self.best and design.score < self.best.score - settings.TURN_GAIN * abs(design.score):
            self.fruitless = 0
        self.best = design
        self.notes.append(Best(number, design, self._tries))
        target = self.options.target_cost
        if target is not None and design.rank <= (0, 0, self.wiring.team_spec.sign * target):
            raise Stop("it reached the target cost")

    def _budgets(self, tasks: Mapping[str, Task]) -> dict[str, int]:
        """Share out the calls that are left, so that `max_calls` is never passed."""
        if self.options.max_calls is None:
            return {}
        left = self.options.max_calls - self._tries
        if left < len(tasks) * max(self.wiring.parts[part].runs for part in tasks):
            raise Stop("it reached the limit on calls")
        return dict.fromkeys(tasks, left // len(tasks))

"""A search under other rules, limits or another objective, on the calls of the problem's own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lteam.agents.mediator.decisions import settings
from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.settings import FIRST_PENALTY
from lteam.protocol.problem.designs import Design, judge
from lteam.protocol.problem.limits import Limit, Sense
from lteam.protocol.problem.measures import Measure
from lteam.protocol.problem.rules import DesignRule
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.advice import Hints
from lteam.protocol.search.tasks import Answer, Task, Varied
from lteam.protocol.search.variants import MEASURE, Recast, Variant


class Objective(NamedTuple):
    """A measure, times `sign`, which is to be low."""

    measure: Measure
    sign: float

    @classmethod
    def of_team(cls, wiring: Wiring) -> "Objective":
        name = wiring.team_spec.objective
        return cls(Measure(wiring.producer.get(name, ""), name), wiring.team_spec.sign)

    def at(self, design: Design, wiring: Wiring) -> float:
        return self.sign * self.measure.of(design, wiring)

    def variant(self, at: float, unit: float, capped: bool) -> Variant:
        """It as an objective near the value `at`, or with a cap there.

        Tables take gains and margins as shares of a value, which suits no efficiency of 0.98.
        Given a `unit` that is far from its size, its zero is moved to that distance.
        """
        shifts = unit and not 1 / settings.SHIFT < abs(at) / unit < settings.SHIFT
        factor, offset = (self.sign, unit - at) if shifts else (1.0, 0.0)
        sense: Sense = "max" if factor == self.sign else "min"
        cap = Limit(MEASURE, MEASURE, sense, unit if shifts else self.sign * at)
        return Variant((), self.measure.name, factor, offset, cap if capped else None)


class Variation(Search):
    """Its tasks go out through the `problem`, which pays for them. Its notes are never posted."""

    def __init__(
        self,
        problem: Search,
        variants: Mapping[str, Variant] = {},
        rules: Sequence[DesignRule] = (),
        objective: tuple[str, float] | None = None,
    ) -> None:
        """An `objective` is an output's name, or none for the cost, and its sign in the score."""
        self.problem, brief = problem, problem.brief
        team_spec = brief.team_spec
        if objective:
            name, sign = objective
            team_spec = replace(team_spec, minimize=name * (sign > 0), maximize=name * (sign < 0))
        if rules:  # they may name a catalogue that only its agent knows
            known = {n: it for own in brief.declarations for n, it in own.domains.items()}
            parameters, rules = known | team_spec.parameters, (*team_spec.rules, *rules)
            team_spec = replace(team_spec, parameters=parameters, rules=rules)
        recasts = [Recast(own, variants.get(own.part, Variant())) for own in brief.declarations]
        options = replace(problem.options, max_calls=None, target_cost=None, start=())
        super().__init__(
            replace(
                brief,
                problem=replace(brief.problem, options=options),
                team_spec=team_spec,
                declarations=tuple(recast.declaration for recast in recasts),
                advice=replace(brief.advice, hints=Hints()),
            )
        )
        self.penalty = FIRST_PENALTY  # of a unit of violation, at which a search over tables begins
        self.rng, self.informed = problem.rng, problem.informed
        self._recasts = {recast.declaration.part: recast for recast in recasts}
        self.variants = {
            part: replace(variants.get(part, Variant()), restriction=self.rules.restriction(part))
            for part in self._recasts
        }
        for part, recast in self._recasts.items():
            own, admits = self.wiring.parts[part], self.variants[part].admits
            calls = problem.calls[part].items()
            self.calls[part].update((at, recast(call)) for at, call in calls if admits(own, at))
            if (earlier := problem.earlier.get(part)) is not None:
                self.earlier[part] = [recast(it) for it in earlier if admits(own, it.point)]

    def ask(self, tasks: Mapping[str, Task]) -> Cycles[dict[str, Answer]]:
        sent = {p: self._varied(p, task) for p, task in tasks.items() if p in self.variants}
        answers = self.rules.answers(tasks)
        for part, answer in (yield from self.problem.ask(sent)).items():
            answers[part] = Answer(answer.finding, list(map(self._recasts[part], answer.calls)))
        for part, answer in answers.items():
            self.calls[part].update((call.point, call) for call in answer.calls)
        return answers

    def verdict(self, design: Design) -> Design:
        """On one of the problem's designs. The rules and the objective must be the problem's."""
        calls = design.calls | {p: recast(design.calls[p]) for p, recast in self._recasts.items()}
        return judge(self.wiring, design.values, calls, self.options.relax, design.sizes)

    def _varied(self, part: str, task: Task) -> Task:
        variant = self.variants[part]
        same = variant == Variant(restriction=self.problem.rules.restriction(part))
        return task if same else Varied(task, variant)

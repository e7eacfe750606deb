"""A search under other rules, limits or another objective, on the calls of the problem's own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lteam.agents.mediator.search import Cycles, Search
from lteam.protocol.problem.designs import Design, judge
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.measures import Measure
from lteam.protocol.problem.rules import DesignRule
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.advice import Hints
from lteam.protocol.search.restrictions import Restriction
from lteam.protocol.search.tasks import Answer, Evaluate, Restricted, Task, Varied
from lteam.protocol.search.variants import MEASURE, Recast, Variant


class Aim(NamedTuple):
    """A measure, times `sign`, which is to be low."""

    measure: Measure
    sign: float

    @classmethod
    def of_team(cls, wiring: Wiring) -> "Aim":
        name = wiring.team_spec.objective
        return cls(Measure(wiring.producer.get(name, ""), name), wiring.team_spec.sign)

    def at(self, design: Design, wiring: Wiring) -> float:
        return self.sign * self.measure.of(design, wiring)

    def cap(self, most: float, scale: float) -> Limit:
        sense = "max" if self.sign > 0 else "min"
        return Limit(MEASURE, MEASURE, sense, self.sign * most, scale=scale)  # type: ignore[arg-type]


class Variation(Search):
    """Its tasks go out through the `problem`, which pays for them. Its notes are never posted."""

    def __init__(
        self,
        problem: Search,
        variants: Mapping[str, Variant] = {},
        rules: Sequence[DesignRule] = (),
        aim: Aim | None = None,
    ) -> None:
        self.problem, brief, variants = problem, problem.brief, dict(variants)
        team_spec = brief.team_spec
        if aim and aim != Aim.of_team(problem.wiring):
            team_spec = _aiming(team_spec, aim, problem.wiring, variants)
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
        self.rng, self.informed = problem.rng, problem.informed
        self._recasts = {recast.declaration.part: recast for recast in recasts}
        self.variants = {
            part: replace(variants.get(part, Variant()), restriction=_restriction(self, part))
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
        answers = self.ruling.answers(tasks)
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
        same = variant == Variant(restriction=_restriction(self.problem, part))
        return task if same else Varied(task, variant)


def _aiming(
    team_spec: TeamSpec, aim: Aim, wiring: Wiring, variants: dict[str, Variant]
) -> TeamSpec:
    """The team with another objective. One that is no output is added to its part's `variants`."""
    part, name = aim.measure
    if part and name not in wiring.parts[part].outputs:
        variants[part], name = Variant(measure=name), MEASURE
    name *= bool(part)
    return replace(team_spec, minimize=name * (aim.sign > 0), maximize=name * (aim.sign < 0))


def _restriction(search: Search, part: str) -> Restriction:
    task = search.ruling.restricted(part, Evaluate([]))
    return task.restriction if isinstance(task, Restricted) else Restriction()

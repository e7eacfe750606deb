"""Passing candidates through the team, so that the parts extend and critique them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.discrete.joint_step import JointStep
from lteam.agents.mediator.discrete.pool import Node, Pool
from lteam.agents.mediator.discrete.proposals import Candidate
from lteam.agents.mediator.lineage import Contribution
from lteam.agents.mediator.search import Cycles
from lteam.agents.surrogates.expected_improvement import shortfall
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.moves import Extend, Proposed


@dataclass
class _Trial:
    candidate: Candidate
    values: Values
    scores: dict[str, float]  # each part's change, as hoped until it is heard
    violation: float = 0.0  # that no continuous value can mend
    heard: set[str] = field(default_factory=set)


def critique(
    pool: Pool,
    step: JointStep,
    candidates: Sequence[Candidate],
    target: float = math.inf,
    contributions: Sequence[Contribution] = (),
) -> Cycles[list[Node]]:
    """The designs that the candidates lead to. One is dropped once its merit is far over `target`.

    The part that is likeliest to object is heard as early as it can be, which spares the others.
    """
    search, wiring = pool.search, pool.wiring
    trials = []
    for it in candidates:
        pool.nodes.setdefault(pool.search.key(it.choices), None)
        if (choices := search.rules.stepped(it.choices, search.rng, sizes=False)) is not None:
            pool.nodes.setdefault(pool.search.key(choices), None)
            trials.append(_Trial(it, choices | search.requirements, dict(it.hopes or {})))
    nodes = []
    while trials:
        asked = [(trial, part) for trial in trials for part in _due(pool, trial)]
        points: dict[str, list[Point]] = {part: [] for _, part in asked}
        for trial, part in asked:
            points[part].append(wiring.parts[part].point(trial.values))
        calls = {part: iter(made) for part, made in (yield from search.evaluate(points)).items()}
        for trial, part in asked:
            _hear(pool, step, trial, part, next(calls[part]))
        trials = [trial for trial in trials if trial.violation < math.inf]
        whole = [trial for trial in trials if len(trial.heard) == len(wiring.parts)]
        nodes += [pool.offer(trial.values, step, contributions) for trial in whole]
        trials = [
            trial
            for trial in trials
            if len(trial.heard) < len(wiring.parts) and _hopeful(pool, step, trial, target)
        ]
    return nodes


def _hopeful(pool: Pool, step: JointStep, trial: _Trial, target: float) -> bool:
    """Whether it may yet beat the target, or become the best design."""
    if trial.candidate.hopes is None:
        return True
    score = sum(trial.scores.values()) - settings.CHAIN_SLACK * step.saving - settings.CLEAR_GAIN
    if not trial.violation:
        target = max(target, (pool.best_score - step.tables.design.score) / step.scale)
    return bool(score + settings.DROP_PENALTY * step.penalty * trial.violation < target)


def _due(pool: Pool, trial: _Trial) -> list[str]:
    """The parts to hear next: all that have their inputs, or those on the way to a suspect."""
    wiring = pool.wiring
    ready = [
        part
        for part, own in wiring.parts.items()
        if part not in trial.heard and all(name in trial.values for name in own.inputs)
    ]
    if cheap := [part for part in ready if pool.search.dear and part not in pool.search.dear]:
        return cheap
    needed = set([part for part in trial.candidate.suspects if part not in trial.heard][:1])
    if not needed:
        return ready
    for part in reversed(wiring.parts):
        if part in needed:
            needed |= {wiring.producer[name] for name in pool.scopes[part].received}
    return [part for part in ready if part in needed]


def _hear(pool: Pool, step: JointStep, trial: _Trial, part: str, call: Call) -> None:
    trial.heard.add(part)
    if not call.ok:
        trial.violation = math.inf
        return
    trial.values |= pool.search.produced(part, call)
    before = pool.wiring.score(part, step.tables.design.calls[part])
    trial.scores[part] = (pool.wiring.score(part, call) - before) / step.scale
    constraints = step.tables.constraints_of[part]
    missed = shortfall(step.tables.margins(part, call), step.tables.equal[constraints])
    missed -= settings.CHAIN_SLACK * step.recourse.reach[constraints] + settings.NO_VIOLATION
    trial.violation += float(np.maximum(missed, 0).sum())


def extend(
    pool: Pool, step: JointStep | None, choices: Values, contributions: Sequence[Contribution]
) -> Cycles[Node | None]:
    """The design that follows when each part may choose its private values again to meet its
    limits. What the first of the `contributions` chose stands.
    """
    search, wiring, contributions = pool.search, pool.wiring, list(contributions)
    values = {name: choices[name] for name in wiring.variables} | search.requirements
    kept = contributions[0].values if step and contributions else {}
    values, contributions = search.rules.opened(values, contributions, kept, search.rng)
    for parts in wiring.stages:
        stage, tasks = [part for part in parts if part not in wiring.agentless], {}
        for part in stage:
            own = wiring.parts[part]
            private = tuple(
                n
                for n in wiring.private(part)
                if n not in kept and not search.rules.shared(part, n)
            )
            point, free = own.point(values), private * ("extend" in own.roles)
            unchanged = step and step.tables.design.calls[part].point == point
            if not unchanged and (free or point not in search.calls[part]):
                terms = pool.terms(part, settings.FIRM * pool.penalty)
                tasks[part] = Extend(point, free, terms, search.rules.prices(free))
        for part, answer in (yield from search.ask(tasks)).items():
            assert isinstance(answer.finding, Proposed) and answer.finding.point is not None
            named = zip(wiring.parts[part].inputs, answer.finding.point, strict=True)
            if changed := {name: value for name, value in named if value != values[name]}:
                contributions.append(Contribution(part, "extend", changed))
                values |= changed
        for part in stage:
            call = search.calls[part].get(wiring.parts[part].point(values))
            if not call or not call.ok:
                pool.nodes.setdefault(pool.search.key(values), None)
                return None
            values |= search.produced(part, call)
    # Only now are the values final, for the parts that have no agent.
    return pool.offer(values, step, contributions) if search.known(values) else None

"""Asking parts to lead a change to a design, and passing what they propose through the team."""

import math
from collections.abc import Sequence

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.discrete.joint_step import JointStep
from lteam.agents.mediator.discrete.pool import Node, Pool
from lteam.agents.mediator.discrete.proposals import (
    Barred,
    Candidate,
)
from lteam.agents.mediator.discrete.screening import propose
from lteam.agents.mediator.discrete.trials import critique, extend
from lteam.agents.mediator.lineage import Contribution
from lteam.agents.mediator.search import Cycles
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.moves import Proposed, Revise


def ask_to_revise(pool: Pool, step: JointStep, barred: Barred, merit: float) -> Cycles[list[Node]]:
    """Where a part's binding limits do not add up over its inputs, it searches them itself.

    It is asked for as long as its proposals beat this `merit` often enough.
    """
    tasks: dict[str, Revise] = {}
    for part, constraints in step.tables.constraints_of.items():
        columns = step.tables.limits[constraints]
        binding = columns[(columns >= 0) & (step.base[constraints] < settings.RULE_MISS)]
        mixed = step.tables.mixing[binding].max(initial=0) > settings.MIXED
        credit = pool.credits.setdefault(part, settings.REVISE_CREDIT)
        if mixed and credit > 0 and "revise" in pool.wiring.parts[part].roles:
            task = _task(pool, step, part, barred, ())
            tasks |= {part: task} if 1 < len(task.prices) <= settings.FEW_INPUTS else {}
    nodes = []
    for part, answer in (yield from pool.search.ask(tasks)).items():
        assert isinstance(answer.finding, Proposed)
        pool.credits[part] -= 1
        if changed := _changes(pool, step, part, answer.finding):
            candidate, led = Candidate(_choices(pool, step) | changed), pool.led_by(part, changed)
            for node in (yield from critique(pool, step, [candidate], math.inf, led)):
                nodes.append(node)
                if pool.merit(node, step.penalty, step.scale) < merit:
                    pool.credits[part] += settings.REVISE_CREDIT
    return nodes


def ask_to_leave(
    pool: Pool, step: JointStep, part: str, explored: Barred
) -> Cycles[tuple[list[Node], Barred]]:
    """Have a part give up its values of some inputs, and avoid those already `explored`.

    Its own proposal goes to the others to extend, unless calls are to be spared.
    The mediator makes another from the tables.
    """
    names = list(explored)
    answers = yield from pool.search.ask({part: _task(pool, step, part, explored, names)})
    proposed, nodes = answers[part].finding, []
    assert isinstance(proposed, Proposed)
    if (changed := _changes(pool, step, part, proposed)) and not pool.search.screens:
        choices = _choices(pool, step) | changed
        node = yield from extend(pool, step, choices, pool.led_by(part, changed))
        nodes += [node] if node else []
    barred = {name: [*explored[name], *proposed.barred.get(name, ())] for name in names}
    given_up = {name: step.tables.design.values[name] for name in names}
    led, latest = [Contribution(part, "revise", {}, given_up)], step
    for _ in range(settings.PERTURBATION_TRIES):  # a model may well fail, so far from what is known
        count = settings.PERTURBATIONS - len(nodes)
        found = yield from propose(pool, latest, settings.PERTURBATION_TARGET, barred, count)
        nodes += yield from critique(pool, latest, found, math.inf, led)
        if nodes or not found:
            break
        latest = (
            yield from pool.step(step.tables.design, step.penalty, settings.WIDE_RADIUS)
        ) or step
    return nodes, barred


def _task(pool: Pool, step: JointStep, part: str, barred: Barred, leave: Sequence[str]) -> Revise:
    tables, allowed, packed = step.tables, step.tables.permits(barred), {}
    with np.errstate(all="ignore"):
        for name, prices in step.prices(part).items():
            free = allowed[tables.variable == tables.discrete.index(name)]
            free &= tables.swappable(name, pool.search.rules.shared(part, name))
            packed[name] = np.where(free, np.nan_to_num(prices), np.inf).astype("<f2").tobytes()
    point = tables.design.calls[part].point
    return Revise(point, packed, tuple(leave), pool.terms(part, step.penalty))


def _changes(pool: Pool, step: JointStep, part: str, proposed: Proposed) -> Values:
    pool.memos[part] = proposed.memo
    named = zip(pool.wiring.parts[part].inputs, proposed.point or (), strict=False)
    return {name: value for name, value in named if value != step.tables.design.values[name]}


def _choices(pool: Pool, step: JointStep) -> Values:
    return {name: step.tables.design.values[name] for name in pool.wiring.variables}

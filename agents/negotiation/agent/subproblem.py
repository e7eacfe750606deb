"""What a part optimizes in one turn: its score, under its own constraints and those of others."""

import math
from typing import Any, NamedTuple

from lteam.agents.negotiation.restoration import Gauge
from lteam.protocol.log.notes import Bound, Objection
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.limits import Limit, Sense
from lteam.protocol.problem.parameters import Supply, Values
from lteam.protocol.search.negotiation import Turn

# Kinds of constraint. Missing either of the first two is a conflict; the third only steers.
INTERNAL, EXTERNAL, PREFERRED = range(3)
SENSES: dict[Supply, Sense] = {"equal": "equal", "at_least": "min", "at_most": "max"}


class Grade(NamedTuple):
    """How good a call is. Grades compare field by field, and lower is better."""

    internal: float  # the violation of its own limits
    external: float  # the same for assumptions, and for the declared bounds of others
    preferred: float  # the same for inferred bounds
    steps: int  # by which its soft limits give way
    score: float

    @property
    def conflict(self) -> bool:
        return bool(self.internal or self.external)


FAILED = Grade(math.inf, math.inf, math.inf, 0, math.inf)


class Constraint(NamedTuple):
    kind: int
    limit: Limit
    at: int  # the value's place in a call's point, outputs and readings, laid end to end
    stated_at: int = 0  # likewise the bound's, where that is not a number
    relaxed: tuple[float, ...] = ()  # the bounds that it has been relaxed to, in order


class Subproblem:
    def __init__(
        self, own: Declaration, turn: Turn, given: Values, bounds: tuple[Bound, ...]
    ) -> None:
        self.own = own
        self.turn = turn
        names = own.inputs + own.outputs
        place = {name: n for n, name in enumerate(names)}
        reading = {name: len(names) + n for n, name in enumerate(own.readings)}
        self.objective = place.get(turn.objective)
        self.constraints = [
            Constraint(
                INTERNAL,
                limit,
                reading[limit.of],
                reading[limit.bound] if isinstance(limit.bound, str) else 0,
                limit.relax[: turn.steps.get(limit.name, 0)],
            )
            for limit in own.limits
        ]
        for name in own.outputs:
            if name in given and name not in own.inputs:
                domain = own.domains[name]
                limit = Limit(f"assumed {name}", name, SENSES[domain.supply], float(given[name]))
                # A continuous equality can still be settled once the design is whole.
                settled = domain.supply == "equal" and domain.continuous
                self.constraints.append(
                    Constraint(PREFERRED if settled else EXTERNAL, limit, place[name])
                )
        for bound in bounds:
            name = bound.parameter
            if name in own.outputs or name not in given:
                limit = Limit(f"{bound.part}'s bound on {name}", name, bound.sense, bound.value)
                kind = EXTERNAL if bound.declared else PREFERRED
                self.constraints.append(Constraint(kind, limit, place[name]))

    def grade(self, call: Call) -> Grade:
        if call.cost is None:
            return FAILED
        row = _row(call)
        misses, steps = [0.0, 0.0, 0.0], 0
        for kind, limit, at, stated_at, relaxed in self.constraints:
            value, bound = row[at], row[stated_at] if isinstance(limit.bound, str) else limit.bound
            if limit.met(value, bound):
                continue
            for bound in relaxed:
                steps += 1
                if limit.met(value, bound):
                    break
            else:
                misses[kind] += math.asinh(-limit.margin(value, bound))
        score = call.cost if self.objective is None else row[self.objective]
        return Grade(
            misses[INTERNAL], misses[EXTERNAL], misses[PREFERRED], steps, self.turn.weight * score
        )

    def figures(self, call: Call) -> list[tuple[float, float]]:
        """For each constraint, the value and the bound in force."""
        row = _row(call)
        figures = []
        for _, limit, at, stated_at, relaxed in self.constraints:
            stated = row[stated_at] if isinstance(limit.bound, str) else limit.bound
            figures.append((row[at], relaxed[-1] if relaxed else stated))
        return figures

    def gauges(self, call: Call) -> list[Gauge]:
        """What must hold, and the equalities that should."""
        return [
            (constraint.limit, *figures)
            for constraint, figures in zip(self.constraints, self.figures(call), strict=True)
            if constraint.kind != PREFERRED or constraint.limit.sense == "equal"
        ]

    def missed(self, call: Call, kind: int) -> list[Gauge]:
        return [
            (constraint.limit, float(value), float(bound))
            for constraint, (value, bound) in zip(self.constraints, self.figures(call), strict=True)
            if constraint.kind == kind and not constraint.limit.met(value, bound)
        ]

    def objections(self, call: Call) -> tuple[Objection, ...]:
        missed = self.missed(call, INTERNAL) or self.missed(call, EXTERNAL)
        return tuple(Objection(self.own.part, limit.name, *gauge) for limit, *gauge in missed)


def _row(call: Call) -> tuple[Any, ...]:
    return call.point + call.outputs + call.readings

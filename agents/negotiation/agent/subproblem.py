"""All that is asked of a part in one turn, and how well a call meets it."""

import math
from typing import Any, NamedTuple

from lteam.agents.negotiation.restoration import Gauge
from lteam.protocol.log.notes import Bound, Objection
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.limits import Limit, Sense
from lteam.protocol.problem.parameters import Supply, Values
from lteam.protocol.search.negotiation import Turn

# From the weightiest down. Missing either of the first two is a conflict; the third only steers.
OWN, OWED, WISHED = range(3)
SENSES: dict[Supply, Sense] = {"equal": "equal", "at_least": "min", "at_most": "max"}


class Grade(NamedTuple):
    """Lower is better."""

    own: float  # how far its own limits are missed
    owed: float  # the same for assumptions, and for the declared bounds of others
    wished: float  # the same for inferred bounds
    steps: int  # by which its soft limits give way
    score: float

    @property
    def conflict(self) -> bool:
        return bool(self.own or self.owed)


FAILED = Grade(math.inf, math.inf, math.inf, 0, math.inf)


class Clause(NamedTuple):
    weight: int
    limit: Limit
    at: int  # the value's place in a call's point, outputs and readings, laid end to end
    stated_at: int = 0  # likewise the bound's, where that is not a number
    given_way: tuple[float, ...] = ()  # the bounds that it has been relaxed to, in order


class Demands:
    def __init__(
        self, own: Declaration, turn: Turn, given: Values, bounds: tuple[Bound, ...]
    ) -> None:
        self.own = own
        self.turn = turn
        names = own.inputs + own.outputs
        place = {name: n for n, name in enumerate(names)}
        reading = {name: len(names) + n for n, name in enumerate(own.readings)}
        self.objective = place.get(turn.objective)
        self.clauses = [
            Clause(
                OWN,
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
                self.clauses.append(Clause(WISHED if settled else OWED, limit, place[name]))
        for bound in bounds:
            name = bound.parameter
            if name in own.outputs or name not in given:
                limit = Limit(f"{bound.part}'s bound on {name}", name, bound.sense, bound.value)
                weight = OWED if bound.declared else WISHED
                self.clauses.append(Clause(weight, limit, place[name]))

    def grade(self, call: Call) -> Grade:
        if call.cost is None:
            return FAILED
        row = _row(call)
        misses, steps = [0.0, 0.0, 0.0], 0
        for weight, limit, at, stated_at, given_way in self.clauses:
            value, bound = row[at], row[stated_at] if isinstance(limit.bound, str) else limit.bound
            if limit.met(value, bound):
                continue
            for bound in given_way:
                steps += 1
                if limit.met(value, bound):
                    break
            else:
                misses[weight] += math.asinh(-limit.margin(value, bound))
        score = call.cost if self.objective is None else row[self.objective]
        return Grade(misses[OWN], misses[OWED], misses[WISHED], steps, self.turn.weight * score)

    def figures(self, call: Call) -> list[tuple[float, float]]:
        """For each clause, the value and the bound in force."""
        row = _row(call)
        figures = []
        for _, limit, at, stated_at, given_way in self.clauses:
            stated = row[stated_at] if isinstance(limit.bound, str) else limit.bound
            figures.append((row[at], given_way[-1] if given_way else stated))
        return figures

    def gauges(self, call: Call) -> list[Gauge]:
        """What must hold, and the equalities that should."""
        return [
            (clause.limit, *figures)
            for clause, figures in zip(self.clauses, self.figures(call), strict=True)
            if clause.weight != WISHED or clause.limit.sense == "equal"
        ]

    def missed(self, call: Call, weight: int) -> list[Gauge]:
        return [
            (clause.limit, float(value), float(bound))
            for clause, (value, bound) in zip(self.clauses, self.figures(call), strict=True)
            if clause.weight == weight and not clause.limit.met(value, bound)
        ]

    def objections(self, call: Call) -> tuple[Objection, ...]:
        missed = self.missed(call, OWN) or self.missed(call, OWED)
        return tuple(Objection(self.own.part, limit.name, *gauge) for limit, *gauge in missed)


def _row(call: Call) -> tuple[Any, ...]:
    return call.point + call.outputs + call.readings

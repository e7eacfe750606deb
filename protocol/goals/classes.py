"""Goal classes, the roles that achieve them, and who can play those."""

import math
from collections.abc import Iterable, Mapping

from msgspec import Struct

from lteam.protocol.errors import some_of, suggest
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.parameters import Domain, Values

ATTEMPTS = 10
EVALUATE = "evaluate"  # the one role of a design team, whose goals are its parts
CONTEXT = ("goal", "problem", "seed", "history")  # what a role's function may also ask for
RETURNED = ("cost", "events")  # what it may return beside its goal's outputs
EXPENSES = ("seconds", "cost")  # what a goal team may minimize, in place of failures


class GoalClass(Struct, frozen=True, omit_defaults=True):
    """A node of the goal tree. Instances of it are made as a problem unfolds."""

    all: tuple[str, ...] = ()
    any: tuple[str, ...] = ()
    parameters: dict[str, Domain] = {}  # its own; it also inherits its parent's
    instances: tuple[Values, ...] = ()  # by default one
    raises: tuple[str, ...] = ()
    triggered_by: tuple[str, ...] = ()
    cancelled_by: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    attempts: int = ATTEMPTS  # how often one candidate may fail one instance
    outputs: tuple[str, ...] = ()

    @property
    def children(self) -> tuple[str, ...]:
        return self.all or self.any


class Role(Struct, frozen=True, omit_defaults=True):
    achieves: dict[str, float] = {}
    requires: tuple[str, ...] = ()

    def capable(self, capabilities: Mapping[str, float]) -> float:
        """The geometric mean of an agent's scores on what the role requires."""
        scores = [capabilities.get(name, 0.0) for name in self.requires]
        return math.pow(math.prod(scores), 1 / len(scores)) if scores else 1.0


class Candidate(Struct, frozen=True, array_like=True, gc=False):
    """An agent in a role. Its potential for a goal is `achieves` times `capable`."""

    agent: str
    role: str
    potential: float = 1.0


def candidates_by_goal(
    roles: Mapping[str, Role], declarations: Iterable[Declaration]
) -> dict[str, tuple[Candidate, ...]]:
    """Who could take each goal class, or each part, whatever the order in which they joined."""
    found: dict[str, list[Candidate]] = {}
    for own in sorted(declarations, key=lambda own: own.name):
        if own.part and not own.plays:
            found.setdefault(own.part, []).append(Candidate(own.name, EVALUATE))
        for name in own.plays:
            role = roles.get(name, Role())
            for goal, score in role.achieves.items():
                if (potential := score * role.capable(own.capabilities)) > 0:
                    found.setdefault(goal, []).append(Candidate(own.name, name, potential))
    return {goal: tuple(candidates) for goal, candidates in found.items()}


def lineages(goals: Mapping[str, GoalClass]) -> dict[str, tuple[str, ...]]:
    """For each class under the root, the classes from the root down to it. The root is first."""
    listed = {child for goal in goals.values() for child in goal.children}
    paths: list[tuple[str, ...]] = [(name,) for name in goals if name not in listed]
    for path in paths:
        paths += [(*path, child) for child in goals[path[-1]].children]
    return {path[-1]: path for path in paths}


def goal_domains(
    goals: Mapping[str, GoalClass], requirements: Mapping[str, Domain]
) -> dict[str, dict[str, Domain]]:
    """Each class's parameters: its own, then those that it inherits."""
    found: dict[str, dict[str, Domain]] = {}
    for name, path in lineages(goals).items():
        inherited = found[path[-2]] if len(path) > 1 else requirements
        own = goals[name].parameters
        found[name] = own | {key: domain for key, domain in inherited.items() if key not in own}
    return found


def misfit(value: object, domain: Domain) -> str:
    """Why a parameter cannot take this value, if it cannot. A number may lie outside its range."""
    if domain.text:
        return "" if isinstance(value, str) else f"must be text, not {value!r:.80}."
    if domain.choices and value not in domain.choices:
        listed = some_of(list(map(repr, domain.choices)), 10)
        near = suggest(str(value), map(str, domain.choices))
        return f"cannot be {value!r:.80}: its choices are {listed}.{near}"
    number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
    if not domain.choices and not number:
        return f"must be a number, not {value!r:.80}."
    return ""

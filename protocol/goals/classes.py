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

# The unfinished instances of a class, under one's own ancestor at some depth.
Watch = tuple[int, str]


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


class Outline:
    """What follows from the goal classes alone: who lies under whom, and what can make what."""

    def __init__(self, goals: Mapping[str, GoalClass]) -> None:
        self.paths = lineages(goals)
        self.triggers: dict[str, list[str]] = {}  # by event, parents before their children
        self.cancels: dict[str, list[str]] = {}
        self._sources: dict[str, list[str]] = {}
        self._goals = goals
        for name in self.paths:
            for event in goals[name].triggered_by:
                self.triggers.setdefault(event, []).append(name)
            for event in goals[name].cancelled_by:
                self.cancels.setdefault(event, []).append(name)
            for event in goals[name].raises:
                self._sources.setdefault(event, []).append(name)
        # What must be over before a class may start, and before it can be complete.
        self.before_start: dict[str, list[Watch]] = {}
        self.before_end: dict[str, list[Watch]] = {}
        # For each leaf, the leaves that give each output that it may read.
        self.reads = self._reads()
        for name, path in self.paths.items():
            earlier = [(self.shared(name, other), other) for other in goals[name].after]
            earlier += [watch for watches in self.reads[name].values() for watch in watches]
            self.before_start[name] = earlier + self._makers(earlier)
            self.before_end[name] = self._makers([(len(path) - 1, c) for c in goals[name].children])

    def shared(self, name: str, other: str) -> int:
        """The depth of the nearest class that is `name` or above it, and is above `other`."""
        pairs = zip(self.paths[name], self.paths[other][:-1], strict=False)
        return max(sum(ours == theirs for ours, theirs in pairs) - 1, 0)

    def _reads(self) -> dict[str, dict[str, list[Watch]]]:
        """A leaf reads all that it comes after, however far back. Of one name, the last counts."""
        goals, paths = self._goals, self.paths
        leaves = [name for name in paths if not goals[name].children]
        givers = [name for name in leaves if goals[name].outputs]
        earlier = {name: self._earlier(name) for name in leaves} if givers else {}
        reads: dict[str, dict[str, list[Watch]]] = {name: {} for name in paths}
        for name, before in earlier.items():
            sources = [giver for giver in givers if giver in before]
            replaced = {(one, o) for s in sources for o in goals[s].outputs for one in earlier[s]}
            for source in sources:
                for output in goals[source].outputs:
                    if (source, output) not in replaced:
                        watch = self.shared(name, source), source
                        reads[name].setdefault(output, []).append(watch)
        return reads

    def _earlier(self, name: str) -> set[str]:
        """The classes that it comes after, directly or not, with all that lies under them."""
        found: set[str] = set()
        pending = [other for above in self.paths[name] for other in self._goals[above].after]
        for one in pending:
            if one not in found and one in self.paths:
                found.add(one)
                pending += self._goals[one].children
                pending += (o for above in self.paths[one] for o in self._goals[above].after)
        return found

    def _makers(self, watched: list[Watch]) -> list[Watch]:
        """The leaves whose events, directly or not, can still make more of what is watched."""
        found: dict[Watch, None] = {}
        frontier = list(watched)
        while frontier:
            depth, name = frontier.pop()
            for made in self.paths[name][depth + 1 :]:
                for event in self._goals[made].triggered_by:
                    for source in self._sources.get(event, ()):
                        maker = min(depth, self.shared(source, made)), source
                        if maker not in found:
                            found[maker] = None
                            frontier.append(maker)
        return list(found)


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

"""The goal instances of one problem, after GMoDS: the Goal Model for Dynamic Systems."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from lteam.blackboard.goals.outputs import Outputs, Subtree
from lteam.protocol.errors import suggest
from lteam.protocol.goals.assignments import Event
from lteam.protocol.goals.classes import goal_domains, misfit
from lteam.protocol.goals.precedence import Watch, precedence_of
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.problem.team_spec import TeamSpec

MOST_INSTANCES = 1_000_000  # so that goals which trigger each other without end do stop

State = Literal["triggered", "active", "achieved", "failed", "removed", "obviated"]


class Instance:
    __slots__ = ("children", "goal", "number", "path", "reason", "state", "values")

    def __init__(self, number: int, goal: str, values: Values, parent: "Instance | None") -> None:
        self.number = number
        self.goal = goal
        self.values = values
        # Its ancestors from the root down, and then itself.
        self.path: tuple[Instance, ...] = (*parent.path, self) if parent else (self,)
        self.state: State = "triggered"
        self.children: dict[int, Instance] = {}  # the unfinished ones
        self.reason = ""  # why it failed or, so far, why the last of its alternatives did

    @property
    def open(self) -> bool:
        return self.state in ("triggered", "active")


class RandomSet:
    """Numbers that can be added, removed and drawn in constant time."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self._places: dict[int, int] = {}

    def add(self, number: int) -> None:
        self._places[number] = len(self.numbers)
        self.numbers.append(number)

    def discard(self, number: int) -> None:
        if (place := self._places.pop(number, None)) is not None:
            last = self.numbers.pop()
            if last != number:
                self.numbers[place], self._places[last] = last, place


class GoalTree:
    """Each change costs time in proportion to the instances that it touches, not to the tree."""

    def __init__(self, team_spec: TeamSpec, requirements: Values) -> None:
        self.goals = team_spec.goals
        self.precedence = precedence_of(team_spec.goals)
        self.domains = goal_domains(team_spec.goals, team_spec.requirements)
        self.instances: list[Instance] = []
        self.ready = RandomSet()  # leaves enter it as they become active
        self.outputs = Outputs()
        self._open: dict[Subtree, dict[int, Instance]] = {}  # the unfinished instances
        self._by_value: dict[tuple[str, str, Value], dict[int, Instance]] = {}
        self._waiting: dict[Subtree, dict[int, Instance]] = {}  # until none is left open there
        self._to_review: deque[Instance] = deque()
        # An event's values select among the instances of these classes.
        self._selected = {name for name, goal in self.goals.items() if goal.cancelled_by} | {
            name
            for name, goal in self.goals.items()
            if any(self.goals[child].triggered_by for child in goal.children)
        }
        self._overflowed = False
        self._create(next(iter(self.precedence.paths)), None, requirements)
        self.root = self.instances[0]
        self._settle()

    def achieve(
        self, leaf: Instance, events: Iterable[Event] = (), outputs: Mapping[str, Any] | None = None
    ) -> None:
        subtrees = ((above.number, leaf.goal) for above in leaf.path[:-1])
        self.outputs.add(leaf.number, subtrees, outputs or {})
        for event in events:
            for name in self.precedence.cancels.get(event.name, ()):
                for instance in self._matching(name, leaf, name, event):
                    self._close(instance, "removed")
            for name in self.precedence.triggers.get(event.name, ()):
                for parent in self._matching(self.precedence.paths[name][-2], leaf, name, event):
                    self._create(name, parent, event.values)
        self._close(leaf, "achieved")
        self._settle()

    def fail(self, leaf: Instance, reason: str) -> None:
        self._close(leaf, "failed", reason)
        self._settle()

    def read(self, leaf: Instance, name: str) -> list[Any]:
        """An output, from each instance that gave it and that this one comes after."""
        sources = self.precedence.reads[leaf.goal][name]
        return self.outputs.read(name, ((leaf.path[depth].number, g) for depth, g in sources))

    def refusal(self, leaf: Instance, event: Event) -> str:
        """What is wrong with an event that an agent returned, if anything."""
        raises = self.goals[leaf.goal].raises
        if event.name not in raises:
            near = suggest(event.name, raises)
            return f"the event {event.name!r} is not in `raises` of goal {leaf.goal!r}.{near}"
        triggered = self.precedence.triggers.get(event.name, [])
        reached = [self.domains[name] for name in triggered]
        reached += [self.domains[name] for name in self.precedence.cancels.get(event.name, [])]
        for key, value in event.values.items():
            domains = [own[key] for own in reached if key in own]
            if reached and not domains:
                near = suggest(key, (name for own in reached for name in own))
                return f"no goal that the event {event.name!r} reaches takes {key!r}.{near}"
            for domain in domains:
                if why := misfit(value, domain):
                    return f"in the event {event.name!r}, {key!r} {why}"
        for name in triggered:
            goal, inherited = self.goals[name], self.domains[self.precedence.paths[name][-2]]
            for key, domain in goal.parameters.items():
                given = key in event.values or key in inherited or domain.default is not None
                given |= key in self.precedence.reads[name]
                if not given and not all(key in own for own in goal.instances or [{}]):
                    return f"the event {event.name!r} lacks {key!r}, which goal {name!r} needs."
        return ""

    def _create(self, name: str, parent: Instance | None, given: Values) -> None:
        goal, inherited = self.goals[name], parent.values if parent else given
        for own in goal.instances or ({},):
            if len(self.instances) >= MOST_INSTANCES:
                self._overflowed = True
                return
            known = inherited | given | own
            values = {
                key: value
                for key, domain in self.domains[name].items()
                if (value := known.get(key, domain.default)) is not None
            }
            instance = Instance(len(self.instances), name, values, parent)
            self.instances.append(instance)
            if parent:
                parent.children[instance.number] = instance
            for index in self._indexes(instance):
                index[instance.number] = instance
            self._to_review.append(instance)
            for child in goal.children:
                if not self.goals[child].triggered_by:
                    self._create(child, instance, {})

    def _indexes(self, instance: Instance) -> list[dict[int, Instance]]:
        name = instance.goal
        indexes = [self._open.setdefault((above.number, name), {}) for above in instance.path[:-1]]
        if name in self._selected:
            indexes += [
                self._by_value.setdefault((name, *pair), {}) for pair in instance.values.items()
            ]
        return indexes

    def _matching(self, name: str, source: Instance, target: str, event: Event) -> list[Instance]:
        """The unfinished instances of `name` that an event for the class `target` reaches."""
        subtree = source.path[self.precedence.shared(source.goal, target)]
        if subtree.goal == name:
            return [subtree] if subtree.open else []
        wanted = [pair for pair in event.values.items() if pair[0] in self.domains[name]]
        indexes = [self._open.get((subtree.number, name), {})]
        indexes += [self._by_value.get((name, *pair), {}) for pair in wanted]
        smallest = min(indexes, key=len)
        return [one for number, one in smallest.items() if all(number in own for own in indexes)]

    def _close(self, instance: Instance, state: State, reason: str = "") -> None:
        if not instance.open:
            return
        instance.state, instance.reason = state, reason
        self.ready.discard(instance.number)
        for child in list(instance.children.values()):
            self._close(child, "removed" if state == "removed" else "obviated")
        for index in self._indexes(instance):
            del index[instance.number]
        for above in instance.path[:-1]:
            subtree = above.number, instance.goal
            if not self._open[subtree]:
                del self._open[subtree]
                self._to_review += self._waiting.pop(subtree, {}).values()
        if len(instance.path) == 1:
            return
        parent = instance.path[-2]
        del parent.children[instance.number]
        decisive = "achieved" if self.goals[parent.goal].any else "failed"
        if state == decisive:
            self._close(parent, state, reason)
        elif parent.open:
            parent.reason = reason or parent.reason
            self._to_review.append(parent)

    def _settle(self) -> None:
        if self._overflowed:
            reason = f"The problem grew past the limit of {MOST_INSTANCES:,} goal instances."
            self._close(self.root, "failed", reason)
        while self._to_review:
            self._review(self._to_review.popleft())

    def _review(self, instance: Instance) -> None:
        """Start an instance that nothing holds back, and end one that has nothing left to do."""
        composite = bool(self.goals[instance.goal].children)
        if instance.state == "triggered":
            if len(instance.path) > 1 and instance.path[-2].state != "active":
                return
            if self._waits(instance, self.precedence.before_start[instance.goal]):
                return
            instance.state = "active"
            self._to_review += instance.children.values()
            if why := self._take_parameters(instance):
                self._close(instance, "failed", why)
            elif not composite:
                self.ready.add(instance.number)
        idle = instance.state == "active" and composite and not instance.children
        if idle and not self._waits(instance, self.precedence.before_end[instance.goal]):
            self._close(instance, "failed" if instance.reason else "achieved", instance.reason)

    def _take_parameters(self, leaf: Instance) -> str:
        """Give it those that earlier goals have as outputs, or say why that cannot be done."""
        reads, own = self.precedence.reads[leaf.goal], self.goals[leaf.goal].parameters
        for name in filter(reads.__contains__, own):
            found = self.read(leaf, name)
            if not found and name in leaf.values:
                continue
            why = f"needs one value, but the goals before it gave {len(found)}."
            if len(found) != 1 or (why := misfit(found[0], own[name])):
                return f"The parameter {name!r} of {leaf.goal} {why}"
            for index in self._indexes(leaf):
                del index[leaf.number]
            leaf.values = leaf.values | {name: found[0]}
            for index in self._indexes(leaf):
                index[leaf.number] = leaf
        return ""

    def _waits(self, instance: Instance, watches: list[Watch]) -> bool:
        """Whether any of them is unfinished. If so, it is reviewed again when that one is over."""
        for depth, name in watches:
            subtree = instance.path[depth].number, name
            if subtree in self._open:
                self._waiting.setdefault(subtree, {})[instance.number] = instance
                return True
        return False

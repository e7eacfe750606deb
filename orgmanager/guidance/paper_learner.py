"""The learner of Harmon, DeLoach, Robby and Caragea (2008), as their Figure 5 gives it.

A state is the set of assignments made and achieved so far in one problem; each is a quantum.
For each action, the learner keeps the distinct states in which it succeeded and failed. Sets are
held as the bits of an int.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from weakref import WeakKeyDictionary

from msgspec import Struct

from lteam.orgmanager.guidance.learner import Attempt, Ranking
from lteam.orgmanager.guidance.team_view import TeamView
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History, Stage
from lteam.protocol.goals.policies import Among, Between, Evidence, Past, Policy
from lteam.protocol.problem.parameters import Domain, Value, Values

THRESHOLD = 0.6
BUCKETS = 10  # the paper leaves it to the designer to abstract a number

Bucket = tuple[Among | Between, ...]  # a goal's parameters, abstracted


class Action(Struct, frozen=True, array_like=True):
    agent: str
    role: str
    goal: str
    bucket: Bucket


class Transitions(Struct):
    """The states in which one action was taken, oldest first, each as its quanta's numbers."""

    action: Action
    good: list[tuple[int, ...]] = []
    bad: list[tuple[int, ...]] = []
    policies: list[Policy] = []
    stale: bool = False  # it has gained states since its policies were generated


class Memory(Struct):
    quanta: list[tuple[Stage, Action]] = []  # in their fixed order: as first seen
    transitions: list[Transitions] = []
    dropped: list[Policy] = []


class _States:
    """A list of distinct states, indexed by quantum."""

    def __init__(self, states: list[tuple[int, ...]]) -> None:
        self.states = states
        self._known = set(states)
        self._holders: dict[int, int] = {}
        self._indexed = 0

    def add(self, state: tuple[int, ...]) -> bool:
        if new := state not in self._known:
            self._known.add(state)
            self.states.append(state)
        return new

    def holders(self) -> dict[int, int]:
        for index in range(self._indexed, len(self.states)):
            for quantum in self.states[index]:
                self._holders[quantum] = self._holders.get(quantum, 0) | 1 << index
        self._indexed = len(self.states)
        return self._holders


class PaperLearner:
    def __init__(self, team: TeamView, memory: Memory | None = None) -> None:
        self.memory = memory or Memory()
        self.team = team
        self.meet(team)

    def meet(self, team: TeamView) -> None:
        before, self.team, memory = self.team, team, self.memory
        memory.transitions = [
            own
            for own in memory.transitions
            if not team.outdates(before, own.action.agent, own.action.goal)
        ]
        self._numbers = {quantum: number for number, quantum in enumerate(memory.quanta)}
        self._actions = {
            own.action: (own, _States(own.good), _States(own.bad)) for own in memory.transitions
        }
        self._stale = [own.action for own in memory.transitions if own.stale]
        self._forbidding: dict[tuple[str, Bucket], dict[Action, list[Policy]]] = {}
        for own in memory.transitions:
            self._post(own)
        self._runs: WeakKeyDictionary[History, tuple[int, set[int]]] = WeakKeyDictionary()

    def advise(
        self,
        goal: str,
        values: Values,
        candidates: Sequence[Candidate],
        history: History,
        instance: int = 0,
    ) -> Ranking:
        posted = self._forbidding.get((goal, self._bucket(goal, values)), {})
        return Ranking((), [policy for policies in posted.values() for policy in policies])

    def context(self, attempt: Attempt, history: History) -> list[float]:
        read, state = self._runs.get(history) or (0, set())
        for step, agent, role, goal, values in history.entries[read:]:
            if step != "ended":
                quantum = step, Action(agent, role, goal, self._bucket(goal, values))
                number = self._numbers.setdefault(quantum, len(self._numbers))
                if number == len(self.memory.quanta):
                    self.memory.quanta.append(quantum)
                state.add(number)
        self._runs[history] = len(history.entries), state
        return sorted(state)

    def learn(
        self,
        attempt: Attempt,
        context: list[float],
        failed: bool,
        history: History,
        spent: float | None = None,
    ) -> None:
        bucket = self._bucket(attempt.goal, attempt.values)
        action = Action(attempt.agent, attempt.role, attempt.goal, bucket)
        if action not in self._actions:
            own = Transitions(action)
            self.memory.transitions.append(own)
            self._actions[action] = own, _States(own.good), _States(own.bad)
            self._post(own)
        own, good, bad = self._actions[action]
        if (bad if failed else good).add(tuple(map(int, context))) and not own.stale:
            own.stale = True
            self._stale.append(action)
        if failed:
            # All policies are made afresh; an action with no new state would get the same ones.
            for action in self._stale:
                own, good, bad = self._actions[action]
                own.policies, own.stale = list(self._generate(action, good, bad)), False
                self._post(own)
            self._stale.clear()

    def policies(self) -> list[Policy]:
        return [policy for own in self.memory.transitions for policy in self._kept(own)]

    def drop(self, policy: Policy) -> None:
        self.memory.dropped.append(policy)
        for own in self.memory.transitions:
            self._post(own)

    def _generate(self, action: Action, good: _States, bad: _States) -> Iterator[Policy]:
        if not bad.states:
            return
        in_good, in_bad = good.holders(), bad.holders()
        total = len(good.states) + len(bad.states)

        def score(good_matches: int, bad_matches: int) -> float:
            """The paper's formula 1."""
            return 1 - good_matches.bit_count() / (total + bad_matches.bit_count())

        covered = 0
        for index, state in enumerate(bad.states):
            if covered >> index & 1:
                continue
            goods, bads = (1 << len(good.states)) - 1, (1 << len(bad.states)) - 1
            substate, spare = [], list(state)
            while score(goods, bads) < THRESHOLD and spare:
                scores = [score(goods & in_good.get(q, 0), bads & in_bad[q]) for q in spare]
                quantum = spare.pop(scores.index(max(scores)))
                goods, bads = goods & in_good.get(quantum, 0), bads & in_bad[quantum]
                substate.append(quantum)
            covered |= bads
            when = [
                Past(stage, past.agent, past.role, past.goal, past.bucket)
                for stage, past in (self.memory.quanta[quantum] for quantum in substate)
            ]
            failures, confidence = bads.bit_count(), round(score(goods, bads), 4)
            evidence = Evidence(failures, failures + goods.bit_count(), confidence)
            # They are all as important, so when they block a goal they all give way at once.
            names = action.agent, action.role, action.goal
            yield Policy("guidance", *names, (*action.bucket, *when), 0.0, evidence)

    def _kept(self, own: Transitions) -> list[Policy]:
        dropped = [policy.rule for policy in self.memory.dropped]
        return [policy for policy in own.policies if policy.rule not in dropped]

    def _post(self, own: Transitions) -> None:
        posted = self._forbidding.setdefault((own.action.goal, own.action.bucket), {})
        posted[own.action] = self._kept(own)

    def _bucket(self, goal: str, values: Values) -> Bucket:
        return abstract(values, self.team.domains.get(goal, {}))


def abstract(values: Values, domains: Mapping[str, Domain | None]) -> Bucket:
    known = [
        (name, own) for name, own in domains.items() if own and name in values and not own.text
    ]
    return tuple([_abstract(name, values[name], own) for name, own in known])


def _abstract(name: str, value: Value, domain: Domain) -> Among | Between:
    if domain.choices or isinstance(value, str) or domain.low == domain.high:
        return Among(name, (value,))
    width = (domain.high - domain.low) / BUCKETS
    index = min(max(math.floor((value - domain.low) / width), 0), BUCKETS - 1)
    above = math.nextafter(domain.low + index * width, -math.inf) if index else None
    return Between(name, above, domain.low + (index + 1) * width if index < BUCKETS - 1 else None)

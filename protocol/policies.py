"""Policies say whom not to give what, and `choose` is the one rule that applies them."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Literal

from msgspec import Struct

from lteam.protocol.goals import EVALUATE, Candidate
from lteam.protocol.history import History, Stage
from lteam.protocol.parameters import Value, Values

__all__ = [
    "Among",
    "Between",
    "Candidate",
    "Choice",
    "Condition",
    "Evidence",
    "History",
    "Past",
    "Policy",
    "choose",
    "lawful",
]


class Among(Struct, frozen=True, tag="among", omit_defaults=True):
    """A parameter has one of these values or, if negated, none of them."""

    name: str
    values: tuple[Value, ...]
    negated: bool = False

    def holds(self, values: Values, history: History) -> bool:
        return self.name in values and (values[self.name] in self.values) != self.negated

    def __str__(self) -> str:
        verb = "is" if not self.negated else "is not" if len(self.values) == 1 else "is neither"
        listed = (" nor " if self.negated else " or ").join(map(_show, self.values))
        return f"{self.name} {verb} {listed}"


class Between(Struct, frozen=True, tag="between", omit_defaults=True):
    """A number is strictly above one bound and strictly below another. Either may be left out."""

    name: str
    above: float | None = None
    below: float | None = None

    def holds(self, values: Values, history: History) -> bool:
        value = values.get(self.name)
        return (
            isinstance(value, int | float)
            and (self.above is None or value > self.above)
            and (self.below is None or value < self.below)
        )

    def __str__(self) -> str:
        bounds = {"above": self.above, "below": self.below}
        said = (f"{word} {_show(bound)}" for word, bound in bounds.items() if bound is not None)
        return f"{self.name} is {' and '.join(said)}"


class Past(Struct, frozen=True, tag="past", omit_defaults=True):
    """This problem has seen such an assignment at least `times` times or, if negated, fewer."""

    stage: Stage
    agent: str = ""  # an empty name stands for any
    role: str = ""
    goal: str = ""
    where: tuple[Among | Between, ...] = ()  # on the parameters of that assignment
    same: tuple[str, ...] = ()  # parameters that it shares with the goal now at hand
    times: int = 1
    negated: bool = False

    def holds(self, values: Values, history: History) -> bool:
        if any(name not in values for name in self.same):
            return False
        shared = {name: values[name] for name in self.same}
        count = history.count(self.stage, self.agent, self.role, self.goal, shared, self.where)
        return (count >= self.times) != self.negated

    def __str__(self) -> str:
        never = self.negated and self.times == 1
        who = self.agent or ("no agent" if never else "the team")
        verb = "achieved" if self.stage == "achieved" else "been assigned"
        words = [who, "has not yet" if never and self.agent else "has", verb, self.goal or "a goal"]
        if self.role:
            words.append(f"as {self.role}")
        if self.same:
            words.append(f"with the same {' and '.join(self.same)}")
        if self.where:
            words.append(f"({', '.join(map(str, self.where))})")
        if self.times > 1:
            words.append(f"{'fewer than' if self.negated else 'at least'} {self.times} times")
        return " ".join([*words, "in this problem"])


Condition = Among | Between | Past


class Evidence(Struct, frozen=True, array_like=True):
    """The record behind a learned policy: of the assignments that it forbids, and of the rest."""

    failures: int
    tries: int
    other_failures: int = 0
    other_tries: int = 0


class Policy(Struct, frozen=True, omit_defaults=True):
    """Forbids assignments when all of its conditions hold. An empty name stands for any."""

    kind: Literal["law", "guidance"]
    agent: str = ""
    role: str = ""
    goal: str = ""
    when: tuple[Condition, ...] = ()
    importance: float = 1.0  # of a learned policy, its confidence
    evidence: Evidence | None = None  # only a learned policy has any

    @property
    def learned(self) -> bool:
        return self.evidence is not None

    @property
    def rule(self) -> tuple[str, str, str, tuple[Condition, ...]]:
        """What it forbids, apart from how firmly and why."""
        return self.agent, self.role, self.goal, self.when

    def applies(self, goal: str, values: Values, history: History) -> bool:
        if self.goal and self.goal != goal:
            return False
        for condition in self.when:  # noqa: SIM110 (a generator costs more than the test)
            if not condition.holds(values, history):
                return False
        return True

    def names(self, candidate: Candidate) -> bool:
        return self.agent in ("", candidate.agent) and self.role in ("", candidate.role)

    def __str__(self) -> str:
        verb = "Never give" if self.kind == "law" else "Avoid giving"
        role = f" as {self.role}" if self.role not in ("", EVALUATE) else ""
        when = f" when {' and '.join(map(str, self.when))}" if self.when else ""
        return f"{verb} {self.goal or 'any goal'} to {self.agent or 'any agent'}{role}{when}."


class Choice(Struct, frozen=True):
    candidate: Candidate
    suspended: tuple[Policy, ...] = ()  # the guidance that this one assignment goes against


def lawful(
    candidates: Sequence[Candidate],
    goal: str,
    values: Values,
    history: History,
    policies: Iterable[Policy],
) -> Sequence[Candidate]:
    """The candidates that no law forbids."""
    for policy in policies:
        if policy.kind == "law" and policy.applies(goal, values, history):
            candidates = [candidate for candidate in candidates if not policy.names(candidate)]
    return candidates


def choose(
    candidates: Sequence[Candidate],
    goal: str,
    values: Values,
    history: History,
    policies: Iterable[Policy],
    risks: Sequence[float] | None,
    rng: Random,
) -> Choice | None:
    """Pick who takes a goal, or nobody if laws forbid them all.

    Guidance gives way only if it leaves nobody: learned before written, least important first.
    `risks` holds each candidate's chance of failing. With them the best expected potential wins,
    and of learned policies, those against the safest candidate give way first. Without them
    the choice among the permitted is uniform.
    """
    free = list(range(len(candidates)))
    advised: dict[int, list[Policy]] = {}
    outlawed = set()
    for policy in policies:
        if policy.applies(goal, values, history):
            for index in free:
                if policy.names(candidates[index]):
                    if policy.kind == "law":
                        outlawed.add(index)
                    else:
                        advised.setdefault(index, []).append(policy)
    if outlawed:
        free = [index for index in free if index not in outlawed]
    if not free:
        return None
    if advised:
        free = [index for index in free if index not in advised] or _least(
            free, [_resistance(advised[index], risks[index] if risks else 0.0) for index in free]
        )
    if risks and len(free) > 1:
        free = _least(free, [(risks[index] - 1) * candidates[index].potential for index in free])
    index = free[int(rng.random() * len(free))] if len(free) > 1 else free[0]
    return Choice(candidates[index], tuple(advised.get(index, ())))


def _resistance(policies: list[Policy], risk: float) -> tuple[bool, float, float]:
    """How far suspension must go before all of these policies have given way."""
    return max((not one.learned, risk * one.learned, one.importance) for one in policies)


def _least(indexes: list[int], keys: list[float] | list[tuple[bool, float, float]]) -> list[int]:
    least = min(keys)
    return [index for index, key in zip(indexes, keys, strict=True) if key == least]


def _show(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.15g}" if isinstance(value, float) else str(value)

"""Policies, which forbid some agents some goals, and their conditions."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from lteam.protocol.goals.classes import EVALUATE, Candidate
from lteam.protocol.goals.history import History, Stage
from lteam.protocol.problem.parameters import Value, Values

_VERBS = {
    "assigned": ("has been assigned", "has not yet been assigned"),
    "achieved": ("has achieved", "has not yet achieved"),
    "running": ("is working on", "is not working on"),
}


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
        return (self.count(values, history) >= self.times) != self.negated

    def count(self, values: Values, history: History) -> int:
        shared = {name: values.get(name, "") for name in self.same} if self.same else {}
        return history.count(self.stage, self.agent, self.role, self.goal, shared, self.where)

    def __str__(self) -> str:
        never = self.negated and self.times == 1
        who = self.agent or ("no agent" if never else "the team")
        verb = _VERBS[self.stage][never and self.agent != ""]
        words = [who, verb, self.goal or "a goal"]
        if self.role:
            words.append(f"as {self.role}")
        if self.same:
            words.append(f"with the same {' and '.join(self.same)}")
        if self.where:
            words.append(f"({', '.join(map(str, self.where))})")
        if self.times > 1:
            words.append(f"{'fewer than' if self.negated else 'at least'} {self.times} times")
        if self.stage != "running":
            words.append("in this problem")
        elif self.times > 1:
            words.append("at once")
        return " ".join(words)


Condition = Among | Between | Past


class Evidence(Struct, frozen=True, array_like=True):
    """The remembered outcomes behind a learned policy."""

    failures: int
    tries: int
    confidence: float
    other_failures: int = 0  # of the same agent and goal, where no policy applies
    other_tries: int = 0
    lifted: bool = False  # for now, so that the agent can be tried again


class Policy(Struct, frozen=True, omit_defaults=True):
    """Forbids assignments when all of its conditions hold. An empty name stands for any."""

    kind: Literal["law", "guidance"]
    agent: str = ""
    role: str = ""
    goal: str = ""
    when: tuple[Condition, ...] = ()
    importance: float = 1.0  # if learned, its confidence times the failure rate that it avoids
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

    def named(self, candidates: Sequence[Candidate]) -> list[int]:
        """The indexes of the candidates that it is about."""
        agent, role = self.agent, self.role
        return [
            index
            for index, one in enumerate(candidates)
            if (not agent or one.agent == agent) and (not role or one.role == role)
        ]

    def __str__(self) -> str:
        verb = "Never give" if self.kind == "law" else "Avoid giving"
        role = f" as {self.role}" if self.role not in ("", EVALUATE) else ""
        when = f" when {' and '.join(map(str, self.when))}" if self.when else ""
        return f"{verb} {self.goal or 'any goal'} to {self.agent or 'any agent'}{role}{when}."


def _show(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.15g}" if isinstance(value, float) else str(value)

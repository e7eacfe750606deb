"""The `[[policies]]` tables of a team file."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert

from lteam.deploy.teamfile.mistakes import Mistake
from lteam.deploy.teamfile.parsing import Names, listed
from lteam.protocol.errors import suggest
from lteam.protocol.goals.classes import EVALUATE, goal_domains, lineages, misfit
from lteam.protocol.goals.history import STAGES, Stage
from lteam.protocol.goals.policies import Among, Between, Condition, Past, Policy
from lteam.protocol.problem.parameters import Domain, Value
from lteam.protocol.problem.team_spec import TeamSpec

Known = Mapping[str, Domain | None]  # parameters, with their domains where those are known
Times = Annotated[int, Meta(ge=1)]


class Forbid(Struct, forbid_unknown_fields=True):
    agent: str = ""
    role: str = ""
    goal: str = ""


class PolicyTable(Struct, forbid_unknown_fields=True):
    kind: Literal["law", "guidance"]
    forbid: Forbid
    when: dict[str, Any] = {}
    importance: float = 1.0


class _Test(Struct, forbid_unknown_fields=True, rename={"other_than": "not"}):
    above: float | None = None
    below: float | None = None
    other_than: Value | tuple[Value, ...] | None = None


class _PastTable(Forbid):
    where: dict[str, Any] = {}
    same: Names = ()
    at_least: Times | None = None
    fewer_than: Times | None = None


def read_policies(
    tables: Sequence[PolicyTable], team_spec: TeamSpec, parts: Mapping[str, Known | None]
) -> tuple[tuple[Policy, ...], list[Mistake]]:
    """The policies of a team spec that is otherwise complete.

    `parts` holds the inputs of each part of a design team, or None where they are not yet known.
    A law with a misspelt name would never apply, so every name is checked.
    """
    reader = _Reader(team_spec, parts)
    policies = tuple(reader.policy(f"policies[{n}]", table) for n, table in enumerate(tables))
    return policies, reader.mistakes


class _Reader:
    def __init__(self, team_spec: TeamSpec, parts: Mapping[str, Known | None]) -> None:
        self.team_spec = team_spec
        self.mistakes: list[Mistake] = []
        self.goals: dict[str, Known | None] = {
            part: None if inputs is None else {**inputs, **team_spec.requirements}
            for part, inputs in parts.items()
        }
        domains = goal_domains(team_spec.goals, team_spec.requirements)
        for name in lineages(team_spec.goals):
            if not team_spec.goals[name].children:
                self.goals[name] = domains[name]

    def policy(self, place: str, table: PolicyTable) -> Policy:
        forbid = table.forbid
        known = self._subject(f"{place}.forbid", forbid)
        if not math.isfinite(table.importance):
            self.mistakes.append((f"{place}.importance", "must be a finite number."))
        when: list[Condition] = []
        for name, raw in table.when.items():
            at = f"{place}.when.{name}"
            if name in STAGES and name not in (known or ()):
                each = raw if isinstance(raw, list) else [raw]
                when += [past for one in each for past in self._past(at, name, one, known)]
            else:
                when += self._tests(at, name, raw, known)
        return Policy(
            table.kind, forbid.agent, forbid.role, forbid.goal, tuple(when), table.importance
        )

    def _subject(self, place: str, subject: Forbid) -> Known | None:
        """Check the names of an agent, a role and a goal, and return that goal's parameters."""
        for key, names in (
            ("agent", self.team_spec.agents),
            ("role", self.team_spec.roles or [EVALUATE]),
            ("goal", self.goals),
        ):
            name = getattr(subject, key)
            if name and name not in names:
                what = f"there is no {key} {name!r}.{suggest(name, names)}"
                if key == "goal" and name in self.team_spec.goals:
                    what = f"{name!r} is never assigned: name one of the goals that it lists."
                self.mistakes.append((f"{place}.{key}", what))
        if subject.goal:
            return self.goals.get(subject.goal)
        merged: dict[str, Domain | None] = {}
        for known in self.goals.values():
            if known is None:
                return None
            merged |= {
                key: one if merged.get(key, one) == one else None for key, one in known.items()
            }
        return merged

    def _parameter(self, place: str, name: str, known: Known | None) -> Domain | None:
        if known is not None and name not in known:
            near = suggest(name, [*known, *STAGES])
            self.mistakes.append((place, f"the goal has no parameter {name!r}.{near}"))
        return known.get(name) if known else None

    def _tests(
        self, place: str, name: str, raw: Any, known: Known | None
    ) -> Iterator[Among | Between]:
        domain = self._parameter(place, name, known)
        try:
            test = convert(raw, Value | tuple[Value, ...] | _Test)
        except ValidationError:
            test = _Test()
        if test == _Test() or test == ():
            what = "must be a value, a list of values, or a table of `above`, `below` or `not`."
            self.mistakes.append((place, what))
            return
        negated = isinstance(test, _Test)
        given = test.other_than if negated else test
        if given is not None:
            values = given if isinstance(given, tuple) else (given,)
            for value in values:
                if domain and (refusal := misfit(value, domain)):
                    self.mistakes.append((place, refusal))
            yield Among(name, values, negated)
        if negated and (bounds := [b for b in (test.above, test.below) if b is not None]):
            if domain and not domain.numeric:
                self.mistakes.append((place, "is not a number, so it has no `above` or `below`."))
            elif not all(map(math.isfinite, bounds)) or bounds != sorted(set(bounds)):
                self.mistakes.append((place, "no number lies between `above` and `below`."))
            yield Between(name, test.above, test.below)

    def _past(self, place: str, stage: Stage, raw: Any, known: Known | None) -> Iterator[Past]:
        negated = isinstance(raw, dict) and list(raw) == ["not"]
        try:
            table = convert(raw["not"] if negated else raw, _PastTable)
        except ValidationError as error:
            keys = ", ".join(_PastTable.__struct_fields__)
            self.mistakes.append((place, f"{error}. Its keys are {keys}."))
            return
        if table.at_least and table.fewer_than:
            self.mistakes.append((place, "has both `at_least` and `fewer_than`. List two tables."))
        theirs = self._subject(place, table)
        same = listed(table.same)
        for name in same:
            if self._parameter(f"{place}.same", name, known) is not None:
                self._parameter(f"{place}.same", name, theirs)
        where = tuple(
            test
            for name, one in table.where.items()
            for test in self._tests(f"{place}.where.{name}", name, one, theirs)
        )
        times = table.at_least or table.fewer_than or 1
        negated ^= table.fewer_than is not None
        yield Past(stage, table.agent, table.role, table.goal, where, same, times, negated)

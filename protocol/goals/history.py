"""Who was given what, and who achieved what, so far in one problem."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol

from lteam.protocol.problem.parameters import Value, Values

Stage = Literal["assigned", "achieved", "running"]
STAGES: tuple[Stage, ...] = ("assigned", "achieved", "running")
# What became of an assignment. It has `ended` if it failed or was withdrawn.
Step = Literal["assigned", "achieved", "ended"]
Entry = tuple[Step, str, str, str, Values]  # with the agent, the role, the goal and its values


class Test(Protocol):
    def holds(self, values: Values, history: "History") -> bool: ...


class History:
    """Counts of assignments. Each kind of question keeps a tally, so it reads each entry once."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []
        self._running = 0
        self._filed: dict[tuple[Step, str], list[Entry]] = {}
        self._tallies: dict[tuple[object, ...], _Tally] = {}
        for entry in entries:
            self.add(*entry)

    def add(self, step: Step, agent: str, role: str, goal: str, values: Values) -> None:
        entry = step, agent, role, goal, values
        self.entries.append(entry)
        self._filed.setdefault((step, agent), []).append(entry)
        self._running += 1 if step == "assigned" else -1

    def count(
        self,
        stage: Stage | Step,
        agent: str,
        role: str,
        goal: str,
        values: Values,
        where: tuple[Test, ...] = (),
    ) -> int:
        """How many assignments have these names and values, and pass `where`. "" is any name."""
        if stage == "running":
            return self._running and (
                self.count("assigned", agent, role, goal, values, where)
                - self.count("achieved", agent, role, goal, values, where)
                - self.count("ended", agent, role, goal, values, where)
            )
        entries = self._filed.get((stage, agent)) if agent else self.entries
        if not entries:
            return 0
        question = (stage, agent, role, goal, where, *values)
        tally = self._tallies.get(question)
        if tally is None:
            tally = self._tallies[question] = _Tally()
        counts = tally.counts
        for step, _, how, what, given in entries[tally.read :]:
            named = step == stage and (not goal or goal == what) and (not role or role == how)
            if named and (not where or all(test.holds(given, self) for test in where)):
                key = tuple(map(given.get, values))
                counts[key] = counts.get(key, 0) + 1
        tally.read = len(entries)
        return counts.get(tuple(values.values()), 0)

    def plain(self) -> list[dict[str, Any]]:
        """As a role's function gets it: a row for each distinct assignment, with its counts."""
        rows: dict[tuple[object, ...], dict[str, Any]] = {}
        for step, agent, role, goal, values in self.entries:
            key = (agent, role, goal, *values.items())
            if key not in rows:
                rows[key] = {"agent": agent, "role": role, "goal": goal, "parameters": values}
                rows[key] |= {"assigned": 0, "achieved": 0}
            if step != "ended":
                rows[key][step] += 1
        return list(rows.values())


class _Tally:
    __slots__ = ("counts", "read")

    def __init__(self) -> None:
        self.read = 0
        self.counts: dict[tuple[Value | None, ...], int] = {}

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
        self._filed: dict[tuple[str, str, str], list[Entry]] = {}  # by step, agent and goal, or ""
        self._tallies: dict[tuple[object, ...], _Tally] = {}
        self._rows: dict[tuple[object, ...], dict[str, Any]] = {}
        self._rows_read = 0
        for entry in entries:
            self.add(*entry)

    def add(self, step: Step, agent: str, role: str, goal: str, values: Values) -> None:
        entry = step, agent, role, goal, values
        self.entries.append(entry)
        for key in {(step, agent, goal), (step, agent, ""), (step, "", goal), (step, "", "")}:
            self._filed.setdefault(key, []).append(entry)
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
        entries = self._filed.get((stage, agent, goal), ())
        if not (entries and (role or values or where)):
            return len(entries)
        question = (stage, agent, role, goal, where, *values)
        tally = self._tallies.get(question)
        if tally is None:
            tally = self._tallies[question] = _Tally()
        counts = tally.counts
        for _, _, played, _, given in entries[tally.read :]:
            if role in ("", played) and all(test.holds(given, self) for test in where):
                key = tuple(map(given.get, values))
                counts[key] = counts.get(key, 0) + 1
        tally.read = len(entries)
        return counts.get(tuple(values.values()), 0)

    def plain(self) -> list[dict[str, Any]]:
        """As a role's function gets it: a row for each distinct assignment, with its counts."""
        for step, agent, role, goal, values in self.entries[self._rows_read :]:
            key = (agent, role, goal, *values.items())
            names = {"agent": agent, "role": role, "goal": goal, "parameters": values}
            row = self._rows.get(key) or {**names, "assigned": 0, "achieved": 0}
            if step != "ended":
                # A new row, since the old one may be in a message that is still to be sent.
                self._rows[key] = row | {step: row[step] + 1}
        self._rows_read = len(self.entries)
        return list(self._rows.values())


class _Tally:
    __slots__ = ("counts", "read")

    def __init__(self) -> None:
        self.read = 0
        self.counts: dict[tuple[Value | None, ...], int] = {}

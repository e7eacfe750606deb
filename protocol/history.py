"""Who was given what, and who achieved what, so far in one problem."""

from typing import Any, Literal, Protocol

from lteam.protocol.parameters import Value, Values

Stage = Literal["assigned", "achieved"]


class Test(Protocol):
    def holds(self, values: Values, history: "History") -> bool: ...


class History:
    """Counts of assignments. Each kind of question keeps a tally, so it reads each entry once."""

    def __init__(self) -> None:
        self._entries: dict[tuple[Stage, str], list[tuple[str, str, str, Values]]] = {}
        self._tallies: dict[tuple[object, ...], _Tally] = {}

    def add(self, stage: Stage, agent: str, role: str, goal: str, values: Values) -> None:
        entry = agent, role, goal, values
        self._entries.setdefault((stage, ""), []).append(entry)
        self._entries.setdefault((stage, agent), []).append(entry)

    def count(
        self,
        stage: Stage,
        agent: str,
        role: str,
        goal: str,
        values: Values,
        where: tuple[Test, ...] = (),
    ) -> int:
        """How many entries have these names and values, and pass `where`. "" is any name."""
        entries = self._entries.get((stage, agent))
        if not entries:
            return 0
        question = (stage, agent, role, goal, where, *values)
        tally = self._tallies.get(question)
        if tally is None:
            tally = self._tallies[question] = _Tally()
        counts = tally.counts
        for _, how, what, given in entries[tally.read :]:
            named = role in ("", how) and goal in ("", what)
            if named and (not where or all(test.holds(given, self) for test in where)):
                key = tuple(map(given.get, values))
                counts[key] = counts.get(key, 0) + 1
        tally.read = len(entries)
        return counts.get(tuple(values.values()), 0)

    def plain(self) -> list[dict[str, Any]]:
        """As a role's function gets it: a row for each distinct assignment, with its counts."""
        rows: dict[tuple[object, ...], dict[str, Any]] = {}
        stage: Stage
        for stage in ("assigned", "achieved"):
            for agent, role, goal, values in self._entries.get((stage, ""), ()):
                key = (agent, role, goal, *values.items())
                if key not in rows:
                    rows[key] = {"agent": agent, "role": role, "goal": goal, "parameters": values}
                    rows[key] |= {"assigned": 0, "achieved": 0}
                rows[key][stage] += 1
        return list(rows.values())


class _Tally:
    def __init__(self) -> None:
        self.read = 0
        self.counts: dict[tuple[Value | None, ...], int] = {}

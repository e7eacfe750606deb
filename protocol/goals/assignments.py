"""The log's records of who was given which goal, and the task that an assignment becomes."""

import math
from collections.abc import Collection
from typing import Any

from msgspec import Struct

from lteam.protocol.errors import suggest
from lteam.protocol.goals.classes import RETURNED, Candidate
from lteam.protocol.goals.outputs import flaw
from lteam.protocol.goals.policies import Policy
from lteam.protocol.problem.parameters import Values


class Event(Struct, frozen=True, array_like=True):
    """Something that an agent came upon, which may trigger or cancel goals."""

    name: str
    values: Values = {}


class Offered(Struct, frozen=True, tag="offered", omit_defaults=True):
    """A goal has several lawful candidates, and the manager is asked about them."""

    problem: int
    job: int  # numbers the attempts at goals within one problem
    goal: str
    values: Values
    candidates: tuple[Candidate, ...]
    instance: int = 0  # which instance of the goal tree


class Ranked(Struct, frozen=True, tag="ranked", omit_defaults=True):
    """The manager's reply to an offer."""

    problem: int
    job: int
    risks: tuple[float, ...] = ()  # of each candidate, if the learner estimates them
    policies: tuple[Policy, ...] = ()  # the learned ones that bear on this offer
    expenses: tuple[float, ...] = ()  # of one try by each, if the team minimizes seconds or cost


class Assigned(Struct, frozen=True, tag="assigned", omit_defaults=True):
    problem: int
    job: int
    goal: str
    role: str
    agent: str
    values: Values
    suspended: tuple[Policy, ...] = ()  # the guidance that gave way for it
    instance: int = 0


class Outcome(Struct, frozen=True, tag="outcome", omit_defaults=True):
    problem: int
    job: int
    goal: str
    role: str
    agent: str
    values: Values
    error: str = ""  # empty on success
    events: tuple[Event, ...] = ()
    outputs: dict[str, Any] = {}
    cost: float = 0.0
    seconds: float = 0.0


class Withdrawn(Struct, frozen=True, tag="withdrawn"):
    """A job ended with no outcome, and its goal is free again: say, because its agent left."""

    problem: int
    job: int


class Postponed(Struct, frozen=True, tag="postponed"):
    """Nobody may take this instance now. It waits until all other work is done."""

    problem: int
    instance: int


class Abandoned(Struct, frozen=True, tag="abandoned"):
    """Nobody can achieve this instance, so it fails."""

    problem: int
    instance: int
    reason: str


class Dropped(Struct, frozen=True, tag="dropped"):
    """A user overruled a learned policy."""

    policy: Policy


GoalRecord = Offered | Ranked | Assigned | Outcome | Withdrawn | Postponed | Abandoned


class Play(Struct, frozen=True, tag="play"):
    """Call the role's function with those of `arguments` and `context` that it names."""

    role: str
    arguments: dict[str, Any]  # the goal's parameters, and outputs of the goals before it
    context: dict[str, Any] = {}  # goal, problem, seed and, for a role that asks for it, history
    outputs: tuple[str, ...] = ()  # those that it must return


class Played(Struct, frozen=True, tag="played", omit_defaults=True):
    error: str = ""  # empty on success
    events: tuple[Event, ...] = ()
    outputs: dict[str, Any] = {}
    cost: float = 0.0
    seconds: float = 0.0

    @classmethod
    def of(cls, returned: object, outputs: Collection[str] = ()) -> "Played":
        """Read what a role returned: nothing, events, or a dict of `outputs`, cost and events."""
        found = returned if isinstance(returned, dict) else {"events": returned}
        if "event" in found and not outputs:
            found = {"events": found}
        if missing := [name for name in outputs if name not in found]:
            near = suggest(missing[0], map(str, found.keys() - {*outputs, *RETURNED}))
            return cls(f"it returned no {missing[0]!r}.{near or ' Return the outputs in a dict.'}")
        if found and found.keys().isdisjoint([*outputs, *RETURNED]):
            return cls(f"it returned {returned!r:.200}, but its goal lists no `outputs`.")
        events, cost = found.get("events"), found.get("cost", 0.0)
        if events is None or isinstance(events, dict):
            events = [events] if events else []
        if not isinstance(events, list | tuple) or not all(map(_is_event, events)):
            return cls(
                f"it returned {events!r:.200}. Return nothing, or a list of events such as "
                '[{"event": "found", "size": "large"}], with text or finite numbers as values.'
            )
        if isinstance(cost, bool) or not isinstance(cost, int | float) or not abs(cost) < 1e308:
            return cls(f"its cost is {cost!r:.80}, not a number.")
        kept = {name: found[name] for name in outputs}
        if why := flaw(kept):
            return cls(why)
        return cls(
            events=tuple(
                Event(event["event"], {key: event[key] for key in event if key != "event"})
                for event in events
            ),
            outputs=kept,
            cost=float(cost),
        )


def _is_event(event: object) -> bool:
    return (
        isinstance(event, dict)
        and isinstance(event.get("event"), str)
        and all(isinstance(key, str) for key in event)
        and all(
            isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
            for value in event.values()
        )
    )

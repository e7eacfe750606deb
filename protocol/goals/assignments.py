"""The log's records of who was given which goal, and the task that an assignment becomes."""

import math
from typing import Any

from msgspec import Struct

from lteam.protocol.goals.classes import Candidate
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
    arguments: Values
    context: dict[str, Any] = {}  # goal, problem, seed and, for a role that asks for it, history


class Played(Struct, frozen=True, tag="played", omit_defaults=True):
    error: str = ""  # empty on success
    events: tuple[Event, ...] = ()

    @classmethod
    def of(cls, returned: object) -> "Played":
        """Read what a role's function returned: nothing, or events as plain dicts."""
        listed = [] if returned is None else returned
        if isinstance(listed, dict):
            listed = [listed] if listed else []
        if not isinstance(listed, list | tuple) or not all(map(_is_event, listed)):
            return cls(
                f"it returned {returned!r:.200}. Return nothing, or a list of events such as "
                '[{"event": "found", "size": "large"}], with text or finite numbers as values.'
            )
        return cls(
            events=tuple(
                Event(event["event"], {key: event[key] for key in event if key != "event"})
                for event in listed
            )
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

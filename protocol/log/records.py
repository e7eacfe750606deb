"""The records of the log. Every change to the board is one of them.

They are facts, which only ever gain fields. What a search or a learner keeps for itself is bytes.
"""

from collections.abc import Container
from enum import IntEnum

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from lteam.protocol.goals.assignments import Dropped, GoalRecord, Offered
from lteam.protocol.goals.policies import Policy
from lteam.protocol.log.notes import Note, Opaque
from lteam.protocol.problem.declarations import Call, Declaration, Point
from lteam.protocol.problem.problems import Ending, Problem
from lteam.protocol.problem.team_spec import TeamSpec


class PostedAdvice(Struct, frozen=True, omit_defaults=True):
    """The manager's advice, as the board sees it."""

    policies: tuple[Policy, ...] = ()  # which the board enforces
    learned: Opaque = Opaque()  # which it passes on to the search


class Checkpoint(Struct, frozen=True, tag="checkpoint"):
    """Starts each file of the log with what a board needs to know of all earlier ones."""

    problems: int = 0  # submitted so far
    since: int | None = None  # the entry that submitted the oldest problem that may go on
    last_run: int = 0  # the entry of the latest `Run`
    writes: dict[str, int] = {}  # each recent client's last write
    advice: PostedAdvice = PostedAdvice()  # the latest
    launch: str = ""  # of the latest `Started`


class Started(Struct, frozen=True, tag="started"):
    """A board opened the log. The time since the entry before counts against no problem."""

    # Names one start of the cluster, and outlasts crashes within it. The models may have changed
    # between two launches, so calls from an earlier one only propose.
    launch: str = ""


class Joined(Struct, frozen=True, tag="joined"):
    declaration: Declaration
    team_file: str = ""  # that a local agent was read from, so that a failed call can be repeated


class Left(Struct, frozen=True, tag="left"):
    name: str


class Run(Struct, frozen=True, tag="run"):
    """All the problems that a client means to submit, so that it can be resumed."""

    id: str
    problems: list[Problem]


class Submitted(Struct, frozen=True, tag="submitted"):
    problem: int  # its number in the workspace
    run: str
    spec: Problem
    horizon: int  # it waits for the problems up to this one, and uses what they taught


class Began(Struct, frozen=True, tag="began", omit_defaults=True):
    """Work starts with this team. It starts over if the team or the search changes on the way."""

    problem: int
    team_spec: TeamSpec = field(name="charter")  # its key since format 1
    declarations: tuple[Declaration, ...]
    resumes: bool = False  # it keeps those calls of its last beginning that still hold

    def same_team(self, other: "Began") -> bool:
        """Whether both are one edition of a team. Formats 1 and 2 have no model keys."""
        ours, theirs = (  # the units of limits are only labels, which older logs lack
            tuple(replace(own, limit_units={}) for own in it.declarations) for it in (self, other)
        )
        if not all(any(own.logic for own in team) for team in (ours, theirs)):
            ours, theirs = (tuple(replace(own, logic="") for own in one) for one in (ours, theirs))
        elif self.team_spec.goals:  # no goal is done again for the sake of a comment
            ours, theirs = (tuple(map(_by_logic, one)) for one in (ours, theirs))
        if not all(any(own.key for own in team) for team in (ours, theirs)):
            ours, theirs = (tuple(map(_as_in_old_logs, one)) for one in (ours, theirs))
        return (self.team_spec, ours) == (other.team_spec, theirs)

    def same_for(self, other: "Began", agents: Container[str]) -> bool:
        """Whether the team file's goals, and these agents, are as they were."""
        ours, theirs = (
            replace(it, declarations=tuple(own for own in it.declarations if own.name in agents))
            for it in (self, other)
        )
        return ours.same_team(theirs)


def _by_logic(own: Declaration) -> Declaration:
    return replace(own, key=own.logic, fingerprint="") if own.logic else own


def _as_in_old_logs(own: Declaration) -> Declaration:
    """They have neither keys nor the arguments of a goal team's functions."""
    return replace(own, key="", inputs=() if own.plays else own.inputs)


class Restarted(Struct, frozen=True, tag="restarted", omit_defaults=True):
    """The search begins again. Its logged calls are free, and its best design is kept."""

    problem: int
    reason: str
    void: tuple[str, ...] = ()  # the parts whose calls no longer hold; that design falls with them
    unadvised: bool = False  # it goes without what the manager has learned


class Confirming(Struct, frozen=True, tag="confirming"):
    """The search has ended, and live calls must confirm the design before it counts as solved."""

    problem: int
    reason: str  # why it ended


class Advised(Struct, frozen=True, tag="advised"):
    problem: int
    advice: PostedAdvice
    fresh: bool = True  # else it was posted for another problem or in another workspace


class Noted(Struct, frozen=True, tag="noted"):
    problem: int
    cycle: int
    notes: list[Note]


class Planned(Struct, frozen=True, tag="planned"):
    problem: int
    cycle: int
    budgets: dict[str, int | None]  # the parts that have a task, and the most calls for each
    search: int = 0  # its id; 0 in formats 1 and 2
    digest: int = 0  # of this plan and all before it. The tasks themselves are not logged


class Answered(Struct, frozen=True, tag="answered"):
    problem: int
    part: str
    agent: str
    calls: list[Call]  # all that the task asked for, including any that were already logged
    finding: bytes = b""  # opaque; empty if it was not worth its room


class Paid(Struct, frozen=True, tag="paid"):
    """A call is logged ahead of its answer, because it was slow or was assigned by itself."""

    problem: int
    part: str
    agent: str
    call: Call
    job: int | None = None


class Wanted(Struct, frozen=True, tag="wanted"):
    """A part needs these calls, and policies decide which of its agents makes each."""

    problem: int
    part: str
    points: list[Point]


class Finished(Struct, frozen=True, tag="finished"):
    problem: int
    ending: Ending
    cancelled: bool = False  # it was cut short, so it teaches nothing

    def __post_init__(self) -> None:
        if self.cancelled and self.ending.stopped != "interrupted":
            force_setattr(self, "ending", replace(self.ending, stopped="interrupted"))


class Seeded(Struct, frozen=True, tag="seeded"):
    """The manager takes over this learned state from another workspace."""

    state: bytes


ProblemRecord = (
    Submitted
    | Began
    | Restarted
    | Confirming
    | Advised
    | Noted
    | Planned
    | Answered
    | Paid
    | Wanted
    | Finished
    | GoalRecord
)
Record = Checkpoint | Started | Joined | Left | Run | Dropped | Seeded | ProblemRecord


class Entry(Struct, frozen=True, array_like=True, omit_defaults=True):
    seq: int  # from 1, without gaps
    time: float  # seconds since 1970
    record: Record
    write: tuple[str, int] | None = None  # the client and number of the write that caused it


class Level(IntEnum):
    """How much a reader wants. It skips the entries of lower levels without decoding them."""

    WORK = 0  # every plan and call
    STORY = 1  # what the manager learns from
    RESULTS = 2


_LEVELS: dict[type, Level] = {
    **dict.fromkeys((Planned, Answered, Paid, Wanted), Level.WORK),
    **dict.fromkeys((Joined, Run, Submitted, Began, Finished), Level.RESULTS),
}
# A follower is woken at once only for these; the others reach it with the next one.
_URGENT = (Began, Offered, Finished, Dropped)


def level_of(record: Record) -> Level:
    return _LEVELS.get(type(record), Level.STORY)


def wakes(record: Record) -> bool:
    return isinstance(record, _URGENT)

"""A problem: what is asked, with which options, and what comes of it."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.problem.shortlists import Shortlist, TradeOff

# `situations` and `potential` serve the paper's study of roles.
Feature = Literal[
    "revision",
    "relaxation",
    "roles",
    "experience",
    "policies",
    "learning",
    "situations",
    "potential",
]
LEFT_OUT = "left out: "  # how the error of a call starts, if it read a gap in a catalogue
EFFORTS = ("quick", "normal", "thorough")
Status = Literal["solved", "not_found", "failed"]
# Why work on a problem stopped. `converged` is by its own rule; `outage`, by a fault.
Stopped = Literal["converged", "target", "max_calls", "max_time", "outage", "interrupted"]

# How the reason for each code starts. Old logs hold only these words, so none may be removed.
_REASONS: dict[Stopped, tuple[str, ...]] = {
    "target": ("it reached the target",),
    "max_calls": ("it reached the limit on calls", "It reached the limit of"),
    "max_time": ("it reached the limit on time",),
    "outage": ("the search broke", "the board could not follow", "the model of"),
    "interrupted": ("it was interrupted", "it is unfinished", "the log goes no further"),
}


def stop_code(reason: str) -> Stopped:
    return next((code for code, words in _REASONS.items() if reason.startswith(words)), "converged")


class Options(Struct, frozen=True, omit_defaults=True):
    seed: int = 0
    concurrency: int = 1
    max_calls: int | None = None
    max_time: float | None = None
    target_cost: float | None = None
    without: tuple[Feature, ...] = ()
    learner: str = "default"  # which learner of guidance policies advises
    effort: str = "normal"  # how long the search goes on without a gain
    fix: Values = {}  # choices that are pinned
    exclude: dict[str, tuple[Value, ...]] = {}  # values that are ruled out
    start: tuple[Values, ...] = ()  # designs to try first
    evaluate: bool = False  # it only judges its first start, and searches for no other
    top: int = 1  # how many of the best designs it shows
    differ_in: tuple[str, ...] = ()  # the choices, in at least one of which any two of those differ
    prices: bool = False  # it finds what each limit that binds costs
    front: TradeOff | None = None

    @property
    def shortlists(self) -> bool:
        """Whether more designs are wanted than the best."""
        return self.top > 1 or self.prices or self.front is not None

    @property
    def relax(self) -> bool:
        """Whether soft limits may give way."""
        return "relaxation" not in self.without


class Problem(Struct, frozen=True, omit_defaults=True):
    id: str
    requirements: Values
    options: Options = Options()
    index: int = 0  # its place in its run

    @property
    def seed(self) -> str:
        """What all of its randomness comes from."""
        return f"{self.options.seed}/{self.index}"


class Fault(Struct, frozen=True):
    """The failed calls of one agent in one problem."""

    count: int
    error: str  # the last
    inputs: Values


def add_faults(total: dict[str, Fault], more: Mapping[str, Fault]) -> None:
    for agent, fault in more.items():
        before = total[agent].count if agent in total else 0
        total[agent] = Fault(before + fault.count, fault.error, fault.inputs)


class Usage(Struct, frozen=True, array_like=True):
    """The calls that one agent has made, and the time that they took."""

    calls: int = 0
    seconds: float = 0.0


def add_usage(total: dict[str, Usage], more: Mapping[str, Usage]) -> None:
    for agent, usage in more.items():
        before = total.get(agent, Usage())
        total[agent] = Usage(before.calls + usage.calls, before.seconds + usage.seconds)


class Achievement(Struct, frozen=True):
    goal: str
    role: str
    agent: str
    parameters: Values


class Ending(Struct, frozen=True, omit_defaults=True):
    """How a problem ended."""

    status: Status
    reason: str = ""  # why it stopped where it did
    design: Design | None = None  # the best; if none was acceptable, the nearest
    assignments: tuple[Achievement, ...] = ()  # of a goal team
    calls: int = 0
    faults: dict[str, Fault] = {}
    cycles: int = 0
    seconds: float = 0.0
    stopped: Stopped = "converged"  # unless it is given, it follows from `reason`
    warning: str = ""  # a fault that the search got over
    flags: tuple[str, ...] = ()  # the limits that only pass or fail, as `part.limit`
    reused: int = 0  # the calls from outside it that stood in for live ones
    usage: dict[str, Usage] = {}  # by agent
    left_out: tuple[str, ...] = ()  # why, for each catalogue row in which a model read a gap
    shortlist: Shortlist = Shortlist()  # empty unless it is solved
    outputs: dict[str, Any] = {}  # of a goal team
    cost: float = 0.0  # of its achieved assignments

    def __post_init__(self) -> None:
        if self.stopped == "converged":
            force_setattr(self, "stopped", stop_code(self.reason))

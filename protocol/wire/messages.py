"""The messages between the board and everyone else. Any of them may be lost, late or repeated."""

from collections.abc import Iterable

from msgspec import Struct, field

from lteam.protocol.goals.assignments import Dropped, Play, Played, Ranked
from lteam.protocol.log.notes import Bound, Constraint, Note
from lteam.protocol.log.records import Level, PostedAdvice, Run
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Call, Declaration, DesignRole, Lengths, Point
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.problems import Ending, Problem, Usage
from lteam.protocol.problem.team_spec import TeamSpec

VERSION = 1
MEDIATOR = "mediator"
MANAGER = "manager"

MAX_MESSAGE_BYTES = 32 * 2**20
MAX_AGENTS = 1_000
MAX_PROBLEMS_IN_FLIGHT = 1_000
MAX_PROBLEMS_IN_A_RUN = 100_000

PING_INTERVAL = 1.0  # seconds
LEASE = 10.0  # seconds of silence after which a member counts as absent
QUIET_WAIT = 3.0  # seconds of waiting for another process before the user is told


class Key(Struct, frozen=True, array_like=True):
    """Names one assignment, the same before and after any restart."""

    problem: int
    epoch: int  # tells this beginning of the problem from any other, in any log
    step: int  # the cycle or, for work that is assigned by policy, the job
    part: str = ""  # whose request in the cycle it is; empty for a job


# What is assigned.


class Opening(Struct, frozen=True):
    """All that a search starts from."""

    problem: Problem
    team_spec: TeamSpec
    declarations: tuple[Declaration, ...]
    advice: PostedAdvice


class Done(Struct, frozen=True, tag="done"):
    """The response to `Perform`, which the board passes on to the mediator."""

    calls: list[Call]
    finding: bytes  # opaque; empty if the board has not kept it


class Cycle(Struct, frozen=True, array_like=True):
    digest: int  # of its plan
    answers: dict[str, Done]


class Mediate(Struct, frozen=True, tag="mediate"):
    """Plan the cycle `key.step`, given all cycles before it."""

    start: int  # the number of the first of `cycles`
    cycles: list[Cycle]
    opening: Opening | None = None  # sent when `start` is 0


class Perform(Struct, frozen=True, tag="perform", omit_defaults=True):
    """Carry out a task, knowing the `history` calls that the part has made in this problem."""

    task: bytes  # opaque
    seed: str
    history: int
    start: int  # the place in that history of the first of `recall`
    budget: int | None = None
    free: int = 0  # so many come first that are from before the search began again
    recall: list[Call] = []
    paid: list[Call] = []  # calls already made for this very request
    routed: bool = False  # the agent must ask for calls, not make them
    stand_in_for: Declaration | None = None  # a bare agent, whose roles the mediator plays
    earlier: list[CallBatch] | None = None  # of other problems; sent when `start` is 0
    reuses: bool = False  # whether those, and the agent's own `history`, may serve
    lengths: Lengths = {}  # of the lists that the board has spread over their elements


class Try(Struct, frozen=True, tag="try", omit_defaults=True):
    """Call the model once."""

    point: Point
    lengths: Lengths = {}  # as in `Perform`


# What comes back.


class Plan(Struct, frozen=True, tag="plan"):
    notes: list[Note]
    tasks: dict[str, bytes]  # opaque, by part; none if the search has ended
    budgets: dict[str, int | None]  # the most calls for each of them
    digest: int  # of this plan and all before it
    reason: str = ""  # why the search has ended


class Diverged(Struct, frozen=True, tag="diverged"):
    """The mediator cannot retrace the logged cycles, so the search must begin again."""

    reason: str


class Called(Struct, frozen=True, tag="called"):
    """The reply to `Try`, and also how a point's slow tries are saved ahead of their answer."""

    call: Call


class Need(Struct, frozen=True, tag="need"):
    points: list[Point]


class Behind(Struct, frozen=True, tag="behind"):
    """The receiver holds only this many of the earlier answers or calls."""

    have: int


class Broke(Struct, frozen=True, tag="broke"):
    """The search itself, not a model, raised an error or gave a reply that cannot be sent."""

    error: str


class Down(Struct, frozen=True, tag="down"):
    """The model is out of service, and the agent has waited as long as it may."""

    error: str


Job = Mediate | Perform | Try | Play
Response = Plan | Diverged | Done | Called | Need | Behind | Broke | Down | Played


# To the board, from members: agents, the mediator and the manager.


class Hello(Struct, frozen=True, tag="hello"):
    name: str
    declaration: Declaration | None = None
    team_spec: TeamSpec | None = field(default=None, name="charter")  # only a local one's counts
    pid: int = 0
    files: dict[str, str] = {}  # the digest of its team file, and of all else that it read
    search: int = 0  # the id of the search whose tasks it makes or performs


class Ping(Struct, frozen=True, tag="ping"):
    holding: list[Key] = []  # the board sends any other open assignment again
    notice: str = ""  # what the user should know of it, such as that it waits for a licence


class Reply(Struct, frozen=True, tag="reply"):
    key: Key
    response: Response


class Advise(Struct, frozen=True, tag="advise"):
    problem: int
    advice: PostedAdvice


# To the board, from its owner's clients.


class Submit(Struct, frozen=True, tag="submit"):
    run: str
    problem: Problem


class Cancel(Struct, frozen=True, tag="cancel"):
    """End a run's unfinished problems with what they have."""

    run: str | None  # None for those of every run


Change = Run | Submit | Cancel | Dropped


class Write(Struct, frozen=True, tag="write"):
    """A client numbers its writes from 1, and repeats each until it is acknowledged."""

    client: str
    number: int
    change: Change


class Follow(Struct, frozen=True, tag="follow"):
    """Ask for the entries after one. The reply waits until there is news."""

    after: int
    level: Level


class Inquire(Struct, frozen=True, tag="inquire"):
    number: int = 0  # comes back in the `Overview`
    detailed: bool = False  # with each problem's open designs and constraints


class Shutdown(Struct, frozen=True, tag="shutdown"):
    pass


# From the board.


class Welcome(Struct, frozen=True, tag="welcome"):
    pass


class Stranger(Struct, frozen=True, tag="stranger"):
    """The board does not know the sender, who should say hello again."""


class Refused(Struct, frozen=True, tag="refused"):
    reason: str


class Pulse(Struct, frozen=True, tag="pulse"):
    """Of the problems numbered up to `last`, all but these are finished and can be forgotten."""

    unfinished: list[int]
    last: int

    def finished(self, problems: Iterable[int]) -> list[int]:
        return [
            number for number in problems if number <= self.last and number not in self.unfinished
        ]


class Assignment(Struct, frozen=True, tag="assignment"):
    key: Key
    job: Job


class Ack(Struct, frozen=True, tag="ack"):
    number: int
    seq: int  # the log reaches at least this far
    refusal: str = ""  # why the write was not applied


class Entries(Struct, frozen=True, tag="entries"):
    """The log's entries after `after` and up to `upto`, of the level that was asked for."""

    after: int
    upto: int
    frames: list[tuple[int, bool, bytes]]  # level, whether compressed, and payload


class Presence(Struct, frozen=True):
    name: str
    present: bool
    pid: int = 0  # 0 if it is on another host or has never joined
    notice: str = ""


class OpenDesign(Struct, frozen=True):
    """A design that the team is working on, as its last move left it."""

    number: int
    values: Values  # chosen, assumed or produced so far
    score: float | None
    state: str
    part: str  # who made that move
    role: DesignRole


class InFlight(Struct, frozen=True):
    """An assignment of a goal that has no outcome yet."""

    goal: str
    role: str
    agent: str
    parameters: Values
    seconds: float  # since it was sent


class Standing(Struct, frozen=True):
    """An unfinished problem."""

    problem: int
    run: str
    id: str
    ending: Ending | None  # if it were stopped now; None until it begins
    designs: list[OpenDesign] = []
    constraints: list[Constraint | Bound] = []
    assignments: list[InFlight] = []


class Overview(Struct, frozen=True, tag="overview"):
    number: int
    seq: int
    last_run: int
    finished: int
    team_spec: TeamSpec | None
    declarations: tuple[Declaration, ...] | None  # None until all have joined
    members: list[Presence]
    problems: list[Standing]
    files: dict[str, str]  # the digest of each, or an empty one if members read it differently
    usage: dict[str, Usage] = {}  # of each agent, since this board started


class Goodbye(Struct, frozen=True, tag="goodbye"):
    pass


ToBoard = Hello | Ping | Reply | Advise | Ranked | Write | Follow | Inquire | Shutdown
FromBoard = Welcome | Stranger | Refused | Pulse | Assignment | Ack | Entries | Overview | Goodbye


class Inbound(Struct, frozen=True, array_like=True):
    version: int
    message: ToBoard


class Garbled(Struct, frozen=True, tag="reply"):
    """As much of a `Reply` as is needed to say which assignment it has spoilt."""

    key: Key


class Outbound(Struct, frozen=True, array_like=True):
    version: int
    message: FromBoard

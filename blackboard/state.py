"""The board's state, which is a fold over the log."""

from dataclasses import dataclass, field

from lteam.blackboard.designs import DesignProblem
from lteam.blackboard.goals.problem import GoalProblem
from lteam.blackboard.problems import OpenProblem
from lteam.blackboard.roster import Origin
from lteam.protocol.goals.assignments import Dropped
from lteam.protocol.log import records as r
from lteam.protocol.search.advice import Advice
from lteam.protocol.wire import messages as m

_REMEMBERED_CLIENTS = 256


@dataclass
class Slot:
    """An unfinished problem."""

    submitted: r.Submitted
    seq: int
    began: r.Began | None = None
    problem: OpenProblem | None = None
    clock: float = 0.0  # when it began, moved on by any time that the board was down
    vetted: object = None  # the team that it was last compared with
    sent: dict[m.Key, tuple[Origin, float]] = field(default_factory=dict)

    @property
    def has_goals(self) -> bool:
        return self.began is not None and bool(self.began.team_spec.goals)


class BoardState:
    def __init__(self) -> None:
        self.seq = 0
        self.time = 0.0
        self.problems = 0
        self.last_run = 0
        self.writes: dict[str, int] = {}
        self.advice = Advice()
        self.granted: dict[str, list[str]] = {}
        self.slots: dict[int, Slot] = {}  # oldest first

    def apply(self, entry: r.Entry) -> None:
        record = entry.record
        if entry.write:
            client, number = entry.write
            self.writes.pop(client, None)
            self.writes[client] = number
            if len(self.writes) > _REMEMBERED_CLIENTS:
                del self.writes[next(iter(self.writes))]
        match record:
            case r.Run():
                self.last_run = entry.seq
            case r.Checkpoint():
                self.problems, self.last_run = record.problems, record.last_run
                self.writes, self.advice = dict(record.writes), record.advice
                self.granted |= record.granted
            case r.Started():
                for slot in self.slots.values():
                    slot.clock += entry.time - self.time
            case r.Submitted():
                self.problems = record.problem
                self.slots[record.problem] = Slot(record, entry.seq)
            case r.Joined() | r.Left() | r.Seeded() | Dropped():
                pass
            case _:
                self._apply_to_problem(entry, record)
        self.seq, self.time = entry.seq, entry.time

    def checkpoint(self) -> r.Checkpoint:
        since = next((slot.seq for slot in self.slots.values()), None)
        writes, granted = dict(self.writes), dict(self.granted)
        return r.Checkpoint(self.problems, since, self.last_run, writes, self.advice, granted)

    @property
    def finished_upto(self) -> int:
        return next(iter(self.slots), self.problems + 1) - 1

    def _apply_to_problem(self, entry: r.Entry, record: r.ProblemRecord) -> None:
        if isinstance(record, r.Advised) and record.fresh:
            self.advice = record.advice
        slot = self.slots.get(record.problem)
        if slot is None:  # submitted before the fold began, and finished since
            return
        if isinstance(record, r.Finished):
            del self.slots[record.problem]
        elif isinstance(record, r.Began):
            slot.began, slot.clock = record, entry.time
            kind = GoalProblem if slot.has_goals else DesignProblem
            epoch = entry.seq + round(entry.time * 1e6)
            slot.problem = kind(record, epoch, slot.submitted.spec, self.advice)
            for own in record.declarations:
                if own.name in record.team_spec.remote:
                    self.granted[own.name] = [*own.inputs, *own.outputs]
        elif slot.problem:
            slot.problem.apply(record)

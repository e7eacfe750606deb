"""The board's state, which is a fold over the log."""

from dataclasses import dataclass, field

from lteam.blackboard.designs.problem import DesignProblem
from lteam.blackboard.goals.problem import GoalProblem
from lteam.blackboard.members.roster import Origin
from lteam.blackboard.problems import OpenProblem
from lteam.blackboard.reuse.archive import Archive
from lteam.protocol.goals.assignments import Dropped
from lteam.protocol.log import records as r
from lteam.protocol.wire import messages as m

_REMEMBERED_CLIENTS = 256


@dataclass
class Slot:
    """An unfinished problem."""

    submitted: r.Submitted
    seq: int  # the entry that its state is rebuilt from
    began: r.Began | None = None
    problem: OpenProblem | None = None
    earlier: OpenProblem | None = None  # itself, as it was when it was cancelled
    clock: float = 0.0  # when it began, moved on by any time that the board was down
    vetted: object = None  # the team that it was last compared with
    sent: dict[m.Key, tuple[Origin, float]] = field(default_factory=dict)

    @property
    def has_goals(self) -> bool:
        return self.began is not None and bool(self.began.team_spec.goals)


class BoardState:
    def __init__(self, archive: Archive | None = None) -> None:
        """Only a board that is to lease out work needs an `archive`. No fact depends on it."""
        self.archive = archive
        self.seq = 0
        self.time = 0.0
        self.problems = 0
        self.last_run = 0
        self.writes: dict[str, int] = {}
        self.advice = r.PostedAdvice()
        self.slots: dict[int, Slot] = {}  # oldest first
        # The last run's cancelled problems and failed missions, by run and index, for a resume.
        self.resumable: dict[tuple[str, int], Slot] = {}
        self.launch = ""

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
                self.last_run, self.resumable = entry.seq, {}
            case r.Checkpoint():
                self.problems, self.last_run = record.problems, record.last_run
                self.writes, self.advice = dict(record.writes), record.advice
                self.launch = record.launch
            case r.Started():
                for slot in self.slots.values():
                    slot.clock += entry.time - self.time
                    if slot.problem and record.launch != self.launch:
                        slot.problem.resume()
                self.launch = record.launch
            case r.Submitted():
                self.problems = record.problem
                slot = self.slots[record.problem] = Slot(record, entry.seq)
                if before := self.resumable.pop((record.run, record.spec.index), None):
                    slot.seq, slot.earlier = before.seq, before.problem or before.earlier
            case r.Joined() | r.Left() | r.Seeded() | Dropped():
                pass
            case _:
                self._apply_to_problem(entry, record)
        self.seq, self.time = entry.seq, entry.time

    def checkpoint(self) -> r.Checkpoint:
        since = min((s.seq for s in (*self.slots.values(), *self.resumable.values())), default=None)
        writes = dict(self.writes)
        return r.Checkpoint(self.problems, since, self.last_run, writes, self.advice, self.launch)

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
            self._finish(slot, entry.seq, record)
        elif isinstance(record, r.Began):
            self._begin(slot, entry, record)
        elif slot.problem:
            slot.problem.apply(record)
            if isinstance(record, r.Restarted | r.Confirming):  # all work in hand is dropped
                slot.problem.epoch = _epoch(entry)

    def _begin(self, slot: Slot, entry: r.Entry, record: r.Began) -> None:
        slot.began, slot.clock = record, entry.time
        kind = GoalProblem if slot.has_goals else DesignProblem
        earlier, slot.earlier = slot.problem or slot.earlier, None
        slot.problem = kind(record, _epoch(entry), slot.submitted.spec, self.advice)
        if self.archive and isinstance(problem := slot.problem, DesignProblem):
            problem.earlier = self.archive.select(entry.seq, slot.submitted, problem.parts)
        if earlier and record.resumes:
            slot.problem.take_over(earlier)

    def _finish(self, slot: Slot, seq: int, record: r.Finished) -> None:
        del self.slots[record.problem]
        if self.archive and isinstance(problem := slot.problem, DesignProblem):
            refuted = (problem.parts[p] for p, one in problem.ledgers.items() if one.refuted)
            calls = ((problem.parts[p], one.live) for p, one in problem.ledgers.items())
            self.archive.add(seq, slot.submitted, record.cancelled, calls, refuted)
        cut_short = record.cancelled or record.ending.stopped == "outage"
        cut_short |= bool(record.ending.assignments) and record.ending.status == "failed"
        if cut_short and slot.seq > self.last_run:
            self.resumable[slot.submitted.run, slot.submitted.spec.index] = slot
            if len(self.resumable) > m.MAX_PROBLEMS_IN_FLIGHT:
                del self.resumable[next(iter(self.resumable))]


def _epoch(entry: r.Entry) -> int:
    """The time is in it because a power cut can give an entry's number to another."""
    return entry.seq + round(entry.time * 1e6)

"""The manager's state: a fold over the log. Live learning, replay and relearning all use it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zlib import crc32

from msgspec import Struct, convert, field, msgpack

from lteam.orgmanager.experience import Experience
from lteam.orgmanager.guidance.from_log import Guidance
from lteam.orgmanager.roles import RoleTable
from lteam.protocol.goals.assignments import (
    Assigned,
    Dropped,
    GoalRecord,
    Offered,
    Outcome,
    Ranked,
    Withdrawn,
)
from lteam.protocol.log import records as r
from lteam.protocol.log.notes import Note
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.search.advice import Advice, Hints, unsealed
from lteam.protocol.search.episodes import Brief, Episode
from lteam.protocol.search.versions import LEARNER
from lteam.protocol.wire.codec import decode, encode

log = logging.getLogger("lteam")


class Study(Struct):
    """A problem that is in flight, or finished and not yet learned from."""

    submitted: r.Submitted
    began: r.Began | None = None
    advice: r.PostedAdvice = r.PostedAdvice()
    notes: list[Note] = []
    outcomes: list[Outcome] = []
    confirming: bool = False  # its calls now only check a design, and teach nothing
    finished: r.Finished | None = None


class State(Struct):
    learner: int = 0  # the id of the one that wrote it
    seq: int = 0  # the last entry folded
    time: float = 0.0  # of that entry, by which a snapshot is matched to its log
    roles: RoleTable | None = None
    experience: Experience | None = None
    guidance: Any = None
    team_spec: TeamSpec | None = field(default=None, name="charter")
    declarations: dict[str, Declaration] = {}
    studies: dict[int, Study] = {}
    owed: dict[int, r.PostedAdvice] = {}  # advice that the board has not yet logged
    offers: dict[int, dict[int, Offered]] = {}  # not yet ranked, by problem and job


@contextmanager
def _contained(doing: str) -> Iterator[None]:
    """A fault would recur at every start, since the log keeps its cause. It costs one lesson."""
    try:
        yield
    except Exception as error:
        log.warning("The manager could not %s, and goes on without: %r", doing, error)


class Learning:
    def __init__(self, snapshot: bytes | None = None) -> None:
        """Raises `ValueError` if the snapshot is not this learner's."""
        state = msgpack.decode(snapshot, type=State) if snapshot else State(LEARNER)
        if state.learner != LEARNER:
            raise ValueError(f"the snapshot is of learner {state.learner}")
        self.state = state
        self.advises = True  # a reader that only shows what was learned can spare that work
        self.roles = state.roles or RoleTable()
        self.experience = state.experience or Experience()
        self.guidance = Guidance.load(state.guidance) if state.guidance else Guidance()

    def snapshot(self) -> bytes:
        state = self.state
        state.roles, state.experience = self.roles, self.experience
        state.guidance = self.guidance.dump()
        return msgpack.encode(state)

    def fold(self, entry: r.Entry) -> None:
        with _contained(f"follow entry {entry.seq}"):
            self._fold(entry.record)
        self.state.seq, self.state.time = entry.seq, entry.time

    def rank(self, offer: Offered) -> Ranked:
        with _contained(f"rank the agents for {offer.goal!r}"):
            return decode(encode(self.guidance.rank(offer)), Ranked)
        return Ranked(offer.problem, offer.job)

    def _fold(self, record: r.Record) -> None:
        state = self.state
        match record:
            case r.Submitted():
                state.studies[record.problem] = Study(record)
            case r.Began():
                self._begin(record)
            case r.Advised():
                state.owed.pop(record.problem, None)
                state.studies[record.problem].advice = record.advice
            case r.Noted():
                state.studies[record.problem].notes += record.notes
            case r.Confirming():
                state.studies[record.problem].confirming = True
            case r.Restarted():
                study = state.studies[record.problem]
                study.notes, study.confirming = [], False
            case r.Finished():
                self._finish(record)
            case r.Joined() if state.team_spec and state.team_spec.goals:
                self._meet(state.team_spec, (*state.declarations.values(), record.declaration))
            case Dropped():
                self.learn_finished()  # the user saw what all finished problems taught
                self.guidance.drop(record.policy)
            case r.Seeded():
                self._seed(record.state)
            case _ if isinstance(record, GoalRecord):
                self._observe(record)

    def learn_finished(self, horizon: float = float("inf")) -> None:
        """Learn from the finished problems up to `horizon`, in the order they were submitted.

        A problem is not learned from as soon as it ends: what the next ones are told would then
        depend on which of them ended first.
        """
        for number, study in list(self.state.studies.items()):
            if number > horizon:
                return
            if study.finished:
                with _contained(f"learn from problem {number}"):
                    self._learn(study, study.finished)
                del self.state.studies[number]

    def _seed(self, snapshot: bytes) -> None:
        """The log cannot give this state again, so of another learner's keep all that fits."""
        found = msgpack.decode(snapshot)
        with _contained("take over the roles"):
            self.roles = convert(found["roles"], RoleTable)
        with _contained("take over the experience"):
            self.experience = convert(found["experience"], Experience)
        with _contained("take over the policies"):
            self.guidance = Guidance.load(found["guidance"])
        self.state = State(LEARNER)

    def _begin(self, began: r.Began) -> None:
        state, submitted = self.state, self.state.studies[began.problem].submitted
        state.studies[began.problem] = Study(submitted, began)
        state.owed[began.problem] = Advice().posted()  # the board waits, even if the rest fails
        self.learn_finished(submitted.horizon)
        self._meet(began.team_spec, began.declarations)
        if began.team_spec.goals:
            self.guidance.begin(began.problem, submitted.spec)
        if not self.advises:
            return
        posted = self._advice(
            Brief(submitted.spec, began.team_spec, began.declarations, Advice())
        ).posted()
        # The board would refuse a manager whose message it cannot read.
        state.owed[began.problem] = decode(encode(posted), r.PostedAdvice)

    def _advice(self, brief: Brief) -> Advice:
        team_spec, problem = brief.team_spec, brief.problem
        policies = self.guidance.policies(problem.options)
        if team_spec.goals:
            return Advice(policies=policies)
        revises = "revision" not in problem.options.without
        hints = self.experience.hints(brief) if revises else Hints()
        return Advice(self.roles.ratings(), hints, policies)

    def _observe(self, record: GoalRecord) -> None:
        study = self.state.studies[record.problem]
        if study.began and study.began.team_spec.goals:
            offers = self.state.offers.setdefault(record.problem, {})
            if isinstance(record, Offered):
                offers[record.job] = record
            elif isinstance(record, Assigned | Ranked | Withdrawn):
                offers.pop(record.job, None)
            self.guidance.observe(record)
        elif isinstance(record, Outcome) and not study.confirming:
            study.outcomes.append(record)

    def _finish(self, finished: r.Finished) -> None:
        state, number = self.state, finished.problem
        state.owed.pop(number, None)
        state.offers.pop(number, None)
        study = state.studies[number]
        if study.began and study.began.team_spec.goals:
            del state.studies[number]
            self.guidance.end(number)
        elif study.began and not finished.cancelled and finished.ending.stopped != "outage":
            study.finished = finished
        else:
            del state.studies[number]

    def _learn(self, study: Study, finished: r.Finished) -> None:
        began, problem = study.began, study.submitted.spec
        if began is None or "learning" in problem.options.without:
            return
        brief = Brief(problem, began.team_spec, began.declarations, Advice.read(study.advice))
        episode = Episode(brief, list(unsealed(study.notes)), finished.ending)
        for learner in (self.roles, self.experience):
            with _contained(f"learn from problem {began.problem}"):
                learner.learn(episode)
        if study.outcomes:
            self._meet(began.team_spec, began.declarations)
            self.guidance.begin(began.problem, problem)
            # Agents reply in any order, and what is learned must not depend on it.
            for outcome in sorted(study.outcomes, key=_shuffled):
                self.guidance.observe(outcome)
            self.guidance.end(began.problem)

    def _meet(self, team_spec: TeamSpec, declarations: tuple[Declaration, ...]) -> None:
        state, team = self.state, {own.name: own for own in declarations}
        if (team_spec, team) != (state.team_spec, state.declarations):
            state.team_spec, state.declarations = team_spec, team
            self.guidance.meet(team_spec, team.values())


def _shuffled(outcome: Outcome) -> int:
    """An order that looks random, and depends only on the outcomes themselves."""
    return crc32(f"{outcome.agent}/{outcome.values}/{bool(outcome.error)}".encode())

"""The manager's state: a fold over the log. Live learning, replay and relearning all use it."""

from typing import Any
from zlib import crc32

from msgspec import Struct, field, msgpack

from lteam.orgmanager.experience import Experience
from lteam.orgmanager.guidance.adviser import Guidance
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
from lteam.protocol.problem.problems import Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.search.advice import Advice, Hints
from lteam.protocol.search.episodes import Brief, Episode


class Study(Struct):
    """A problem that is in flight, or finished and not yet learned from."""

    submitted: r.Submitted
    began: r.Began | None = None
    advice: Advice = Advice()
    notes: list[Note] = []
    outcomes: list[Outcome] = []
    finished: r.Finished | None = None


class State(Struct):
    seq: int = 0  # the last entry folded
    time: float = 0.0  # of that entry, by which a snapshot is matched to its log
    roles: RoleTable | None = None
    experience: Experience | None = None
    guidance: Any = None
    team_spec: TeamSpec | None = field(default=None, name="charter")
    declarations: dict[str, Declaration] = {}
    studies: dict[int, Study] = {}
    owed: dict[int, Advice] = {}  # advice that the board has not yet logged
    offers: dict[int, dict[int, Offered]] = {}  # not yet ranked, by problem and job


class Learning:
    def __init__(self, snapshot: bytes | None = None) -> None:
        self._restore(snapshot)

    def snapshot(self) -> bytes:
        state = self.state
        state.roles, state.experience = self.roles, self.experience
        state.guidance = self.guidance.dump()
        return msgpack.encode(state)

    def fold(self, entry: r.Entry) -> None:
        record, state = entry.record, self.state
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
            case r.Finished():
                self._finish(record)
            case r.Joined() if state.team_spec and state.team_spec.goals:
                self._meet(state.team_spec, (*state.declarations.values(), record.declaration))
            case Dropped():
                self.digest()  # the user saw what all finished problems taught
                self.guidance.drop(record.policy)
            case r.Seeded():
                self._restore(record.state)
            case _ if isinstance(record, GoalRecord):
                self._observe(record)
        self.state.seq, self.state.time = entry.seq, entry.time

    def digest(self, horizon: float = float("inf")) -> None:
        """Learn from the finished problems up to `horizon`, in the order they were submitted.

        A problem is not learned from as soon as it ends: what the next ones are told would then
        depend on which of them ended first.
        """
        for number, study in list(self.state.studies.items()):
            if number > horizon:
                return
            if study.finished:
                self._learn(study, study.finished)
                del self.state.studies[number]

    def _restore(self, snapshot: bytes | None) -> None:
        self.state = state = msgpack.decode(snapshot, type=State) if snapshot else State()
        self.roles = state.roles or RoleTable()
        self.experience = state.experience or Experience()
        self.guidance = Guidance.load(state.guidance) if state.guidance else Guidance()

    def _begin(self, began: r.Began) -> None:
        submitted = self.state.studies[began.problem].submitted
        self.state.studies[began.problem] = Study(submitted, began)
        self.digest(submitted.horizon)
        self._meet(began.team_spec, began.declarations)
        if began.team_spec.goals:
            self.guidance.begin(began.problem, submitted.spec)
        self.state.owed[began.problem] = self._advice(began.team_spec, submitted.spec)

    def _advice(self, team_spec: TeamSpec, problem: Problem) -> Advice:
        policies = self.guidance.policies(problem.options)
        if team_spec.goals:
            return Advice(policies=policies)
        revises = "revision" not in problem.options.without
        hints = self.experience.hints(team_spec, problem) if revises else Hints()
        return Advice(self.roles.ratings(), hints, policies)

    def _observe(self, record: GoalRecord) -> None:
        study = self.state.studies[record.problem]
        if study.began and study.began.team_spec.goals:
            self.guidance.observe(record)
            offers = self.state.offers.setdefault(record.problem, {})
            if isinstance(record, Offered):
                offers[record.job] = record
            elif isinstance(record, Assigned | Ranked | Withdrawn):
                offers.pop(record.job, None)
        elif isinstance(record, Outcome):
            study.outcomes.append(record)

    def _finish(self, finished: r.Finished) -> None:
        state, number = self.state, finished.problem
        state.owed.pop(number, None)
        state.offers.pop(number, None)
        study = state.studies[number]
        if study.began and study.began.team_spec.goals:
            self.guidance.end(number)
            del state.studies[number]
        elif study.began and not finished.cancelled:
            study.finished = finished
        else:
            del state.studies[number]

    def _learn(self, study: Study, finished: r.Finished) -> None:
        began, problem = study.began, study.submitted.spec
        if began is None or "learning" in problem.options.without:
            return
        brief = Brief(problem, began.team_spec, began.declarations, study.advice)
        episode = Episode(brief, study.notes, finished.ending)
        self.roles.learn(episode)
        self.experience.learn(episode)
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
    return crc32(f"{outcome.agent}/{outcome.values}/{bool(outcome.error)}".encode())

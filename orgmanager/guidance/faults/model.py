"""Explains each agent's failures by a few faults, and makes a policy of each."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct, field

from lteam.orgmanager.guidance.faults.features import Feature, features
from lteam.orgmanager.guidance.faults.hypothesis import Suspicion, resembles
from lteam.orgmanager.guidance.faults.outcome_history import OutcomeHistory
from lteam.orgmanager.guidance.faults.search import (
    BACKGROUNDS,
    FAILURE_PRIORS,
    HYPERPRIOR,
    FailurePrior,
    support,
)
from lteam.orgmanager.guidance.learner import Attempt
from lteam.orgmanager.guidance.team_view import TeamView
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Evidence, Policy
from lteam.protocol.problem.parameters import Values

ATYPICAL = 0.1  # the prior chance that a goal class has a failure prior of its own
BROKEN = 0.02  # the prior odds that an agent has the same fault on every goal
BROKEN_CONFIDENCE = 0.9
BROKEN_GOALS = 3  # it must have failed this many classes, and half of those that it has tried


class Survey(Struct):
    """The evidence on one goal class's failure prior."""

    likeliest: int = 0
    # Of its outcome histories, under each prior.
    fits: list[float] = field(default_factory=lambda: [0.0] * len(FAILURE_PRIORS))
    successes: int = 0  # that no search has seen yet

    @property
    def prior(self) -> FailurePrior:
        return FAILURE_PRIORS[self.likeliest]


class Beliefs(Struct):
    histories: list[OutcomeHistory] = field(default_factory=list, name="dossiers")
    surveys: dict[str, Survey] = {}
    broken: dict[str, Suspicion] = {}  # by agent
    dropped: list[Policy] = []


class Mark(Struct, frozen=True, array_like=True):
    """Where an outcome is remembered, so that it can be taken back."""

    agent: str
    role: str
    time: int
    streak: int  # before it


class Explainer:
    def __init__(self, scope: TeamView, beliefs: Beliefs | None = None) -> None:
        self.beliefs = beliefs or Beliefs()
        self.scope = scope
        self.meet(scope)

    def meet(self, scope: TeamView) -> None:
        before, self.scope, beliefs = self.scope, scope, self.beliefs
        histories, beliefs.histories = beliefs.histories, []
        self._by_goal: dict[str, dict[tuple[str, str], OutcomeHistory]] = {}
        self._by_agent: dict[str, list[OutcomeHistory]] = {}
        self._features: dict[tuple[str, str], Sequence[Feature]] = {}
        for outcomes in histories:
            if scope.outdates(before, outcomes.agent, outcomes.goal):
                beliefs.broken.pop(outcomes.agent, None)
                self._count(outcomes, -1)
            else:
                self._file(outcomes)

    def advise(
        self, goal: str, values: Values, candidates: Sequence[Candidate], history: History
    ) -> tuple[list[float], list[Policy]]:
        histories, broken = self._by_goal.get(goal, {}), self.beliefs.broken
        background = self.beliefs.surveys.get(goal, _UNKNOWN).prior.background
        risks, policies = [], []
        for candidate in candidates:
            outcomes = histories.get((candidate.agent, candidate.role))
            risk = outcomes.rate(background) if outcomes else background
            if (outcomes and outcomes.suspicions) or candidate.agent in broken:
                found = self._suspicions(candidate.agent, outcomes, goal, values, history)
                if outcomes and not found:
                    risk += outcomes.wariness
                for one in found:
                    risk = max(risk, background + one.risk)
                    if one.in_force:
                        policies.append(one.policy)
            risks.append(risk)
        return risks, policies

    def chance(self, attempt: Attempt, history: History) -> float:
        """That it fails. A risk is less than this where a try would teach something."""
        outcomes = self._by_goal.get(attempt.goal, {}).get((attempt.agent, attempt.role))
        background = self.beliefs.surveys.get(attempt.goal, _UNKNOWN).prior.background
        found = self._suspicions(attempt.agent, outcomes, attempt.goal, attempt.values, history)
        plain = outcomes.rate(background) if outcomes else background
        return max([plain, *(one.evidence.confidence * one.rate for one in found)])

    def situation(self, attempt: Attempt, history: History) -> list[float] | None:
        if self.beliefs.dropped and self._excused(attempt, history):
            return None
        values = attempt.values
        return [one.read(values, history) for one in self._read(attempt.agent, attempt.goal)[1:]]

    def learn(
        self, attempt: Attempt, situation: list[float], failed: bool, history: History
    ) -> Mark:
        agent, role, goal, values = attempt.agent, attempt.role, attempt.goal, attempt.values
        outcomes = self._by_goal.get(goal, {}).get((agent, role))
        outcomes = outcomes or self._file(OutcomeHistory(agent, role, goal))
        outcomes.add(situation, failed)
        mark = Mark(agent, role, outcomes.time, outcomes.streak)
        self.beliefs.surveys[goal].successes += 1
        suspicions = self._suspicions(agent, outcomes, goal, values, history)
        if suspicions:
            stale = sum(one.hear(failed) for one in suspicions) > 0
        else:
            outcomes.plain_tries += not failed
            outcomes.streak += not failed
            stale = failed
        stale |= outcomes.tries >= 3 * outcomes.searched
        # A design team is advised once a problem, so its searches can wait for `reflect`.
        if outcomes.full or (stale and not self.scope.design):
            self._search(outcomes)
        if failed:
            self._question(attempt, history)
        return mark

    def pardon(self, goal: str, values: Values, marks: Sequence[Mark]) -> None:
        """Take back these failures at one goal, and the doubt that they cast on policies."""
        histories = self._by_goal.get(goal, {})
        blamed = [
            own for key, own in histories.items() if any((m.agent, m.role) == key for m in marks)
        ]
        for outcomes in blamed:
            own = [one for one in marks if (one.agent, one.role) == (outcomes.agent, outcomes.role)]
            self._count(outcomes, -1)
            outcomes.retract([one.time for one in own], self._read(outcomes.agent, goal))
            outcomes.streak = max(outcomes.streak, own[0].streak)
            self._count(outcomes, 1)
            self._explain(outcomes)
        for outcomes in blamed:
            self._search(outcomes)
            for one in self._suspicions(outcomes.agent, outcomes, goal, values, History()):
                one.doubt = 0.0

    def reflect(self) -> None:
        """Bring every explanation up to date."""
        for outcomes in self.beliefs.histories:
            if outcomes.failures and outcomes.tries != outcomes.searched:
                self._search(outcomes)

    def policies(self) -> list[Policy]:
        broken = [one for one in self.beliefs.broken.values() if one.convincing]
        subsumed = {one.policy.agent for one in broken if one.in_force}
        histories = (own for own in self.beliefs.histories if own.agent not in subsumed)
        narrow = (one for own in histories for one in own.suspicions if one.convincing)
        return [one.listed for one in (*broken, *narrow)]

    def drop(self, policy: Policy) -> None:
        self.beliefs.dropped.append(policy)
        if not policy.goal:
            self.beliefs.broken.pop(policy.agent, None)
        for outcomes in self._by_agent.get(policy.agent, ()):
            self._count(outcomes, -1)
            prior = self.beliefs.surveys[outcomes.goal].prior
            outcomes.excuse(policy, self._read(outcomes.agent, outcomes.goal), prior)
            self._count(outcomes, 1)
            self._explain(outcomes)

    def _suspicions(
        self,
        agent: str,
        outcomes: OutcomeHistory | None,
        goal: str,
        values: Values,
        history: History,
    ) -> list[Suspicion]:
        found = [self.beliefs.broken[agent]] if agent in self.beliefs.broken else []
        for one in outcomes.suspicions if outcomes else ():
            if one.policy.applies(goal, values, history):
                found.append(one)
        return found

    def _question(self, attempt: Attempt, history: History) -> None:
        """A failure casts doubt on the policies that kept others from this goal."""
        goal, histories = attempt.goal, self._by_goal[attempt.goal]
        background = self.beliefs.surveys[goal].prior.background
        rates, avoided = [], []
        for index, candidate in enumerate(self.scope.candidates.get(goal, ())):
            outcomes = histories.get((candidate.agent, candidate.role))
            found = self._suspicions(candidate.agent, outcomes, goal, attempt.values, history)
            plain = outcomes.rate(background) if outcomes else background
            rates.append(max([plain, *(one.policy.importance for one in found)]))
            if (candidate.agent, candidate.role) != (attempt.agent, attempt.role):
                avoided += [(index, one) for one in found]
        for index, one in avoided:
            one.question(min(rates[:index] + rates[index + 1 :], default=background))

    def _search(self, outcomes: OutcomeHistory) -> None:
        self._explain(outcomes)
        survey, likeliest = self.beliefs.surveys[outcomes.goal], self._likeliest(outcomes.goal)
        if likeliest != survey.likeliest:
            survey.likeliest = likeliest
            for other in self._by_goal[outcomes.goal].values():
                if other.failures:
                    self._explain(other)
        self._review(outcomes.agent, survey.prior.background)

    def _explain(self, outcomes: OutcomeHistory) -> None:
        self._count(outcomes, -1)
        prior = self.beliefs.surveys[outcomes.goal].prior
        outcomes.search(self._read(outcomes.agent, outcomes.goal), prior)
        outcomes.suspicions = self._allowed(outcomes.suspicions)
        self._count(outcomes, 1)

    def _count(self, outcomes: OutcomeHistory, sign: int) -> None:
        """Add a history's evidence on the failure prior to that of its class, or take it away."""
        survey = self.beliefs.surveys[outcomes.goal]
        survey.successes += sign * (outcomes.tries - outcomes.searched)
        for index, fit in enumerate(outcomes.fits):
            survey.fits[index] += sign * fit

    def _likeliest(self, goal: str) -> int:
        """The failure prior of a class, given that most classes of a team share theirs."""
        surveys = self.beliefs.surveys
        fits = np.array([own.fits for own in surveys.values()])
        fits += np.outer([own.successes for own in surveys.values()], np.log1p(-BACKGROUNDS))
        own = fits[list(surveys).index(goal)]
        others = HYPERPRIOR + fits.sum(axis=0) - own
        others -= np.logaddexp.reduce(others)
        return int(np.argmax(own + np.logaddexp(others, HYPERPRIOR + np.log(ATYPICAL))))

    def _review(self, agent: str, background: float) -> None:
        """Decide whether one fault on every goal explains an agent better than several do."""
        histories = self._by_agent[agent]
        before = self.beliefs.broken.pop(agent, None)
        tried = {one.goal for one in histories}
        suspect = {one.goal for one in histories if one.suspicions}
        if len(suspect) < max(BROKEN_GOALS, len(tried) / 2):
            return
        failures = sum(one.failures for one in histories)
        tries = sum(one.tries for one in histories)
        odds = np.log(BROKEN) + support(failures, tries, background)
        odds -= sum(one.odds for one in histories)
        confidence = round(float(np.exp(-np.logaddexp(0, -odds))), 4)
        newest = sum(one.newest for own in histories for one in own.suspicions)
        seen = Evidence(failures, tries, confidence)
        found = Suspicion.of((agent, "", ""), (), seen, newest, background, confidence)
        if confidence >= BROKEN_CONFIDENCE and self._allowed([found]):
            found.doubt = before.doubt if before and before.newest == newest else 0.0
            self.beliefs.broken[agent] = found

    def _allowed(self, suspicions: Iterable[Suspicion]) -> list[Suspicion]:
        dropped = self.beliefs.dropped
        return [one for one in suspicions if not any(resembles(one.policy, d) for d in dropped)]

    def _excused(self, attempt: Attempt, history: History) -> bool:
        candidate = [Candidate(attempt.agent, attempt.role)]
        return any(
            policy.named(candidate) and policy.applies(attempt.goal, attempt.values, history)
            for policy in self.beliefs.dropped
        )

    def _read(self, agent: str, goal: str) -> Sequence[Feature]:
        found = self._features.get((agent, goal))
        if found is None:
            found = features(agent, goal, self.scope.domains.get(goal, {}), not self.scope.design)
            self._features[agent, goal] = found
        return found

    def _file(self, outcomes: OutcomeHistory) -> OutcomeHistory:
        self.beliefs.histories.append(outcomes)
        self.beliefs.surveys.setdefault(outcomes.goal, Survey())
        self._by_goal.setdefault(outcomes.goal, {})[outcomes.agent, outcomes.role] = outcomes
        self._by_agent.setdefault(outcomes.agent, []).append(outcomes)
        return outcomes


_UNKNOWN = Survey()

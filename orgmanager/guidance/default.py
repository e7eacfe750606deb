"""The default learner: it explains each agent's failures, and avoids what explains them."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct, field

from lteam.orgmanager.guidance.faults import BACKGROUNDS, CLIMATE_PRIOR, CLIMATES, Climate, support
from lteam.orgmanager.guidance.features import Feature, features
from lteam.orgmanager.guidance.outcome_history import Dossier
from lteam.orgmanager.guidance.scope import Attempt, Scope
from lteam.orgmanager.guidance.suspicion import Suspicion, resembles
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Evidence, Policy
from lteam.protocol.problem.parameters import Values

ATYPICAL = 0.1  # the prior chance that a goal class has a climate of its own
BROKEN = 0.02  # the prior odds that an agent has the same fault on every goal
BROKEN_CONFIDENCE = 0.9
BROKEN_GOALS = 3  # it must have failed this many classes, and half of those that it has tried


class Survey(Struct):
    """The evidence on one goal class's climate."""

    likeliest: int = 0
    fits: list[float] = field(default_factory=lambda: [0.0] * len(CLIMATES))  # of its dossiers
    successes: int = 0  # that no search has seen yet

    @property
    def climate(self) -> Climate:
        return CLIMATES[self.likeliest]


class Beliefs(Struct):
    dossiers: list[Dossier] = []
    surveys: dict[str, Survey] = {}
    broken: dict[str, Suspicion] = {}  # by agent
    dropped: list[Policy] = []


class DefaultLearner:
    def __init__(self, scope: Scope, beliefs: Beliefs | None = None) -> None:
        self.beliefs = beliefs or Beliefs()
        self.scope = scope
        self.meet(scope)

    def meet(self, scope: Scope) -> None:
        before, self.scope, beliefs = self.scope, scope, self.beliefs
        dossiers, beliefs.dossiers = beliefs.dossiers, []
        self._by_goal: dict[str, dict[tuple[str, str], Dossier]] = {}
        self._by_agent: dict[str, list[Dossier]] = {}
        self._features: dict[tuple[str, str], Sequence[Feature]] = {}
        for dossier in dossiers:
            if scope.outdates(before, dossier.agent, dossier.goal):
                beliefs.broken.pop(dossier.agent, None)
                self._count(dossier, -1)
            else:
                self._file(dossier)

    def advise(
        self, goal: str, values: Values, candidates: Sequence[Candidate], history: History
    ) -> tuple[Sequence[float], Sequence[Policy]]:
        dossiers, broken = self._by_goal.get(goal, {}), self.beliefs.broken
        background = self.beliefs.surveys.get(goal, _UNKNOWN).climate.background
        risks, policies = [], []
        for candidate in candidates:
            dossier = dossiers.get((candidate.agent, candidate.role))
            risk = dossier.rate(background) if dossier else background
            if (dossier and dossier.suspicions) or candidate.agent in broken:
                found = self._suspicions(candidate.agent, dossier, goal, values, history)
                if dossier and not found:
                    risk += dossier.wariness
                for one in found:
                    risk = max(risk, background + one.risk)
                    if one.in_force:
                        policies.append(one.policy)
            risks.append(risk)
        for policy in self.beliefs.dropped:
            if policy.applies(goal, values, history):
                for index in policy.named(candidates):
                    risks[index] = min(risks)
        return risks, policies

    def situation(self, attempt: Attempt, history: History) -> list[float] | None:
        if self.beliefs.dropped and self._excused(attempt, history):
            return None
        values = attempt.values
        return [one.read(values, history) for one in self._read(attempt.agent, attempt.goal)[1:]]

    def learn(
        self, attempt: Attempt, situation: list[float], failed: bool, history: History
    ) -> None:
        agent, role, goal, values = attempt.agent, attempt.role, attempt.goal, attempt.values
        dossier = self._by_goal.get(goal, {}).get((agent, role))
        dossier = dossier or self._file(Dossier(agent, role, goal))
        dossier.add(situation, failed)
        self.beliefs.surveys[goal].successes += 1
        suspicions = self._suspicions(agent, dossier, goal, values, history)
        if suspicions:
            stale = sum(one.hear(failed) for one in suspicions) > 0
        else:
            dossier.plain_tries += not failed
            dossier.streak += not failed
            stale = failed
        stale |= dossier.tries >= 3 * dossier.searched
        # A design team is advised once a problem, so its searches can wait for `reflect`.
        if dossier.full or (stale and not self.scope.design):
            self._search(dossier)
        if failed:
            self._question(attempt, history)

    def reflect(self) -> None:
        """Bring every explanation up to date."""
        for dossier in self.beliefs.dossiers:
            if dossier.failures and dossier.tries != dossier.searched:
                self._search(dossier)

    def policies(self) -> list[Policy]:
        broken = [one for one in self.beliefs.broken.values() if one.convincing]
        subsumed = {one.policy.agent for one in broken if one.in_force}
        dossiers = (own for own in self.beliefs.dossiers if own.agent not in subsumed)
        narrow = (one for own in dossiers for one in own.suspicions if one.convincing)
        return [one.listed for one in (*broken, *narrow)]

    def drop(self, policy: Policy) -> None:
        self.beliefs.dropped.append(policy)
        if not policy.goal:
            self.beliefs.broken.pop(policy.agent, None)
        for dossier in self._by_agent.get(policy.agent, ()):
            self._count(dossier, -1)
            climate = self.beliefs.surveys[dossier.goal].climate
            dossier.excuse(policy, self._read(dossier.agent, dossier.goal), climate)
            self._count(dossier, 1)
            self._explain(dossier)

    def _suspicions(
        self, agent: str, dossier: Dossier | None, goal: str, values: Values, history: History
    ) -> list[Suspicion]:
        found = [self.beliefs.broken[agent]] if agent in self.beliefs.broken else []
        for one in dossier.suspicions if dossier else ():
            if one.policy.applies(goal, values, history):
                found.append(one)
        return found

    def _question(self, attempt: Attempt, history: History) -> None:
        """A failure casts doubt on the policies that kept others from this goal."""
        goal, dossiers = attempt.goal, self._by_goal[attempt.goal]
        background = self.beliefs.surveys[goal].climate.background
        rates, avoided = [], []
        for index, candidate in enumerate(self.scope.candidates.get(goal, ())):
            dossier = dossiers.get((candidate.agent, candidate.role))
            found = self._suspicions(candidate.agent, dossier, goal, attempt.values, history)
            plain = dossier.rate(background) if dossier else background
            rates.append(max([plain, *(one.policy.importance for one in found)]))
            if (candidate.agent, candidate.role) != (attempt.agent, attempt.role):
                avoided += [(index, one) for one in found]
        for index, one in avoided:
            one.question(min(rates[:index] + rates[index + 1 :], default=background))

    def _search(self, dossier: Dossier) -> None:
        self._explain(dossier)
        survey, likeliest = self.beliefs.surveys[dossier.goal], self._likeliest(dossier.goal)
        if likeliest != survey.likeliest:
            survey.likeliest = likeliest
            for other in self._by_goal[dossier.goal].values():
                if other.failures:
                    self._explain(other)
        self._review(dossier.agent, survey.climate.background)

    def _explain(self, dossier: Dossier) -> None:
        self._count(dossier, -1)
        climate = self.beliefs.surveys[dossier.goal].climate
        dossier.search(self._read(dossier.agent, dossier.goal), climate)
        dossier.suspicions = self._allowed(dossier.suspicions)
        self._count(dossier, 1)

    def _count(self, dossier: Dossier, sign: int) -> None:
        """Add a dossier's say on the climate to that of its class, or take it away."""
        survey = self.beliefs.surveys[dossier.goal]
        survey.successes += sign * (dossier.tries - dossier.searched)
        for index, fit in enumerate(dossier.fits):
            survey.fits[index] += sign * fit

    def _likeliest(self, goal: str) -> int:
        """The climate of a class, given that most classes of a team share theirs."""
        surveys = self.beliefs.surveys
        fits = np.array([own.fits for own in surveys.values()])
        fits += np.outer([own.successes for own in surveys.values()], np.log1p(-BACKGROUNDS))
        own = fits[list(surveys).index(goal)]
        others = CLIMATE_PRIOR + fits.sum(axis=0) - own
        others -= np.logaddexp.reduce(others)
        return int(np.argmax(own + np.logaddexp(others, CLIMATE_PRIOR + np.log(ATYPICAL))))

    def _review(self, agent: str, background: float) -> None:
        """Decide whether one fault on every goal explains an agent better than several do."""
        dossiers = self._by_agent[agent]
        before = self.beliefs.broken.pop(agent, None)
        tried = {one.goal for one in dossiers}
        suspect = {one.goal for one in dossiers if one.suspicions}
        if len(suspect) < max(BROKEN_GOALS, len(tried) / 2):
            return
        failures, tries = sum(one.failures for one in dossiers), sum(one.tries for one in dossiers)
        odds = np.log(BROKEN) + support(failures, tries, background)
        odds -= sum(one.odds for one in dossiers)
        confidence = round(float(np.exp(-np.logaddexp(0, -odds))), 4)
        newest = sum(one.newest for own in dossiers for one in own.suspicions)
        seen = Evidence(failures, tries, confidence)
        found = Suspicion.of((agent, "", ""), (), seen, newest, background)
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

    def _file(self, dossier: Dossier) -> Dossier:
        self.beliefs.dossiers.append(dossier)
        self.beliefs.surveys.setdefault(dossier.goal, Survey())
        self._by_goal.setdefault(dossier.goal, {})[dossier.agent, dossier.role] = dossier
        self._by_agent.setdefault(dossier.agent, []).append(dossier)
        return dossier


_UNKNOWN = Survey()

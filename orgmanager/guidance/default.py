"""The default learner: it explains each agent's failures, and avoids what explains them."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from lteam.orgmanager.guidance.dossier import BACKGROUNDS, CONFIDENT, Dossier, Suspicion, resembles
from lteam.orgmanager.guidance.faults import support
from lteam.orgmanager.guidance.features import Feature, features
from lteam.orgmanager.guidance.scope import Attempt, Scope
from lteam.protocol.goals import Candidate
from lteam.protocol.history import History
from lteam.protocol.parameters import Values
from lteam.protocol.policies import Evidence, Policy

BACKGROUND_PRIOR = np.log([0.4, 0.2, 0.2, 0.15, 0.05])
ATYPICAL = 0.1  # the prior chance that a goal class has a background of its own
BROKEN = 0.02  # the prior odds that an agent has the same fault on every goal
BROKEN_GOALS = 3  # the classes that it must have failed before that is considered


class Background(Struct):
    """How often sound agents fail one goal class."""

    rate: float = float(BACKGROUNDS[0])
    fits: list[float] = []  # the sum of its dossiers' own
    successes: int = 0  # that no search has seen yet


class Beliefs(Struct):
    dossiers: list[Dossier] = []
    backgrounds: dict[str, Background] = {}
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
        background = self.beliefs.backgrounds.get(goal, _UNKNOWN).rate
        risks, policies = [], []
        for candidate in candidates:
            dossier = dossiers.get((candidate.agent, candidate.role))
            risk = dossier.rate(background) if dossier else background
            if (dossier and dossier.suspicions) or candidate.agent in broken:
                for one in self._suspicions(candidate.agent, dossier, goal, values, history):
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
        self.beliefs.backgrounds[goal].successes += 1
        stale = failed or (dossier.failures > 0 and dossier.tries >= 2 * dossier.searched)
        if not failed:
            suspicions = self._suspicions(agent, dossier, goal, values, history)
            dossier.plain_tries += not suspicions
            for one in suspicions:
                one.successes += 1
                stale |= 4 * one.successes >= one.evidence.tries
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
        broken = {agent: one for agent, one in self.beliefs.broken.items() if one.in_force}
        own = (
            one
            for dossier in self.beliefs.dossiers
            if dossier.agent not in broken
            for one in dossier.suspicions
        )
        return [one.policy for one in (*broken.values(), *own) if one.in_force]

    def drop(self, policy: Policy) -> None:
        self.beliefs.dropped.append(policy)
        if not policy.goal:
            self.beliefs.broken.pop(policy.agent, None)
        for dossier in self._by_agent.get(policy.agent, ()):
            self._count(dossier, -1)
            background = self.beliefs.backgrounds[dossier.goal].rate
            dossier.excuse(policy, self._read(dossier.agent, dossier.goal), background)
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
        background = self.beliefs.backgrounds[goal].rate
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
        background = self.beliefs.backgrounds[dossier.goal]
        rate = self._background(dossier.goal)
        if rate != background.rate:
            background.rate = rate
            for other in self._by_goal[dossier.goal].values():
                if other.failures:
                    self._explain(other)
        self._review(dossier.agent, rate)

    def _explain(self, dossier: Dossier) -> None:
        self._count(dossier, -1)
        background = self.beliefs.backgrounds[dossier.goal].rate
        dossier.search(self._read(dossier.agent, dossier.goal), background)
        dossier.suspicions = self._allowed(dossier.suspicions)
        self._count(dossier, 1)

    def _count(self, dossier: Dossier, sign: int) -> None:
        """Add a dossier's say on the background to that of its class, or take it away."""
        background = self.beliefs.backgrounds[dossier.goal]
        background.successes += sign * (dossier.tries - dossier.searched)
        for index, fit in enumerate(dossier.fits):
            background.fits[index] += sign * fit

    def _background(self, goal: str) -> float:
        """The likeliest rate for a class, given that most classes of a team share theirs."""
        every = self.beliefs.backgrounds
        fits = np.array([own.fits for own in every.values()])
        fits += np.outer([own.successes for own in every.values()], np.log1p(-BACKGROUNDS))
        own = fits[list(every).index(goal)]
        others = BACKGROUND_PRIOR + fits.sum(axis=0) - own
        others -= np.logaddexp.reduce(others)
        prior = np.logaddexp(others, BACKGROUND_PRIOR + np.log(ATYPICAL))
        return float(BACKGROUNDS[np.argmax(prior + own)])

    def _review(self, agent: str, background: float) -> None:
        """Decide whether one fault on every goal explains an agent better than several do."""
        dossiers = self._by_agent[agent]
        before = self.beliefs.broken.pop(agent, None)
        if len({one.goal for one in dossiers if one.suspicions}) < BROKEN_GOALS:
            return
        failures, tries = sum(one.failures for one in dossiers), sum(one.tries for one in dossiers)
        odds = np.log(BROKEN) + support(failures, tries, background)
        odds -= sum(one.odds for one in dossiers)
        confidence = round(float(np.exp(-np.logaddexp(0, -odds))), 4)
        if confidence >= CONFIDENT:
            newest = sum(one.newest for own in dossiers for one in own.suspicions)
            found = Suspicion.of((agent, "", ""), (), Evidence(failures, tries, confidence), newest)
            found.doubt = before.doubt if before and before.newest == newest else 0.0
            if self._allowed([found]):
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
        self.beliefs.backgrounds.setdefault(dossier.goal, Background(fits=[0.0] * len(BACKGROUNDS)))
        self._by_goal.setdefault(dossier.goal, {})[dossier.agent, dossier.role] = dossier
        self._by_agent.setdefault(dossier.agent, []).append(dossier)
        return dossier


_UNKNOWN = Background()

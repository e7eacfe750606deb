"""Explains each agent's failures by a few faults, and makes a policy of each."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct, field

from lteam.orgmanager.guidance.faults.features import Feature, features
from lteam.orgmanager.guidance.faults.hypothesis import Hypothesis, resembles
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
SEARCH_GROWTH = 3  # of its tries, after which an agent is explained anew even without a failure
BROKEN_GOALS = 3  # it must have failed this many classes, and half of those that it has tried


class PriorEvidence(Struct):
    """The evidence on one goal class's failure prior."""

    likeliest: int = 0
    # Of its outcome histories, under each prior.
    fits: list[float] = field(default_factory=lambda: [0.0] * len(FAILURE_PRIORS))
    successes: int = 0  # that no search has seen yet

    @property
    def prior(self) -> FailurePrior:
        return FAILURE_PRIORS[self.likeliest]


class FaultState(Struct, rename={"histories": "dossiers", "priors": "surveys"}):
    histories: list[OutcomeHistory] = []
    priors: dict[str, PriorEvidence] = {}  # by goal class
    broken: dict[str, Hypothesis] = {}  # by agent: that it fails on every goal
    dropped: list[Policy] = []


class OutcomeKey(Struct, frozen=True, array_like=True):
    """Where an outcome is remembered, so that it can be taken back."""

    agent: str
    role: str
    time: int
    streak: int  # before it


class FaultModel:
    """For each agent, role and goal class: recent outcomes, and the faults that they suggest."""

    def __init__(self, team: TeamView, state: FaultState | None = None) -> None:
        self.state = state or FaultState()
        self.team = team
        self.meet(team)

    def meet(self, team: TeamView) -> None:
        before, self.team, state = self.team, team, self.state
        histories, state.histories = state.histories, []
        self._by_goal: dict[str, dict[tuple[str, str], OutcomeHistory]] = {}
        self._by_agent: dict[str, list[OutcomeHistory]] = {}
        self._features: dict[tuple[str, str], Sequence[Feature]] = {}
        for outcomes in histories:
            if team.outdates(before, outcomes.agent, outcomes.goal):
                state.broken.pop(outcomes.agent, None)
                self._tally(outcomes, -1)
            else:
                self._register(outcomes)

    def advise(
        self, goal: str, values: Values, candidates: Sequence[Candidate], history: History
    ) -> tuple[list[float], list[Policy]]:
        """Each one's risk, and the policies that apply."""
        histories, background = self._by_goal.get(goal, {}), self._background(goal)
        risks, policies = [], []
        for candidate in candidates:
            outcomes = histories.get((candidate.agent, candidate.role))
            risk = _plain_rate(outcomes, background)
            if (outcomes and outcomes.hypotheses) or candidate.agent in self.state.broken:
                found = self._hypotheses(candidate.agent, outcomes, goal, values, history)
                if outcomes and not found:
                    risk += outcomes.risk_elsewhere
                risk = max([risk, *(background + one.risk for one in found)])
                policies += [one.policy for one in found if one.in_force]
            risks.append(risk)
        return risks, policies

    def chance(self, attempt: Attempt, history: History) -> float:
        """That it fails. A risk is less than this where a try would teach something."""
        outcomes = self._by_goal.get(attempt.goal, {}).get((attempt.agent, attempt.role))
        found = self._hypotheses(attempt.agent, outcomes, attempt.goal, attempt.values, history)
        plain = _plain_rate(outcomes, self._background(attempt.goal))
        return max([plain, *(one.evidence.confidence * one.rate for one in found)])

    def context(self, attempt: Attempt, history: History) -> list[float] | None:
        if self.state.dropped and self._excused(attempt, history):
            return None
        values = attempt.values
        return [
            one.read(values, history) for one in self._features_of(attempt.agent, attempt.goal)[1:]
        ]

    def learn(
        self, attempt: Attempt, context: list[float], failed: bool, history: History
    ) -> OutcomeKey:
        agent, role, goal, values = attempt.agent, attempt.role, attempt.goal, attempt.values
        outcomes = self._by_goal.get(goal, {}).get((agent, role))
        outcomes = outcomes or self._register(OutcomeHistory(agent, role, goal))
        outcomes.add(context, failed)
        key = OutcomeKey(agent, role, outcomes.time, outcomes.streak)
        self.state.priors[goal].successes += 1
        hypotheses = self._hypotheses(agent, outcomes, goal, values, history)
        if hypotheses:
            stale = sum(one.observe(failed) for one in hypotheses) > 0
        else:
            outcomes.plain_tries += not failed
            outcomes.streak += not failed
            stale = failed
        stale |= outcomes.tries >= SEARCH_GROWTH * outcomes.searched
        # A design team is advised once a problem, so its searches can wait for `refresh`.
        if outcomes.full or (stale and not self.team.design):
            self._search(outcomes)
        if failed:
            self._doubt_others(attempt, history)
        return key

    def retract(self, goal: str, values: Values, keys: Sequence[OutcomeKey]) -> None:
        """Take back these failures at one goal, and the doubt that they cast on policies."""
        blamed = []
        for arm, outcomes in self._by_goal.get(goal, {}).items():
            if not (own := [key for key in keys if (key.agent, key.role) == arm]):
                continue
            blamed.append(outcomes)
            self._tally(outcomes, -1)
            outcomes.retract([key.time for key in own], self._features_of(outcomes.agent, goal))
            outcomes.streak = max(outcomes.streak, own[0].streak)
            self._tally(outcomes, 1)
            self._explain(outcomes)
        for outcomes in blamed:
            self._search(outcomes)
            for one in self._hypotheses(outcomes.agent, outcomes, goal, values, History()):
                one.doubt = 0.0

    def refresh(self) -> None:
        """Bring every explanation up to date."""
        for outcomes in self.state.histories:
            if outcomes.failures and outcomes.tries != outcomes.searched:
                self._search(outcomes)

    def policies(self) -> list[Policy]:
        broken = [one for one in self.state.broken.values() if one.convincing]
        subsumed = {one.policy.agent for one in broken if one.in_force}
        histories = (own for own in self.state.histories if own.agent not in subsumed)
        narrow = (one for own in histories for one in own.hypotheses if one.convincing)
        return [one.listed for one in (*broken, *narrow)]

    def drop(self, policy: Policy) -> None:
        self.state.dropped.append(policy)
        if not policy.goal:
            self.state.broken.pop(policy.agent, None)
        for outcomes in self._by_agent.get(policy.agent, ()):
            self._tally(outcomes, -1)
            prior = self.state.priors[outcomes.goal].prior
            outcomes.excuse(policy, self._features_of(outcomes.agent, outcomes.goal), prior)
            self._tally(outcomes, 1)
            self._explain(outcomes)

    def _background(self, goal: str) -> float:
        return self.state.priors.get(goal, _NO_EVIDENCE).prior.background

    def _hypotheses(
        self,
        agent: str,
        outcomes: OutcomeHistory | None,
        goal: str,
        values: Values,
        history: History,
    ) -> list[Hypothesis]:
        """Those that cover this goal."""
        found = [self.state.broken[agent]] if agent in self.state.broken else []
        for one in outcomes.hypotheses if outcomes else ():
            if one.policy.applies(goal, values, history):
                found.append(one)
        return found

    def _doubt_others(self, attempt: Attempt, history: History) -> None:
        """A failure casts doubt on the policies that kept others from this goal."""
        goal, histories = attempt.goal, self._by_goal[attempt.goal]
        background = self._background(goal)
        rates, avoided = [], []
        for index, candidate in enumerate(self.team.candidates.get(goal, ())):
            outcomes = histories.get((candidate.agent, candidate.role))
            found = self._hypotheses(candidate.agent, outcomes, goal, attempt.values, history)
            plain = _plain_rate(outcomes, background)
            rates.append(max([plain, *(one.policy.importance for one in found)]))
            if (candidate.agent, candidate.role) != (attempt.agent, attempt.role):
                avoided += [(index, one) for one in found]
        for index, one in avoided:
            one.add_doubt(min(rates[:index] + rates[index + 1 :], default=background))

    def _search(self, outcomes: OutcomeHistory) -> None:
        """Explain one history anew, and the rest of its class if that changes the prior."""
        self._explain(outcomes)
        evidence, likeliest = self.state.priors[outcomes.goal], self._likeliest(outcomes.goal)
        if likeliest != evidence.likeliest:
            evidence.likeliest = likeliest
            for other in self._by_goal[outcomes.goal].values():
                if other.failures:
                    self._explain(other)
        self._test_broken(outcomes.agent, evidence.prior.background)

    def _explain(self, outcomes: OutcomeHistory) -> None:
        self._tally(outcomes, -1)
        prior = self.state.priors[outcomes.goal].prior
        outcomes.search(self._features_of(outcomes.agent, outcomes.goal), prior)
        outcomes.hypotheses = self._allowed(outcomes.hypotheses)
        self._tally(outcomes, 1)

    def _tally(self, outcomes: OutcomeHistory, sign: int) -> None:
        """Add a history's evidence on the failure prior to that of its class, or take it away."""
        evidence = self.state.priors[outcomes.goal]
        evidence.successes += sign * (outcomes.tries - outcomes.searched)
        for index, fit in enumerate(outcomes.fits):
            evidence.fits[index] += sign * fit

    def _likeliest(self, goal: str) -> int:
        """The failure prior of a class, given that most classes of a team share theirs."""
        priors = self.state.priors
        fits = np.array([own.fits for own in priors.values()])
        fits += np.outer([own.successes for own in priors.values()], np.log1p(-BACKGROUNDS))
        own = fits[list(priors).index(goal)]
        others = HYPERPRIOR + fits.sum(axis=0) - own
        others -= np.logaddexp.reduce(others)
        return int(np.argmax(own + np.logaddexp(others, HYPERPRIOR + np.log(ATYPICAL))))

    def _test_broken(self, agent: str, background: float) -> None:
        """Decide whether one fault on every goal explains an agent better than several do."""
        histories = self._by_agent[agent]
        before = self.state.broken.pop(agent, None)
        tried = {one.goal for one in histories}
        suspect = {one.goal for one in histories if one.hypotheses}
        if len(suspect) < max(BROKEN_GOALS, len(tried) / 2):
            return
        failures = sum(one.failures for one in histories)
        tries = sum(one.tries for one in histories)
        odds = np.log(BROKEN) + support(failures, tries, background)
        odds -= sum(one.odds for one in histories)
        confidence = round(float(np.exp(-np.logaddexp(0, -odds))), 4)
        newest = sum(one.newest for own in histories for one in own.hypotheses)
        seen = Evidence(failures, tries, confidence)
        found = Hypothesis.of((agent, "", ""), (), seen, newest, background, confidence)
        if confidence >= BROKEN_CONFIDENCE and self._allowed([found]):
            found.doubt = before.doubt if before and before.newest == newest else 0.0
            self.state.broken[agent] = found

    def _allowed(self, hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
        dropped = self.state.dropped
        return [one for one in hypotheses if not any(resembles(one.policy, d) for d in dropped)]

    def _excused(self, attempt: Attempt, history: History) -> bool:
        candidate = [Candidate(attempt.agent, attempt.role)]
        return any(
            policy.named(candidate) and policy.applies(attempt.goal, attempt.values, history)
            for policy in self.state.dropped
        )

    def _features_of(self, agent: str, goal: str) -> Sequence[Feature]:
        found = self._features.get((agent, goal))
        if found is None:
            found = features(agent, goal, self.team.domains.get(goal, {}), not self.team.design)
            self._features[agent, goal] = found
        return found

    def _register(self, outcomes: OutcomeHistory) -> OutcomeHistory:
        self.state.histories.append(outcomes)
        self.state.priors.setdefault(outcomes.goal, PriorEvidence())
        self._by_goal.setdefault(outcomes.goal, {})[outcomes.agent, outcomes.role] = outcomes
        self._by_agent.setdefault(outcomes.agent, []).append(outcomes)
        return outcomes


_NO_EVIDENCE = PriorEvidence()


def _plain_rate(outcomes: OutcomeHistory | None, background: float) -> float:
    """How often an agent fails where no fault applies."""
    return outcomes.rate(background) if outcomes else background

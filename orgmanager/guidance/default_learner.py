"""The default learner: faults that it can put in words, and a forecast for what they cannot say."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from lteam.orgmanager.guidance.faults.model import Beliefs, Explainer, Mark
from lteam.orgmanager.guidance.forecast.model import Forecast, Record, Seen
from lteam.orgmanager.guidance.learner import Attempt, Ranking
from lteam.orgmanager.guidance.team_view import TeamView
from lteam.protocol.goals.choice import losses
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Past, Policy
from lteam.protocol.problem.parameters import Values

SUREST = 0.98  # the faults' forecast is taken to be no surer than this, when it is wrong
RECENT, SAMPLE = 100, 10  # a policy is checked on the last SAMPLE goals that it covers, of RECENT
OVERRULED = 2  # it is not in force if so many of those go to its agent first
FIRM_CONFIDENCE, FIRM_IMPORTANCE = 0.7, 0.75
LEAST_FAILURES = 2  # behind a policy, where failures are too varied for faults to foretell


class Setback(Struct):
    """The failures at one goal that nobody has achieved yet."""

    goal: str
    values: Values
    first: int  # the forecast's time at the first
    marks: list[Mark] = []


class Forecasts(Struct):
    records: dict[str, Record] = {}
    setbacks: dict[int, Setback] = {}  # by instance


class DefaultLearner:
    def __init__(
        self, scope: TeamView, beliefs: Beliefs | None = None, forecasts: Forecasts | None = None
    ) -> None:
        self.explainer = Explainer(scope, beliefs)
        self.forecasts = forecasts or Forecasts()
        self.scope = scope
        self.meet(scope)

    def meet(self, scope: TeamView) -> None:
        before, self.scope, state = self.scope, scope, self.forecasts
        self.explainer.meet(scope)
        self._by_goal: dict[str, Forecast] = {}
        for goal in () if scope.design else scope.domains:
            if goal not in state.records and not scope.contested(goal):
                continue
            record = state.records.get(goal, Record())
            void = {agent for agent, _ in record.players if scope.outdates(before, agent, goal)}
            if void or scope.minimize != before.minimize:
                record = record.without(void, expenses=scope.minimize != before.minimize)
                state.setbacks = {n: one for n, one in state.setbacks.items() if one.goal != goal}
            state.records[goal] = record
            self._by_goal[goal] = Forecast(record, scope.domains[goal], scope.minimize)
            self._by_goal[goal].meet(scope.candidates.get(goal, ()))

    def advise(
        self,
        goal: str,
        values: Values,
        candidates: Sequence[Candidate],
        history: History,
        instance: int = 0,
    ) -> Ranking:
        risks, policies = self.explainer.advise(goal, values, candidates, history)
        forecast, expenses = self._by_goal.get(goal), list[float]()
        if forecast and forecast.in_charge:
            setback = self.forecasts.setbacks.get(instance)
            first = setback.first if setback else None
            risks, expenses = forecast.predict(candidates, values, first)
            risks = _heeding(policies, candidates, risks)
            best = [_best(candidates, risks, expenses)]
            policies = [policy for policy in policies if not policy.named(best)]
        for policy in self.explainer.beliefs.dropped:
            if policy.applies(goal, values, history):
                for index in policy.named(candidates):
                    risks[index] = min(risks)
        return Ranking(risks, policies, expenses)

    def situation(self, attempt: Attempt, history: History) -> list[float] | None:
        """It is empty where a dropped policy excuses the agent, but what it spends still counts."""
        readings = self.explainer.situation(attempt, history)
        return [] if readings is None and self.scope.minimize else readings

    def learn(
        self,
        attempt: Attempt,
        situation: list[float],
        failed: bool,
        history: History,
        spent: float | None = None,
    ) -> None:
        forecast, state = self._by_goal.get(attempt.goal), self.forecasts
        if forecast is None:
            self.explainer.learn(attempt, situation, failed, history)
            return
        time, player = forecast.record.time + 1, (attempt.agent, attempt.role)
        if not situation:
            forecast.add(Seen(player, attempt.values, time, time, None, spent, 0.0))
            return
        chance = self.explainer.chance(attempt, history)
        surprise = -math.log(max(chance if failed else 1 - chance, 1 - SUREST))
        mark = self.explainer.learn(attempt, situation, failed, history)
        setback = state.setbacks.pop(attempt.instance, None)
        if failed:
            setback = setback or Setback(attempt.goal, attempt.values, time)
            setback.marks.append(mark)
            state.setbacks[attempt.instance] = setback
        first = setback.first if setback else time
        forecast.add(Seen(player, attempt.values, time, first, failed, spent, round(surprise, 3)))

    def close(self, instance: int, hopeless: bool) -> None:
        """No more tries come at a goal. One that nobody could do says nothing about anybody."""
        setback = self.forecasts.setbacks.pop(instance, None)
        if setback and (hopeless or len({mark.agent for mark in setback.marks}) > 1):
            self.explainer.pardon(setback.goal, setback.values, setback.marks)
            self._by_goal[setback.goal].forget(lambda seen: seen.instance == setback.first)

    def policies(self) -> list[Policy]:
        """Those that the evidence supports. None is against an agent that is doing the work."""
        return [policy for policy in self.explainer.policies() if self._supported(policy)]

    def in_practice(self, policy: Policy) -> Policy:
        """It is lifted if the forecast would choose its agent all the same, and else in force."""
        forecast, seen = self._by_goal.get(policy.goal), policy.evidence
        if not (forecast and forecast.in_charge and seen) or _beyond_forecast(policy):
            return policy
        candidates, firsts = self.scope.candidates[policy.goal], []
        for one in self._covered(policy):
            risks, expenses = forecast.predict(candidates, one.values, None)
            risks = _heeding([] if seen.lifted else [policy], candidates, risks)
            firsts.append(_best(candidates, risks, expenses))
        lifted = len(policy.named(firsts)) >= OVERRULED
        return replace(policy, evidence=replace(seen, lifted=lifted))

    def drop(self, policy: Policy) -> None:
        self.explainer.drop(policy)
        for goal, forecast in self._by_goal.items():
            if policy.goal in ("", goal):
                forecast.excuse(
                    lambda seen: (
                        bool(policy.named([Candidate(*seen.player)])) and _covers(policy, seen)
                    )
                )

    def _supported(self, policy: Policy) -> bool:
        forecast, seen = self._by_goal.get(policy.goal), policy.evidence
        if forecast is None or seen is None:
            return True
        if forecast.in_charge and seen.failures < max(LEAST_FAILURES, seen.tries / 2):
            return False
        if _beyond_forecast(policy):
            return True
        achievers = [Candidate(*one.player) for one in self._covered(policy) if one.failed is False]
        return len(policy.named(achievers)) < SAMPLE / 2

    def _covered(self, policy: Policy) -> Iterator[Seen]:
        """The first tries at the newest goals that a policy covers."""
        newest = islice(reversed(self._by_goal[policy.goal].record.seen), RECENT)
        firsts = (one for one in newest if one.time == one.instance)
        return islice((one for one in firsts if _covers(policy, one)), SAMPLE)


def _heeding(
    policies: Sequence[Policy], candidates: Sequence[Candidate], risks: list[float]
) -> list[float]:
    """A forecast is slow to believe that an agent has broken down, so a plain fault counts too."""
    for policy in policies:
        sure = policy.evidence is not None and policy.evidence.confidence >= FIRM_CONFIDENCE
        if (sure and policy.importance >= FIRM_IMPORTANCE) or _beyond_forecast(policy):
            for index in policy.named(candidates):
                risks[index] = max(risks[index], policy.importance)
    return risks


def _beyond_forecast(policy: Policy) -> bool:
    """A forecast knows neither the problem's history nor the other goal classes."""
    return not policy.goal or any(isinstance(one, Past) for one in policy.when)


def _covers(policy: Policy, seen: Seen) -> bool:
    """As far as the goal's parameters tell."""
    return all(isinstance(one, Past) or one.holds(seen.values, _NO_HISTORY) for one in policy.when)


def _best(
    candidates: Sequence[Candidate], risks: Sequence[float], expenses: Sequence[float]
) -> Candidate:
    found = losses(candidates, risks, expenses)
    return candidates[found.index(min(found))]


_NO_HISTORY = History()

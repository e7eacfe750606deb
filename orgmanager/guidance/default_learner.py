"""The default learner: a fault model that gives policies, and a forecast from all parameters.

For each goal class, the one with the lower log loss gives the risks.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from lteam.orgmanager.guidance.faults.model import FaultModel, FaultState, OutcomeKey
from lteam.orgmanager.guidance.forecast.model import Forecast, ForecastState, Observation
from lteam.orgmanager.guidance.learner import Attempt, Ranking
from lteam.orgmanager.guidance.team_view import TeamView
from lteam.protocol.goals.choice import losses
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Past, Policy
from lteam.protocol.problem.parameters import Values

MOST_CERTAIN = 0.98  # in its log loss, the fault model is taken to be no surer than this
RECENT, SAMPLE = 100, 10  # a policy is checked on the last SAMPLE goals that it covers, of RECENT
OVERRULED = 2  # it is not in force if so many of those go to its agent first
FIRM_CONFIDENCE, FIRM_IMPORTANCE = 0.7, 0.75  # of a policy that outweighs the forecast
LEAST_FAILURES = 2  # behind a policy, while the forecast is in use


class Unachieved(Struct):
    """The failures at one goal that nobody has achieved yet."""

    goal: str
    values: Values
    first: int  # the forecast's time at the first
    keys: list[OutcomeKey] = []


class Forecasts(Struct):
    records: dict[str, ForecastState] = {}  # by goal class
    unachieved: dict[int, Unachieved] = {}  # by instance


class DefaultLearner:
    def __init__(
        self, team: TeamView, faults: FaultState | None = None, forecasts: Forecasts | None = None
    ) -> None:
        self.faults = FaultModel(team, faults)
        self.forecasts = forecasts or Forecasts()
        self.team = team
        self.meet(team)

    def meet(self, team: TeamView) -> None:
        """Take in the team as it is now."""
        before, self.team, state = self.team, team, self.forecasts
        self.faults.meet(team)
        self._by_goal: dict[str, Forecast] = {}
        for goal in () if team.design else team.domains:
            if goal not in state.records and not team.contested(goal):
                continue
            kept = state.records.get(goal, ForecastState())
            void = {agent for agent, _ in kept.arms if team.outdates(before, agent, goal)}
            if void or team.minimize != before.minimize:
                kept = kept.without(void, expenses=team.minimize != before.minimize)
                state.unachieved = {
                    n: one for n, one in state.unachieved.items() if one.goal != goal
                }
            state.records[goal] = kept
            self._by_goal[goal] = Forecast(kept, team.domains[goal], team.minimize)
            self._by_goal[goal].meet(team.candidates.get(goal, ()))

    def advise(
        self,
        goal: str,
        values: Values,
        candidates: Sequence[Candidate],
        history: History,
        instance: int = 0,
    ) -> Ranking:
        risks, policies = self.faults.advise(goal, values, candidates, history)
        forecast, expenses = self._by_goal.get(goal), list[float]()
        if forecast and forecast.in_use:
            unachieved = self.forecasts.unachieved.get(instance)
            first = unachieved.first if unachieved else None
            risks, expenses = forecast.predict(candidates, values, first)
            risks = _raised_by(policies, candidates, risks)
            best = [_best(candidates, risks, expenses)]
            policies = [policy for policy in policies if not policy.named(best)]
        for policy in self.faults.state.dropped:
            if policy.applies(goal, values, history):
                for index in policy.named(candidates):
                    risks[index] = min(risks)
        return Ranking(risks, policies, expenses)

    def context(self, attempt: Attempt, history: History) -> list[float] | None:
        """It is empty where a dropped policy excuses the agent, but what it spends still counts."""
        readings = self.faults.context(attempt, history)
        return [] if readings is None and self.team.minimize else readings

    def learn(
        self,
        attempt: Attempt,
        context: list[float],
        failed: bool,
        history: History,
        spent: float | None = None,
    ) -> None:
        forecast, state = self._by_goal.get(attempt.goal), self.forecasts
        if forecast is None:
            self.faults.learn(attempt, context, failed, history)
            return
        time, arm = forecast.state.time + 1, (attempt.agent, attempt.role)
        if not context:  # a dropped policy excuses it
            forecast.add(Observation(arm, attempt.values, time, time, None, spent, 0.0))
            return
        chance = self.faults.chance(attempt, history)
        log_loss = -math.log(max(chance if failed else 1 - chance, 1 - MOST_CERTAIN))
        key = self.faults.learn(attempt, context, failed, history)
        unachieved = state.unachieved.pop(attempt.instance, None)
        if failed:
            unachieved = unachieved or Unachieved(attempt.goal, attempt.values, time)
            unachieved.keys.append(key)
            state.unachieved[attempt.instance] = unachieved
        first = unachieved.first if unachieved else time
        forecast.add(
            Observation(arm, attempt.values, time, first, failed, spent, round(log_loss, 3))
        )

    def close(self, instance: int, hopeless: bool) -> None:
        """No more tries come at a goal. One that nobody could do says nothing about anybody."""
        unachieved = self.forecasts.unachieved.pop(instance, None)
        if unachieved and (hopeless or len({key.agent for key in unachieved.keys}) > 1):
            self.faults.retract(unachieved.goal, unachieved.values, unachieved.keys)
            self._by_goal[unachieved.goal].forget(lambda seen: seen.instance == unachieved.first)

    def policies(self) -> list[Policy]:
        """Those that the evidence supports. None is against an agent that is doing the work."""
        return [policy for policy in self.faults.policies() if self._supported(policy)]

    def in_practice(self, policy: Policy) -> Policy:
        """It is lifted if the forecast would choose its agent all the same, and else in force."""
        forecast, seen = self._by_goal.get(policy.goal), policy.evidence
        if not (forecast and forecast.in_use and seen) or _beyond_forecast(policy):
            return policy
        candidates, firsts = self.team.candidates[policy.goal], []
        for one in self._covered(policy):
            risks, expenses = forecast.predict(candidates, one.values, None)
            risks = _raised_by([] if seen.lifted else [policy], candidates, risks)
            firsts.append(_best(candidates, risks, expenses))
        lifted = len(policy.named(firsts)) >= OVERRULED
        return replace(policy, evidence=replace(seen, lifted=lifted))

    def drop(self, policy: Policy) -> None:
        self.faults.drop(policy)
        for goal, forecast in self._by_goal.items():
            if policy.goal in ("", goal):
                forecast.excuse(
                    lambda seen: (
                        bool(policy.named([Candidate(*seen.arm)])) and _covers(policy, seen)
                    )
                )

    def _supported(self, policy: Policy) -> bool:
        forecast, seen = self._by_goal.get(policy.goal), policy.evidence
        if forecast is None or seen is None:
            return True
        if forecast.in_use and seen.failures < max(LEAST_FAILURES, seen.tries / 2):
            return False
        if _beyond_forecast(policy):
            return True
        achievers = [Candidate(*one.arm) for one in self._covered(policy) if one.failed is False]
        return len(policy.named(achievers)) < SAMPLE / 2

    def _covered(self, policy: Policy) -> Iterator[Observation]:
        """The first tries at the newest goals that a policy covers."""
        newest = islice(reversed(self._by_goal[policy.goal].state.seen), RECENT)
        firsts = (one for one in newest if one.time == one.instance)
        return islice((one for one in firsts if _covers(policy, one)), SAMPLE)


def _raised_by(
    policies: Sequence[Policy], candidates: Sequence[Candidate], risks: list[float]
) -> list[float]:
    """The forecast is slow to see that an agent has broken down, so firm policies raise risks."""
    for policy in policies:
        sure = policy.evidence is not None and policy.evidence.confidence >= FIRM_CONFIDENCE
        if (sure and policy.importance >= FIRM_IMPORTANCE) or _beyond_forecast(policy):
            for index in policy.named(candidates):
                risks[index] = max(risks[index], policy.importance)
    return risks


def _beyond_forecast(policy: Policy) -> bool:
    """A forecast knows neither the problem's history nor the other goal classes."""
    return not policy.goal or any(isinstance(one, Past) for one in policy.when)


def _covers(policy: Policy, seen: Observation) -> bool:
    """As far as the goal's parameters tell."""
    return all(isinstance(one, Past) or one.holds(seen.values, _NO_HISTORY) for one in policy.when)


def _best(
    candidates: Sequence[Candidate], risks: Sequence[float], expenses: Sequence[float]
) -> Candidate:
    found = losses(candidates, risks, expenses)
    return candidates[found.index(min(found))]


_NO_HISTORY = History()

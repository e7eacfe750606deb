"""The ways of choosing an agent that the study compares."""

from collections.abc import Callable, Mapping, Sequence
from random import Random

import numpy as np

from lteam.deploy.experiments.policies.bandits import Bandit, LinUcb, Nearest
from lteam.deploy.experiments.policies.scenarios import Goal, Moment, Scenario
from lteam.orgmanager.guidance.default_learner import DefaultLearner
from lteam.orgmanager.guidance.faults.features import Floats
from lteam.orgmanager.guidance.learner import Attempt, Learner
from lteam.orgmanager.guidance.paper_learner import PaperLearner, abstract
from lteam.protocol.goals.choice import choose
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.policies import Policy
from lteam.protocol.problem.parameters import Domain, Values


class Method:
    """Chooses at random, and learns nothing."""

    def __init__(self, scenario: Scenario, rng: Random) -> None:
        self.scenario, self.rng = scenario, rng

    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        return candidates[int(self.rng.random() * len(candidates))]

    def tell(self, failed: bool, now: Moment) -> None:
        """Hear how the last pick went."""

    def policies(self) -> Sequence[Policy]:
        return ()

    def _choose(
        self,
        goal: Goal,
        candidates: Sequence[Candidate],
        now: Moment,
        policies: Sequence[Policy],
        risks: Sequence[float] = (),
    ) -> Candidate:
        choice = choose(candidates, goal.name, goal.values, now.history, policies, risks, self.rng)
        assert choice, "no scenario has a law"
        return choice.candidate


class Written(Method):
    """Follows the scenario's hand-written policies."""

    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        return self._choose(goal, candidates, now, self.scenario.written)


class Oracle(Method):
    """Knows the true failure rates, and takes the lowest."""

    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        risks = [self.scenario.risk(one.agent, goal, now) for one in candidates]
        least = min(risks)
        best = [one for one, risk in zip(candidates, risks, strict=True) if risk == least]
        return super().pick(goal, best, now)


class Thompson(Method):
    """A Beta belief for each candidate, goal class and bucket of parameters."""

    def __init__(self, scenario: Scenario, rng: Random, discount: float = 1.0) -> None:
        super().__init__(scenario, rng)
        self._discount = discount
        self._beta = np.random.default_rng(rng.getrandbits(64)).beta
        self._counts: dict[object, list[list[float]]] = {}  # successes and failures

    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        key = goal.name, abstract(goal.values, self.scenario.team.domains[goal.name])
        counts = self._counts.get(key)
        if counts is None:
            counts = self._counts[key] = [[0.0, 0.0] for _ in candidates]
        if self._discount < 1:
            for own in counts:
                own[0] *= self._discount
                own[1] *= self._discount
        draws = [self._beta(1 + failures, 1 + successes) for successes, failures in counts]
        index = draws.index(min(draws))
        self._last = counts[index]
        return candidates[index]

    def tell(self, failed: bool, now: Moment) -> None:
        self._last[failed] += 1


class Contextual(Method):
    """A contextual bandit for each goal class, on the parameters as numbers."""

    def __init__(self, scenario: Scenario, rng: Random, kind: Callable[[int, int], Bandit]) -> None:
        super().__init__(scenario, rng)
        self._kind = kind
        self._bandits: dict[str, Bandit] = {}

    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        point = _standardized(goal.values, self.scenario.team.domains[goal.name])
        if goal.name not in self._bandits:
            self._bandits[goal.name] = self._kind(len(candidates), len(point))
        bandit = self._bandits[goal.name]
        risks = bandit.risks(point)
        index = self.rng.choice(np.flatnonzero(risks <= risks.min() + 1e-9).tolist())
        self._last = bandit, index, point
        return candidates[index]

    def tell(self, failed: bool, now: Moment) -> None:
        bandit, index, point = self._last
        bandit.learn(index, point, failed)


def _standardized(values: Values, domains: Mapping[str, Domain | None]) -> Floats:
    """A range has a deviation of 1 if it is drawn evenly. Choices get a column each."""
    point: list[float] = []
    for name, own in domains.items():
        if own and own.choices:
            point += [values[name] == choice for choice in own.choices]
        elif own:
            point.append(((float(values[name]) - own.low) / (own.high - own.low) - 0.5) * 12**0.5)
    return np.array(point, float)


class Learned(Method):
    """One of the manager's learners. Unless it is `ranked`, only its policies count."""

    def __init__(self, scenario: Scenario, rng: Random, learner: Learner, ranked: bool) -> None:
        super().__init__(scenario, rng)
        self.learner, self._ranked = learner, ranked

    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        name, values = goal.name, goal.values
        risks, policies, _ = self.learner.advise(
            name, values, candidates, now.history, now.instance
        )
        chosen = self._choose(goal, candidates, now, policies, risks if self._ranked else ())
        self._attempt = Attempt(chosen.agent, chosen.role, name, values, now.instance)
        self._context = self.learner.context(self._attempt, now.history)
        return chosen

    def tell(self, failed: bool, now: Moment) -> None:
        if self._context is not None:
            self.learner.learn(self._attempt, self._context, failed, now.history)

    def policies(self) -> Sequence[Policy]:
        return self.learner.policies()


METHODS: dict[str, Callable[[Scenario, Random], Method]] = {
    "none": Method,
    "written": Written,
    "oracle": Oracle,
    "paper": lambda scenario, rng: Learned(scenario, rng, PaperLearner(scenario.team), False),
    "thompson": Thompson,
    "discount-0.95": lambda scenario, rng: Thompson(scenario, rng, 0.95),
    "discount-0.99": lambda scenario, rng: Thompson(scenario, rng, 0.99),
    "discount-0.999": lambda scenario, rng: Thompson(scenario, rng, 0.999),
    "nearest": lambda scenario, rng: Contextual(scenario, rng, Nearest),
    "linucb": lambda scenario, rng: Contextual(scenario, rng, LinUcb),
    "unranked": lambda scenario, rng: Learned(scenario, rng, DefaultLearner(scenario.team), False),
    "default": lambda scenario, rng: Learned(scenario, rng, DefaultLearner(scenario.team), True),
}

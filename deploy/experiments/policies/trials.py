"""One scenario, one method and one seed, in one process and one assignment at a time.

The learners and the rule of choice are those of the manager and the board. Only the goal tree is
left out, for speed: a goal lists what it triggers, and a failed goal is retried without bound.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from random import Random

import numpy as np
from msgspec import Struct

from lteam.deploy.experiments.policies.bandits import LinUcb, Nearest, Peer
from lteam.deploy.experiments.policies.scenarios import SCENARIOS, Goal, Moment, Scenario
from lteam.orgmanager.guidance.default_learner import DefaultLearner
from lteam.orgmanager.guidance.faults.features import Floats
from lteam.orgmanager.guidance.learner import Attempt, Learner
from lteam.orgmanager.guidance.paper_learner import PaperLearner, abstract
from lteam.protocol.goals.choice import choose
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Policy
from lteam.protocol.problem.parameters import Domain, Values


class PolicyTrial(Struct):
    scenario: str
    method: str
    seed: int
    failures: dict[str, int]  # by agent
    busiest: float  # the largest share of the contested work that one agent did
    true_policies: int  # learned ones that forbid just what a hand-written one does
    policies: int
    later_failures: int | None = None  # in as many runs again, with what was learned
    live: bool = False
    cut: int | None = None  # the number of runs, if not the scenario's own

    @classmethod
    def of(
        cls,
        key: tuple[str, str, int],
        scenario: Scenario,
        failures: Mapping[str, int],
        attempts: Mapping[str, int],
        learned: Sequence[Policy],
    ) -> "PolicyTrial":
        rules = {(one.agent, one.goal, one.when) for one in learned}
        true = sum((one.agent, one.goal, one.when) in rules for one in scenario.written)
        busiest = max(attempts.values()) / sum(attempts.values())
        return cls(*key, dict(failures), busiest, true, len(learned))

    @property
    def total(self) -> int:
        return sum(self.failures.values())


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
    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        return self._choose(goal, candidates, now, self.scenario.written)


class Oracle(Method):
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
    """A peer from `policies_peers` for each goal class, on the parameters as numbers."""

    def __init__(self, scenario: Scenario, rng: Random, kind: Callable[[int, int], Peer]) -> None:
        super().__init__(scenario, rng)
        self._kind = kind
        self._peers: dict[str, Peer] = {}

    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        point = _standardized(goal.values, self.scenario.team.domains[goal.name])
        if goal.name not in self._peers:
            self._peers[goal.name] = self._kind(len(candidates), len(point))
        peer = self._peers[goal.name]
        risks = peer.risks(point)
        index = self.rng.choice(np.flatnonzero(risks <= risks.min() + 1e-9).tolist())
        self._last = peer, index, point
        return candidates[index]

    def tell(self, failed: bool, now: Moment) -> None:
        peer, index, point = self._last
        peer.learn(index, point, failed)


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
# Where the paper's learner got stuck, in a second thousand runs.
CONTINUED = {("ied-2", "paper"), ("ied-2", "default")}


def run_trial(name: str, method_name: str, seed: int, cut: int | None = None) -> PolicyTrial:
    scenario = SCENARIOS[name](Random(f"{name}/{seed}/scenario"))
    method = METHODS[method_name](scenario, Random(f"{name}/{seed}/method"))
    world = World(scenario, f"{name}/{seed}")
    failures = world.play(method, cut or scenario.runs)
    key = name, method_name, seed
    trial = PolicyTrial.of(key, scenario, failures, world.attempts, method.policies())
    trial.cut = cut
    if (name, method_name) in CONTINUED and not cut:
        trial.later_failures = world.play(method, scenario.runs).total()
    return trial


class World:
    """With one seed, every method meets the same goals and, try by try, the same luck."""

    def __init__(self, scenario: Scenario, seed: str) -> None:
        self.scenario, self.seed = scenario, seed
        self.attempts: dict[str, int] = defaultdict(int)
        self._runs = 0
        self._numbers = count()

    def play(self, method: Method, runs: int) -> Counter[str]:
        failures: Counter[str] = Counter()
        for _ in range(runs):
            self._run(method, failures)
            self._runs += 1
        return failures

    def _run(self, method: Method, failures: Counter[str]) -> None:
        rng = Random(f"{self.seed}/{self._runs}")
        active, draw = list(self.scenario.goals(rng)), rng.random
        history, numbers = History(), [next(self._numbers) for _ in active]
        staff, note = self.scenario.team.candidates, history.add
        while active:
            index = int(draw() * len(active))
            goal, now = active[index], Moment(self._runs, history, self.attempts, numbers[index])
            candidates = staff[goal.name]
            chosen, failed = candidates[0], False
            if len(candidates) > 1:
                chosen = method.pick(goal, candidates, now)
                failed = draw() < self.scenario.risk(chosen.agent, goal, now)
                self.attempts[chosen.agent] += 1
            note("assigned", chosen.agent, chosen.role, goal.name, goal.values)
            if len(candidates) > 1:
                method.tell(failed, now)
            note(
                "ended" if failed else "achieved", chosen.agent, chosen.role, goal.name, goal.values
            )
            if failed:
                failures[chosen.agent] += 1
            else:
                active[index], numbers[index] = active[-1], numbers[-1]
                active[-1:] = goal.triggers
                numbers[-1:] = [next(self._numbers) for _ in goal.triggers]

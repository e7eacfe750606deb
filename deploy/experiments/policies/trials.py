"""One scenario, one method and one seed, in one process and one assignment at a time.

The learners and the rule of choice are those of the manager and the board. Only the goal tree is
left out, for speed: a goal lists what it triggers, and a failed goal is retried without bound.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from random import Random

from msgspec import Struct

from lteam.deploy.experiments.policies.methods import METHODS, Method
from lteam.deploy.experiments.policies.scenarios import SCENARIOS, Moment, Scenario
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Policy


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
        everyone, note = self.scenario.team.candidates, history.add
        while active:
            index = int(draw() * len(active))
            goal, now = active[index], Moment(self._runs, history, self.attempts, numbers[index])
            candidates = everyone[goal.name]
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

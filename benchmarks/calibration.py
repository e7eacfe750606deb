"""How many listed policies are true, by their confidence, on scenarios whose faults are known.

A policy is true if its agent has a fault at nine in ten of the goals that it covers, and if it
would not be true with a condition less. Policies are listed after 1, 3, 10 and 30 runs.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from msgspec.structs import replace

from lteam.deploy.experiments.policies.methods import METHODS, Method
from lteam.deploy.experiments.policies.scenarios import SCENARIOS, Goal, Moment, Scenario
from lteam.deploy.experiments.policies.trials import World
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.policies import Policy

LISTINGS = (1, 3, 10, 30)
FAULTY = 0.1  # sound agents fail less often than this in every scenario
BANDS = (0.9, 0.7, 0.5, 0.3, 0.0)


class Census(Method):
    """Assigns at random, and notes whether each policy's agent has a fault wherever it applies."""

    def __init__(self, scenario: Scenario, policies: Sequence[Policy], state: World) -> None:
        super().__init__(scenario, Random(0))
        self.faults: dict[Policy, list[bool]] = {policy: [] for policy in policies}
        self.attempts = state.attempts

    def pick(self, goal: Goal, candidates: Sequence[Candidate], now: Moment) -> Candidate:
        then = now._replace(run=0, attempts=self.attempts)
        for policy, faults in self.faults.items():
            if policy.named(candidates) and policy.applies(goal.name, goal.values, now.history):
                faults.append(self.scenario.risk(policy.agent, goal, then) > FAULTY)
        return super().pick(goal, candidates, now)

    def holds(self, policy: Policy) -> bool:
        faults = self.faults[policy]
        return bool(faults) and sum(faults) >= 0.9 * len(faults)


def widened(policy: Policy) -> list[Policy]:
    return [replace(policy, when=tuple(c for c in policy.when if c != one)) for one in policy.when]


def verdicts(name: str, seed: int) -> list[tuple[float, bool, bool]]:
    """For each listed policy: its confidence, whether it covers only faults, and if it is true."""
    scenario = SCENARIOS[name](Random(f"{name}/{seed}/scenario"))
    method = METHODS["default"](scenario, Random(f"{name}/{seed}/method"))
    world, found = World(scenario, f"{name}/{seed}"), []
    for before, runs in zip((0, *LISTINGS), LISTINGS, strict=False):
        world.play(method, runs - before)
        listed = method.policies()
        census = Census(scenario, [*listed, *(one for p in listed for one in widened(p))], world)
        World(scenario, "census").play(census, 30 * bool(listed))
        for policy in listed:
            holds = census.holds(policy)
            true = holds and not any(map(census.holds, widened(policy)))
            found.append((policy.evidence.confidence, holds, true))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    bands = defaultdict(list)
    print("| Scenario | Listed at 0.9 or more | True |\n|---|--:|--:|")
    for name in options.scenarios:
        seeds = range(options.first, options.first + options.seeds)
        found = [one for seed in seeds for one in verdicts(name, seed)]
        for one in found:
            bands[next(band for band in BANDS if one[0] >= band)].append(one)
        sure = [true for confidence, _, true in found if confidence >= BANDS[0]]
        print(f"| {name} | {len(sure)} | {sum(sure)} |", flush=True)
    print("\n| Confidence from | Listed | Mean | Cover only faults | True |\n|---|--:|--:|--:|--:|")
    for band, found in sorted(bands.items(), reverse=True):
        mean, holds, true = (sum(column) / len(found) for column in zip(*found, strict=True))
        print(f"| {band} | {len(found)} | {mean:.2f} | {holds:.0%} | {true:.0%} |")


if __name__ == "__main__":
    main()

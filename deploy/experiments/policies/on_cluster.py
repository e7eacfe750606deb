"""A trial of the study of policies on a real cluster, to check the one-process trials against."""

from collections import Counter
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

from lteam.deploy.api.cluster import Cluster
from lteam.deploy.experiments.policies.scenarios import SCENARIOS
from lteam.deploy.experiments.policies.trials import PolicyTrial
from lteam.deploy.teamfile.team import load_team
from lteam.orgmanager.snapshots import learned
from lteam.protocol.problem.problems import Options

LIVE_SCENARIOS = ("conference", "information", "ied", "ied-2")
LIVE_METHODS: dict[str, dict[str, Any]] = {
    "none": {"without": ("learning", "policies")},
    "paper": {"learner": "paper"},
    "default": {},
}
_UNBOUNDED = 10**9  # attempts


def run_live(name: str, method: str, seed: int, cut: int | None) -> PolicyTrial:
    scenario, team = SCENARIOS[name](Random(seed)), load_team(name)
    goals = {key: replace(goal, attempts=_UNBOUNDED) for key, goal in team.team_spec.goals.items()}
    team = replace(team, team_spec=replace(team.team_spec, goals=goals))
    failures: Counter[str] = Counter()
    attempts: Counter[str] = Counter()
    with TemporaryDirectory() as folder:
        with Cluster(team, folder, seed=seed, **LIVE_METHODS[method]) as cluster:
            for result in cluster.stream(cluster.problems([{}] * (cut or scenario.runs))):
                failures.update({agent: own.count for agent, own in result.ending.faults.items()})
                done = result.ending.assignments
                attempts.update(one.agent for one in done if scenario.team.contested(one.goal))
        found = learned(cluster.workspace).guidance.policies(Options(**LIVE_METHODS[method]))
    trial = PolicyTrial.of((name, method, seed), scenario, failures, attempts + failures, found)
    return replace(trial, live=True, cut=cut)

import tomllib
from runpy import run_path

import pytest
from commands import json_lines, lteam
from goal_teams import Drive
from scenarios import some_problems
from simulation import Simulation
from small_teams import BEAM, ERRANDS, FRAME, SPARE_BEAM, errands, frame
from team_files import make_team

from lteam.deploy.api.cluster import Cluster
from lteam.deploy.teamfile.team import load_team
from lteam.orgmanager.guidance.from_log import Guidance
from lteam.orgmanager.snapshots import learned

# The van may not go out before the bike has been tried, so the bike's fault is always met.
BIKE_FIRST = """
[[policies]]
kind = "law"
forbid = { agent = "van", goal = "carry" }
when = { size = "large", assigned = { not = { agent = "bike", same = "size" } } }
"""


def test_a_learned_policy_is_listed_exported_and_dropped_for_good(tmp_path):
    team = errands(tmp_path, ERRANDS + BIKE_FIRST)
    lteam("run", team, "--random", 3, "--dir", "w", cwd=tmp_path)
    (listed,) = json_lines(lteam("policies", "w", "--json", cwd=tmp_path).stdout)
    assert listed["sentence"] == "Avoid giving carry to bike as carrier when size is large."
    assert listed["failures"] == listed["tries"] >= 3 and listed["confidence"] > 0.7

    exported = lteam("policies", "w", "--export", cwd=tmp_path).stdout
    assert tomllib.loads(exported)["policies"][0]["when"] == {"size": "large"}
    copy = load_team(errands(tmp_path / "copy", ERRANDS + exported))
    assert [str(policy) for policy in copy.team_spec.policies] == [listed["sentence"]]

    lteam("policies", "w", "--drop", listed["id"], cwd=tmp_path)
    again = lteam("run", team, "--random", 3, "--dir", "w", "--json", cwd=tmp_path).stdout
    assert all(line["failures"] for line in json_lines(again))
    lteam("replay", "w", "--relearn", "new", cwd=tmp_path)
    assert lteam("policies", "new", cwd=tmp_path).stdout == ""
    assert "has the id" in lteam("policies", "w", "--drop", "f00", cwd=tmp_path, status=2).stderr


def test_a_policy_is_dropped_while_the_cluster_is_up(tmp_path):
    with Cluster(load_team(errands(tmp_path, ERRANDS + BIKE_FIRST)), tmp_path / "w") as cluster:
        cluster.solve()
        (listed,) = json_lines(lteam("policies", "w", "--json", cwd=tmp_path).stdout)
        lteam("policies", "w", "--drop", listed["id"], cwd=tmp_path)
        assert cluster.solve().ending.faults["bike"].count > 0
    assert lteam("policies", "w", cwd=tmp_path).stdout == ""


@pytest.mark.parametrize("learner", ["default", "paper"])
def test_real_processes_make_the_same_assignments_as_the_cores_in_memory(tmp_path, learner):
    team = load_team("information")
    functions = run_path(str(team.path.with_name("peers.py")))

    def play(job, mission):
        task, function = mission.play(job, ["history"]), team.agents[job.agent].plays[job.role]
        offered = task.arguments | task.context
        try:
            return functions[function.name](*(offered[name] for name in function.arguments))
        except LookupError:
            return False

    drive = Drive(team.team_spec, (), play, Guidance())
    drive.meet([spec.declaration for spec in team.agents.values()])
    with Cluster(team, tmp_path, learner=learner) as cluster:
        real = [result.ending for result in cluster.solve_many([{}] * 4)]
    here = [drive.run(learner=learner) for _ in real]
    assert [(one.assignments, one.calls) for one in real] == [
        (one.assignments, one.calls) for one in here
    ]
    assert real[0].faults


def test_a_design_team_learns_which_solver_to_avoid_for_which_input(tmp_path):
    frame(tmp_path)
    solver = BEAM.format(first="pass").replace("depth == 7", "False")
    (tmp_path / "beam.py").write_text(solver)
    (tmp_path / "spare.py").write_text(solver.replace("False", "depth > 4"))
    team = make_team(tmp_path, FRAME + SPARE_BEAM.replace("beam.py", "spare.py"))
    simulation = Simulation(team, tmp_path / "w")
    results = simulation.run(some_problems(team, 8, max_calls=60))
    failures = [result.to_dict()["failures"] for result in results]
    assert failures[0] > 0 and failures[-2:] == [0, 0]
    (policy,) = learned(simulation.workspace).guidance.every_policy()
    assert str(policy) == "Avoid giving beam to spare when depth is above 4."


def test_the_experiment_keeps_its_trials_and_runs_on_real_processes(tmp_path):
    words = ["experiment", "policies", "--scenario", "conference", "--seeds", 1, "--runs", 3]
    words += ["--keep", "trials.jsonl"]
    assert "above oracle" in lteam(*words, cwd=tmp_path).stdout
    lteam(*words, "--method", "paper", cwd=tmp_path)
    lteam(*words, "--method", "paper", "--live", cwd=tmp_path)
    trials = json_lines((tmp_path / "trials.jsonl").read_text())
    assert [trial["live"] for trial in trials if trial["method"] == "paper"] == [False, True]
    assert set(trials[-1]["failures"]) == {"limit", "specialized"}

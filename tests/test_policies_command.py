import tomllib

from commands import json_lines, lteam
from small_teams import ERRANDS, errands

from lteam.deploy.cluster import Cluster
from lteam.deploy.files.team import load_team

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
    assert listed["failures"] == listed["tries"] >= 3 and listed["confidence"] > 0.9

    exported = lteam("policies", "w", "--export", cwd=tmp_path).stdout
    assert tomllib.loads(exported)["policies"][0]["when"] == {"size": "large"}
    copy = load_team(errands(tmp_path / "copy", ERRANDS + exported))
    assert [str(policy) for policy in copy.charter.policies] == [listed["sentence"]]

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


def test_the_experiment_keeps_its_trials_and_runs_on_real_processes(tmp_path):
    words = ["experiment", "policies", "--scenario", "conference", "--seeds", 1, "--runs", 3]
    words += ["--keep", "trials.jsonl"]
    assert "above the oracle" in lteam(*words, cwd=tmp_path).stdout
    lteam(*words, "--method", "paper", cwd=tmp_path)
    lteam(*words, "--method", "paper", "--live", cwd=tmp_path)
    trials = json_lines((tmp_path / "trials.jsonl").read_text())
    assert [trial["live"] for trial in trials if trial["method"] == "paper"] == [False, True]
    assert set(trials[-1]["failures"]) == {"limit", "specialized"}

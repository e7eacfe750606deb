"""Starts, judged designs, larger budgets and tables of calls, as a user meets them."""

import csv
import json
import re

import pytest
from commands import json_lines, lteam
from small_teams import FRAME, RACK, frame, rack
from team_files import refusal

from lteam.deploy import Cluster, load_team

HERE = ("--dir", "work")


def test_a_design_is_judged_and_is_a_start_that_the_result_never_loses_to(tmp_path):
    frame(tmp_path)
    (tmp_path / "ours.csv").write_text("Depth;Finish;Column\n\n4;bare;stout-iron\n")
    given = (".", *HERE, "--start", "ours.csv")
    (judged,) = json_lines(lteam("evaluate", *given, "--json", cwd=tmp_path).stdout)
    assert (judged["cost"], judged["calls"], judged["outputs"]) == (32, 2, {"weight": 16})
    missed = lteam("evaluate", *given, "--fix", "depth=2", cwd=tmp_path, status=1).stdout
    assert "beam.stress" in missed
    (run,) = json_lines(lteam("run", *given, "--max-calls", 2, "--json", cwd=tmp_path).stdout)
    assert run["status"] == "solved" and run["cost"] <= 32


def test_python_judges_a_dict_or_a_result_and_names_what_is_missing(tmp_path):
    with Cluster(load_team(frame(tmp_path)), tmp_path / "work") as cluster:
        best = cluster.solve()
        assert cluster.evaluate(best).cost == best.cost
        assert not cluster.evaluate(best, load=100).solved
        assert "needs a value for finish, column" in refusal(cluster.evaluate, {"depth": 3})
        assert "'depth'" in refusal(cluster.solve, start={"dept": 3})


def test_resume_with_a_larger_budget_goes_on_and_the_calls_can_be_written_out(tmp_path):
    diary = "print(load, depth, finish, file=open(os.environ['DIARY'], 'a'), flush=True)"
    frame(tmp_path, beam=diary, toml=FRAME.replace("[1, 8]", "[1, 6]"))  # where it never fails
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIARY", str(tmp_path / "diary"))
        words = ("run", ".", *HERE, "--json", "--max-calls")
        (first,) = json_lines(lteam(*words, 8, cwd=tmp_path, status=None).stdout)
        (second,) = json_lines(lteam(*words, 500, "--resume", cwd=tmp_path).stdout)
    assert (first["stopped"], second["stopped"]) == ("max_calls", "converged")
    made = (tmp_path / "diary").read_text().splitlines()
    assert len(made) - len(set(made)) <= 1

    lteam("calls", "work", "--agent", "beam", "--out", "beam.csv", cwd=tmp_path)
    with (tmp_path / "beam.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {f"{row['load']} {row['depth']} {row['finish']}" for row in rows} == set(made)
    assert all(float(row["weight"]) == 4 * int(row["depth"]) for row in rows)
    wrong = lteam("calls", "work", "--agent", "bean", "--out", "x.csv", cwd=tmp_path, status=2)
    assert "'beam'" in wrong.stderr


def test_status_counts_each_agents_calls_and_time(tmp_path):
    frame(tmp_path, beam="time.sleep(0.1)")
    with Cluster(load_team(tmp_path), tmp_path / "work") as cluster:
        result = cluster.solve(max_calls=6)
        status = json.loads(lteam("status", "work", "--json", cwd=tmp_path).stdout)
    agents = {one["name"]: one for one in status["members"]}
    assert agents["beam"]["calls"] + agents["post"]["calls"] == result.calls
    assert agents["beam"]["seconds"] >= 0.1 * agents["beam"]["calls"]


def test_a_history_holds_lists_by_case_whose_length_no_file_gives(tmp_path):
    toml = re.sub(r".* = { count = 2 }", "", RACK)
    with Cluster(load_team(rack(tmp_path, toml)), tmp_path / "first") as cluster:
        first = cluster.solve(max_calls=20)
    for agent in ("top", "legs"):
        lteam("calls", "first", "--agent", agent, "--out", f"{agent}.csv", cwd=tmp_path)
        toml = toml.replace(f"[agents.{agent}]", f'[agents.{agent}]\nhistory = "{agent}.csv"')
    with Cluster(load_team(rack(tmp_path, toml)), tmp_path / "second") as cluster:
        second = cluster.evaluate(first)
    assert (second.cost, second.reused, second.warning) == (first.cost, 2, "")

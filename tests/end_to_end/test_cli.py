"""The main job on real processes, through the command line and the Python API."""

import csv
import json
import shutil
import stat
import subprocess
import sys

import pytest
from commands import json_lines, lteam, spawn, timeless
from msgspec.structs import replace

from lteam.deploy import Cluster, LteamError, load_team, read_results
from lteam.deploy.replay.check import discrepancies
from lteam.deploy.teamfile.team import BUILT_IN
from lteam.orgmanager.snapshots import learned
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Advised, Finished
from lteam.protocol.search.advice import Advice
from lteam.protocol.workspace import Workspace

QUICK = ("--effort", "quick", "--json")
BUDGET = ("--max-calls", 800)  # so that some searches converge and the longest is cut short
ORDERS = ("--random", 3, "--range", "easy", "--seed", 5, "--concurrency", 2, *BUDGET, *QUICK)


@pytest.fixture(scope="module")
def steam(tmp_path_factory):
    """A folder in which a copy of the steam team was run and then deleted, and what it printed."""
    folder = tmp_path_factory.mktemp("steam")
    shutil.copytree(BUILT_IN / "steam-condenser", folder / "team")
    printed = lteam("run", "team", *ORDERS, "--dir", "w", "--out", "out.csv", cwd=folder).stdout
    shutil.rmtree(folder / "team")
    return folder, printed


@pytest.fixture
def starter(tmp_path):
    shutil.copytree(BUILT_IN / "starter", tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_json_has_a_line_for_each_problem_in_input_order(steam):
    lines = json_lines(steam[1])
    assert [line["id"] for line in lines] == ["1", "2", "3"]
    assert list(lines[0]) == [
        *("id", "requirements", "status", "stopped", "cost", "objective", "design", "outputs"),
        *("relaxed", "calls", "reused", "failures", "cycles", "seconds"),
    ]
    assert all(line["status"] == "solved" and len(line["design"]) == 16 for line in lines)


def test_out_holds_the_same_designs(steam):
    folder, printed = steam
    with (folder / "out.csv").open() as file:
        rows = [(row["id"], float(row["cost"]), row["pump"]) for row in csv.DictReader(file)]
    assert rows == [(one["id"], one["cost"], one["design"]["pump"]) for one in json_lines(printed)]


def test_replay_gives_what_run_gave_with_the_models_gone(steam):
    folder, printed = steam
    assert lteam("replay", "w", "--json", "--check", cwd=folder).stdout == printed


def test_one_seed_gives_the_same_designs_twice(steam, tmp_path):
    again = lteam("run", "steam-condenser", *ORDERS, cwd=tmp_path).stdout
    assert timeless(json_lines(again)) == timeless(json_lines(steam[1]))


def test_replay_stops_at_any_message(steam):
    folder, printed = steam
    entries = json_lines(lteam("replay", "w", "--messages", cwd=folder).stdout)
    assert [entry[0] for entry in entries] == list(range(1, len(entries) + 1))
    ended = next(e[0] for e in entries if e[2]["type"] == "finished" and e[2]["problem"] == 1)
    before, after = (
        json_lines(lteam("replay", "w", "--json", "--problem", 1, "--until", n, cwd=folder).stdout)
        for n in (ended // 2, ended)
    )
    assert after == json_lines(printed)[:1]
    assert 0 < before[0]["calls"] < after[0]["calls"]


def test_the_check_finds_a_result_or_a_rating_that_the_log_does_not_give(steam):
    def forged(entry):
        record = entry.record
        if isinstance(record, Finished) and record.problem == 1:
            design = replace(record.ending.design, score=1.0)
            record = replace(record, ending=replace(record.ending, design=design))
        return replace(entry, record=record)

    def forgetful(entry):
        record = entry.record
        if isinstance(record, Advised):
            forgotten = replace(Advice.read(record.advice), ratings=())
            record = replace(record, advice=forgotten.posted())
        return replace(entry, record=record)

    log = steam[0] / "w" / "log"
    assert "do not give its verdict" in " ".join(discrepancies(map(forged, Reader(log))))
    assert "posted ratings" in " ".join(discrepancies(map(forgetful, Reader(log))))


def test_relearning_gives_the_state_that_live_learning_gave(steam):
    folder, printed = steam
    lteam("replay", "w", "--relearn", "new", cwd=folder)
    live, anew = (learned(Workspace(folder / name)) for name in ("w", "new"))
    assert live.roles.ratings()
    assert (anew.roles, anew.experience) == (live.roles, live.experience)
    assert lteam("replay", "new", "--json", cwd=folder).stdout == printed
    assert (
        "already a workspace" in lteam("replay", "w", "--relearn", "w", cwd=folder, status=2).stderr
    )


def test_roles_prints_what_was_learned(steam):
    table = lteam("roles", "w", cwd=steam[0]).stdout
    assert all(word in table for word in ("heat-exchanger", "initiate", "revise", "paid off"))


def test_a_workspace_is_private_and_ignores_itself(steam):
    workspace = steam[0] / "w"
    assert stat.S_IMODE(workspace.stat().st_mode) == 0o700
    assert (workspace / ".gitignore").read_text() == "*\n"


def test_a_standing_cluster_takes_problems_until_it_is_stopped(starter):
    lteam("up", "team.toml", cwd=starter)
    try:
        assert stat.S_IMODE(Workspace(starter / ".lteam/starter").socket.stat().st_mode) == 0o600
        first, second = (
            spawn("submit", "--set", f"flow={n}", *QUICK, cwd=starter) for n in (9, 50)
        )
        small, large = (json.loads(one.communicate()[0]) for one in (first, second))
        assert (small["requirements"]["flow"], large["requirements"]["flow"]) == (9, 50)
        assert small["cost"] < large["cost"]
        refused = lteam("submit", "--out", "pumps.csv", cwd=starter, status=2)
        assert "one of the input files" in refused.stderr
        status = json.loads(lteam("status", "--json", cwd=starter).stdout)
        pids = {member["name"]: member["pid"] for member in status["members"]}
        assert set(pids) == {"manager", "mediator", "pipe", "pump"}
        assert (len(set(pids.values())), status["finished"]) == (4, 2)
    finally:
        lteam("down", cwd=starter)
    assert "No cluster is up" in lteam("status", cwd=starter, status=1).stdout


@pytest.mark.parametrize("order", [1, -1])
def test_processes_started_by_hand_in_any_order_give_the_same_design(starter, order):
    commands = [("blackboard",), ("manager",), ("agent", ".", "pipe"), ("agent", ".", "pump")]
    commands.append(("submit", *QUICK))
    started = [spawn(*words, "--dir", "w", cwd=starter) for words in commands[::order]][::order]
    try:
        by_hand = started[-1].communicate(timeout=60)[0]
        lteam("down", "--dir", "w", cwd=starter)
        assert [process.wait(timeout=20) for process in started] == [0] * 5
    finally:
        for process in started:
            process.kill()
            process.communicate()
    launched = lteam("run", ".", *QUICK, cwd=starter).stdout
    assert timeless(json_lines(by_hand)) == timeless(json_lines(launched))


def test_exit_code_says_that_a_problem_was_not_solved(starter):
    line = json.loads(lteam("run", ".", "--set", "lift=500", *QUICK, cwd=starter, status=1).stdout)
    assert (line["status"], line["cost"], line["design"]) == ("not_found", None, {})
    assert [(one["part"], one["limit"]) for one in line["conflicts"]] == [("pump", "pump_head")]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--set", "flwo=3"], "Did you mean 'flow'?"),
        (["--set", "flow"], "NAME=VALUE"),
        (["--problems", "orders.csv", "--out", "orders.csv"], "one of the input files"),
        (["--out", "nowhere/out.csv"], "no folder"),
        (["--random", 2, "--range", "hard"], "no range 'hard'"),
        (["--random", 10**9], "at most 100,000"),
        (["--max-calls", 0], "max_calls must be"),
        (["--max-time", "nan"], "max_time must be"),
        (["--listen", "ipc://x"], "tcp://HOST:PORT"),
    ],
)
def test_bad_usage_is_refused_before_anything_starts(starter, words, said):
    assert said in lteam("run", ".", *words, cwd=starter, status=2).stderr
    assert not (starter / ".lteam").exists()


def test_the_api_stops_at_each_kind_of_budget(tmp_path):
    with Cluster(load_team("steam-condenser"), tmp_path / "w", without="learning") as cluster:
        free = cluster.solve(required_capacity="0.5 MW", max_calls=500)
        counted = cluster.solve(required_capacity=500, max_calls=free.calls // 2)
        cheap = cluster.solve(required_capacity=500, target_cost=1.2 * free.cost)
        timed = cluster.solve(required_capacity=500, max_time=0.001)
        with pytest.raises(LteamError, match="Did you mean 'max_calls'"):
            cluster.solve_many([{}], max_call=5)
    assert free.requirements["required_capacity"] == 500
    assert 0 < counted.calls <= free.calls // 2
    assert (cheap.cost <= 1.2 * free.cost, cheap.calls < free.calls) == (True, True)
    assert "limit on time" in timed.reason
    recorded = [one.to_dict() for one in read_results(tmp_path / "w")]
    assert recorded == [one.to_dict() for one in (free, counted, cheap, timed)]


def test_the_api_works_in_a_script_with_no_main_guard(starter):
    # A user's own files may well be named like our folders, or like a library.
    (starter / "agents.py").write_text("raise SystemExit('the wrong module')")
    (starter / "script.py").write_text(
        "from lteam.deploy import Cluster, load_team\n"
        "with Cluster(load_team('team.toml'), dir='x' * 150, effort='quick') as cluster:\n"
        "    print([r.id for r in cluster.solve_many([{'flow': 9}, {'id': 'b'}]) if r.solved])"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=starter, text=True)
    assert printed == "['1', 'b']\n"

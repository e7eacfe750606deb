"""Real processes that are killed, interrupted or short of disk, and runs that are resumed."""

import os
import resource
import shutil
import signal
import time
from collections import Counter
from random import Random

import pytest
from commands import timeless
from frame_runs import HOLD, QUICK, unbroken
from kills import run_with_kills
from real_processes import alive, designs, wait_until
from scenarios import knowledge, some_problems
from small_teams import frame
from team_files import make_team

from lteam.deploy import Client, Cluster, LteamError, load_team
from lteam.protocol.log.frames import Reader, file_of, first_entries
from lteam.protocol.log.records import Restarted
from lteam.protocol.workspace import Workspace

DIARY = "open('calls', 'a').write(f'{load, depth, finish}\\n')"


def held_in_problem(folder, number):
    load = some_problems(load_team(frame(folder)), number)[-1].requirements["load"]
    (folder / "hold").touch()
    return frame(folder, beam=HOLD.format(f"load == {load}"))


def assert_resumed(lines, unbroken_lines):
    """They are the same, but that each of the two parts may have confirmed one design."""
    extra = sum(a["calls"] - b["calls"] for a, b in zip(lines, unbroken_lines, strict=True))
    assert 0 <= extra <= 2
    ignored = {"seconds": None, "calls": None}
    assert [line | ignored for line in lines] == [line | ignored for line in unbroken_lines]


def test_nothing_outlives_a_killed_launcher(shell, tmp_path):
    waits = "subprocess.run(['sh', '-c', 'touch held; exec sleep 100'], start_new_session=True)"
    run = shell.lteam("run", frame(tmp_path, beam=waits))
    wait_until((tmp_path / "held").exists)
    family = run.family()
    assert len(family) >= 11
    run.process.kill()
    wait_until(lambda: not any(map(alive, family)), 5)


def test_killed_processes_come_back_and_change_no_design(shell, tmp_path):
    team = frame(tmp_path, beam="time.sleep(0.03)")
    expected, _ = unbroken(team, tmp_path, 8, target_cost=28)
    arguments = (team, "--random", 8, *QUICK)
    assert run_with_kills(shell, arguments, "work", expected, 8, Random(0), pause=0.3).total() >= 3


def test_each_kind_of_process_is_restarted_in_the_middle_of_a_problem(shell, tmp_path):
    team = held_in_problem(tmp_path, 2)
    run = shell.lteam("run", team, "--random", 2, *QUICK, "--dir", "work", "--json")
    wait_until((tmp_path / "held").exists)
    (supervisor,) = run.process.children()
    for child in supervisor.children():
        child.kill()
    wait_until(lambda: run.err.count("Restarting it.") == 5)
    supervisor.kill()
    wait_until(lambda: "The supervisor was killed" in run.err)
    (tmp_path / "hold").unlink()
    assert timeless(run.ends().lines) == unbroken(team, tmp_path, 2, target_cost=28)[0]


def test_a_worker_that_is_killed_while_it_loads_is_started_again(shell, tmp_path):
    team = frame(tmp_path)
    once = "import os\nif os.path.exists('fuse'): os.unlink('fuse'); os.kill(os.getpid(), 9)\n"
    (tmp_path / "beam.py").write_text(once + (tmp_path / "beam.py").read_text())
    (tmp_path / "fuse").touch()
    assert shell.lteam("run", team, *QUICK, "--json").ends().lines[0]["status"] == "solved"
    assert not (tmp_path / "fuse").exists()


def test_a_process_that_keeps_dying_ends_the_run_clearly(shell, tmp_path):
    kills_its_agent = (
        "from lteam.deploy import Client; members = Client('work').overview().members; "
        "[os.kill(one.pid, 9) for one in members if one.name == 'beam']; time.sleep(9)"
    )
    run = shell.lteam("run", frame(tmp_path, beam=kills_its_agent), "--dir", "work").ends(1)
    assert run.err.splitlines()[-1].startswith("error: 'beam' keeps dying; last it was killed")
    assert "Traceback" not in run.err


def test_a_run_killed_in_problem_3_of_5_resumes_though_its_last_record_is_cut(shell, tmp_path):
    team, workspace = held_in_problem(tmp_path, 3), Workspace(tmp_path / "work")
    where = ("--dir", "work", "--out", "designs.csv", "--json")
    run = shell.lteam("run", team, "--random", 5, *QUICK, *where)
    wait_until(lambda: (tmp_path / "held").exists() and len(run.lines) == 2)
    run.kill()
    rows = (tmp_path / "designs.csv").read_text().splitlines()
    assert len(rows) == 3
    reader = Reader(workspace.log)
    ends = [reader.offset for _ in reader]
    os.truncate(reader.path, (ends[-2] + ends[-1]) // 2)
    shutil.copytree(workspace.log, tmp_path / "copy/log")

    other = shell.lteam("run", team, "--resume", "--seed", 9, "--dir", "copy")
    resumed = shell.lteam("run", team, "--resume", *where)
    # The board goes on at once, and could finish problem 3 before the client has counted.
    wait_until(lambda: "problems are done" in resumed.err)
    (tmp_path / "hold").unlink()
    resumed.ends()
    assert "has other problems or options" in other.ends(2).err
    assert "last record was cut short" in resumed.err
    assert "2 of 5 problems are done" in resumed.err
    expected, reference = unbroken(team, tmp_path, 5, target_cost=28)
    assert_resumed(resumed.lines, expected)
    assert knowledge(workspace) == knowledge(reference)
    after = (tmp_path / "designs.csv").read_text().splitlines()
    assert (after[:3], len(after)) == (rows, 6)


def test_resuming_repeats_only_the_slow_call_that_was_in_flight(shell, tmp_path):
    stop_at = HOLD.format("len(open('calls').readlines()) == 12")
    team = frame(tmp_path, beam=f"{DIARY}; time.sleep(0.011)\n    {stop_at}")
    diary = tmp_path / "calls"
    (tmp_path / "hold").touch()
    options = (*QUICK, "--without", "revision")
    run = shell.lteam("run", team, *options, "--dir", "work")
    wait_until((tmp_path / "held").exists)
    with Client(tmp_path / "work") as client:  # the calls before it are on their way to the log
        wait_until(lambda: settled(client))
    run.kill()
    (tmp_path / "hold").unlink()
    in_flight = diary.read_text().splitlines()[-1]
    resumed = shell.lteam("run", team, "--dir", "work", "--resume", "--json").ends()
    made = Counter(diary.read_text().splitlines())
    diary.unlink()
    whole = shell.lteam("run", team, *options, "--dir", "whole", "--json").ends()
    repeated = made - Counter(diary.read_text().splitlines()) - Counter([in_flight])
    confirming = resumed.lines[0]["calls"] - whole.lines[0]["calls"]
    assert repeated.total() <= min(1, confirming)
    assert_resumed(resumed.lines, whole.lines)


def settled(client):
    before = client.overview().seq
    time.sleep(0.3)
    return client.overview().seq == before


def test_resuming_with_an_edited_model_reports_no_result_of_the_old_one(shell, tmp_path):
    team = held_in_problem(tmp_path, 2)
    run = shell.lteam("run", team, "--random", 2, *QUICK, "--dir", "work", "--json")
    wait_until(lambda: (tmp_path / "held").exists() and run.lines)
    run.kill()
    (tmp_path / "hold").unlink()
    post = tmp_path / "post.py"
    post.write_text(post.read_text().replace("+ 12 / depth", "+ 12 / depth - 1000"))
    resumed = shell.lteam("run", team, "--dir", "work", "--resume", "--json").ends()
    assert "0 of 2 problems are done" in resumed.err
    assert [(line["id"], line["cost"] < -900) for line in resumed.lines] == [
        ("1", True),
        ("2", True),
    ]
    shell.lteam("replay", "work", "--check").ends()


def test_a_run_that_is_terminated_and_resumed_is_solved_for_the_model_as_it_is_now(shell, tmp_path):
    """The model reads the environment, which its key cannot cover."""
    stop_at = HOLD.format("len(open('calls').readlines()) == 12")
    heavier = "load *= float(os.environ['GRAVITY']); time.sleep(0.011)"
    team = frame(tmp_path, beam=f"{DIARY}; {heavier}\n    {stop_at}")
    (tmp_path / "hold").touch()
    where = ("--dir", "work", "--json")
    run = shell.lteam("run", team, "--without", "revision", *where, env=gravity(1))
    wait_until((tmp_path / "held").exists)
    run.process.terminate()
    wait_until(lambda: not run.running)
    (tmp_path / "hold").unlink()
    (line,) = shell.lteam("run", team, "--resume", *where, env=gravity(4)).ends().lines
    assert 4 * line["requirements"]["load"] / line["design"]["depth"] ** 2 <= 6
    records = [entry.record for entry in Reader(tmp_path / "work/log")]
    assert [one.void for one in records if isinstance(one, Restarted) and one.void] == [("beam",)]
    shell.lteam("replay", "work", "--check").ends()


def gravity(factor):
    return os.environ | {"GRAVITY": str(factor)}


@pytest.mark.parametrize("kind", ["program", "function"])
def test_a_model_that_is_edited_in_the_middle_of_a_run_gives_no_result(tmp_path, kind):
    """Each edits itself in its first call. The function then dies, and must be loaded again."""
    files = {
        "program": """#!/bin/sh\necho '# edited' >> "$0"; echo '{"cost": 1}'\n""",
        "function.py": "import os\ndef f(x): open(__file__, 'a').write(' '); os._exit(1)",
    }
    model = 'command = ["./program"]' if kind == "program" else 'model = "function.py:f"'
    toml = f'parameters.x = {{ choices = ["a", "b"] }}\n[agents.a]\ninputs = ["x"]\n{model}'
    with (
        Cluster(make_team(tmp_path, toml, files), tmp_path / "work") as cluster,
        pytest.raises(LteamError, match=f"{kind}.* was edited while its agent was at work"),
    ):
        cluster.solve()


def test_ctrl_c_gives_the_best_design_so_far_and_can_be_resumed(shell, tmp_path):
    team = frame(tmp_path, beam="time.sleep(0.01)")
    run = shell.lteam("run", team, "--without", "revision", "--dir", "work", "--json")
    wait_until((tmp_path / "work/board.sock").exists)
    with Client(tmp_path / "work") as client:
        wait_until(lambda: any(p.ending and p.ending.design for p in client.overview().problems))
        os.killpg(run.process.pid, signal.SIGINT)
    (best,) = run.ends(130).lines
    assert best["design"] or best["nearest"]
    assert "Traceback" not in run.err
    (final,) = shell.lteam("run", team, "--dir", "work", "--resume", "--json").ends().lines
    assert final["calls"] > best["calls"]


def test_a_full_disk_stops_the_run_clearly_and_loses_no_result(shell, tmp_path):
    team = frame(tmp_path)
    expected, reference = unbroken(team, tmp_path, 6, target_cost=28)
    room = file_of(reference.log, 1).stat().st_size * 2 // 3

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    arguments = ("run", team, "--random", 6, *QUICK, "--dir", "work", "--json")
    full = shell.lteam(*arguments, preexec_fn=limit).ends(2)
    assert "cannot be written" in full.err.splitlines()[-1]
    assert "Traceback" not in full.err
    assert 0 < len(full.lines) < 6
    resumed = shell.lteam(*arguments, "--resume").ends()
    assert resumed.lines[: len(full.lines)] == full.lines
    assert designs(resumed.lines) == designs(expected)


@pytest.mark.parametrize(
    ("place", "said"), [(8, "Open it with a newer lteam"), (2_000, "is damaged at byte")]
)
def test_a_newer_or_damaged_log_is_refused_and_left_as_it_is(shell, tmp_path, place, said):
    team = frame(tmp_path)
    _, workspace = unbroken(team, tmp_path, 2, target_cost=28)
    path = file_of(workspace.log, 1)
    data = bytearray(path.read_bytes())
    data[place] ^= 0x40
    path.write_bytes(data)
    assert said in shell.lteam("run", team, "--dir", workspace).complaint()
    assert (first_entries(workspace.log), path.read_bytes()) == ([1], data)

"""Runs that are spread over a real Dask cluster, on loopback."""

import json
import signal
import sys

from frame_runs import HOLD, QUICK, unbroken
from real_processes import designs, wait_until
from scenarios import knowledge, some_problems
from small_teams import frame
from team_files import write_team

from lteam.deploy import Spread, load_team
from lteam.deploy.api.collector import in_order
from lteam.deploy.dask.payload import Payload
from lteam.orgmanager.learning import Learning
from lteam.protocol.log.frames import Reader, file_of
from lteam.protocol.log.records import Advised
from lteam.protocol.search.advice import Advice
from lteam.protocol.workspace import Workspace

DASK = (sys.executable, "-m", "dask")
# Without an address, Dask would find its own by routing to a public one.
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def start_scheduler(shell):
    found = shell.folder / "scheduler.json"
    shell.start(*DASK, "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", found)
    wait_until(lambda: found.exists() and found.read_text().endswith("}"), 60)
    return json.loads(found.read_text())["address"]


def start_worker(shell, address):
    alone = ("--no-nanny", "--nthreads", 1, "--local-directory", shell.folder)
    return shell.start(*DASK, "worker", address, *LOOPBACK, *alone)


def test_40_problems_outlast_a_lost_worker_and_ctrl_c_and_then_replay(shell, tmp_path):
    address = start_scheduler(shell)
    doomed = start_worker(shell, address)
    problems = some_problems(load_team(frame(tmp_path)), 40)
    team = frame(tmp_path, beam=HOLD.format(f"load == {problems[28].requirements['load']}"))
    (tmp_path / "hold").touch()
    _, workspace = unbroken(team, tmp_path, 1, target_cost=28)
    known = knowledge(workspace)
    where = ("--dask", address, "--dir", workspace, "--json", "--out", "designs.csv")

    run = shell.lteam("run", team, "--random", 40, *QUICK, *where)
    wait_until(lambda: run.lines and len(doomed.family()) > 9, 60)
    doomed.process.kill()
    # Only now, or it might reach the problem that is held before it takes over the lost ones.
    successor = start_worker(shell, address)
    wait_until(lambda: (tmp_path / "held").exists() and len(run.lines) == 28, 90)
    run.process.send_signal(signal.SIGINT)
    assert "Traceback" not in run.ends(130).err
    wait_until(lambda: not successor.family())  # the chunk in hand is stopped
    (tmp_path / "hold").unlink()
    start_worker(shell, address)
    resumed = shell.lteam("run", team, "--resume", *where).ends()

    assert "28 of 40 problems are done" in resumed.err
    assert resumed.lines[:28] == run.lines
    assert [(n, status) for n, status, *_ in designs(resumed.lines)] == [
        (problem.id, "solved") for problem in problems
    ]
    assert len((tmp_path / "designs.csv").read_text().splitlines()) == 41
    assert shell.lteam("replay", workspace, "--json", "--check").ends().lines[1:] == resumed.lines
    posted = [one.record for one in Reader(workspace.log) if isinstance(one.record, Advised)]
    assert [bool(Advice.read(one.advice).hints.starts) for one in posted] == [False] + [True] * 40
    assert knowledge(workspace) != known


def test_a_model_inherits_only_the_limits_on_threads_that_the_user_has_set(shell, tmp_path):
    address, unset = start_scheduler(shell), ("-u", "OMP_NUM_THREADS", "-u", "OPENBLAS_NUM_THREADS")
    nanny = (*DASK, "worker", address, *LOOPBACK, "--local-directory", shell.folder)
    shell.start("env", *unset, "MKL_NUM_THREADS=1", *nanny)
    toml = """
        parameters.x = { choices = [1] }
        agents.a = { model = "m.py:f", outputs = ["OMP", "OPENBLAS", "MKL"], cost = 0 }
    """
    model = """
        import os
        def f(x): return {n: f"{n}_NUM_THREADS" in os.environ for n in ("OMP", "OPENBLAS", "MKL")}
    """
    team = write_team(tmp_path / "team", toml, {"m.py": model})
    (result,) = shell.lteam("run", team, "--dask", address, "--json").ends().lines
    assert result["outputs"] == {"OMP": 0, "OPENBLAS": 0, "MKL": 1}


def test_resume_keeps_results_that_are_lists_and_takes_a_larger_budget(shell, tmp_path):
    address = start_scheduler(shell)
    start_worker(shell, address)
    toml = """
        parameters.x = { range = [1, 9], integer = true, default = 9 }
        agents.a = { model = "m.py:f", outputs = ["both"], limits.both = { min = 2 } }
    """
    team = write_team(
        tmp_path / "team", toml, {"m.py": "def f(x): return dict(cost=x, both=[x, 3])"}
    )
    with Spread(load_team(team), address, tmp_path / "work", effort="quick") as spread:
        first = spread.solve(max_calls=2)
        (kept,) = spread.resume()
        (extended,) = spread.resume(spread.problems([{}], max_calls=100))
    assert (first.stopped, kept.submitted) == ("max_calls", first.submitted)
    assert (extended.stopped, extended.outputs) == ("converged", {"both": [2, 3]})


def test_a_worker_needs_no_copy_of_the_teams_files(tmp_path):
    team = load_team(frame(tmp_path / "team"))
    expected, _ = unbroken(team.path, tmp_path, 2, target_cost=28)
    payload = Payload.of(team, Learning().snapshot(), Workspace(tmp_path / "client"))
    (tmp_path / "team").rename(tmp_path / "gone")
    files, _ = payload.solve(
        some_problems(team, 2, target_cost=28), tmp_path / "worker", lambda: None
    )
    home = Workspace(tmp_path / "home").create()
    for first, content in files.items():
        file_of(home.log, first).write_bytes(content)
    results = list(in_order(Reader(home.log)))
    assert designs(result.to_dict() for result in results) == designs(expected)
    assert results[0].team.declarations == tuple(s.declaration for s in team.agents.values())


def test_without_dask_the_error_names_the_extra(shell, tmp_path):
    code = "import sys; sys.modules['distributed'] = None; import lteam.deploy.__main__"
    run = shell.start(sys.executable, "-c", code, "run", frame(tmp_path), "--dask", "127.0.0.1:1")
    assert "lteam[dask]" in run.complaint()

"""A cluster that stays up, while its clients and its workspace come and go."""

import json
import shutil
import signal
import sys

import psutil
from real_processes import alive, wait_until
from small_teams import ERRANDS, errands, frame

from lteam.deploy import Client, Cluster, load_team

HERE = ("--dir", "work")
HOLD_HEAVY_LOADS = "while load == 99: open('held', 'w'); time.sleep(0.01)"


def test_the_work_of_a_client_ends_with_it_and_holds_up_no_other(shell, tmp_path):
    team = load_team(frame(tmp_path, beam=HOLD_HEAVY_LOADS))
    with Cluster(team, tmp_path / "work") as cluster:
        doomed = [shell.lteam("submit", *HERE, "--set", "load=99") for _ in range(2)]
        wait_until(lambda: sum(bool(one.ending) for one in cluster.overview().problems) == 2)
        wait_until((tmp_path / "held").exists)
        assert "limit on time" in cluster.solve(max_time=0.2).reason
        assert len(cluster.overview().problems) == 2
        doomed[0].process.send_signal(signal.SIGHUP)
        doomed[1].process.send_signal(signal.SIGKILL)
        wait_until(lambda: not cluster.overview().problems)

        with Client(tmp_path / "work", target_cost=1e9) as client:
            results = client.stream(client.problems([{"load": 20}, {"load": 99}]))
            assert next(results).solved
            assert cluster.overview().problems
            results.close()
            assert not cluster.overview().problems


def test_an_agent_with_an_older_file_is_refused_and_the_law_stands(shell, tmp_path):
    law = '[[policies]]\nkind = "law"\nforbid = { agent = "bike" }\n'
    older = errands(tmp_path / "older", ERRANDS + '[agents.cart]\nplays.carrier = "crew.py:van"\n')
    with Cluster(load_team(errands(tmp_path, ERRANDS + law)), tmp_path / "work") as cluster:
        joiner = shell.lteam("agent", older, "cart", *HERE)
        assert "differs from the cluster's" in joiner.complaint()
        assert {one.agent for one in cluster.solve().ending.assignments} == {"van"}


def test_a_cluster_whose_workspace_is_made_anew_stops_and_spares_its_successor(shell, tmp_path):
    team = frame(tmp_path, beam=HOLD_HEAVY_LOADS)
    alone = [shell.lteam(*words, *HERE) for words in (["blackboard", team], ["manager"])]
    alone += [shell.lteam("agent", team, name, *HERE) for name in ("beam", "post")]
    alone.append(shell.lteam("submit", *HERE, "--set", "load=99"))
    wait_until((tmp_path / "held").exists)
    frozen = [process for one in alone for process in (one.process, *one.family())]
    for process in frozen:
        process.suspend()
    shutil.rmtree(tmp_path / "work")
    with Cluster(load_team(team), tmp_path / "work") as successor:
        for process in reversed(frozen):
            process.resume()
        for one in alone:
            assert "was deleted or moved" in one.ends(2).err
        assert successor.workspace.socket.exists()
        assert successor.solve(target_cost=28).solved


def test_a_cluster_that_is_up_stops_when_its_workspace_is_deleted(shell, tmp_path):
    shell.lteam("up", frame(tmp_path), *HERE).ends()
    board = psutil.Process(json.loads((tmp_path / "work/connection.json").read_text())["pid"])
    everyone = [board.parent(), *board.parent().children(recursive=True)]
    shutil.rmtree(tmp_path / "work")
    wait_until(lambda: not any(map(alive, everyone)))
    assert not (tmp_path / "work").exists()


def test_a_run_survives_an_ignored_sigchld_and_closes_no_range_of_files(shell, tmp_path):
    script = (
        "import os, signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN); del os.closerange;"
        "from lteam.deploy.cli import main; main()"
    )
    run = shell.start(sys.executable, "-c", script, "run", frame(tmp_path), "--target-cost", 28)
    assert "Traceback" not in run.ends().err

"""Real processes that clash, come late, stall, or send what they should not."""

import signal
import socket
import time
from contextlib import closing

import pytest
import zmq
from commands import timeless
from frame_runs import QUICK, unbroken
from guests import inbound
from real_processes import designs, pids, wait_until
from small_teams import frame, wide
from team_files import write_team

from lteam.deploy import Client, Cluster, LteamError, load_team
from lteam.protocol.log.records import Level
from lteam.protocol.problem.problems import Problem
from lteam.protocol.wire import messages as m
from lteam.protocol.wire.codec import decode
from lteam.protocol.workspace import Workspace

HERE = ("--dir", "work")


def test_two_runs_work_at_once_but_not_on_one_workspace_or_port(shell, tmp_path):
    team = frame(tmp_path, beam="while os.path.exists('hold'): open('held', 'w'); time.sleep(0.01)")
    (tmp_path / "hold").touch()
    first = shell.lteam("run", team, *QUICK, *HERE, "--json")
    wait_until((tmp_path / "held").exists)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        beside = shell.lteam("run", team, *QUICK, "--dir", "beside", "--json")
        same = shell.lteam("run", team, *HERE)
        third = shell.lteam("run", team, "--dir", "third", "--listen", address)
        assert "is in use by another cluster" in same.complaint()
        assert f"Cannot listen on {address}: Address already in use" in third.complaint()
    (tmp_path / "hold").unlink()
    assert designs(first.ends().lines) == designs(beside.ends().lines)


def test_agents_come_in_any_order_and_one_name_is_for_one_live_process(shell, tmp_path):
    team = frame(tmp_path)
    early = shell.lteam("agent", team, "beam", *HERE)
    wait_until((tmp_path / "work/log").exists)
    shell.lteam("blackboard", *HERE)
    shell.lteam("manager", *HERE)
    with Client(tmp_path / "work") as client:
        wait_until(lambda: pids(client).get("beam") == early.process.pid)
        due = time.monotonic() + 5
        submit = shell.lteam("submit", *HERE, *QUICK, "--json")
        twin = shell.lteam("agent", team, "beam", *HERE)
        assert "a live process already has that name" in twin.complaint()
        early.kill()
        again = shell.lteam("agent", team, "beam", *HERE)
        wait_until(lambda: pids(client).get("beam") == again.process.pid)
        wait_until(lambda: "Waiting for post." in submit.err and time.monotonic() > due)
    shell.lteam("agent", team, "post", *HERE)
    assert submit.ends().lines[0]["status"] == "solved"


def test_a_cluster_that_is_started_with_no_standard_input_can_be_stopped(shell, tmp_path):
    shell.lteam("up", frame(tmp_path), through=("sh", "-c", 'exec "$@" <&-', "sh")).ends()
    assert "The cluster is down." in shell.lteam("down").ends().out


def test_a_dead_agent_is_named_and_a_slow_one_kept(shell, tmp_path):
    team = frame(tmp_path, beam="open('held', 'w'); time.sleep(60)")
    shell.lteam("blackboard", *HERE)
    shell.lteam("manager", *HERE)
    slow, doomed = (shell.lteam("agent", team, name, *HERE) for name in ("beam", "post"))
    submit = shell.lteam("submit", *HERE, "--json")
    wait_until((tmp_path / "held").exists)
    doomed.kill()
    wait_until(lambda: "Waiting for post." in submit.err)
    with Client(tmp_path / "work") as client:
        assert pids(client)["beam"] == slow.process.pid
    assert "beam" not in submit.err
    submit.process.send_signal(signal.SIGINT)
    assert [line["status"] for line in submit.ends(130).lines] == ["not_found"]


def test_replies_that_come_twice_late_or_after_random_delays_change_nothing(shell, tmp_path):
    dawdle = "time.sleep(os.urandom(1)[0] / 100_000)"
    team = frame(tmp_path, beam=dawdle, post=dawdle)
    for words in (["blackboard"], ["manager"], ["agent", team, "beam"]):
        shell.lteam(*words, *HERE)
    shell.lteam("agent", team, "post", "--dir", "relay")
    submit = shell.lteam("submit", *HERE, "--random", 3, *QUICK, "--json")
    replies, route = [], b""
    with zmq.Context() as context, context.socket(zmq.ROUTER) as front, dealer(tmp_path) as back:
        front.linger = 0
        front.bind(Workspace(tmp_path / "relay").create().address)
        while submit.running:
            for ready in zmq.select([front, back], [], [], 0.05)[0]:
                if ready is back:
                    front.send_multipart([route, back.recv()])
                    continue
                route, data = front.recv_multipart()
                is_reply = isinstance(decode(data, m.Inbound).message, m.Reply)
                for again in [*replies[:20], data, data] if is_reply else [data]:
                    back.send(again)
                replies += [data] * is_reply
    assert {decode(data, m.Inbound).message.key.problem for data in replies} == {1, 2, 3}
    assert timeless(submit.ends().lines) == unbroken(team, tmp_path, 3, target_cost=28)[0]


def test_25_agents_all_join_and_solve(tmp_path):
    with Cluster(load_team(wide(tmp_path, 25)), tmp_path / "work") as cluster:
        assert len(pids(cluster)) == 27
        assert len(cluster.solve(target_cost=1e9).design) == 25


def test_a_team_past_the_limit_on_agents_starts_no_process(tmp_path):
    toml = "".join(f"[agents.a{n}]\nremote = true\n" for n in range(m.MAX_AGENTS + 1))
    with pytest.raises(LteamError, match="limit of 1,000 agents"):
        Cluster(load_team(write_team(tmp_path, toml)), tmp_path / "work").start()


def dealer(folder):
    raw = zmq.Context.instance().socket(zmq.DEALER)
    raw.linger, raw.rcvtimeo = 0, 20_000
    raw.connect(Workspace(folder / "work").address)
    return raw


NONSENSE = [
    b"",
    b"\xc1",
    b"GET / HTTP/1.1",
    inbound(m.Inquire())[:-1],
    inbound(m.Inquire(), version=m.VERSION + 1),
    b"\x91" * 1_000_000,
    b"\x92\x01\x82\xa4type\xa4ping\xa1x" + b"\x91" * 1_000_000,  # deep, in an unknown field
    b"\xdd\x00\x10\x00\x00" * 1_000 + b"\x90" * 2**20,  # lists that each claim a million items
]


def test_no_malformed_oversized_or_stalled_client_stops_the_board(tmp_path):
    with Cluster(load_team(frame(tmp_path)), tmp_path / "work", target_cost=28) as cluster:
        board = cluster.workspace.connection.read_text()
        with dealer(tmp_path) as raw:
            for data in NONSENSE:
                raw.send_multipart([data, b"one frame too many"])
                assert isinstance(decode(raw.recv(), m.Outbound).message, m.Refused)
            with closing(raw.get_monitor_socket(zmq.EVENT_DISCONNECTED)) as monitor:
                raw.send(bytes(m.MAX_MESSAGE_BYTES + 1))
                assert monitor.poll(20_000)
        with dealer(tmp_path) as stalled:
            for number in range(4_000):  # twice what the queues to it hold
                stalled.send(inbound(m.Inquire(number)))
            stalled.send(inbound(m.Follow(0, Level.WORK)))
            assert cluster.solve().solved
        assert cluster.workspace.connection.read_text() == board, "it was restarted"


def test_problems_past_the_limit_are_refused_at_once(shell, tmp_path):
    shell.lteam("blackboard", *HERE)
    submit = m.Submit("run", Problem("1", {}))
    with Client(tmp_path / "work") as client:
        for _ in range(m.MAX_PROBLEMS_IN_FLIGHT):
            client.post(submit)
        with pytest.raises(LteamError, match="limit of 1,000 problems in flight"):
            client.post(submit)
        with pytest.raises(LteamError, match="limit of 32 MiB"):
            client.post(m.Submit("run", Problem("x" * m.MAX_MESSAGE_BYTES, {})))
        with Client(tmp_path / "work") as other:
            assert len(other.overview().problems) == m.MAX_PROBLEMS_IN_FLIGHT


def test_a_cluster_whose_model_is_edited_refuses_new_problems(tmp_path):
    with Cluster(load_team(frame(tmp_path)), tmp_path / "work", target_cost=28) as cluster:
        assert cluster.solve().solved
        frame(tmp_path, post="pass")
        with Client(tmp_path / "work") as client:
            for solver in (cluster, client):
                with pytest.raises(LteamError, match=r"post\.py has changed since"):
                    solver.solve()

"""Agents that join over TCP, by invitation."""

import json
import select
import socket
import stat
import time
import zlib
from contextlib import suppress

import pytest
import zmq
from frame_runs import QUICK, unbroken
from guests import inbound
from hosts import may_make_hosts, solve_through_a_cut, split_frame
from msgspec import json as typed_json
from msgspec.structs import replace
from real_processes import designs, pids, wait_until

from lteam.blackboard.members.keys import Keyring
from lteam.deploy import Cluster, LteamError, load_team
from lteam.protocol.log.frames import Reader
from lteam.protocol.search.versions import TASKS
from lteam.protocol.wire.link import Link
from lteam.protocol.wire.member import Member
from lteam.protocol.wire.messages import Hello, Inquire


@pytest.fixture
def listening(tmp_path):
    owner, _ = split_frame(tmp_path)
    with Cluster(load_team(owner), tmp_path / "work", listen="tcp://127.0.0.1:*") as cluster:
        yield cluster


def address_of(cluster):
    return json.loads(cluster.workspace.connection.read_text())["listen"]


def refusal(invitation, hello):
    member = Member(hello)
    with Link(invitation) as link, pytest.raises(LteamError) as raised:
        wait_until(lambda: link.exchange(member, 0.1) or member.joined, 10)
    return str(raised.value)


def test_an_invited_agent_works_until_it_is_revoked_and_no_key_is_shown(listening, shell, tmp_path):
    guest, file = tmp_path / "guest/team.toml", tmp_path / "post.invite"
    shell.lteam("invite", "post", "--dir", "work").ends()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    agent = shell.lteam("agent", guest, "post", "--connect", file)
    result = listening.solve(target_cost=28)
    assert result.solved
    assert result.design["column"] in (tmp_path / "guest/columns.csv").read_text()

    keyring = Keyring(listening.workspace)
    keyring.revoke("post")
    assert "revoked" in agent.complaint()
    assert "revoked" in shell.lteam("agent", guest, "post", "--connect", file).complaint()

    shell.lteam("report", "work", "--out", "report.html").ends()
    frames = Reader(listening.workspace.log).frames()
    shown = [zlib.decompress(one.payload) if one.compressed else one.payload for one in frames]
    shown += [
        path.read_bytes()
        for path in tmp_path.rglob("*")
        if path.is_file() and path != file and keyring.folder not in path.parents
    ]
    invitation = json.loads(file.read_text())
    for key in (*keyring.own_pair(), invitation["public_key"], invitation["secret_key"]):
        assert not any(key.encode() in data for data in shown)


def test_an_unknown_key_a_borrowed_name_and_plain_tcp_get_nowhere(listening, tmp_path):
    team, keyring = load_team(tmp_path / "guest/team.toml"), Keyring(listening.workspace)
    post, beam = (Hello(name, team.agents[name].declaration) for name in ("post", "beam"))
    invitation = keyring.invite("post", address_of(listening))
    public, secret = (key.decode() for key in zmq.curve_keypair())
    assert "unknown" in refusal(replace(invitation, public_key=public, secret_key=secret), post)
    for borrowed in (beam, Hello("manager"), Hello("mediator")):
        assert "admits 'post' alone" in refusal(invitation, borrowed)
    assert "`remote = true`" in refusal(keyring.invite("beam", invitation.address), beam)
    with pytest.raises(LteamError, match="cannot be the name"):
        keyring.invite("manager", invitation.address)
    with zmq.Context() as context, context.socket(zmq.DEALER) as plain:
        plain.linger = 0
        plain.connect(invitation.address)
        plain.send(inbound(Inquire()))
        assert not plain.poll(300)
    assert "post" not in pids(listening)


NOT_A_BOARD = {
    "http": b"HTTP/1.1 503 Service Unavailable\r\n\r\n",
    "plain zeromq": b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\0"),
    "nothing": b"",
}


def test_an_agent_reconnects_after_any_answer_on_its_port(tmp_path):
    owner, guest = split_frame(tmp_path)
    member = Member(Hello("post", load_team(guest).agents["post"].declaration, search=TASKS))
    with socket.create_server(("127.0.0.1", 0)) as port:
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        cluster = Cluster(load_team(owner), tmp_path / "work", listen=address)
        with Link(Keyring(cluster.workspace.create()).invite("post", address)) as link:

            def knocking():
                link.exchange(member, 0.05)
                return select.select([port], [], [], 0)[0]

            for answer in NOT_A_BOARD.values():
                wait_until(knocking)
                with port.accept()[0] as connection, suppress(ConnectionError):
                    connection.sendall(answer)
                    while answer and connection.recv(4096):  # until the agent hangs up
                        pass
            port.close()
            with cluster:
                wait_until(lambda: link.exchange(member, 0.1) or member.joined)
                assert "post" in pids(cluster)


def test_an_invitation_that_was_mangled_is_named(shell, tmp_path):
    _, guest = split_frame(tmp_path)
    keyring = Keyring(Cluster(load_team(guest), tmp_path / "work").workspace.create())
    invitation = keyring.invite("post", "tcp://127.0.0.1:1")
    (tmp_path / "cut").write_bytes(typed_json.encode(replace(invitation, secret_key="short")))
    assert "not a file from" in shell.lteam("agent", guest, "post", "--connect", "cut").complaint()


def test_agents_on_another_host_solve_through_a_cut_and_healed_link(shell, tmp_path):
    if not may_make_hosts():
        pytest.skip("`ip netns` is not allowed here")
    lines, whole_team = solve_through_a_cut(shell, ("--random", 2, *QUICK), lambda _: time.sleep(1))
    assert designs(lines) == designs(unbroken(whole_team, tmp_path, 2, target_cost=28)[0])

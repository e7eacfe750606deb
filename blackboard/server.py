"""The blackboard's process: its sockets, and the loop that feeds the board."""

import json
import math
import os
import time
from contextlib import closing
from typing import cast

import zmq
from zmq.utils import z85

from lteam.blackboard.journal import Journal
from lteam.blackboard.logged_board import LoggedBoard
from lteam.blackboard.members.keys import Keyring
from lteam.blackboard.members.roster import Origin
from lteam.protocol.errors import LteamError, writing_to
from lteam.protocol.files import write_private
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.codec import encode
from lteam.protocol.wire.link import NOBLOCK, SNDMORE
from lteam.protocol.wire.messages import MAX_MESSAGE_BYTES, VERSION, FromBoard, Outbound, Refused
from lteam.protocol.workspace import Workspace, still_at

_BUSY_TICK, _IDLE_TICK = 0.1, 0.5  # seconds
_BURST = 256  # messages taken from one socket before the log is written and others get a turn
_BURST_BYTES = 2**16  # a longer message ends the burst
_GUEST_QUEUE = 16  # messages of one remote agent that may wait in memory
_LINGER_MS = 200  # for the last messages to leave

Socket = zmq.Socket[bytes]


def serve(workspace: Workspace, listen: str, team_spec: TeamSpec | None, launch: str) -> None:
    """Run the board until it is told to shut down. The caller holds the workspace's lock."""
    with closing(Journal(workspace.log)) as journal, closing(Server(workspace)) as server:
        logged = LoggedBoard(journal, server.send, time.time(), launch)
        if team_spec:
            logged.board.roster.settle(team_spec)
        with writing_to(workspace):
            server.bind(listen)
        next_tick = 0.0
        while not logged.board.stopping:
            for origin, data in server.poll(next_tick - time.monotonic()):
                logged.deliver(origin, data, time.time())
            if time.monotonic() >= next_tick:
                logged.tick(time.time())
                server.reread_keys()
                busy = logged.board.state.slots
                next_tick = time.monotonic() + (_BUSY_TICK if busy else _IDLE_TICK)
            logged.commit()


class Server:
    """A local socket for the owner and, on request, an encrypted one for invited agents."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.keyring = Keyring(workspace)
        self.guests: dict[str, str] = {}
        self.context = zmq.Context()
        self.poller = zmq.Poller()
        self.local = self._router()
        self.remote: Socket | None = None
        self.zap: Socket | None = None  # where ZeroMQ asks whether a key is admitted
        self._bound: os.stat_result | None = None  # the local socket's file

    def bind(self, listen: str) -> None:
        connection = {"version": VERSION, "address": self.workspace.address, "pid": os.getpid()}
        if listen:
            connection["listen"] = self._listen(listen)
        mask = os.umask(0o177)  # the socket's file is otherwise open to every user
        try:
            self.local.bind(self.workspace.address)
        except zmq.ZMQError as error:
            raise LteamError(f"No socket can be made in {self.workspace}: {error}.") from None
        finally:
            os.umask(mask)
        self._bound = self.workspace.socket.stat()
        write_private(self.workspace.connection, json.dumps(connection).encode())

    def poll(self, patience: float) -> list[tuple[Origin, bytes]]:
        arrived = []
        for socket, _ in self.poller.poll(max(0, math.ceil(patience * 1000))):
            if self.zap is not None and socket is self.zap:
                self._check_key(self.zap)
                continue
            for _ in range(_BURST):
                try:
                    route = socket.recv(NOBLOCK)
                except zmq.Again:
                    break
                frame = last = socket.recv(copy=False)
                while last.more:  # a message has one frame; any more are ignored
                    last = socket.recv(copy=False)
                if socket is self.local:
                    arrived.append((Origin(route), frame.bytes))
                elif (key := cast(str, frame.get("User-Id"))) in self.guests:
                    arrived.append((Origin(route, self.guests[key], key), frame.bytes))
                else:
                    self._send(socket, route, Refused("its invitation is revoked."))
                if len(frame) > _BURST_BYTES:
                    break
        return arrived

    def send(self, origin: Origin, message: FromBoard) -> bool:
        if origin.guest is None:
            return self._send(self.local, origin.route, message)
        assert self.remote is not None
        return origin.key in self.guests and self._send(self.remote, origin.route, message)

    def reread_keys(self) -> None:
        if self.remote:
            self.guests = self.keyring.guests()

    def close(self) -> None:
        # If the workspace was made anew, the socket at that path is another board's.
        if self._bound and still_at(self.workspace.socket, self._bound):
            self.workspace.socket.unlink(missing_ok=True)
        self.context.destroy(linger=_LINGER_MS)

    def _send(self, socket: Socket, route: bytes, message: FromBoard) -> bool:
        try:
            socket.send(route, NOBLOCK | SNDMORE)
            socket.send(encode(Outbound(VERSION, message)), NOBLOCK)
        except zmq.ZMQError as error:
            # A stalled peer loses the message, and is sent it again when it next pings.
            return error.errno != zmq.EHOSTUNREACH
        return True

    def _router(self) -> Socket:
        socket: Socket = self.context.socket(zmq.ROUTER)
        socket.router_mandatory = socket.router_handover = True
        socket.maxmsgsize = MAX_MESSAGE_BYTES
        self.poller.register(socket, zmq.POLLIN)
        return socket

    def _listen(self, address: str) -> str:
        # CURVE alone admits any key, so each one is checked through ZeroMQ's ZAP protocol.
        self.zap = self.context.socket(zmq.REP)
        self.zap.bind("inproc://zeromq.zap.01")
        self.poller.register(self.zap, zmq.POLLIN)
        self.remote = socket = self._router()
        socket.curve_server = True
        socket.curve_secretkey = self.keyring.own_pair()[1].encode()
        socket.zap_domain = b"lteam"
        socket.ipv6 = "[" in address
        socket.rcvhwm = _GUEST_QUEUE
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            raise LteamError(
                f"Cannot listen on {address}: {os.strerror(error.errno or 0)}."
            ) from None
        return socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def _check_key(self, zap: Socket) -> None:
        version, request, *_, mechanism, key = zap.recv_multipart()
        self.reread_keys()
        public = z85.encode(key) if mechanism == b"CURVE" else b""
        verdict = [b"200", b"OK"] if public.decode() in self.guests else [b"400", b"Not invited"]
        zap.send_multipart([version, request, *verdict, public, b""])

"""The socket by which a process reaches the board."""

import math
import os
import sys
import time
from contextlib import suppress
from typing import Annotated

import zmq
from msgspec import Meta, Struct

from lteam.protocol.errors import LteamError
from lteam.protocol.wire.codec import Malformed, decode, encode
from lteam.protocol.wire.member import Peer
from lteam.protocol.wire.messages import (
    MAX_MESSAGE_BYTES,
    VERSION,
    Broke,
    Inbound,
    Outbound,
    Reply,
    ToBoard,
)

# Plain integers, because pyzmq's flag enums cost more to test than a message costs to send.
NOBLOCK, SNDMORE = int(zmq.NOBLOCK), int(zmq.SNDMORE)
_WAIT_STEP = 20  # milliseconds that a wait is rounded up to, so that its timeout seldom changes
_UNINVITED = "The blackboard refused the invitation: it is unknown or revoked."

CurveKey = Annotated[str, Meta(pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}$")]  # in Z85


class Invitation(Struct, frozen=True):
    """Admits one agent from another host."""

    name: str
    address: Annotated[str, Meta(pattern=r"^tcp://([\w.-]+|\[[\w:.%]+\]):\d{1,5}$")]
    server_key: CurveKey
    public_key: CurveKey
    secret_key: CurveKey

    def __repr__(self) -> str:
        return f"Invitation({self.name!r}, {self.address!r})"


class Link:
    """It connects, and reconnects, by itself; the board need not be up yet."""

    def __init__(self, to: str | Invitation) -> None:
        self._context = zmq.Context()
        self._socket = socket = self._context.socket(zmq.DEALER)
        # Unguessable, and kept across reconnections: the board knows a member by it.
        socket.routing_id = os.urandom(16).hex().encode()
        socket.linger = 0
        # A local board is usually about to start, and every wait here adds to the start-up.
        socket.reconnect_ivl = 5  # milliseconds, like the other times of a socket
        socket.reconnect_ivl_max = 10 if isinstance(to, str) else 500
        self._address = to if isinstance(to, str) else to.address
        self._monitor: zmq.Socket[bytes] | None = None
        self._timeout = -1
        if isinstance(to, Invitation):
            socket.curve_serverkey = to.server_key.encode()
            socket.curve_publickey = to.public_key.encode()
            socket.curve_secretkey = to.secret_key.encode()
            socket.ipv6 = "[" in to.address
            # A cut cable sends no reset, and TCP's own retries back off to minutes.
            socket.heartbeat_ivl, socket.heartbeat_timeout = 2_000, 15_000
            socket.connect_timeout = 3_000
            events = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_DISCONNECTED
            self._monitor = socket.get_monitor_socket(events)
        socket.connect(self._address)

    def exchange(self, peer: Peer, patience: float) -> None:
        """Send what the peer has to say, and hand it the next message within `patience` seconds.

        With no time to wait, it gets all that has arrived, and then the time.
        """
        self.send(peer)
        wait = min(patience, peer.due - time.monotonic())
        if wait > 0:
            self._receive(peer, _WAIT_STEP * math.ceil(wait * 1000 / _WAIT_STEP))
        else:
            while self._receive(peer, 0):
                pass
            peer.tick(time.monotonic())
        self.send(peer)

    def send(self, peer: Peer) -> None:
        for message in peer.outbox:
            try:
                self._socket.send(_encoded(message), NOBLOCK)
            except zmq.Again:  # the queue is full; whatever matters is sent again
                break
        peer.outbox.clear()

    def close(self) -> None:
        self._context.destroy()

    def __enter__(self) -> "Link":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, peer: Peer, milliseconds: int) -> bool:
        """A timeout on the socket costs half the system calls of a poll and a read."""
        if milliseconds != self._timeout:
            self._timeout = self._socket.rcvtimeo = milliseconds
        try:
            arrived = decode(self._socket.recv(), Outbound)
        except zmq.Again:
            self._reconnect()
            return False
        except Malformed as error:
            raise LteamError(f"The blackboard speaks another protocol: {error}") from None
        peer.receive(arrived.message)
        return True

    def _reconnect(self) -> None:
        """ZeroMQ gives up for good on a port that answers in another protocol, as a proxy may."""
        events = set()
        while self._monitor is not None and self._monitor.poll(0):
            # pyzmq's own parser imports asyncio, which would slow every start.
            events.add(int.from_bytes(self._monitor.recv_multipart()[0][:2], sys.byteorder))
        if zmq.EVENT_HANDSHAKE_FAILED_AUTH in events:
            raise LteamError(_UNINVITED) from None
        if events:
            with suppress(zmq.ZMQError):  # it may have forgotten the address already
                self._socket.disconnect(self._address)
            self._socket.connect(self._address)


def _encoded(message: ToBoard) -> bytes:
    data = encode(Inbound(VERSION, message))
    if len(data) <= MAX_MESSAGE_BYTES:  # ZeroMQ would drop a longer one without a word
        return data
    excess = f"is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB"
    if isinstance(message, Reply):
        return _encoded(Reply(message.key, Broke(f"its reply {excess}")))
    raise LteamError(f"A message to the blackboard {excess}.")

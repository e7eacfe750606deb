"""Acknowledged writes a second from seven client processes: ours, bare pyzmq, and mango-agents."""

import asyncio
import multiprocessing
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import msgpack
import zmq

from lteam.deploy import Client
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Level, Run

CLIENTS = 7
PAYLOAD = "x" * 300
FORK = multiprocessing.get_context("fork")


def ours(folder: Path, writes: int) -> float:
    def client(together: Barrier) -> None:
        with Client(folder) as board:
            board.overview()
            together.wait()
            for _ in range(writes):
                board.post(Run(PAYLOAD, []))
            together.wait()

    command = [sys.executable, "-m", "lteam.deploy", "blackboard", "--dir", str(folder)]
    with subprocess.Popen(command) as server:
        try:
            rate = _rate(client, writes)
        finally:
            server.terminate()
    logged = sum(1 for _ in Reader(folder / "log", level=Level.RESULTS))
    assert logged == CLIENTS * writes, "every acknowledged write is in the log, once"
    return rate


def bare(folder: Path, writes: int) -> float:
    address = f"ipc://{folder}/bare.sock"

    def serve() -> None:
        router, board = zmq.Context().socket(zmq.ROUTER), {}
        router.bind(address)
        while True:
            route, data = router.recv_multipart()
            message = msgpack.unpackb(data)
            board[route] = message["value"]
            router.send_multipart([route, msgpack.packb({"ack": message["number"]})])

    def client(together: Barrier) -> None:
        dealer = zmq.Context().socket(zmq.DEALER)
        dealer.connect(address)
        for number in range(-1, writes):
            if number == 0:
                together.wait()
            dealer.send(msgpack.packb({"number": number, "value": PAYLOAD}))
            assert msgpack.unpackb(dealer.recv())["ack"] == number
        together.wait()

    return _beside(serve, client, writes)


def mango_agents(folder: Path, writes: int) -> float:
    import mango

    with socket.create_server(("127.0.0.1", 0)) as probe:
        home = probe.getsockname()

    class Board(mango.Agent):  # type: ignore[misc]
        def handle_message(self, content: Any, meta: Any) -> None:
            self.latest = content["value"]
            self.schedule_instant_message({"ack": content["number"]}, mango.sender_addr(meta))

    class Writer(mango.Agent):  # type: ignore[misc]
        acks: "asyncio.Queue[Any]"

        def handle_message(self, content: Any, meta: Any) -> None:
            self.acks.put_nowait(content["ack"])

    async def serve() -> None:
        container = mango.create_tcp_container(home)
        container.register(Board(), "board")
        async with mango.activate(container):
            await asyncio.Event().wait()

    async def client(together: Barrier) -> None:
        await asyncio.sleep(1)  # mango drops what is sent before its peer listens
        container = mango.create_tcp_container(("127.0.0.1", 0), auto_port=True)
        writer = container.register(Writer())
        writer.acks = asyncio.Queue()
        async with mango.activate(container):
            for number in range(-1, writes):
                if number == 0:
                    together.wait()
                message = {"number": number, "value": PAYLOAD}
                await writer.send_message(message, mango.addr(home, "board"))
                assert await writer.acks.get() == number
            together.wait()

    return _beside(lambda: asyncio.run(serve()), lambda met: asyncio.run(client(met)), writes)


def _beside(serve: Callable[[], None], client: Callable[[Barrier], None], writes: int) -> float:
    server = FORK.Process(target=serve, daemon=True)
    server.start()
    try:
        return _rate(client, writes)
    finally:
        server.kill()


def _rate(client: Callable[[Barrier], None], writes: int) -> float:
    together = FORK.Barrier(CLIENTS + 1, timeout=120)
    clients = [FORK.Process(target=client, args=[together], daemon=True) for _ in range(CLIENTS)]
    for process in clients:
        process.start()
    together.wait()
    start = time.perf_counter()
    together.wait()
    seconds = time.perf_counter() - start
    for process in clients:
        process.join()
    return CLIENTS * writes / seconds

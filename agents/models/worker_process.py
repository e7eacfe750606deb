"""One worker process, as its pool sees it."""

import contextlib
import os
import shutil
import signal
import socket
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from lteam.agents.models.adapters.failures import ending
from lteam.agents.models.fork_server import ForkServer, socket_pair
from lteam.agents.models.worker.call_folders import kept_in
from lteam.agents.spec import AgentSpec
from lteam.protocol.errors import LteamError


def setup(
    spec: AgentSpec, describe: bool = False, scratch: str = "", kept: str = ""
) -> dict[str, Any]:
    """What a worker is told. With `describe`, it also reports the model's variables."""
    own = spec.declaration
    told: dict[str, Any] = msgspec.to_builtins(msgspec.structs.replace(spec, catalogs={}))
    del told["declaration"]
    return told | {
        "catalogs": spec.catalogs,
        "inputs": own.inputs,
        "outputs": own.outputs,
        "readings": own.readings,
        "withheld": [name for name in own.inputs if spec.model and not spec.model.takes(name)],
        "describe": describe,
        "scratch": scratch,
        "kept": kept,
    }


class WorkerProcess:
    """Its pipes. Nothing here blocks: the pool polls `requests`, and `bell` for news of replies."""

    def __init__(
        self, fork_server: ForkServer, spec: AgentSpec, output: Path, describe: bool
    ) -> None:
        its_requests, self.requests = os.pipe()
        self._replies, its_replies = os.pipe()
        self.bell, its_bell = os.pipe()
        self._lifeline, its_lifeline = socket_pair()
        its_ends = (its_lifeline.detach(), its_requests, its_replies, its_bell)
        self._scratch = str(Path(tempfile.gettempdir(), f"lteam-{os.urandom(12).hex()}"))
        self._lifeline.sendall(os.fsencode(f"{output.absolute()}\0{self._scratch}"))
        self._python = fork_server.python
        self._told = b""  # by the guard: its id and then, unless it is killed, how the worker ended
        try:
            with contextlib.ExitStack() as handed_over:
                for end in its_ends:
                    handed_over.callback(os.close, end)
                fork_server.fork(its_ends)
        except LteamError as error:
            self.end()
            raise LteamError(f"agent {spec.declaration.name!r} {error}") from None
        for end in (self.requests, self._replies, self.bell):
            os.set_blocking(end, False)
        self.unsent, self._unread = bytearray(), b""
        self.send(setup(spec, describe, self._scratch, kept_in(str(output.absolute()))))

    def send(self, request: object) -> bool:
        """False if the worker is known to have ended before this."""
        self.unsent += msgspec.json.encode(request) + b"\n"
        return self.flush()

    def flush(self) -> bool:
        try:
            del self.unsent[: os.write(self.requests, self.unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent.clear()
            return False
        return True

    def receive(self, rang: bool) -> tuple[list[bytes], bool]:
        """The whole lines that have come, and whether the worker has ended."""
        ended = not os.read(self.bell, 1 << 16) if rang else self._guard_ended(socket.MSG_DONTWAIT)
        try:
            self._unread += os.read(self._replies, 1 << 20)
        except BlockingIOError:
            return [], ended
        *lines, self._unread = self._unread.split(b"\n")
        return lines, ended

    def dismiss(self) -> None:
        """Let an idle worker end by itself, so that its model can tidy up."""
        if self.requests >= 0:
            os.close(self.requests)
            self.requests = -1

    def terminate(self, failed: bool = False) -> None:
        """Have the guard end the worker and its descendants, which may take a few seconds.

        If the call in hand has `failed`, its folder is kept.
        """
        with contextlib.suppress(OSError):
            self._lifeline.sendall(b"!" * failed)
            self._lifeline.shutdown(socket.SHUT_WR)

    def end(self) -> str:
        """Terminate the worker, wait for that, and say how it ended."""
        self.terminate()
        self.dismiss()
        self._guard_ended()
        self._lifeline.close()
        os.close(self._replies)
        os.close(self.bell)
        match list(map(int, self._told.split())):
            case [_, status]:
                return ending(status)
            case [guard]:  # it was killed, so its work is left to us
                with contextlib.suppress(OSError):
                    os.killpg(guard, signal.SIGKILL)
        shutil.rmtree(self._scratch, ignore_errors=True)
        return ending(-signal.SIGKILL) if self._told else f"never began: {self._python} ended"

    def _guard_ended(self, flags: int = 0) -> bool:
        try:
            while told := self._lifeline.recv(64, flags):
                self._told += told
        except BlockingIOError:
            return False
        except ConnectionResetError:  # it never read its paths
            pass
        return True

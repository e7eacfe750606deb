"""One worker process, as its pool sees it."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from lteam.agents.models.worker.failures import ending
from lteam.agents.spec import AgentSpec, Executable, Function
from lteam.protocol.errors import LteamError

START = Path(__file__).parent / "worker" / "start.py"


def setup(spec: AgentSpec, describe: bool = False, scratch: str | None = None) -> dict[str, Any]:
    """What a worker is told. With `describe`, it only reports the function's arguments."""
    own = spec.declaration
    passed = spec.model.arguments if isinstance(spec.model, Function) else own.inputs
    told: dict[str, Any] = msgspec.to_builtins(msgspec.structs.replace(spec, catalogs={}))
    del told["declaration"]
    return told | {
        "catalogs": spec.catalogs,
        "inputs": own.inputs,
        "outputs": own.outputs,
        "readings": own.readings,
        "withheld": [name for name in own.inputs if name not in passed],
        "describe": describe,
        "scratch": scratch,
    }


class WorkerProcess:
    """Nothing here waits for the model: the pool polls `bell` and `requests`."""

    def __init__(self, spec: AgentSpec, output: Path, describe: bool = False) -> None:
        its_requests, self.requests = os.pipe()
        self._replies, its_replies = os.pipe()
        self.bell, its_bell = os.pipe()
        its_ends = (its_requests, its_replies, its_bell)
        self._scratch = tempfile.mkdtemp(prefix="lteam-") if type(spec.model) is Executable else ""
        python = spec.python or sys.executable
        try:
            self._process = subprocess.Popen(
                [python, START, *map(str, its_ends), output.absolute(), self._scratch],
                stdin=subprocess.PIPE,  # the lifeline
                stdout=subprocess.DEVNULL,
                pass_fds=its_ends,
                cwd=spec.folder or None,
                start_new_session=True,
            )
        except OSError as error:
            os.close(self.requests)
            self._release()
            name = spec.declaration.name
            raise LteamError(f"agent {name!r} cannot start {python}: {error}") from None
        finally:
            for end in its_ends:
                os.close(end)
        for end in (self.requests, self._replies, self.bell):
            os.set_blocking(end, False)
        self.unsent, self._unread = b"", b""
        self.send(setup(spec, describe, self._scratch or None))

    def send(self, request: object) -> bool:
        """False if the worker is known to have ended before this."""
        self.unsent += msgspec.json.encode(request) + b"\n"
        return self.flush()

    def flush(self) -> bool:
        try:
            self.unsent = self.unsent[os.write(self.requests, self.unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent = b""
            return False
        return True

    def receive(self, rang: bool) -> tuple[list[bytes], bool]:
        """The whole lines that have come, and whether the worker has ended."""
        ended = not os.read(self.bell, 1 << 16) if rang else self._process.poll() is not None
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

    def end(self) -> str:
        """End the worker and its descendants, and say how it ended."""
        self.dismiss()
        assert self._process.stdin
        self._process.stdin.close()
        status = self._process.wait()
        if status < 0:  # the guard itself was killed, so its work is left to us
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._release()
        return ending(128 - status if 128 < status < 128 + signal.NSIG else status)

    def _release(self) -> None:
        os.close(self._replies)
        os.close(self.bell)
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

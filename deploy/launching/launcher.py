"""Starting a cluster's supervisor, passing on what it prints, and ending it."""

import logging
import math
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from msgspec import msgpack

from lteam.deploy.launching import supervisor
from lteam.deploy.launching.forking import Fork
from lteam.deploy.launching.launch import FATAL, FATAL_STATUS, Launch
from lteam.deploy.teamfile.team import Team
from lteam.protocol.errors import ClusterError, LteamError
from lteam.protocol.wire.messages import MAX_AGENTS
from lteam.protocol.workspace import Workspace

log = logging.getLogger("lteam")

_RESTARTS = 50  # of the supervisor itself
_GRACE = 5.0  # seconds to end by itself, and again after SIGTERM


class Launcher:
    """The supervisor is a fresh interpreter, so it can fork whatever this process holds.

    Our own commands hold no threads or sockets yet, and save that start by forking it too.
    """

    def __init__(
        self, workspace: Workspace, team: Team, listen: str, detached: bool, fork: bool
    ) -> None:
        if len(team.team_spec.agents) > MAX_AGENTS:
            raise LteamError(f"The team is over the limit of {MAX_AGENTS:,} agents.")
        self._launch = Launch(
            str(workspace), listen, team.team_spec, team.agents, team.digests, detached
        )
        _fill_standard_streams()
        self._lock = workspace.lock()
        if detached:
            path = workspace.output / "cluster.txt"
            self._output = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_TRUNC, 0o600)
            os.write(self._output, b"\n")  # fails now on a full disk, and else reserves a block
            self._output_reader = os.open(path, os.O_RDONLY)
        else:  # a file could not say that the disk is full
            self._output_reader, self._output = os.pipe()
            os.set_blocking(self._output_reader, False)
        self._fatal: list[str] = []
        self._restarts = 0
        # Converting units loads numpy, and with it the threads that `load_numpy` would forbid.
        self._process = self._spawn(fork and "numpy" not in sys.modules)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def check(self) -> None:
        """Pass on the cluster's notices, and raise if it has stopped."""
        status = self._process.poll()
        self._read_output()
        if status is None:
            return
        if status < 0 and self._restarts < _RESTARTS:
            log.warning("The supervisor was killed. Restarting the cluster.")
            self._restarts += 1
            self._close_stdin()
            self._process = self._spawn()
            return
        reason = "\n".join(self._fatal).removeprefix(FATAL).partition(f"\n{FATAL}")[0]
        error = LteamError if status == FATAL_STATUS else ClusterError
        raise error(reason or "The cluster was stopped.")

    def stop(self, politely: bool) -> None:
        """Wait for the cluster to end; unless it is already shutting down, make it."""
        for patience, number in ((_GRACE * politely, signal.SIGTERM), (_GRACE, signal.SIGKILL)):
            self._wait(patience)
            self._process.send_signal(number)
        self._wait(math.inf)
        self.release()

    def release(self) -> None:
        self._close_stdin()
        os.close(self._output_reader)
        os.close(self._output)
        self._lock.close()

    def _wait(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while self.running and time.monotonic() < deadline:
            time.sleep(0.001)  # `Popen.wait` would oversleep by up to 50 ms

    def _spawn(self, fork: bool = False) -> subprocess.Popen[bytes] | Fork:
        process: subprocess.Popen[bytes] | Fork
        if fork:
            process = Fork(supervisor.main, self._output, self._lock.fileno())
        else:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", supervisor.__name__],
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[self._lock.fileno()],
                start_new_session=True,  # Ctrl-C is for this process to handle
            )
        # Its standard input brings the launch, and then its closing ends the cluster.
        assert process.stdin is not None
        launch = msgpack.encode(self._launch)
        with suppress(BrokenPipeError):  # `check` will tell why
            process.stdin.write(len(launch).to_bytes(8) + launch)
            process.stdin.flush()
        return process

    def _close_stdin(self) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def _read_output(self) -> None:
        said = b""
        with suppress(BlockingIOError):
            said = os.read(self._output_reader, 2**20)
        for line in said.decode(errors="replace").splitlines():
            if self._fatal or line.startswith(FATAL):
                self._fatal.append(line)
            elif line:
                log.warning("%s", line)


def _fill_standard_streams() -> None:
    """The lock would take the number of a closed one, and the supervisor would then lose it."""
    while (spare := os.open(os.devnull, os.O_RDWR)) < 3:
        pass
    os.close(spare)

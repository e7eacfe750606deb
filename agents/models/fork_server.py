"""An interpreter from which workers are forked. Starting one for each takes three times as long."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from lteam.agents.spec import AgentSpec
from lteam.protocol.errors import LteamError

SCRIPT = Path(__file__).parent / "worker" / "fork_server.py"


def socket_pair() -> tuple[socket.socket, socket.socket]:
    """Both ends block, whatever default timeout the user's program has set."""
    ends = socket.socketpair()
    for end in ends:
        end.setblocking(True)
    return ends


class ForkServer:
    """Processes that are forked from its owner can use it too. It ends when all have closed it."""

    def __init__(self, spec: AgentSpec) -> None:
        """It serves any agent of the same team that has the same `python`."""
        self._folder = spec.folder or None
        self._environment = {k: v for k, v in os.environ.items() if k not in spec.unset}
        self.python = spec.python or sys.executable
        self._process: subprocess.Popen[bytes] | None = None
        with suppress(LteamError):  # `fork` will say so, to an agent that needs this Python
            self._start()

    def fork(self, files: Sequence[int]) -> None:
        try:
            socket.send_fds(self._socket, [b"."], files)
        except OSError:  # it was killed, or never started
            self.close()
            self._start()
            with suppress(ConnectionError):  # the files then close, as if the worker had died
                socket.send_fds(self._socket, [b"."], files)

    def close(self) -> None:
        self._socket.close()
        if self._process and self._owner == os.getpid():
            self._process.wait()

    def _start(self) -> None:
        self._owner = os.getpid()
        self._socket, its_end = socket_pair()
        # Files on their way count against the user's limit on open ones, so few may queue up.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        try:
            self._process = subprocess.Popen(
                [self.python, SCRIPT],
                stdin=its_end.fileno(),
                stdout=subprocess.DEVNULL,
                cwd=self._folder,
                env=self._environment,
                start_new_session=True,
            )
        except OSError as error:
            self._socket.close()
            raise LteamError(f"cannot start {self.python}: {error}") from None
        finally:
            its_end.close()


@contextmanager
def fork_servers(specs: Iterable[AgentSpec]) -> Iterator[dict[str, ForkServer]]:
    """One for each `python` of a team's agents."""
    with ExitStack() as stack:
        users = {spec.python: spec for spec in specs}
        yield {
            python: stack.enter_context(closing(ForkServer(one))) for python, one in users.items()
        }

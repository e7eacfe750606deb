"""The parent of a cluster's processes. It restarts those that die, and leaves none behind.

They are forked, which is several times faster than starting an interpreter for each and lets them
share memory. That is safe because the supervisor has no threads and no ZeroMQ sockets.
"""

import logging
import math
import os
import select
import signal
import sys
import threading
import time
import traceback
from bisect import insort
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn

from msgspec import msgpack

from lteam.agents.models.fork_server import ForkServer, fork_servers
from lteam.deploy.launching.launch import FATAL, FATAL_STATUS, Launch
from lteam.deploy.launching.loading import load_numpy, long_lived
from lteam.protocol.errors import RESUME, LteamError
from lteam.protocol.wire.messages import MANAGER, MEDIATOR
from lteam.protocol.workspace import WATCH_INTERVAL, Workspace

log = logging.getLogger("lteam")

BOARD = "blackboard"
_SHORT_LIFE = 1.0  # seconds
_SHORT_LIVES = 10  # in a row, after which a process is given up
_DEATHS, _DEATHS_WITHIN = 50, 600.0  # the same, however long it lives each time
_FIRST_DELAY, _LONGEST_DELAY = 0.025, 1.0  # seconds before a restart
_GRACE = 1.5  # seconds to end by itself, and again after SIGTERM


@dataclass
class Child:
    name: str
    main: Callable[[], None]
    born: float = 0.0
    short_lives: int = 0
    deaths: deque[float] = field(default_factory=partial(deque[float], maxlen=_DEATHS))


def supervise(launch: Launch, lifeline: int | None = None) -> int:
    """Run until the board shuts down or `lifeline` closes, and return the exit code."""
    supervisor = Supervisor(lifeline)
    with (
        Workspace(launch.workspace).watch() as check_workspace,
        fork_servers(launch.agents.values()) as started,  # they start while our own code loads
    ):
        try:
            for child in _children(launch, started):
                supervisor.start(child)
            return supervisor.watch(check_workspace)
        finally:
            supervisor.stop()


def _children(launch: Launch, by_python: dict[str, ForkServer]) -> Iterator[Child]:
    """Each starts as soon as its own code is loaded, and shares all that was loaded before."""
    workspace = Workspace(launch.workspace)
    with long_lived():
        from lteam.blackboard.server import serve
    yield Child(BOARD, partial(serve, workspace, launch.listen, launch.team_spec, launch.id))

    with long_lived():
        load_numpy()
        from lteam.agents.process import preload, run_agent, run_mediator

        preload(launch.team_spec)
    if launch.team_spec:
        for name, spec in launch.agents.items():
            places = workspace.address, workspace, by_python[spec.python]
            yield Child(name, partial(run_agent, spec, launch.team_spec, launch.files, *places))
    yield Child(MEDIATOR, partial(run_mediator, workspace.address))
    if launch.manager:
        with long_lived():
            from lteam.orgmanager.process import run_manager

        yield Child(MANAGER, partial(run_manager, workspace))


class Supervisor:
    def __init__(self, lifeline: int | None) -> None:
        self.lifeline = lifeline
        self.running: dict[int, Child] = {}
        self.restarts: list[tuple[float, Child]] = []  # each with its time, the soonest first
        # Children end when this pipe closes, however it does.
        self._alive_read, self._alive_write = os.pipe()
        self._wakeup_read, self._wakeup_write = os.pipe()
        os.set_blocking(self._wakeup_write, False)
        signal.set_wakeup_fd(self._wakeup_write, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    def start(self, child: Child) -> None:
        child.born = time.monotonic()
        # Until the child has its own handlers, a signal would run the supervisor's code in it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGINT})
        if pid := os.fork():
            self.running[pid] = child
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        else:
            self._become(child)

    def watch(self, check_workspace: Callable[[], None]) -> int:
        deadline = math.inf
        while time.monotonic() < deadline:
            check_workspace()
            for child, status in self._reap():
                if status == FATAL_STATUS:
                    return status
                if status == 0 and child.name == BOARD:
                    self._await_exits()
                    return status
                if status == 0 and child.name == MEDIATOR:
                    # The board has said goodbye. It must not hold the workspace if it fails to end.
                    deadline = time.monotonic() + 2 * _GRACE
                if status and not self._plan_restart(child, status):
                    return 1
            if self.lifeline in self._sleep(self._restart_due(), self.lifeline):
                break
        return 0

    def stop(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for number in (signal.SIGTERM, signal.SIGKILL):
            for pid in self.running:
                os.kill(pid, number)
            self._await_exits()

    def _become(self, child: Child) -> NoReturn:
        status = 1
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, _exit_quietly)
            os.setsid()  # Ctrl-C at a terminal is for the supervisor alone
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
            for end in (self._alive_write, self._wakeup_read, self._wakeup_write):
                os.close(end)
            threading.Thread(target=self._die_with_parent, daemon=True).start()
            child.main()
            status = 0
        except LteamError as error:
            print(f"{FATAL}{error}", file=sys.stderr)
            status = FATAL_STATUS
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else 1
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)

    def _die_with_parent(self) -> None:
        os.read(self._alive_read, 1)
        os._exit(1)

    def _plan_restart(self, child: Child, status: int) -> bool:
        now = time.monotonic()
        how = f"exited with status {status}"
        if status < 0:
            how = f"was killed ({signal.strsignal(-status)})"
        child.short_lives = child.short_lives + 1 if now - child.born < _SHORT_LIFE else 0
        child.deaths.append(now)
        often = len(child.deaths) == _DEATHS and now - child.deaths[0] < _DEATHS_WITHIN
        if often or child.short_lives >= _SHORT_LIVES:
            print(f"{FATAL}{child.name!r} keeps dying; last it {how}. {RESUME}", file=sys.stderr)
            return False
        log.warning("%r %s. Restarting it.", child.name, how)
        delay = min(_FIRST_DELAY * 2**child.short_lives, _LONGEST_DELAY)
        insort(self.restarts, (now + delay, child), key=lambda restart: restart[0])
        return True

    def _restart_due(self) -> float:
        """Start those whose time has come, and return how long there is to sleep."""
        while self.restarts:
            if (wait := self.restarts[0][0] - time.monotonic()) > 0:
                return wait
            self.start(self.restarts.pop(0)[1])
        return WATCH_INTERVAL

    def _reap(self) -> Iterator[tuple[Child, int]]:
        for pid in list(self.running):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                yield self.running.pop(pid), os.waitstatus_to_exitcode(status)

    def _await_exits(self) -> None:
        deadline = time.monotonic() + _GRACE
        while list(self._reap()) or (self.running and time.monotonic() < deadline):
            if self.running:
                self._sleep(max(0, deadline - time.monotonic()))

    def _sleep(self, seconds: float, also: int | None = None) -> list[int]:
        ready, _, _ = select.select(
            [self._wakeup_read] + ([] if also is None else [also]), [], [], seconds
        )
        if self._wakeup_read in ready:
            os.read(self._wakeup_read, 4096)
        return ready


def _exit_quietly(number: int, _: object) -> NoReturn:
    """Python prints an exit that strikes in some places, such as within an import, as an error."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    sys.exit(128 + number)


def main() -> int:
    """Supervise the cluster that the launcher describes on standard input."""
    lifeline = os.fdopen(0, "rb")
    size = int.from_bytes(lifeline.read(8))
    if not size:  # the launcher ended before it could say anything
        return 0
    launch = msgpack.decode(lifeline.read(size), type=Launch)
    try:
        return supervise(launch, None if launch.detached else lifeline.fileno())
    except LteamError as error:
        print(f"{FATAL}{error}", file=sys.stderr)
        return FATAL_STATUS


if __name__ == "__main__":
    os._exit(main())

"""The parent of a worker. It sees that neither the worker nor its children outlive the pool."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import sys
import time
from importlib import import_module

from .call_folders import keep_calls, kept_in

OUTPUT_CAP = 1 << 20  # bytes in an agent's output file
GRACE = 3.0  # seconds from SIGTERM to SIGKILL
LAST_MOMENT = 0.5  # more of them, for a worker whose programs have used them up


def split(requests: int, output: str, scratch: str) -> int:
    """Fork, and become the guard. It returns only in the worker, with the pipe to print to."""
    _tell(os.getpid())
    printed, prints = os.pipe()
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGCHLD])  # until the guard listens
    if worker := os.fork():
        os.close(requests)
        status, failed = _guard(worker, printed, output)
        if os.path.exists(scratch):
            if failed:
                keep_calls(scratch, kept_in(output))
            import_module("shutil").rmtree(scratch, ignore_errors=True)
        _tell(status)
        os._exit(0)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    return prints


def _tell(number: int) -> None:
    with contextlib.suppress(OSError):  # the pool may have died
        os.write(0, b"%d " % number)


def _guard(worker: int, printed: int, output: str) -> tuple[int, bool]:
    """Keep what the worker prints until it ends, or the pool does. Then end all that is left.

    This is a process of its own because a model can hold the GIL for ever. The pool holds the
    other end of our standard input, which closes however the pool's process dies. The pool
    first sends a byte if the call in hand has failed. That is returned, with the worker's status.
    """
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    adopts = False
    if sys.platform == "linux":  # PR_SET_CHILD_SUBREAPER: orphans stay our descendants
        with contextlib.suppress(ImportError):
            adopts = not import_module("ctypes").CDLL(None).prctl(36, 1, 0, 0, 0)
    statuses: dict[int, int] = {}
    failed = True
    while worker not in statuses:
        ready = select.select([0, woken, printed], [], [])[0]
        if 0 in ready or (woken in ready and set(os.read(woken, 4096)) != {signal.SIGCHLD}):
            failed = 0 in ready and _told_of_failure()
            break
        if printed in ready:
            _keep(os.read(printed, 1 << 16), output)
        _reap(statuses)

    def left() -> bool:
        # One that adopts orphans need not search for descendants: it has children while any live.
        return _reap(statuses) or (not adopts and bool(_descendants()))

    if left():
        _signal_all(signal.SIGTERM)  # only once, to spare what a wrapper runs to cancel its job
    deadline = time.monotonic() + GRACE + LAST_MOMENT
    while left() and time.monotonic() < deadline:
        for pipe in select.select([woken, printed], [], [], 0.05)[0]:
            chunk = os.read(pipe, 1 << 16)
            if pipe == printed:
                _keep(chunk, output)
    deadline = time.monotonic() + 2
    while left() and time.monotonic() < deadline:
        _signal_all(signal.SIGKILL)
        time.sleep(0.002)
    if select.select([printed], [], [], 0)[0]:
        _keep(os.read(printed, 1 << 16), output)
    status = statuses.get(worker, signal.SIGKILL)
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status), failed


def _told_of_failure() -> bool:
    try:
        return bool(os.read(0, 1))
    except OSError:  # the pool has died
        return False


def _signal_all(number: int) -> None:
    """Parents first, so that none takes the end of its child for the end of the work."""
    for pid in _descendants():
        with contextlib.suppress(OSError):
            os.kill(pid, number)


def _reap(statuses: dict[int, int]) -> bool:
    """Note the children that have ended, and say whether any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[ended[0]] = ended[1]
    except ChildProcessError:
        return False
    return True


def _keep(chunk: bytes, output: str) -> None:
    # A full disk must not take the guard away.
    with contextlib.suppress(OSError), open(output, "a+b", buffering=0) as file:
        if file.tell() + len(chunk) > OUTPUT_CAP:
            file.seek(-OUTPUT_CAP // 4, os.SEEK_END)
            chunk = b"[earlier output was dropped]\n" + file.read() + chunk
            file.truncate(0)
        file.write(chunk)


def _descendants() -> list[int]:
    """Those below this process or in its session, whatever their groups. Parents come first."""
    me, parents = os.getpid(), {}
    if sys.platform == "linux":
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
                parents[int(name)] = int(file.read().rpartition(b")")[2].split()[1])
    else:
        listed = import_module("subprocess").check_output(["ps", "-Ao", "pid=,ppid="]).split()
        parents = dict(zip(map(int, listed[::2]), map(int, listed[1::2])))
    sessions = {}
    for pid in parents:
        with contextlib.suppress(OSError):
            sessions[pid] = os.getsid(pid)
    found = {me: None}
    while more := [p for p in sessions if parents[p] in found and p not in found] or [
        p for p in sessions if sessions[p] == me and p not in found
    ]:
        found.update(dict.fromkeys(more))
    return list(found)[1:]

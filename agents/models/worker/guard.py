"""The script that starts a worker, and sees that neither it nor its children outlive the pool."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import sys
import time
from importlib import import_module

OUTPUT_CAP = 1 << 20  # bytes in an agent's output file


def guard(worker: int, printed: int, output: str) -> int:
    """Keep what the worker prints until it ends, or the pool does. Then end all that is left.

    This is a process of its own because a model can hold the GIL for ever. The pool holds the
    other end of our standard input, which closes however the pool's process dies.
    """
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    if sys.platform == "linux":  # PR_SET_CHILD_SUBREAPER: orphans stay our descendants
        with contextlib.suppress(ImportError):
            import_module("ctypes").CDLL(None).prctl(36, 1, 0, 0, 0)
    statuses: dict[int, int] = {}
    while worker not in statuses:
        ready = select.select([0, woken, printed], [], [])[0]
        if 0 in ready or (woken in ready and set(os.read(woken, 4096)) != {signal.SIGCHLD}):
            break
        if printed in ready:
            _keep(os.read(printed, 1 << 16), output)
        _reap(statuses)
    deadline = time.monotonic() + 2
    while (doomed := _descendants()) and time.monotonic() < deadline:
        for pid in doomed:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.002)
        _reap(statuses)
    if select.select([printed], [], [], 0)[0]:
        _keep(os.read(printed, 1 << 16), output)
    status = statuses.get(worker, signal.SIGKILL)
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _reap(statuses: dict[int, int]) -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[ended[0]] = ended[1]


def _keep(chunk: bytes, output: str) -> None:
    # A full disk must not take the guard away.
    with contextlib.suppress(OSError), open(output, "a+b", buffering=0) as file:
        if file.tell() + len(chunk) > OUTPUT_CAP:
            file.seek(-OUTPUT_CAP // 4, os.SEEK_END)
            chunk = b"[earlier output was dropped]\n" + file.read() + chunk
            file.truncate(0)
        file.write(chunk)


def _descendants() -> set[int]:
    """Those below this process or in its session, whatever groups they have moved to."""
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
    found = {me}
    while more := {p for p in sessions if sessions[p] == me or parents[p] in found} - found:
        found |= more
    return found - {me}


def main() -> None:
    (requests, replies, bell), (output, scratch) = map(int, sys.argv[1:4]), sys.argv[4:6]
    printed, prints = os.pipe()
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGCHLD])  # until the guard listens
    if worker := os.fork():
        os.close(requests)
        status = guard(worker, printed, output)
        if scratch:
            import_module("shutil").rmtree(scratch, ignore_errors=True)
        os._exit(status)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for source, stream in ((os.open(os.devnull, os.O_RDONLY), 0), (prints, 1), (prints, 2)):
        os.dup2(source, stream)
    for pipe in (requests, replies, bell):
        os.set_inheritable(pipe, False)
    # By line, so that a crash loses none of it.
    sys.stdout = os.fdopen(1, "w", 1, "utf-8", "backslashreplace", closefd=False)
    import_module("faulthandler").enable()
    sys.argv[1:] = []
    # This folder becomes a package with a name that no file of the user's has.
    package = sys.modules["_lteam_worker"] = type(sys)("_lteam_worker")
    package.__path__ = [os.path.dirname(__file__)]
    sys.path[:] = [entry for entry in sys.path if entry not in package.__path__]
    with open(requests, "rb") as lines:
        import_module("_lteam_worker.server").Server(replies, bell).serve(lines)


if __name__ == "__main__":
    main()

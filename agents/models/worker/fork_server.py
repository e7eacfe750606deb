"""The script that forks a guard and a worker whenever a pool asks, and imports no model itself.

A request is one byte on standard input, with four files attached: the lifeline, and the worker's
three pipes. The lifeline brings two paths, and takes back the guard's id and then the worker's
exit status.
"""

import _socket  # `socket` would take names, such as `selectors`, that a user's file may have
import gc
import os
import signal
import sys
from importlib import import_module


def main() -> None:
    # The folder above becomes a package with a name that no file of the user's has.
    here = os.path.dirname(__file__)
    package = sys.modules["_lteam"] = type(sys)("_lteam")
    package.__path__ = [os.path.dirname(here)]
    sys.path[:] = [entry for entry in sys.path if entry != here]
    guard, server = import_module("_lteam.worker.guard"), import_module("_lteam.worker.server")
    gc.freeze()  # or each child would collect, and so copy, all that it shares
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that guards need no reaping

    lifeline, *pipes = _fork_on_request()
    os.setsid()
    output, scratch = map(os.fsdecode, os.read(lifeline, 1 << 16).split(b"\0"))
    os.dup2(lifeline, 0)
    os.close(lifeline)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    prints = guard.split(pipes[0], output, scratch)
    server.run(*pipes, prints)


def _fork_on_request() -> "list[int]":
    """It returns only in a child, with the files of one request."""
    pools = _socket.socket(fileno=os.dup(0))
    while attached := pools.recvmsg(1, _socket.CMSG_SPACE(4 * 4))[1]:
        files = memoryview(attached[0][2]).cast("i").tolist()
        if not os.fork():
            pools.close()
            return files
        for file in files:
            os.close(file)
    os._exit(0)


if __name__ == "__main__":
    main()

"""The script that a pool runs. It forks into a guard and a worker."""

import gc
import os
import signal
import sys
from importlib import import_module


def main() -> None:
    # This folder becomes a package with a name that no file of the user's has.
    package = sys.modules["_lteam_worker"] = type(sys)("_lteam_worker")
    package.__path__ = [os.path.dirname(__file__)]
    sys.path[:] = [entry for entry in sys.path if entry not in package.__path__]

    (requests, replies, bell), (output, scratch) = map(int, sys.argv[1:4]), sys.argv[4:6]
    printed, prints = os.pipe()
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGCHLD])  # until the guard listens
    if worker := os.fork():
        os.close(requests)
        status = import_module("_lteam_worker.guard").guard(worker, printed, output)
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
    server = import_module("_lteam_worker.server").Server(replies, bell)
    gc.freeze()  # or ending would collect, and so copy, all that it shares with the guard
    with open(requests, "rb") as lines:
        server.serve(lines)


if __name__ == "__main__":
    main()

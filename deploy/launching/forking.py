"""A child that is forked from this process, for a launcher that would otherwise use `Popen`."""

import os
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


class Fork:
    """It runs `main` in a session of its own, with a pipe as its standard input.

    It prints to `output`, and keeps no other file of this process but `kept`.
    """

    def __init__(self, main: Callable[[], int], output: int, kept: int) -> None:
        self._status: int | None = None
        # If it came to us ignored, the child would be reaped unseen, and its status lost.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        its_end, our_end = os.pipe()
        self.pid = os.fork()
        if self.pid:
            os.close(its_end)
            self.stdin = os.fdopen(our_end, "wb")
            return
        try:
            os.setsid()
            for source, stream in ((its_end, 0), (output, 1), (output, 2)):
                os.dup2(source, stream)
            _close_all_but({0, 1, 2, kept})
            os._exit(main())
        except SystemExit:
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def poll(self) -> int | None:
        if self._status is None:
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            self._status = os.waitstatus_to_exitcode(status) if ended else None
        return self._status

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)


def _close_all_but(kept: set[int]) -> None:
    """`os.closerange` may try every number up to the limit, which in a container can be 2**30."""
    for file in {int(path.name) for path in Path("/dev/fd").iterdir()} - kept:
        with suppress(OSError):  # the listing's own is closed already
            os.close(file)

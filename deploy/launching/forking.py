"""A child that is forked from this process, for a launcher that would otherwise use `Popen`."""

import os
import traceback
from collections.abc import Callable


class Fork:
    """It runs `main` in a session of its own, with a pipe as its standard input.

    It prints to `voice`, and keeps no other file of this process but `kept`.
    """

    def __init__(self, main: Callable[[], int], voice: int, kept: int) -> None:
        self._status: int | None = None
        its_end, our_end = os.pipe()
        self.pid = os.fork()
        if self.pid:
            os.close(its_end)
            self.stdin = os.fdopen(our_end, "wb")
            return
        try:
            os.setsid()
            for source, stream in ((its_end, 0), (voice, 1), (voice, 2)):
                os.dup2(source, stream)
            os.closerange(3, kept)
            os.closerange(kept + 1, os.sysconf("SC_OPEN_MAX"))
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

"""Ending a process that runs by itself, with no supervisor, when its workspace is gone."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from lteam.protocol.errors import LteamError
from lteam.protocol.workspace import WATCH_INTERVAL, Workspace


@contextmanager
def bound_to(workspace: Workspace) -> Iterator[None]:
    """The main thread is interrupted by the error, wherever it waits."""
    main, done = threading.get_ident(), threading.Event()
    with workspace.watch() as check:

        def watch() -> None:
            try:
                while not done.wait(WATCH_INTERVAL):
                    check()
            except LteamError:
                signal.pthread_kill(main, signal.SIGUSR1)

        signal.signal(signal.SIGUSR1, lambda *_: check())
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            done.set()

"""The page's data while a run goes on. It reads the log when it is asked, and only what is new."""

import json
import os
from contextlib import suppress

from lteam.deploy.reports.page.html_file import packed
from lteam.deploy.reports.page.log_view import LogView, Unfinished
from lteam.deploy.reports.page.problem_data import detail
from lteam.protocol.log.frames import Reader
from lteam.protocol.workspace import Workspace


class LiveReport:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.version = ""  # changes whenever anything on the page does
        self._created: float | None = None  # when its log began, which tells it from others
        self._view: LogView | None = None
        self._finished: dict[int, bytes] = {}
        self._unfinished: dict[int, Unfinished] = {}
        self._running = False

    def update(self) -> None:
        """After an error, or in a workspace that was made anew, it reads from the start."""
        view, self._view = self._view, None
        created = next((entry.time for entry in Reader(self.workspace.require().log)), None)
        if view is None or created != self._created:
            view, self._created, self._finished = LogView(self.workspace), created, {}
            self.version = ""
        for log in view.finished():
            problem = log.result.submitted.problem
            self._finished[problem] = packed({problem: detail(log)})
        self._running = _board_is_up(self.workspace)
        if (version := f"{created}-{view.seq}-{self._running:d}") != self.version:
            self._unfinished, self.version = view.unfinished(self._running), version
        self._view = view

    def summary(self) -> bytes:
        assert self._view is not None
        contents = self._view.summary.contents(self._view.learning, self._running)
        return packed(
            contents | {"log": self._created, "version": self.version, "up": self._running}
        )

    def problem(self, number: int) -> bytes | None:
        if number in self._unfinished:
            return packed({number: detail(*self._unfinished[number], running=self._running)})
        return self._finished.get(number)


def _board_is_up(workspace: Workspace) -> bool:
    """To try the workspace's lock, as `lteam status` does, could get in a cluster's way."""
    with suppress(OSError, ValueError):
        os.kill(json.loads(workspace.connection.read_bytes())["pid"], 0)
        return True
    return False

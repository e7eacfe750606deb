"""The progress bar of a run. It is shown on standard error, if that is a terminal."""

import os
import sys
from collections.abc import Sequence
from itertools import count

import click

from lteam.deploy.api.results import Result
from lteam.deploy.reports.result import explanation
from lteam.deploy.reports.result.call_times import usage_of
from lteam.deploy.reports.text.escaping import ERASE_LINE, plain
from lteam.deploy.reports.text.formatting import scored
from lteam.deploy.reports.text.terminal import columns
from lteam.protocol.wire.messages import Overview

_WIDTH = 20  # characters, between the brackets


class Progress:
    def __init__(self, ids: Sequence[str]) -> None:
        self.calls = 0  # of the finished problems
        self._total, self._ids = len(ids), set(ids)
        self._done = 0
        self._finished: set[int] = set()  # by their numbers in the workspace
        self._shown = False
        # Nobody knows how long one search will take. With no length, a mark goes to and fro.
        self._bar = click.progressbar(
            count(),
            length=self._total if self._total > 1 else None,
            bar_template="[%(bar)s] %(label)s",
            width=_WIDTH,
            empty_char=" ",
            update_min_steps=0,
            file=sys.stderr,
            color=False,  # or it would hide the cursor
        )

    def finish(self, result: Result) -> None:
        self.calls += result.calls
        self._done += 1
        self._finished.add(result.submitted.problem)

    def show(self, overview: Overview) -> None:
        if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
            return
        room = max(columns(sys.stderr) - _WIDTH - len("[] ") - 1, 0)
        self._bar.label = plain(self.label(overview))[:room]
        self._bar.update(self._done - self._bar.pos if self._total > 1 else 1)
        self._shown = True

    def erase(self) -> None:
        if self._shown:
            print(ERASE_LINE, end="", file=sys.stderr, flush=True)
            self._shown = False

    def label(self, overview: Overview) -> str:
        # The overview may be older than the last result, and may list other clients' problems.
        own = (one for one in overview.problems if one.id in self._ids)
        endings = [one.ending for one in own if one.ending and one.problem not in self._finished]
        team_spec = overview.team_spec
        calls = self.calls + sum(ending.calls for ending in endings)
        said = f"{self._done:,}/{self._total:,}, " if self._total > 1 else ""
        said += explanation.effort(calls, bool(team_spec and team_spec.goals))
        best = endings[0].design if endings else None
        if best and best.acceptable and team_spec:
            said += f", best {scored(team_spec, best.score)}"
        slowest_first = sorted(overview.usage.items(), key=lambda item: -item[1].seconds)
        return said + "".join(f"; {agent} {usage_of(usage)}" for agent, usage in slowest_first)

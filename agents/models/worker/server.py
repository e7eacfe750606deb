"""The worker's side of the pipes.

It reads JSON lines: first its setup, then requests. A request is the number of failures in a row at
which to give up, and a list of points or of roles to play. It answers the setup and each item with
one line: a list, or a string that is an error. A line that is an object is a notice: of a file that
the model used, or that the worker has given up.
"""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import sys
import time
from _thread import RLock
from contextlib import suppress

from ..adapters.failures import FailedCall, explain, own_steps
from ..adapters.registry import open_adapter
from .call_folders import keep_calls
from .calls import evaluator
from .file_audit import FileAudit
from .guard import GRACE
from .rows import Gap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from ..adapters.base import Adapter

    Table = dict[str, Any]

TRACEBACKS = 20  # that one worker prints; a search can fail thousands of calls a second
BELL_SECONDS, BELL_BYTES = 0.005, 4096
GAVE_UP = '{"gave_up": true}'


def run(requests: int, replies: int, bell: int, prints: int) -> None:
    """Serve until the pool closes `requests`. All that the model prints goes to `prints`."""
    for source, stream in ((os.open(os.devnull, os.O_RDONLY), 0), (prints, 1), (prints, 2)):
        os.dup2(source, stream)
    for pipe in (requests, replies, bell):
        os.set_inheritable(pipe, False)
    # By line, so that a crash loses none of it.
    sys.stdout = os.fdopen(1, "w", 1, "utf-8", "backslashreplace", closefd=False)
    faulthandler.enable()
    with open(requests, "rb") as lines:
        worker = Worker(replies, bell)
        signal.signal(signal.SIGTERM, worker.terminate)
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
        try:
            worker.serve(lines)
        finally:
            worker.close()


class Worker:
    """Answers the pool.

    Each reply is written at once, so a crash or a hang loses none and is pinned to the next point.
    But to wake the pool costs more than a cheap call, so it sleeps on a second pipe, the bell.
    """

    def __init__(self, replies: int, bell: int) -> None:
        self.replies, self.bell = replies, bell
        self.unheard, self.rung, self.failures = 0, 0.0, 0
        self.streak = 0  # failures in a row
        self.pid = os.getpid()
        self.lock = RLock()  # any of the model's threads may cause a notice
        self.adapters: list[Adapter] = []
        self.terminated = False

    def serve(self, requests: Iterator[bytes]) -> None:
        setup = json.loads(next(requests))
        self.scratch, self.kept = setup["scratch"], setup["kept"]
        self.audit = FileAudit(os.getcwd(), (self.scratch, self.kept), self.notice)
        self.audited = not setup["plays"]  # the files that a role reads are its work, not its model
        self.reply(self.attempt(self.set_up, setup), last=True)
        for threshold, items in map(json.loads, requests):
            work = self.play if isinstance(items[0], dict) else self.evaluate
            for item in items:
                line = self.attempt(work, item)
                if self.streak >= threshold:
                    self.reply(f"{line}\n{GAVE_UP}", last=True)
                    return
                self.reply(line, last=item is items[-1])

    def terminate(self, number: int, _: object) -> None:
        """Unwind the model, so that it can return what it holds.

        Its programs have had the same signal, and go first: `subprocess.run` would kill them.
        """
        self.terminated, deadline = True, time.monotonic() + GRACE
        with suppress(ChildProcessError):
            while time.monotonic() < deadline:
                if not os.waitpid(-1, os.WNOHANG)[0]:
                    time.sleep(0.005)
        sys.exit(128 + number)

    def close(self) -> None:
        for adapter in self.adapters if os.getpid() == self.pid else ():
            adapter.close()

    def set_up(self, setup: Table) -> str:
        self.plays = {role: self.open(one, setup) for role, one in setup["plays"].items()}
        if setup["model"]:
            adapter = self.open(setup["model"], setup)
            self.call = evaluator(setup, adapter)
            if setup["describe"]:
                return json.dumps(adapter.describe())
        return "[]"

    def open(self, model: Table, setup: Table) -> Adapter:
        self.adapters.append(open_adapter(model, setup["scratch"]))
        return self.adapters[-1]

    def evaluate(self, point: list[Any]) -> str:
        cost, outputs, readings, others, lengths = self.call(point)
        rest = json.dumps([others, lengths])[1:] if others or lengths else "[],[]]"
        return f"[{cost!r},{outputs!r},{readings!r},{rest}"  # for finite floats, `repr` gives JSON

    def play(self, request: Table) -> str:
        returned = self.plays[request["role"]].call(request["arguments"])
        return json.dumps([returned], default=_plain_data, allow_nan=False)

    def attempt(self, work: Callable[[Any], str], item: Any) -> str:
        self.audit.begin()
        try:
            reply = work(item)
            if os.getpid() != self.pid:  # a child that the model forked must not answer too
                sys.exit()
            if self.terminated:  # and the model caught that
                sys.exit(128 + signal.SIGTERM)
            self.streak = 0
            return reply
        except BaseException as error:
            if os.getpid() != self.pid or self.terminated:
                raise
            if isinstance(error, Gap):  # no fault of the model's
                return json.dumps(explain(error))
            keep_calls(self.scratch, self.kept)
            self.failures += 1
            self.streak += 1
            if self.failures <= TRACEBACKS and not isinstance(error, FailedCall):
                trace = next(iter(own_steps(error)), None)
                sys.__excepthook__(type(error), error.with_traceback(trace), trace)
            return json.dumps(explain(error))
        finally:
            self.audit.end()
            for adapter in () if self.terminated else self.adapters:
                adapter.tidy()

    def notice(self, path: str, use: str) -> None:
        if os.getpid() == self.pid and self.audited:
            self.reply(json.dumps({"path": path, "use": use}), last=False)

    def reply(self, line: str, last: bool) -> None:
        data = f"{line}\n".encode()
        with self.lock:
            while data:
                written = os.write(self.replies, data[:BELL_BYTES])
                data, now = data[written:], time.monotonic()
                self.unheard += written
                if last or self.unheard >= BELL_BYTES or now - self.rung > BELL_SECONDS:
                    os.write(self.bell, b".")
                    self.unheard, self.rung = 0, now


def _plain_data(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "__next__"):
        return list(value)
    raise FailedCall(f"it returned {value!r:.100}, which is neither text nor a number")

"""The report, served live to its owner on this machine."""

import os
import re
import secrets
import threading
from collections.abc import Iterable
from typing import Self
from wsgiref.types import StartResponse, WSGIEnvironment

import waitress
from waitress import wasyncore

from lteam.deploy.reports.page.html_file import live_page
from lteam.deploy.reports.page.live_data import LiveReport
from lteam.protocol.errors import LteamError
from lteam.protocol.workspace import Workspace

HOST = "127.0.0.1"

_THREADS = 8  # more than the six connections of a browser, since waitress warns of any queue

_PROBLEM = re.compile("[0-9]{1,18}")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address is the secret
    "X-Content-Type-Options": "nosniff",
}
_TEXT = {"Content-Type": "text/plain; charset=utf-8"}
_DATA = {"Content-Type": "application/json", "Content-Encoding": "gzip"}

_Answer = tuple[str, dict[str, str], bytes]
_NOT_FOUND: _Answer = "404 Not Found", _TEXT, b"Open the whole address that lteam watch printed."


class Watcher:
    """Serves the page at `url`, from threads of its own, until it is closed."""

    def __init__(self, workspace: Workspace, port: int) -> None:
        self._report = LiveReport(workspace.require())
        self._page = live_page(workspace).encode()
        self._secret = secrets.token_urlsafe(24)
        self._sockets: dict[int, object] = {}
        self._lock = threading.Lock()
        try:
            self._server = waitress.create_server(
                self._application,
                self._sockets,
                host=HOST,
                port=port,
                threads=_THREADS,
                max_request_body_size=1,
            )
        except OSError as error:
            wasyncore.close_all(self._sockets)
            raise LteamError(f"Port {port} cannot be used: {error.strerror}.") from None
        self.url = f"http://{HOST}:{self._server.effective_port}/{self._secret}/"
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Watcher(url={self.url!r})"

    def wait(self) -> None:
        """Until another thread closes it."""
        self._thread.join()

    def close(self) -> None:
        if self._thread.is_alive():
            self._server.task_dispatcher.shutdown()
            # The server's loop ends when it has no sockets left, and only it may close them.
            self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))
            self._thread.join()

    def _application(self, request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        status, headers, body = self._answer(request)
        start(status, [*(_HEADERS | headers | {"Content-Length": str(len(body))}).items()])
        return [body]

    def _answer(self, request: WSGIEnvironment) -> _Answer:
        secret, slash, path = request["PATH_INFO"].removeprefix("/").partition("/")
        if not secrets.compare_digest(secret.encode(), self._secret.encode()):
            return _NOT_FOUND
        if request["REQUEST_METHOD"] != "GET":
            return "405 Method Not Allowed", _TEXT | {"Allow": "GET"}, b"This page only reads."
        if not slash:
            return "302 Found", {"Location": f"/{self._secret}/"}, b""
        if not path:
            return "200 OK", {"Content-Type": "text/html; charset=utf-8"}, self._page
        try:
            with self._lock:
                return self._data(path, request["QUERY_STRING"])
        except (LteamError, OSError) as error:
            return "503 Service Unavailable", _TEXT, str(error).encode(errors="replace")

    def _data(self, path: str, known: str) -> _Answer:
        """`known` is the version that the page shows."""
        if path == "summary":
            self._report.update()
            if known == self._report.version:
                return "204 No Content", {}, b""
            return "200 OK", _DATA, self._report.summary()
        data = _PROBLEM.fullmatch(path) and self._report.problem(int(path))
        return ("200 OK", _DATA, data) if data else _NOT_FOUND


def watch(dir: str | os.PathLike[str], port: int = 0) -> Watcher:
    """Serve the live report of a workspace on loopback, by default on any free port."""
    if port not in range(2**16):
        raise LteamError(f"A port is a whole number up to 65535, not {port!r}.")
    return Watcher(Workspace(dir), port)

"""The HTML report: one file, which holds its data, its styles and the scripts that draw it."""

import base64
import gzip
import hashlib
import html
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from string import Template

from msgspec import json

from lteam.deploy.reports.page.log_view import LogView
from lteam.deploy.reports.page.problem_data import Detail, detail
from lteam.deploy.reports.problem_selection import Selection
from lteam.deploy.reports.text.blocks import Abridged
from lteam.protocol.errors import LteamError, writing_to
from lteam.protocol.files import replacing
from lteam.protocol.workspace import Workspace

_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = (
    "elements", "address", "source", "filter", "charts",
    "results", "problem", "design", "search", "paper", "compare", "report",
)  # fmt: skip
_LIBRARIES = "d3", "plot"
# Problems are packed this many at a time. The browser unpacks only the pack that is asked for.
_PACK = 25


def write_report(workspace: Workspace, out: Path, wanted: Selection) -> None:
    """The page holds all problems, and opens on one that is `wanted`."""
    with writing_to(out), replacing(out) as file:
        file.writelines(piece.encode() for piece in _pieces(workspace, wanted))


def live_page(workspace: Workspace) -> str:
    """The same page with no data in it. It asks its server for that."""
    head, script = _frame(workspace, connect="'self'")
    return head + script


def packed(data: object) -> bytes:
    return gzip.compress(_encoded(data), compresslevel=6, mtime=0)


def _encoded(data: object) -> bytes:
    return json.encode(data, enc_hook=_opening)


def _opening(text: Abridged) -> dict[str, str]:
    return {"type": "abridged", "short": str(text), "whole": text.whole}


def _pieces(workspace: Workspace, wanted: Selection) -> Iterator[str]:
    view = LogView(workspace)
    head, script = _frame(workspace, connect="'none'")
    yield head
    details = _details(view)
    while pack := dict(islice(details, _PACK)):
        yield _element(" ".join(map(str, pack)), packed(pack))
    first = view.summary.opening(wanted)
    if wanted.problem is not None and first is None:
        raise LteamError(wanted.missing())
    contents = _encoded(view.summary.contents(view.learning) | {"first": first})
    # With no "<" in it, nothing that a user wrote can end the element.
    data = contents.decode().replace("<", "\\u003c")
    yield f'<script type="application/json" id="summary">{data}</script>\n'
    yield script


def _details(view: LogView) -> Iterator[tuple[int, Detail]]:
    for log in view.finished():
        yield log.result.submitted.problem, detail(log)
    for problem, unfinished in view.unfinished().items():
        yield problem, detail(*unfinished)


def _frame(workspace: Workspace, connect: str) -> tuple[str, str]:
    """What comes before the data, and what comes after. No other script may run."""
    script = "".join(_template(f"{name}.js") for name in _SCRIPTS)
    libraries = "".join(
        f"/*\n{_template(f'vendor/{name}.LICENSE')}*/\n{_template(f'vendor/{name}.min.js')}\n"
        for name in _LIBRARIES
    )
    head = Template(_template("report.html")).substitute(
        name=html.escape(workspace.path.name),
        style=_template("report.css"),
        scripts=f"{_digest(script)} {_digest(libraries)}",
        connect=connect,
    )
    return head + _element("charts", packed(libraries)), f"<script>{script}</script>\n"


def _element(holds: str, data: bytes) -> str:
    """As base64, nothing that a user wrote can end the element."""
    text = base64.b64encode(data).decode()
    return f'<script type="application/gzip" data-holds="{holds}">{text}</script>\n'


def _digest(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")

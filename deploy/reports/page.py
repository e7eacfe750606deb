"""The HTML report: one file, which holds its data, its styles and the script that draws it."""

import base64
import gzip
import hashlib
import html
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from string import Template

from msgspec import json

from lteam.deploy.reports.accounts import accounts
from lteam.deploy.reports.details import detail
from lteam.deploy.reports.selection import Selection
from lteam.deploy.reports.summary import WorkspaceSummary
from lteam.orgmanager.snapshots import learned
from lteam.protocol.errors import LteamError
from lteam.protocol.files import replacing
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Level
from lteam.protocol.workspace import Workspace

_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = ("elements.js", "charts.js", "report.js")
# Problems are packed this many at a time. The browser unpacks only the pack that is asked for.
_PACK = 25


def write_report(workspace: Workspace, out: Path, wanted: Selection) -> None:
    """The page holds all problems, and opens on one that is `wanted`."""
    try:
        with replacing(out) as file:
            file.writelines(piece.encode() for piece in _pieces(workspace, wanted))
    except OSError as error:
        raise LteamError(f"{out} cannot be written: {error.strerror}.") from None


def _pieces(workspace: Workspace, wanted: Selection) -> Iterator[str]:
    learning = learned(workspace)
    name = learning.state.team_spec.name if learning.state.team_spec else workspace.path.name
    script = "".join(map(_template, _SCRIPTS))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    yield Template(_template("report.html")).substitute(
        name=html.escape(name), style=_template("report.css"), digest=digest
    )
    summary = WorkspaceSummary(wanted)
    told = accounts(Reader(workspace.log, level=Level.STORY))
    while pack := [(summary.add(one), detail(one, summary.runs)) for one in islice(told, _PACK)]:
        packed = gzip.compress(json.encode(dict(pack), enc_hook=str), compresslevel=6, mtime=0)
        problems = " ".join(str(problem) for problem, _ in pack)
        data = base64.b64encode(packed).decode()
        yield f'<script type="application/gzip" data-problems="{problems}">{data}</script>\n'
    if wanted.problem is not None and not summary.openings:
        raise LteamError(wanted.missing())
    # With no "<" in it, nothing that a user wrote can end the element.
    data = json.encode(summary.contents(learning), enc_hook=str).decode().replace("<", "\\u003c")
    yield f'<script type="application/json" id="summary">{data}</script>\n'
    yield f"<script>{script}</script>\n"


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")

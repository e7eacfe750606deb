"""The lengths of a model's results, kept in the workspace so that the next run begins with them."""

from pathlib import Path

import msgspec

from lteam.protocol.files import write_private
from lteam.protocol.problem.declarations import Declaration, Lengths
from lteam.protocol.workspace import Workspace


def recalled(workspace: Workspace, own: Declaration) -> Lengths:
    """The lengths of the last run: a guess, which the first call bears out or corrects."""
    try:
        return msgspec.json.decode(_path(workspace, own).read_bytes(), type=Lengths)
    except (OSError, msgspec.DecodeError):
        return {}


def remember(workspace: Workspace, own: Declaration, lengths: Lengths) -> None:
    path = _path(workspace, own)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_private(path, msgspec.json.encode(lengths))


def _path(workspace: Workspace, own: Declaration) -> Path:
    return workspace.manifests / own.name / f"{own.fingerprint}.lengths"

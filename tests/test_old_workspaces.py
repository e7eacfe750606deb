"""A workspace of each released log format opens whole, and goes on learning.

`fixtures/format-N/TEAM` was written by `lteam run TEAM --random 2 --json`, which printed
`results.jsonl`. These files are never written again: a new format gets a new folder.
"""

import shutil
from pathlib import Path

import pytest
from commands import json_lines, lteam

from lteam.orgmanager.snapshots import learned
from lteam.protocol.problems import Options
from lteam.protocol.workspace import Workspace

FIXTURES = sorted(Path(__file__).parent.glob("fixtures/format-*/*"))


def knowledge(folder):
    learning = learned(Workspace(folder))
    return learning.roles.ratings(), learning.guidance.policies(Options())


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_an_old_workspace_replays_keeps_what_it_learned_and_goes_on(fixture, tmp_path):
    old = shutil.copytree(fixture, tmp_path / "w")
    recorded = json_lines((old / "results.jsonl").read_text())
    assert json_lines(lteam("replay", old, "--json", cwd=tmp_path).stdout) == recorded

    from_snapshot = knowledge(old)
    (old / "learned.msgpack").unlink()
    assert any(from_snapshot)
    assert knowledge(old) == from_snapshot

    new = json_lines(lteam("run", fixture.name, "--dir", old, "--json", cwd=tmp_path).stdout)
    assert json_lines(lteam("replay", old, "--json", cwd=tmp_path).stdout) == recorded + new

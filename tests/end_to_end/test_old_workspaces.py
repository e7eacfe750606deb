"""A workspace of each released log format opens whole, and goes on learning.

`fixtures/format-N/TEAM` was written by `lteam run TEAM --random 2 --json`, which printed
`results.jsonl`. These files are never written again: a new format gets a new folder.
"""

import os
import shutil
from pathlib import Path

import pytest
from commands import json_lines, lteam

from lteam.deploy import read_results
from lteam.deploy.replay.check import unfinished
from lteam.orgmanager.snapshots import learned
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Finished
from lteam.protocol.problem.problems import Options
from lteam.protocol.workspace import Workspace

FIXTURES = sorted(Path(__file__).parents[1].glob("fixtures/format-*/*"))


def name_of(fixture):
    return f"{fixture.parent.name}-{fixture.name}"


def knowledge(folder):
    learning = learned(Workspace(folder))
    return learning.experience.precedents, learning.guidance.policies(Options())


@pytest.mark.parametrize("fixture", FIXTURES, ids=name_of)
def test_an_old_workspace_replays_keeps_what_it_learned_and_goes_on(fixture, tmp_path):
    old = shutil.copytree(fixture, tmp_path / "w")
    recorded = json_lines((old / "results.jsonl").read_text())
    replayed = json_lines(lteam("replay", old, "--json", cwd=tmp_path).stdout)
    for now, then in zip(replayed, recorded, strict=True):
        assert now.items() >= then.items()  # a line may have gained fields

    from_snapshot = knowledge(old)
    (old / "learned.msgpack").unlink()
    assert any(from_snapshot)
    assert knowledge(old) == from_snapshot
    solved = [line["requirements"] for line in recorded if "design" in line]
    assert [precedent.requirements for precedent in from_snapshot[0]] == solved

    resumed = lteam("run", fixture.name, "--dir", old, "--resume", "--json", cwd=tmp_path)
    assert json_lines(resumed.stdout) == replayed

    new = json_lines(lteam("run", fixture.name, "--dir", old, "--json", cwd=tmp_path).stdout)
    assert json_lines(lteam("replay", old, "--json", cwd=tmp_path).stdout) == replayed + new
    assert len({precedent.edition for precedent in knowledge(old)[0]}) <= 1, "it is the same team"


@pytest.mark.parametrize("fixture", FIXTURES, ids=name_of)
def test_a_run_that_an_old_version_left_unfinished_keeps_its_results_and_calls(fixture, tmp_path):
    old = Workspace(shutil.copytree(fixture, tmp_path / "w"))
    ends = [one.seq for one in Reader(old.log) if isinstance(one.record, Finished)]
    cut = ends[1] - 4
    reader = Reader(old.log, until=cut)
    ((before, _),) = unfinished(reader)
    os.truncate(reader.path, reader.offset)

    resumed = lteam("run", fixture.name, "--dir", old, "--resume", "--json", cwd=tmp_path)
    assert [line["status"] for line in json_lines(resumed.stdout)] == ["solved", "solved"]
    assert [result.submitted.problem for result in read_results(old.path)] == [1, 2]
    lteam("replay", old, "--check", cwd=tmp_path)
    if not before.has_goals:
        last = max(one.seq for one in Reader(old.log) if isinstance(one.record, Finished))
        ((after, _),) = unfinished(Reader(old.log, until=last - 1))
        for part, ledger in before.problem.ledgers.items():
            assert ledger.calls
            assert ledger.calls.items() <= after.problem.ledgers[part].calls.items()

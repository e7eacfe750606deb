"""lteam on a team, through real processes, with calls counted inside the models."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lteam.deploy import Cluster, load_team
from lteam.protocol.log.frames import Level, Reader
from lteam.protocol.log.notes import Best
from lteam.protocol.log.records import Noted

COUNTER = """

def _counted(model):
    import functools, os

    tally = os.open({tally!r}, os.O_WRONLY | os.O_APPEND)

    @functools.wraps(model)
    def counted(**inputs):
        os.write(tally, b".")
        return model(**inputs)

    return counted


{name} = _counted({name})
"""


@dataclass
class Run:
    trace: list  # calls and cost, at each better acceptable design
    total: int  # calls when it stopped by itself


def solve(path, cases):
    """A run with default settings for each case. Nothing is learned from one for the next."""
    with tempfile.TemporaryDirectory() as folder:
        copy, tally = Path(folder, "team"), Path(folder, "tally")
        shutil.copytree(path.parent, copy)
        tally.touch()
        for spec in load_team(copy / path.name).agents.values():
            with Path(spec.model.file).open("a") as source:
                source.write(COUNTER.format(tally=str(tally), name=spec.model.name))
        totals = []
        with Cluster(load_team(copy / path.name), dir=Path(folder, "work")) as cluster:
            for case in cases:
                before = tally.stat().st_size
                result = cluster.solve(
                    case.requirements, seed=case.seed, without=["relaxation", "learning"]
                )
                totals.append(tally.stat().st_size - before)
                # The log's counts along the way are believed only if their total is the models'.
                if result.calls != totals[-1] or result.status == "failed":
                    raise RuntimeError(f"{path}: the models counted {totals[-1]} for {result}")
            log = cluster.workspace.log
        traces = {}
        for entry in Reader(log, level=Level.STORY):
            if isinstance(entry.record, Noted):
                traces.setdefault(entry.record.problem, []).extend(
                    (note.calls, note.design.score)
                    for note in entry.record.notes
                    if isinstance(note, Best) and note.design.acceptable
                )
    return [Run(*run) for run in zip(traces.values(), totals, strict=True)]

"""One run of lteam from cold, on real processes, judged by calling the models again."""

import tempfile
import time
import tomllib
from pathlib import Path

from black_box import BlackBox
from usage import cpu_seconds, family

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


def improvements(log):
    """The calls and the score at each better acceptable design of a workspace's one problem."""
    return [
        (note.calls, note.design.score)
        for entry in Reader(log, level=Level.STORY)
        if isinstance(entry.record, Noted)
        for note in entry.record.notes
        if isinstance(note, Best) and note.design.acceptable
    ]


def count_calls(folder, tally):
    """Make each Python model add a byte to `tally` when it is called, as a check on the log."""
    tally.touch()
    agents = tomllib.loads((folder / "team.toml").read_text(encoding="utf-8"))["agents"]
    for model in {agent["model"] for agent in agents.values() if "model" in agent}:
        file, name = model.split(":")
        with (folder / file).open("a", encoding="utf-8") as source:
            source.write(COUNTER.format(tally=str(tally), name=name))


def cpu():
    return time.process_time() + cpu_seconds(family())


def run(problem, seed, settings):
    """The figures of one run. Its CPU time leaves out start-up, and programs such as ngspice."""
    options = dict(settings, seed=seed)
    with tempfile.TemporaryDirectory(prefix="lteam-bench-") as scratch:
        folder, tally = Path(scratch, "team"), Path(scratch, "tally")
        problem.write(folder)
        models = BlackBox(folder)
        count_calls(folder, tally)
        if options.pop("to_target", False):
            options["target_cost"] = -problem.target if models.maximize else problem.target
        with Cluster(load_team(folder / "team.toml"), dir=Path(scratch, "work")) as cluster:
            before = cpu()
            result = cluster.solve(**options)
            seconds = cpu() - before
        hits = (n for n, score in improvements(cluster.workspace.log) if score <= problem.target)
        figures = {
            "status": result.status,
            "gap": None,
            "calls_to_target": None,
            "calls": result.calls,
            "calls_in_models": tally.stat().st_size,
            "cpu": round(seconds, 2),
            "reason": result.reason,
        }
        if not result.solved:
            return figures
        score, faults = models.judge(result.design, result.outputs)
        if not models.maximize and abs(score - result.cost) > 1e-6 * abs(score):
            faults.append(f"it costs {score}, not {result.cost}")
        if faults:
            return figures | {"status": "wrong", "reason": "; ".join(faults)}
        return figures | {
            "gap": round(problem.gap(score), 8),
            "calls_to_target": next(hits, result.calls) if score <= problem.target else None,
            "design": result.design,
        }

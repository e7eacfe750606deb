"""SIGKILL for randomly chosen processes of a run. `trials.py` does it more often."""

import time
from collections import Counter
from contextlib import suppress

import psutil
from real_processes import designs

from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Level, Submitted


def kind_of(process, launcher):
    """Forked processes share a command line, so they are told apart by their depth."""
    depth = [parent.pid for parent in process.parents()].index(launcher.pid)
    return (
        "supervisor",
        "board, manager, mediator, agent or fork server",
        "guard",
        "model worker",
    )[min(depth, 3)]


def run_with_kills(shell, arguments, workspace, expected, most, rng, pause=0.5):
    """Run, killing up to `most` processes, check the results, and return what was killed."""
    run, killed = shell.lteam("run", *arguments, "--dir", workspace, "--json"), Counter()
    while run.running and killed.total() < most and len(run.lines) < len(expected):
        time.sleep(rng.uniform(0, pause))
        with suppress(psutil.NoSuchProcess, ValueError, IndexError):
            # A full team has 11 or more. The few that are up early should not take all the kills.
            family = run.family()
            victim = family[rng.randrange(max(len(family), 11))]
            kind = kind_of(victim, run.process)
            victim.kill()
            killed[kind] += 1
    assert designs(run.ends(patience=300).lines) == designs(expected)
    assert shell.lteam("replay", workspace, "--json", "--check").ends().lines == run.lines
    entries = Reader(shell.folder / workspace / "log", level=Level.RESULTS)
    submitted = [one.record.spec.id for one in entries if isinstance(one.record, Submitted)]
    assert submitted == [line["id"] for line in expected]
    return killed

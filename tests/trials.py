"""The resilience tests at full size. Any broken promise is an error.

python tests/trials.py [--piece I N] [seeds] [nonsense] [kills] [cut] [scale]
"""

import argparse
import logging
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import psutil

sys.path.append(str(Path(__file__).with_name("support")))

from adapter_team import every_adapter
from frame_runs import QUICK, unbroken
from guests import survive_nonsense
from hosts import may_make_hosts, solve_through_a_cut
from kills import run_with_kills
from real_processes import Shell, designs
from scenarios import SCENARIOS, Scenario
from small_teams import RACK, frame, rack, wide

from lteam.deploy.replay.offline import writing
from lteam.orgmanager import snapshots
from lteam.protocol.workspace import Workspace

SEEDS, NONSENSE, KILLS, PROBLEMS, CUT_SECONDS = 2_000, 1_000, 200, 10_000, 30
PIECE, PIECES = 1, 1
# Too slow to load for `make test`:
ALL_SCENARIOS = SCENARIOS | {"adapters": (every_adapter, 2, 1, ("heater",))}
ADAPTERS_EVERY = 20  # runs with nonsense


def piece_of(count):
    return range((PIECE - 1) * count // PIECES, PIECE * count // PIECES)


def seeds(folder):
    scenarios = [Scenario(name, folder / name, ALL_SCENARIOS) for name in ALL_SCENARIOS]
    # Four seeds in a row: with fast and slow models, and with and without logged findings.
    met = sum((scenarios[n // 4 % len(scenarios)].check(n) for n in piece_of(SEEDS)), Counter())
    print(f"{len(piece_of(SEEDS)):,} simulated seeds passed, through {dict(met)}.")


def nonsense(folder):
    for seed in piece_of(NONSENSE):
        with tempfile.TemporaryDirectory(dir=folder) as place:
            special = None if seed % ADAPTERS_EVERY else (every_adapter, "heater")
            survive_nonsense(Path(place), seed, special)
    runs = len(piece_of(NONSENSE))
    print(f"{runs:,} runs with a guest that spoils its messages stopped no process.")


def kills(folder):
    undeclared = re.sub(r".* = { count = 2 }", "", RACK)  # so that calls show the lists' lengths
    teams = [
        (frame(folder / "slow", beam="time.sleep(0.012)"), "--random", 12, *QUICK),
        ("steam-condenser", "--random", 1, "--range", "easy"),
        (frame(folder / "quick"), "--random", 30, "--concurrency", 3, "--without", "revision"),
        (rack(folder / "rack", undeclared), "--random", 6, "--concurrency", 2, "--top", 2),
        (every_adapter(folder / "adapters"), "--random", 2),
    ]
    killed, runs, rng = Counter(), 0, Random(PIECE)
    with Shell(folder) as shell:
        for n in piece_of(len(teams)):  # each team gets the same number of kills
            whole = shell.lteam("run", *teams[n], "--dir", n, "--json").ends(patience=600)
            goal = killed.total() + KILLS // len(teams)
            while most := goal - killed.total():
                runs += 1
                killed += run_with_kills(shell, teams[n], f"run-{runs}", whole.lines, most, rng)
    print(f"{killed.total()} SIGKILLs in {runs} runs changed no design: {dict(killed)}.")


def cut(folder):
    if not may_make_hosts():
        sys.exit("`ip netns` is not allowed here.")

    def outage(run):
        time.sleep(CUT_SECONDS)
        assert "Waiting for beam, post." in run.err

    with Shell(folder) as shell:
        lines, team = solve_through_a_cut(shell, ("--random", 3, *QUICK), outage)
    expected, _ = unbroken(team, folder, 3, target_cost=28)
    assert designs(lines) == designs(expected)
    assert [line["calls"] for line in lines] == [line["calls"] for line in expected]
    print(f"A link that was out for {CUT_SECONDS} s changed no design and no count of calls.")


def scale(folder):
    team, workspace = wide(folder, 2), Workspace(folder / "work")
    with Shell(folder) as shell:
        run = shell.lteam("run", team, "--random", PROBLEMS, *QUICK, "--dir", workspace, "--json")
        for done in (PROBLEMS // 10, PROBLEMS // 2, PROBLEMS * 99 // 100):
            while run.running and run.out.count("\n") < done:
                time.sleep(0.2)
            used = sum(one.memory_full_info().pss for one in (run.process, *run.family()))
            print(f"After {done:,} problems, all processes together hold {used / 1e6:.0f} MB.")
        assert len(run.ends().lines) == PROBLEMS
        shell.lteam("run", team, "--random", 100, *QUICK, "--dir", "small").ends()
        for problems, place in ((100, Workspace(folder / "small")), (PROBLEMS, workspace)):
            size = sum(path.stat().st_size for path in place.log.iterdir())
            peak = _peak_memory(shell.lteam("replay", place, "--json"))
            print(
                f"{problems:,} problems, {size / 1e6:.1f} MB of log: replay peaks at "
                f"{peak / 1e6:.0f} MB; opening takes {_opening(place) * 1e3:.0f} ms of CPU."
            )


def _peak_memory(command):
    peak = 0
    with suppress(psutil.NoSuchProcess):
        while command.running:
            peak = max(peak, command.process.memory_info().rss)
            time.sleep(0.005)
    command.ends()
    return peak


def _opening(workspace):
    start = time.process_time()
    with writing(workspace):
        snapshots.caught_up(workspace)
    return time.process_time() - start


if __name__ == "__main__":
    logging.getLogger("lteam").setLevel(logging.ERROR)  # every power cut would be announced
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*")
    piece = "only the Ith of N pieces of the seeds, runs and kills"
    parser.add_argument("--piece", type=int, nargs=2, default=(1, 1), help=piece)
    arguments = parser.parse_args()
    PIECE, PIECES = arguments.piece
    parts = {part.__name__: part for part in (seeds, nonsense, kills, cut, scale)}
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))

"""The resilience tests at full size. Any broken promise is an error.

python tests/trials.py [--share X] [seeds] [nonsense] [kills] [cut] [scale]
"""

import argparse
import logging
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from random import Random

import psutil
from openpyxl import Workbook
from openpyxl.workbook.defined_name import DefinedName

sys.path.append(str(Path(__file__).with_name("support")))

from chaos import under_fire
from frame_runs import QUICK, unbroken
from guests import survive_nonsense
from hosts import may_make_hosts, solve_through_a_cut
from real_processes import Shell, designs
from small_teams import RACK, frame, rack, wide
from storms import SCENARIOS, Scenario
from team_files import write_team

from lteam.deploy.replay.offline import writing
from lteam.orgmanager import snapshots
from lteam.protocol.workspace import Workspace

SEEDS, NONSENSE, KILLS, PROBLEMS, CUT_SECONDS = 2_000, 1_000, 200, 10_000, 30


def seeds(folder):
    scenarios = [Scenario(name, folder / name) for name in SCENARIOS]
    # Four seeds in a row: with fast and slow models, and with and without logged findings.
    met = sum((scenarios[n // 4 % len(scenarios)].weather(n) for n in range(SEEDS)), Counter())
    print(f"{SEEDS:,} simulated seeds passed, through {dict(met)}.")


def nonsense(folder):
    for seed in range(NONSENSE):
        with tempfile.TemporaryDirectory(dir=folder) as place:
            survive_nonsense(Path(place), seed)
    print(f"{NONSENSE:,} runs with a guest that spoils its messages stopped no process.")


def adapted(folder):
    """An OpenMDAO component that feeds a workbook."""
    toml = """
        requirements.load = { range = [2, 9], default = 4 }
        parameters.depth = { range = [1, 9], integer = true }
        agents.price.workbook = "price.xlsx"
        [agents.beam]
        model = "m.py:beam"
        outputs = ["mass"]
        cost = 0
        limits.use = { max = 1 }
    """
    model = "from openmdao.api import *\nbeam = ExecComp(['mass = depth', 'use = load / depth'])"
    team, book = write_team(folder, toml, {"m.py": model}), Workbook()
    book.active.append([1, "=2 * A1 + 5"])
    for name, cell in (("mass", "$A$1"), ("cost", "$B$1")):
        book.defined_names[name] = DefinedName(name, attr_text=f"Sheet!{cell}")
    book.save(folder / "price.xlsx")
    return team


def kills(folder):
    undeclared = re.sub(r".* = { count = 2 }", "", RACK)  # so that calls show the lists' lengths
    teams = [
        (frame(folder / "slow", beam="time.sleep(0.012)"), "--random", 12, *QUICK),
        ("steam-condenser", "--random", 1, "--range", "easy"),
        (frame(folder / "quick"), "--random", 30, "--concurrency", 3, "--without", "revision"),
        (rack(folder / "rack", undeclared), "--random", 6, "--concurrency", 2, "--top", 2),
        (adapted(folder / "adapted"), "--random", 2),
    ]
    killed, rng = Counter(), Random(0)
    with Shell(folder) as shell:
        whole = [
            shell.lteam("run", *team, "--dir", f"whole-{n}", "--json").ends(patience=600).lines
            for n, team in enumerate(teams)
        ]
        for runs in count(1):
            n, most = runs % len(teams), min(40, KILLS - killed.total())
            killed += under_fire(shell, teams[n], f"run-{runs}", whole[n], most, rng)
            if killed.total() == KILLS:
                break
    print(f"{KILLS} SIGKILLs in {runs} runs changed no design: {dict(killed)}.")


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
    parser.add_argument("--share", type=float, default=1, help="of the seeds, runs and kills")
    arguments = parser.parse_args()
    SEEDS, NONSENSE, KILLS = (round(arguments.share * n) for n in (SEEDS, NONSENSE, KILLS))
    parts = {part.__name__: part for part in (seeds, nonsense, kills, cut, scale)}
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))

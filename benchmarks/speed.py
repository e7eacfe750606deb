"""Wall time and memory. Run it on an idle Linux machine.

python benchmarks/speed.py [--trained DIR] [SECTION ...]
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import speed_scale
import speed_writes
from learning import condenser_training
from steam import references
from usage import cpu_seconds, descendants, megabytes

from lteam.deploy import Cluster, load_team
from lteam.protocol.workspace import Workspace

STEAM = "steam-condenser"
LTEAM = str(Path(sys.executable).with_name("lteam"))
WITHOUT = "relaxation", "learning"
RACED = slice(None, None, 4)  # ten of the reference problems, five from each range

Rows = Iterator[tuple[str, str]]
Scratch = Callable[[], Path]


def timed(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode in (0, 1) and not done.stderr, done.stderr
    return time.perf_counter() - start, done.stdout


def race(scratch: Scratch, trained: Path | None = None) -> Rows:
    """Wall time to within 1%. A run that never gets there counts as infinitely slow for us."""
    from speed_evolution import evolve

    trained = trained or scratch()
    if not (trained / "log").exists():
        with Cluster(load_team(STEAM), trained, concurrency=2) as cluster:
            cluster.solve_many(condenser_training(0), without="relaxation")
    peer, cold, warm, standing = [], [], [], []
    for order, optimum in references()[RACED]:
        target = 1.01 * optimum
        start = time.perf_counter()
        evolve(load_team(STEAM), order, target)
        peer.append(time.perf_counter() - start)
        given = [*_settings(order), f"--target-cost={target}", *(f"--without={x}" for x in WITHOUT)]
        for times, folder in ((cold, scratch()), (warm, trained)):
            seconds, line = timed(LTEAM, "run", STEAM, "--dir", folder, "--json", *given)
            times.append(seconds if json.loads(line)["cost"] <= target else float("inf"))
    with Cluster(load_team(STEAM), trained, without=WITHOUT) as cluster:
        for order, optimum in references()[RACED]:
            start = time.perf_counter()
            reached = cluster.solve(order, target_cost=1.01 * optimum).cost <= 1.01 * optimum
            standing.append(time.perf_counter() - start if reached else float("inf"))
    for name, times in (
        ("from cold", cold),
        ("trained", warm),
        ("trained, from Python, on a cluster that is up", standing),
    ):
        yield (
            f"Steam condenser to within 1%, {name}",
            f"{median(peer) / median(times):.1f}× ({median(times):.2f} s, {median(peer):.1f} s)",
        )


def writes(scratch: Scratch) -> Rows:
    contenders = (speed_writes.ours, speed_writes.bare, speed_writes.mango_agents)
    rounds = [[measure(scratch(), 3_000) for measure in contenders] for _ in range(9)]
    ours, bare, mango = map(median, zip(*rounds, strict=True))
    for name, rate in (("bare pyzmq", bare), ("mango-agents", mango)):
        figure = f"{ours / rate:.2f}× ({ours:,.0f}/s, {rate:,.0f}/s)"
        yield f"Logged writes from 7 clients, against {name}", figure


def start(scratch: Scratch) -> Rows:
    def up() -> float:
        folder = scratch()
        seconds, _ = timed(LTEAM, "up", STEAM, "--dir", folder)
        timed(LTEAM, "down", "--dir", folder)
        return seconds

    def started() -> float:
        folder = scratch()
        seconds, _ = timed(sys.executable, "-c", api, folder)
        Workspace(folder).lock().close()  # so that its ending does not slow the next measurement
        return seconds

    def python(code: str) -> float:
        return timed(sys.executable, "-c", code)[0]

    api = (
        "import os, sys; from lteam.deploy import Cluster, load_team; "
        f"Cluster(load_team({STEAM!r}), sys.argv[1]).start(); os._exit(0)"
    )
    imports = partial(python, "import numpy, zmq, msgpack, click")
    for name, ours, theirs in (
        ("`lteam up`, against importing its libraries", up, imports),
        ("`Cluster.start`", started, imports),
        (
            "`lteam --help`, against importing click",
            lambda: timed(LTEAM, "--help")[0],
            partial(python, "import click"),
        ),
    ):
        mine, base = map(median, zip(*((ours(), theirs()) for _ in range(11)), strict=True))
        yield name, f"{mine / base:.1f}× ({mine:.3f} s, {base:.3f} s)"


def rest(scratch: Scratch) -> Rows:
    """A launcher of its own, so that nothing that this script has loaded is counted or shared."""
    script = (
        "import sys; from lteam.deploy import Cluster, load_team\n"
        f"with Cluster(load_team({STEAM!r}), sys.argv[1]): print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", script, str(scratch())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as launcher:
        assert launcher.stdout
        launcher.stdout.readline()
        pids = [launcher.pid, *descendants(launcher.pid)]
        memory = f"{megabytes(pids):.0f} MB in {len(pids)} processes"
        time.sleep(1)
        before = cpu_seconds(pids)
        time.sleep(10)
        share = (cpu_seconds(pids) - before) / 10
    yield "Memory of the steam cluster (PSS), with its launcher", memory
    yield "An idle cluster", f"{share:.2%}"


def log(scratch: Scratch) -> Rows:
    """With default settings, each in a new workspace. Three of the edge cases have no design."""
    sizes, replays, ratios = [], [], []
    for order, _ in references()[RACED] + references("steam-edge-cases.csv"):
        folder = scratch()
        ran, line = timed(LTEAM, "run", STEAM, "--dir", folder, "--json", *_settings(order))
        replayed, again = timed(LTEAM, "replay", folder, "--json")
        assert line == again
        sizes.append(sum(path.stat().st_size for path in Workspace(folder).log.iterdir()) / 1e6)
        replays.append(replayed)
        ratios.append(ran / replayed)
    figure = f"{median(sizes):.1f} MB; at most {max(sizes):.2f}"
    yield "The log of a steam problem", figure
    yield "Replaying it", f"{median(replays):.2f} s; at most {max(replays):.2f}"
    figure = f"{median(ratios):.0f}×; at least {min(ratios):.0f}×"
    yield "Replay against its run", figure


def _settings(order: dict[str, float]) -> list[str]:
    return [word for name, value in order.items() for word in ("--set", f"{name}={value}")]


SECTIONS: dict[str, Callable[[Scratch], Rows]] = {
    "race": race,
    "writes": writes,
    "start": start,
    "rest": rest,
    "log": log,
    "growth": speed_scale.growth,
    "learner": speed_scale.learner,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--trained", type=Path, help="a workspace from learning.py --keep")
    arguments = parser.parse_args()
    SECTIONS["race"] = partial(race, trained=arguments.trained)
    print("| What | Measured |\n|---|---|")
    with TemporaryDirectory() as top:
        for section in arguments.sections or SECTIONS:
            for cells in SECTIONS[section](lambda: Path(mkdtemp(dir=top))):
                print(f"| {' | '.join(cells)} |", flush=True)

"""How near the steam condenser's search comes to the known optima, from cold, on real processes.

python benchmarks/steam.py [--seed N]
"""

import argparse
import csv
import math
from dataclasses import dataclass
from statistics import mean, median
from tempfile import TemporaryDirectory

from search_report import markdown

from lteam.deploy import Cluster, load_team
from lteam.deploy.teamfile.team import BUILT_IN
from lteam.protocol.log.frames import Level, Reader
from lteam.protocol.log.notes import Best
from lteam.protocol.log.records import Noted
from lteam.protocol.workspace import Workspace

STEAM = "steam-condenser"


@dataclass
class Run:
    gap: float  # above the optimum, as a share of it; infinite if no design was found
    calls: int
    calls_to_hit: float  # to within 1%; infinite if it never got there


def references(name="steam-optima.csv"):
    """The requirements and the optimum of each problem; infinite where there is no design."""
    names = load_team(STEAM).team_spec.requirements
    with (BUILT_IN / STEAM / name).open(newline="") as file:
        return [
            ({name: float(row[name]) for name in names}, float(row["optimum_cost"] or math.inf))
            for row in csv.DictReader(file)
        ]


def measure(cluster, folder, cases, without=(), **options):
    """Solve each case unrelaxed, leaving the workspace as wise as it was."""
    without = ["relaxation", "learning", *without]
    results = cluster.solve_many([order for order, _ in cases], without=without, **options)
    bests = {}
    for entry in Reader(Workspace(folder).log, level=Level.STORY):
        if isinstance(entry.record, Noted):
            found = bests.setdefault(entry.record.problem, [])
            found += [note for note in entry.record.notes if isinstance(note, Best)]
    runs = []
    for result, (_, optimum), number in zip(
        results, cases, sorted(bests)[-len(cases) :], strict=True
    ):
        near = (b for b in bests[number] if b.design.acceptable and b.design.cost <= 1.01 * optimum)
        gap = result.cost / optimum - 1 if result.solved else math.inf
        runs.append(Run(gap, result.calls, next((best.calls for best in near), math.inf)))
    return runs


FIGURES = ["Within 1%", "Worst", "Within 1% by 3,000 calls", "Calls to 1% (median)", "Calls (mean)"]


def figures(runs):
    return [
        f"{sum(run.gap <= 0.01 for run in runs)} of {len(runs)}",
        f"{max(0, *(run.gap for run in runs)):.1%}",
        f"{sum(run.calls_to_hit <= 3000 for run in runs)}",
        f"{median(run.calls_to_hit for run in runs):,.0f}",
        f"{mean(run.calls for run in runs):,.0f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    options = {"seed": parser.parse_args().seed, "concurrency": 2}
    cases, edges = references(), references("steam-edge-cases.csv")
    with TemporaryDirectory() as folder, Cluster(load_team(STEAM), dir=folder) as cluster:
        runs = measure(cluster, folder, cases, **options)
        extremes = measure(cluster, folder, edges, **options)
    possible = [run for run, (_, best) in zip(extremes, edges, strict=True) if best < math.inf]
    impossible = [run for run in extremes if run not in possible]
    rows = [["Reference problems", *figures(runs)], ["Edge cases", *figures(possible)]]
    print(markdown([["", *FIGURES], *rows]))
    print(
        f"\nOf the {len(impossible)} edge cases with no design, "
        f"{sum(run.gap == math.inf for run in impossible)} end with none, "
        f"after {mean(run.calls for run in impossible):,.0f} calls on average."
    )


if __name__ == "__main__":
    main()

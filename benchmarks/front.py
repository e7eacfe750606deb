"""How many calls a front of ten points takes, beside pymoo's NSGA-II and Optuna.

    python benchmarks/front.py                     # all five problems
    python benchmarks/front.py buck --seeds 5

A front reaches the target with 99% of the hypervolume of the best ten points, from
fronts/best.json. Each run is from cold, on real processes, and its designs are judged by calling
the models again. The peers' figures are those that front_peers.py has recorded.
"""

import argparse
import json
import math
import shutil
import tempfile
from pathlib import Path
from statistics import median

from front_problems import HERE, PEERS_FILE, POINTS, PROBLEMS, TARGET
from search_run import count_calls, cpu

from lteam.deploy import Cluster, load_team
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Answered, Noted
from lteam.protocol.problem.shortlists import Shortlist


def judged(problem, team, values):
    """The point of a design, from its choices and outputs, by the models alone."""
    design = {name: values[name] for name in team.chosen}
    cost, faults = team.judge(design, {name: values[name] for name in team.outputs})
    if faults:
        raise ValueError(f"The models refuse {design}: {faults}")
    results = team.call(team.agents[problem.agent], team.requirements | values)
    return cost, problem.sign * results[problem.result]


def progress(problem, team, log):
    """The calls so far, and the share of the best hypervolume, at each front that was posted."""
    calls = 0
    for record in (entry.record for entry in Reader(log)):
        calls += sum(call.tries for call in record.calls) if isinstance(record, Answered) else 0
        for note in record.notes if isinstance(record, Noted) else ():
            if isinstance(note, Shortlist):
                points = [judged(problem, team, design.values) for design in note.front]
                yield calls, problem.share(points, POINTS)


def run(problem, seed):
    team, asked = problem.team(), {problem.sense: f"{problem.agent}.{problem.result}"}
    with tempfile.TemporaryDirectory(prefix="lteam-bench-") as scratch:
        folder, tally = Path(scratch, "team"), Path(scratch, "tally")
        shutil.copytree(HERE / problem.folder, folder)
        count_calls(folder, tally)
        with Cluster(load_team(folder), dir=Path(scratch, "work"), seed=seed) as cluster:
            before = cpu()
            front = cluster.front(problem.requirements, points=POINTS, **asked)
            seconds = cpu() - before
        steps = progress(problem, team, cluster.workspace.log)
        return {
            "share": problem.share(
                [judged(problem, team, it.design | it.outputs) for it in front], POINTS
            ),
            "to_target": next((calls for calls, share in steps if share >= TARGET), math.inf),
            "calls": max(front[0].calls, tally.stat().st_size),
            "cpu": seconds,
        }


def peer(name, library):
    """Its quickest setting's median calls; or, if each missed, where they were stopped."""
    recorded = json.loads(PEERS_FILE.read_text())
    settings = [runs for key, runs in recorded.items() if key.startswith(f"{name}: {library}")]
    hits = [
        median(r["calls"] if r["share"] >= TARGET else math.inf for r in runs) for runs in settings
    ]
    if min(hits) < math.inf:
        return f"{min(hits):,.0f}"
    caps = sorted(
        (min(r["calls"] for r in runs if r["share"] < TARGET), median(r["share"] for r in runs))
        for runs in settings
    )
    return "; ".join(f"over {calls:,} ({share:.1%})" for calls, share in caps)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Problem | Hypervolume | Calls to 99% | Calls in all | CPU s | pymoo | Optuna |")
    print("|---|---|---:|---:|---:|---:|---:|")
    for name in arguments.names or PROBLEMS:
        runs = [run(PROBLEMS[name], seed) for seed in range(arguments.seeds)]
        cells = [name, ", ".join(f"{one['share']:.1%}" for one in runs)]
        cells += [f"{median(r[key] for r in runs):,.0f}" for key in ("to_target", "calls", "cpu")]
        print("|", " | ".join([*cells, peer(name, "pymoo"), peer(name, "Optuna")]), "|", flush=True)


if __name__ == "__main__":
    main()

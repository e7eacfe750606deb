"""The `sparse` team's solver time, beside that of an oracle and of each solver with a fallback.

It first times every solver on every system, in CPU seconds. The team then runs on real processes,
and each of its tries, failed ones too, is charged from that table.
"""

import argparse
import json
import runpy
import tempfile
import time
from pathlib import Path

from lteam.deploy import Cluster, load_team
from lteam.deploy.api.options import random_orders
from lteam.orgmanager.snapshots import learned
from lteam.protocol.goals.assignments import Outcome
from lteam.protocol.log.frames import Reader

SOLVERS = ("direct", "cg", "bicgstab", "gmres")


def timed(folder: Path, orders: list[dict]) -> list[dict[str, tuple[float, bool]]]:
    """For each system and solver, the seconds and whether it succeeded."""
    systems, solvers = (runpy.run_path(str(folder / f)) for f in ("systems.py", "solvers.py"))
    table = []
    for order in orders:
        system, row = systems["assemble"](**order)["system"], {}
        for name in SOLVERS:
            start, solved = time.process_time(), True
            try:
                solution = solvers[name](system)["solution"]
            except ArithmeticError:
                solved = False
            row[name] = time.process_time() - start, solved
        systems["summarize"](solution)
        table.append(row)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a file for the table of times, to use it again")
    options = parser.parse_args()
    team = load_team("sparse")
    orders = random_orders(team.team_spec, options.systems, None, options.seed)
    kept = options.keep and options.keep.exists()
    table = json.loads(options.keep.read_text()) if kept else timed(team.path.parent, orders)
    if options.keep:
        options.keep.write_text(json.dumps(table))

    oracle = sum(min(seconds for seconds, solved in row.values() if solved) for row in table)
    print(f"The oracle takes {oracle:.2f} s.")
    for name in SOLVERS:
        total = sum(row[name][0] + (0 if row[name][1] else row["direct"][0]) for row in table)
        failures = sum(not row[name][1] for row in table)
        print(f"{name}, then direct: {total / oracle:.2f} times that, with {failures} failures")
    with tempfile.TemporaryDirectory() as folder:
        with Cluster(team, folder, seed=options.seed) as cluster:
            assert all(result.solved for result in cluster.solve_many(orders))
        records = (entry.record for entry in Reader(cluster.workspace.log))
        tries = [one for one in records if isinstance(one, Outcome) and one.goal == "solve"]
        total = sum(table[one.problem - 1][one.agent][0] for one in tries)
        print(f"The team: {total / oracle:.2f} times that, with {len(tries) - len(table)} failures")
        for policy in learned(cluster.workspace).guidance.every_policy():
            print(policy, policy.evidence)


if __name__ == "__main__":
    main()

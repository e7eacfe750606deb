"""What learning from solved problems saves, on real processes.

    python benchmarks/learning.py [--seed N] [--keep DIR]

It trains a workspace for each of two families, prints what roles and experience each contribute on
other problems, and draws build/learning.png.
"""

import argparse
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from search_report import markdown
from steam import FIGURES, STEAM, figures, measure, references

from lteam.deploy import Cluster, load_team
from lteam.deploy.api.options import random_orders

HERE = Path(__file__).parent
WINDOW = 15  # problems in the plot's running median


def study(team, training, cases_from, seed, keep=None):
    """Print the table for one family, and return the calls of each training problem."""
    options = {"seed": seed, "concurrency": 2}
    with TemporaryDirectory() as scratch, Cluster(team, dir=keep or scratch) as cluster:
        folder = cluster.workspace.path
        cases = cases_from(cluster)
        trained = cluster.solve_many(training, without=["relaxation"], **options)
        runs = measure(cluster, folder, cases, **options)
        unrated = measure(cluster, folder, cases, ["roles"], **options)
        rows = [["Trained", *figures(runs)], ["The same, `--without roles`", *figures(unrated)]]
    print(
        markdown([[f"{team.team_spec.name}, after {len(training)}", *FIGURES], *rows]),
        end="\n\n",
        flush=True,
    )
    return [result.calls for result in trained]


def condenser_training(seed):
    team = load_team(STEAM)
    training = [
        order
        for n, name in enumerate(team.team_spec.ranges)
        for order in random_orders(team.team_spec, 75, name, 2 * seed + n)
    ]
    Random(seed).shuffle(training)
    return training


def condenser(seed, keep):
    training = condenser_training(seed)
    return study(load_team(STEAM), training, lambda cluster: references(), seed, keep)


def cantilever(seed):
    """No optima are published for other loads, so the better of two cold searches stands in."""
    team = load_team(HERE / "teams" / "stepped_cantilever" / "team.toml")
    orders = random_orders(team.team_spec, 70, None, seed)
    training, unseen = orders[:50], orders[50:]

    def cases(cluster):
        cold = cluster.solve_many(2 * unseen, without=["learning"], seed=seed + 1, concurrency=2)
        costs = [result.cost for result in cold]
        return [
            (order, min(filter(None, costs[n :: len(unseen)]))) for n, order in enumerate(unseen)
        ]

    return study(team, training, cases, seed)


def draw(families, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    [panels] = figure.subplots(1, len(families), squeeze=False)
    for panel, (name, calls) in zip(panels, families.items(), strict=True):
        numbers = range(1, len(calls) + 1)
        running = [median(calls[max(0, n - WINDOW) : n]) for n in numbers]
        panel.plot(numbers, calls, ".", color="0.65", label="one problem")
        panel.plot(numbers, running, label=f"median of the last {WINDOW}")
        panel.set(title=name, xlabel="Problems solved", ylabel="Model calls", ylim=(0, None))
    panel.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", metavar="DIR", help="a new folder for the condenser's workspace")
    arguments = parser.parse_args()
    seed, keep = arguments.seed, arguments.keep
    families = {"Steam condenser": condenser(seed, keep), "Stepped cantilever": cantilever(seed)}
    (build := HERE.parent / "build").mkdir(exist_ok=True)
    draw(families, build / "learning.png")


if __name__ == "__main__":
    main()

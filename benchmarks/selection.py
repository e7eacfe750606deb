"""Failures of the default learner and of two contextual peers, on tables of recorded runs.

A row is a goal: its features, then a column `failed_NAME` for each solver. Each seed shuffles the
rows. A solver may try a goal once, and a method sees only the outcomes of its own tries. The peers
get an advantage: features standardized over the whole table, on a logarithmic scale.
"""

import argparse
from pathlib import Path
from random import Random
from statistics import fmean, geometric_mean

import numpy as np

from lteam.deploy.experiments.policies.bandits import Bandit, LinUcb, Nearest
from lteam.orgmanager.guidance.default_learner import DefaultLearner
from lteam.orgmanager.guidance.learner import Attempt
from lteam.orgmanager.guidance.team_view import TeamView
from lteam.protocol.goals.choice import choose
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.problem.parameters import Domain


def ours(names: list[str], features: np.ndarray, failed: np.ndarray, seed: int) -> int:
    ends = zip(names, features.min(axis=0).tolist(), features.max(axis=0).tolist(), strict=True)
    domains = {name: Domain(low, high) for name, low, high in ends}
    solvers = tuple(Candidate(str(number), "solver") for number in range(failed.shape[1]))
    learner = DefaultLearner(TeamView({"solve": domains}, {"solve": solvers}))
    rng, history, total = Random(seed), History(), 0
    for goal, (point, row) in enumerate(zip(features.tolist(), failed, strict=True)):
        values, left = dict(zip(names, point, strict=True)), list(solvers)
        while left:
            risks, policies, _ = learner.advise("solve", values, left, history, goal)
            chosen = choose(left, "solve", values, history, policies, risks, rng).candidate
            attempt = Attempt(chosen.agent, chosen.role, "solve", values, goal)
            failure = bool(row[int(chosen.agent)])
            learner.learn(attempt, learner.context(attempt, history), failure, history)
            left = [one for one in left if one != chosen and failure]
            total += failure
        learner.close(goal, hopeless=True)
    return total


def theirs(kind: type[Bandit], features: np.ndarray, failed: np.ndarray, seed: int) -> int:
    points = np.sign(features) * np.log1p(abs(features))
    points = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-9)
    bandit, rng, total = kind(failed.shape[1], points.shape[1]), np.random.default_rng(seed), 0
    for point, row in zip(points, failed, strict=True):
        for solver in np.argsort(bandit.risks(point) + 1e-9 * rng.random(len(row))):
            bandit.learn(solver, point, bool(row[solver]))
            if not row[solver]:
                break
            total += 1
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    own = sorted(Path(__file__).parent.glob("selection/*.csv"))
    parser.add_argument("tables", nargs="*", type=Path, default=own)
    parser.add_argument("--seeds", type=int, default=10)
    options, ratios = parser.parse_args(), []
    print("| Table | Goals | Solvers | Nearest | LinUCB | Default | Ratio |\n|---|" + "--:|" * 6)
    for path in options.tables:
        titles = path.read_text().partition("\n")[0].split(",")
        names = [title for title in titles if not title.startswith("failed_")]
        table, runs = np.loadtxt(path, delimiter=",", skiprows=1), []
        for seed in range(options.seeds):
            data = *np.hsplit(np.random.default_rng(seed).permutation(table), [len(names)]), seed
            runs.append((theirs(Nearest, *data), theirs(LinUcb, *data), ours(names, *data)))
        means = [fmean(column) for column in zip(*runs, strict=True)]
        ratios.append(means[-1] / min(means[:-1]))
        cells = [path.stem, len(table), len(titles) - len(names), *(f"{one:.1f}" for one in means)]
        print("|", " | ".join(map(str, cells)), f"| {ratios[-1]:.2f} |", flush=True)
    print(f"\nThe geometric mean of the ratios is {geometric_mean(ratios):.2f}.")


if __name__ == "__main__":
    main()

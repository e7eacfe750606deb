"""Model calls to within 1% of the optimum: lteam beside SLSQP, COBYQA, DE and a GA.

    python benchmarks/search.py [--only lteam|peers|report] [PROBLEM ...]

It measures, saves to search_results.json, and rewrites the tables and plot of docs/benchmarks.md.
Whatever is not run is taken from the saved results. The peers need `pip install .[bench]`.
"""

import argparse
import csv
import json
import math
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from lteam.deploy import load_team
from lteam.deploy.teamfile.team import find_team

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
RESULTS = HERE / "search_results.json"
# For each problem: its optimum, a design that has it, and the reference figure, if it has one.
KNOWN = json.loads((HERE / "teams" / "optima.json").read_text())
STEAM = "steam-condenser"
SEEDS = 11
GAPS = [10 ** (-n / 4) for n in range(-2, 9)]  # the plot's levels, from 316% down to 1%

# The most calls that a peer gets. COBYQA's are for each part, since its own work is so slow.
BUDGETS = {"SLSQP": 20_000, "COBYQA": 250, "DE": 100_000, "GA": 30_000}
SCALINGS = {"SLSQP": ["logarithmic", "even", "declared"], "COBYQA": ["logarithmic", "even"]}
NO_SIZES_BETWEEN = ("two_loop_network", "drone", STEAM)  # where local peers cannot run


@dataclass
class Case:
    requirements: dict
    seed: int
    optimum: float

    def target(self, gap=0.01):
        return self.optimum + gap * abs(self.optimum)

    def reached(self, trace):
        """The calls to each of `GAPS`; None where it was never reached."""
        return [next((n for n, cost in trace if cost <= self.target(gap)), None) for gap in GAPS]


def load(problem):
    """The team file and its cases: seeds or, for the steam condenser, different orders."""
    if problem != STEAM:
        cases = [Case({}, seed, KNOWN[problem]["optimum"]) for seed in range(SEEDS)]
        return HERE / "teams" / problem / "team.toml", cases
    path = find_team(STEAM)
    names = load_team(path).team_spec.requirements
    with (path.parent / "steam-optima.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["optimum_cost"]]
    rows = rows[:: len(rows) // SEEDS][:SEEDS]
    return path, [Case({n: float(r[n]) for n in names}, 0, float(r["optimum_cost"])) for r in rows]


def median(counts):
    """Over all seeds, so that a peer that was stopped early counts as missing the rest."""
    known = [math.inf if count is None else count for count in counts]
    middle = statistics.median(known + [math.inf] * (SEEDS - len(known)))
    return None if middle == math.inf else middle


def curve(cases, traces):
    reached = [case.reached(trace) for case, trace in zip(cases, traces, strict=False)]
    return [median(level) for level in zip(*reached, strict=True)]


def measure_lteam(problem):
    from search_ours import solve

    path, cases = load(problem)
    runs = solve(path, cases)
    traces = [run.trace for run in runs]
    hits = [case.reached(trace)[-1] for case, trace in zip(cases, traces, strict=True)]
    return {
        "calls": median(hits),
        "within": sum(hit is not None for hit in hits),
        "total": median([run.total for run in runs]),
        "curve": curve(cases, traces),
    }


def measure_peer(problem, peer):
    """The figures of the peer's best set-up for this problem."""
    from search_peers import race

    path, cases = load(problem)
    team, budget = load_team(path), BUDGETS[peer]
    if peer == "COBYQA":
        budget *= len(team.agents)
    best = {"calls": None, "budget": budget, "curve": [None] * len(GAPS)}
    for scaling in SCALINGS.get(peer, ["even"]):
        outcomes = []
        for case in cases:
            goal = (case.requirements, case.target(), case.seed)
            outcomes.append(race(peer, team, *goal, best["calls"] or budget, scaling))
            if sum(outcome.calls == math.inf for outcome in outcomes) > SEEDS // 2:
                break  # the median is beyond the budget, or behind the other set-up
        calls = median([outcome.calls for outcome in outcomes])
        if calls or not any(best["curve"]):
            best["calls"], best["scaling"] = calls, scaling
            best["cached"] = median([outcome.cached for outcome in outcomes])
            best["curve"] = curve(cases, [outcome.trace for outcome in outcomes])
    return best


def peers_of(problem):
    return ["DE", "GA"] if problem in NO_SIZES_BETWEEN else list(BUDGETS)


def saved():
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def save(problem, who, figures):
    results = saved()
    results.setdefault(problem, {})[who] = figures
    lines = (
        f'"{problem}": {{\n' + ",\n".join(f'  "{k}": {json.dumps(v)}' for k, v in row.items())
        for problem, row in results.items()
    )
    RESULTS.write_text("{\n" + "\n},\n".join(lines) + "\n}\n}\n")


def main():
    from search_report import draw, tables

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("problems", nargs="*", metavar="PROBLEM", help=", ".join([*KNOWN, STEAM]))
    parser.add_argument("--only", choices=["lteam", "peers", "report"])
    arguments = parser.parse_args()
    if unknown := set(arguments.problems) - {*KNOWN, STEAM}:
        parser.error(f"unknown problems: {', '.join(sorted(unknown))}")
    for problem in arguments.problems or [*KNOWN, STEAM]:
        if arguments.only in (None, "lteam"):
            print(f"{problem}: lteam", file=sys.stderr)
            save(problem, "lteam", measure_lteam(problem))
        if arguments.only in (None, "peers"):
            for peer in peers_of(problem):
                print(f"{problem}: {peer}", file=sys.stderr)
                save(problem, peer, measure_peer(problem, peer))
    results = saved()
    rows = {name: results[name] for name in [*KNOWN, STEAM] if "lteam" in results.get(name, {})}
    if rows:
        print(shown := tables(rows, KNOWN, list(BUDGETS), peers_of))
        before, _, rest = PAGE.read_text(encoding="utf-8").partition("<!-- tables -->")
        after = rest[rest.index("<!-- /tables -->") :]
        PAGE.write_text(f"{before}<!-- tables -->\n\n{shown}\n\n{after}", encoding="utf-8")
        draw(rows, GAPS, PAGE.parent / "images" / "convergence.png")


if __name__ == "__main__":
    main()

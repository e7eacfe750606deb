"""What reused calls, histories, `expense` and replicas save, on real processes.

python benchmarks/reuse.py [SECTION...] [--seeds N]
"""

import argparse
import json
import re
import shutil
import tomllib
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory, mkdtemp

from search_report import markdown

from lteam.deploy import Cluster, load_team, read_calls
from lteam.deploy.api.calls import columns_of
from lteam.deploy.reports.table_files import write_table
from lteam.deploy.teamfile.team import BUILT_IN

HERE = Path(__file__).parent
TEAMS = {
    "condenser": BUILT_IN / "steam-condenser",
    "speed reducer": HERE / "teams" / "speed_reducer",
    **{name: HERE / "jobs" / name for name in ("ssbj", "servo", "heatpump", "filter")},
}
DEAR = [
    *(("ssbj", agent) for agent in ("structure", "aero", "propulsion")),
    ("filter", "spice"),
    ("condenser", "heat-exchanger"),
]
SLOWED = """

def _slowed(model):
    import functools, time

    return functools.wraps(model)(lambda **inputs: time.sleep(0.02) or model(**inputs))


{name} = _slowed({name})
"""


def copied(name, scratch, keys=lambda agent: ""):
    """A copy of a team, with further keys under each of its agents."""
    folder = Path(mkdtemp(dir=scratch), "team")
    shutil.copytree(TEAMS[name], folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    spelt_out = folder / "spelt-out.toml"  # as in search.py; the filter then has a cheap agent too
    text = (spelt_out if spelt_out.exists() else folder / "team.toml").read_text()
    text = re.sub(r"(?m)^\[agents\.([\w-]+)\].*$", lambda it: f"{it[0]}\n{keys(it[1])}", text)
    (folder / "team.toml").write_text(text)
    return folder


def solve(folder, orders=({},), **options):
    with Cluster(load_team(folder), folder.parent / "work") as cluster:
        return [cluster.solve(**order, **options) for order in orders]


def repeated(scratch, seeds):
    yield "Team", "First order", "The same again", "From its history", "Objective then"
    for name in ("speed reducer", "ssbj", "servo", "heatpump", "condenser"):
        source = copied(name, scratch)
        first, again = solve(source, [{}, {}])
        folder = copied(name, scratch, lambda agent: f'history = "{agent}.calls.csv"')
        for agent in first.ending.usage:
            rows = read_calls(source.parent / "work", agent)
            write_table(folder / f"{agent}.calls.csv", columns_of(rows), rows)
        [new] = solve(folder)
        change = new.objective / first.objective - 1
        yield name, f"{first.calls:,}", str(again.calls), f"{new.calls:,}", f"{change:+.1%}"


def sweep(scratch, seeds):
    yield "Seed", "Default order alone", "Seven orders", "At the reference cost", "Calls of each"
    costs = json.loads((TEAMS["heatpump"] / "reference.json").read_text())["cost_by_min_scop"]
    for seed in seeds:
        [alone] = solve(copied("heatpump", scratch), seed=seed)
        orders = [{"min_scop": float(scop)} for scop in costs]
        results = solve(copied("heatpump", scratch), orders, seed=seed)
        calls = [result.calls for result in results]
        exact = sum(it.cost == cost for it, cost in zip(results, costs.values(), strict=True))
        yield str(seed), f"{alone.calls:,}", f"{sum(calls):,}", f"{exact} of 7", str(calls)


def expense(scratch, seeds):
    yield "Dear model", "Its calls", "With `expense`", "Share", "Objective (mean, worst)"
    usual = {}
    for name, dear in DEAR:

        def keys(agent, dear=dear):
            return f'expense = "{"1000 s" if agent == dear else "1 s"}"'

        if name not in usual:
            usual[name] = [solve(copied(name, scratch), seed=seed)[0] for seed in seeds]
        sparing = [solve(copied(name, scratch, keys), seed=seed)[0] for seed in seeds]
        before, after = (
            mean(result.ending.usage[dear].calls for result in results)
            for results in (usual[name], sparing)
        )
        losses = [
            (new.ending.design.score - old.ending.design.score) / abs(old.ending.design.score)
            for old, new in zip(usual[name], sparing, strict=True)
        ]
        loss = f"{mean(losses):+.1%}, {max(losses):+.1%}"
        yield f"{name}: {dear}", f"{before:,.0f}", f"{after:,.0f}", f"{after / before:.2f}", loss


def replicas(scratch, seeds):
    yield "Team, at 20 ms a call", "One replica", "Four", "Speed", "Calls"
    for name in ("speed reducer", "ssbj", "condenser"):
        seconds, calls = [], []
        for count in (1, 4):
            results = [_slowly(name, scratch, count, seed) for seed in seeds]
            seconds.append(mean(result.ending.seconds for result in results))
            calls.append(mean(result.calls for result in results))
        times = (f"{one:.1f} s" for one in seconds)
        yield name, *times, f"{seconds[0] / seconds[1]:.1f}×", f"{calls[1] / calls[0]:.1f}×"


def _slowly(name, scratch, count, seed):
    folder = copied(name, scratch, lambda agent: f"replicas = {count}")
    for agent in tomllib.loads((folder / "team.toml").read_text())["agents"].values():
        file, function = agent["model"].split(":")
        with (folder / file).open("a") as source:
            source.write(SLOWED.format(name=function))
    return solve(folder, seed=seed)[0]


SECTIONS = {section.__name__: section for section in (repeated, sweep, expense, replicas)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for section in arguments.sections or SECTIONS:
            rows = [list(row) for row in SECTIONS[section](scratch, range(arguments.seeds))]
            print(markdown(rows), end="\n\n", flush=True)

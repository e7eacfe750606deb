"""Teams with lists, cases, rules and prices, against the same jobs spelt out, and at large sizes.

    python benchmarks/products.py compare [NAME...] [--seeds N]
    python benchmarks/products.py scale [ELEMENTS...]

An evaluation of the whole design is one run of each model in each of its cases.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from search_run import cpu
from usage import family

from lteam.deploy import Cluster, load_team

JOBS = Path(__file__).resolve().parent / "jobs"
# The best score that is known, and how near to it counts.
TARGETS = {"hanoi": (6.081e6, 0.03), "beam": (23762, 0.01), "heatpump": (1633, 0.01)}
TARGETS |= {"filter": (0.349, 0.03), "spice": (0.349, 0.03)}  # in numpy, and in ngspice
FOLDERS = {"heatpump": JOBS / "heatpump", "spice": JOBS / "filter"}
MOST_EVALUATIONS = 3_000
CASES, AREAS = 10, 1.25 ** np.arange(20)
TOWER = """
import numpy as np

def tower(bar, wind, weight):
    n = np.arange(len(bar))
    forces = weight * (1 + n * 7 % 11) + wind * (1 + n * 5 % 13)
    return {"stress": forces / [row["area"] for row in bar]}
"""
CORNERS = """
def corners(amp, r1, r2, r3, r4, c1, c2, c3, c4):
    found = {"cost": 0}
    for name, corner in zip("abcd", [(1, 1, 1), (-1, -1, -1), (0, 1, -1), (0, -1, 1)]):
        one = response(amp, [r1, r2, r3, r4], [c1, c2, c3, c4], *corner)
        found |= {f"p{name}": one["ripple"], f"s{name}": one["atten"]}
    return found
"""


def spelt_out_filter(team, folder):
    """The job's spelt-out form, with the built-in team's model in the place of ngspice."""
    shutil.copytree(FOLDERS["spice"], folder, dirs_exist_ok=True)
    (folder / "model.py").write_text((team.path.parent / "response.py").read_text() + CORNERS)
    toml = (folder / "spelt-out.toml").read_text()
    toml = re.sub(r"(?m)^command .*", 'model = "model.py:corners"', toml)
    (folder / "team.toml").write_text(re.sub(r"(?m)^(template|patterns).*", "", toml))
    return load_team(folder)


def spelt_out(team, folder):
    """The team of one agent and one list, with a line for each element and limit."""
    [(agent, spec)] = team.agents.items()
    [name], count = spec.frame.model.inputs, len(spec.declaration.inputs)
    names, source = [f"{name}_{n}" for n in range(count)], team.path.parent
    if agent == "network":
        domain, top = f'catalog = "{source / "pipes.csv"}"', ""
        limits = "".join(f"limits.head_{n} = {{ min = 30 }}\n" for n in range(31))
        results = "{'cost': r['cost']} | {f'head_{n}': h for n, h in enumerate(r['head'])}"
    else:
        domain, top = "range = [0.01, 10], default = 0.1", 'minimize = "compliance"\n'
        limits, results = 'outputs = ["compliance"]\nlimits.volume = { equal = 0.01 }\n', "r"
    wrapper = f"def spelt(**x):\n    r = {agent}(list(x.values()))\n    return {results}\n"
    (folder / "model.py").write_text(f"{Path(spec.model.file).read_text()}\n{wrapper}")
    lines = "".join(f"parameters.{one} = {{ {domain} }}\n" for one in names)
    table = f'[agents.{agent}]\nmodel = "model.py:spelt"\ninputs = {names}\n'
    (folder / "team.toml").write_text(top + lines + table + limits)
    return load_team(folder)


def evaluations(team, target, seeds, folder):
    """How many each seed takes to reach the target; None where it ends above it."""
    runs = [spec.declaration.runs for spec in team.agents.values()]
    cold = {"without": ("experience", "learning"), "max_calls": MOST_EVALUATIONS * sum(runs)}
    with Cluster(team, dir=folder) as cluster:
        results = [cluster.solve(seed=seed, target_cost=target, **cold) for seed in range(seeds)]
    return [round(it.calls / sum(runs)) if it.stopped == "target" else None for it in results]


def compare(names, seeds):
    for name in names or TARGETS:
        best, near = TARGETS[name]
        with tempfile.TemporaryDirectory() as scratch:
            if folder := FOLDERS.get(name):
                teams = [load_team(folder / file) for file in ("team.toml", "spelt-out.toml")]
            else:
                spell = spelt_out_filter if name == "filter" else spelt_out
                teams = [load_team(name), spell(load_team(name), Path(scratch))]
            for form, team in zip(("as it is", "spelt out"), teams, strict=True):
                found = evaluations(team, best * (1 + near), seeds, Path(scratch, form))
                middle = median(np.inf if one is None else one for one in found)
                print(f"{name:9} {form:10} to {near:.0%}: median {middle:g} of {found}", flush=True)


def scale(sizes):
    """Bars from a catalogue, each with a limit in each case. The optimum is found bar by bar."""
    loads = [(1 + 0.4 * case, 5 - 0.4 * case) for case in range(CASES)]
    prices = AREAS * (1 + 0.03 * (np.arange(len(AREAS)) * 5 % 4)) + 1
    for size in sizes or (25, 50, 100):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            rows = (f"B{n},{area},{prices[n]}\n" for n, area in enumerate(AREAS))
            (folder / "bars.csv").write_text("name,area,price\n" + "".join(rows))
            rows = (f"c{n},{wind},{weight}\n" for n, (wind, weight) in enumerate(loads))
            (folder / "cases.csv").write_text("case,wind,weight\n" + "".join(rows))
            (folder / "tower.py").write_text(TOWER)
            (folder / "team.toml").write_text(
                'cases = "cases.csv"\n'
                f'parameters.bar = {{ catalog = "bars.csv", count = {size}, cost = "price" }}\n'
                'agents.tower = { model = "tower.py:tower", limits.stress = { max = 1.2 } }\n'
            )
            exec(TOWER, model := {})
            unit = [{"area": 1}] * size
            forces = np.max([model["tower"](unit, *load)["stress"] for load in loads], axis=0)
            least = sum(prices[force <= 1.2 * AREAS].min() for force in forces)
            with Cluster(load_team(folder), dir=folder / "work") as cluster:
                before, result = cpu(), cluster.solve()
                seconds, peak = cpu() - before, max(map(peak_megabytes, family()))
        print(
            f"{size:4} bars: {result.cost / least - 1:.2%} above the optimum, {result.calls:,} "
            f"calls, {seconds:.0f} s of CPU, {peak} MB in the largest process",
            flush=True,
        )


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["compare", "scale"])
    parser.add_argument("which", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    if given.what == "compare":
        compare(given.which, given.seeds)
    else:
        scale([int(size) for size in given.which])

"""The search on models that behave as real simulators do: they hang, round and scatter.

python benchmarks/simulators.py hangs
python benchmarks/simulators.py noise
"""

import argparse
import runpy
import shutil
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

from lteam.deploy import Cluster, load_team

SSBJ, BEST_RANGE = Path(__file__).resolve().parent / "jobs" / "ssbj", 3963.38
TOLERANCES = {"lift": 100, "we": 20, "esf": 0.002}
SPOILERS = {"rounded": "float(f'{value:.4g}')", "noisy": "value * Random(seed).gauss(1, 1e-3)"}
SPOILT = """
from functools import wraps
from random import Random

def spoilt(model):
    def spoil(value, seed):
        return %s

    @wraps(model)
    def call(**inputs):
        seed = repr(sorted(inputs.items()))
        return {name: spoil(float(it), seed + name) for name, it in model(**inputs).items()}

    return call

structure, aero, propulsion, mission = map(spoilt, (structure, aero, propulsion, mission))
"""
REGIONS = [
    "x < 1.5",
    "(y / x > 1.5) | (z < 0.5)",
    "(x - 1) ** 2 + (y - 3) ** 2 + (z - 3) ** 2 < 2",
    "x + y + z > 14",
    "y + z > 4.5",
    "x * y < 1",
    "(x > 5) & (y > 5)",
    "abs(x + y + z - 5) < 1",
    "(x < 2) & (y < 4)",
    "abs(y - z) < 1",
    "(z > 2) | (y > 8)",
    "(x - 5) ** 2 + (y - 5) ** 2 < 9",
    "x * y * z < 7",
]
BOX_TEAM = """
parameters = { x.range = [0.1, 10], y.range = [0.1, 10], z.range = [0.1, 10] }
agents.a = { model = "box.py:box", timeout = 0.2, limits.a = { min = 8 } }
"""
BOX = """
import time

def box(x, y, z):
    if %s:
        time.sleep(60)
    return {"cost": 3 * x + y + z, "a": x * y * z}
"""


def solutions(folder, seeds):
    with Cluster(load_team(folder), dir=folder / "work") as cluster:
        cold = "experience", "learning"
        return [cluster.solve(seed=seed, without=cold) for seed in range(seeds)]


def least_outside(region):
    """On a fine grid of boxes that hold 8 or somewhat more."""
    x, y = np.meshgrid(*[np.geomspace(0.1, 10, 1500)] * 2)
    least = np.inf
    for volume in 8 * np.array([1 + 1e-7, 1.01, 1.03, 1.1, 1.2, 1.4]):
        z = np.maximum(volume / x / y, 0.1)
        least = min(least, (3 * x + y + z)[(z <= 10) & ~eval(region)].min())
    return least


def hangs():
    timeouts, gaps = [], []
    for region in REGIONS:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "team.toml").write_text(BOX_TEAM)
            Path(scratch, "box.py").write_text(BOX % region)
            results, least = solutions(Path(scratch), 3), least_outside(region)
        timeouts += [result.failures for result in results]
        gaps += [result.cost / least - 1 for result in results]
        print(region, timeouts[-3:], *(f"{gap:.1%}" for gap in gaps[-3:]), flush=True)
    print(f"timeouts: median {median(timeouts)}, at most {max(timeouts)}")
    print(f"{sum(gap < 0.01 for gap in gaps)} of {len(gaps)} end within 1%")


def true_range(design):
    models = runpy.run_path(str(SSBJ / "models.py"))
    values = {"lift": 5e4, "we": 7e3, "esf": 0.5} | design
    for name in ["structure", "aero", "propulsion"] * 60 + ["mission"]:
        code = models[name].__code__
        values |= models[name](*(values[it] for it in code.co_varnames[: code.co_argcount]))
    return values["range"]


def noise():
    for how, spoiler in SPOILERS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(SSBJ, Path(scratch, "ssbj"))
            with (folder / "models.py").open("a") as models:
                models.write(SPOILT % spoiler)
            toml = (folder / "team.toml").read_text()
            for name, tolerance in TOLERANCES.items() if how == "noisy" else ():
                toml = toml.replace(f"\n{name} = {{", f"\n{name} = {{ tolerance = {tolerance},")
            (folder / "team.toml").write_text(toml)
            for result in solutions(folder, 5):
                true, told = true_range(result.design), result.outputs["range"]
                print(
                    f"{how}: true {true / BEST_RANGE - 1:+.2%}, "
                    f"reported {told / BEST_RANGE - 1:+.2%}, {result.calls:,} calls",
                    flush=True,
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["hangs", "noise"])
    {"hangs": hangs, "noise": noise}[parser.parse_args().what]()

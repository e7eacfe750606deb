"""Policies in a design team: two solvers for one beam, of which one crashes on deep sections.

python benchmarks/design_policies.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from lteam.deploy import Cluster, load_team
from lteam.deploy.api.options import random_orders
from lteam.orgmanager.snapshots import learned

PROBLEMS, LAST = 60, 20
CRASHES_ABOVE = 23.7

BEAM = """
[agents.{0}]
part = "beam"
model = "models.py:{0}"
outputs = ["weight"]
limits.stress = {{ max = 1 }}
limits.slenderness = {{ max = 5 }}
"""
TEAM = """
[requirements]
load = { range = [200, 6000] }

[parameters]
depth = { range = [5, 50] }
width = { range = [1, 15] }
post = { range = [1, 30] }

[agents.post]
model = "models.py:column"
limits.use = { max = 1 }
""" + "".join(map(BEAM.format, ("old", "new")))
MODELS = f"""
def old(load, depth, width):
    area = depth * width
    return dict(cost=area, weight=2 * area, stress=load / (area * depth), slenderness=depth / width)

def new(load, depth, width):
    if depth > {CRASHES_ABOVE}:
        raise ArithmeticError("the mesh is singular")
    return old(load, depth, width)

def column(load, weight, post):
    return dict(cost=post**2, use=(load + weight) / (20 * post**2))
"""


def main() -> None:
    print(f"`new` crashes when depth is above {CRASHES_ABOVE}.")
    for without in ([], ["policies"]):
        with TemporaryDirectory() as folder:
            Path(folder, "team.toml").write_text(TEAM)
            Path(folder, "models.py").write_text(MODELS)
            team = load_team(folder)
            with Cluster(team, Path(folder, "workspace"), without=without) as cluster:
                results = cluster.solve_many(random_orders(team.team_spec, PROBLEMS, None, seed=0))
            found = learned(cluster.workspace).guidance.every_policy()
        failures = [result.to_dict()["failures"] for result in results]
        print(
            f"{'Without' if without else 'With'} policies: "
            f"{sum(result.solved for result in results)} of {PROBLEMS} solved in "
            f"{sum(result.calls for result in results):,} calls, with {sum(failures):,} failures, "
            f"{sum(failures[-LAST:]):,} of them in the last {LAST}.",
            *found,
            flush=True,
        )


if __name__ == "__main__":
    main()

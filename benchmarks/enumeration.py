"""A job's exact optimum, by branch and bound over arrays of designs, with none of lteam's code.

    python benchmarks/enumeration.py benchmarks/jobs/solar

It follows the `PLAN` of the job's optimum.py, passes the winner through the models once more, and
writes reference.json. A step of a plan is one of:

- a parameter's name: branch on all its values;
- an agent's name: call its model on every design, and drop those that miss its limits;
- a function of the `Designs`, which may set values, drop designs or tighten their bound.

No agent's cost is negative, so the costs so far bound a design's total from below.
"""

import copy
import json
import math
import runpy
import sys
from pathlib import Path

import numpy as np
from black_box import BlackBox

BATCH = 40_000  # designs in one array: small enough that the incumbent prunes early


class Rows:
    """One catalogue row for each design. A model reads it as it would a single row."""

    def __init__(self, columns, picks):
        self.columns, self.picks = columns, picks

    def __getitem__(self, column):
        return self.columns[column][self.picks]


class Designs:
    """Partial designs. Each value is an array over them, or a scalar that they share."""

    def __init__(self, team):
        self.team = team
        self.values, self.costs = dict(team.requirements), {}
        self.bound = np.full(1, -np.inf)  # no completion of the design has a lower score
        self.incumbent = math.inf
        self.columns = {}
        for name, catalog in team.catalogs.items():
            rows = list(catalog.values())
            self.columns[name] = {key: np.array([row[key] for row in rows]) for key in rows[0]}

    def __len__(self):
        return len(self.bound)

    def __getitem__(self, name):
        value = self.values[name]
        return Rows(self.columns[name], value) if name in self.columns else value

    def __setitem__(self, name, value):
        self.values[name] = value

    def keep(self, which):
        """Keep those of a mask, or of an array of indices."""
        self.bound = self.bound[which]
        self.values, self.costs = (
            {name: value[which] if np.ndim(value) else value for name, value in table.items()}
            for table in (self.values, self.costs)
        )

    def subset(self, which):
        chosen = copy.copy(self)
        chosen.keep(which)
        return chosen

    def solve_for(self, name, value):
        """Set a continuous parameter, and drop the designs that need it out of its range."""
        low, high = self.team.domains[name]["range"]
        self[name] = value
        self.keep((low <= value) & (value <= high))

    def evaluate(self, name, ignore=()):
        """Call an agent and store its outputs. Returns which designs meet its limits."""
        agent = self.team.agents[name]
        results = {"cost": agent.cost} | agent.model(**{n: self[n] for n in agent.inputs})
        self.values |= {output: results[output] for output in agent.outputs}
        self.costs[name] = results["cost"]
        met = np.ones(len(self), bool)
        for limit in agent.limits:
            if limit.name not in ignore:
                met &= limit.met(self.values | results)
        return met

    def call(self, name, ignore=()):
        self.keep(self.evaluate(name, ignore))
        if not self.team.maximize:
            self.bound = np.zeros(len(self)) + sum(self.costs.values())

    def settle(self, name, agents, sweeps=200):
        """Close a feedback loop by substitution. Designs that leave its range are dropped."""
        for _ in range(sweeps):
            before = self[name]
            for agent in agents:
                self.evaluate(agent)
            change = np.abs(self[name] / before - 1)
            self.solve_for(name, self[name])
            if not np.any(change > 1e-12):
                return
        raise ArithmeticError(f"The loop through {name} does not close.")

    def branches(self, name):
        """Batches of these designs with each value of a parameter, lowest bounds first."""
        options = self.team.options(name)
        if name in self.columns:
            options = range(len(options))
        elif isinstance(options[0], str):  # models look text up, so it must stay a scalar
            for option in options:
                batch = self.subset(slice(None))
                batch[name] = option
                yield batch
            return
        order = np.argsort(self.bound, kind="stable")
        for parents in np.array_split(order, math.ceil(len(order) * len(options) / BATCH)):
            batch = self.subset(np.repeat(parents, len(options)))
            batch[name] = np.tile(options, len(parents))
            yield batch


def best_of(designs, plan, best=None):
    """The best completion of these designs, or `best` if none beats it."""
    team = designs.team
    for n, step in enumerate([*plan, None]):
        designs.incumbent = best.bound[0] if best else math.inf
        designs.keep(designs.bound < designs.incumbent)
        if not designs:
            return best
        if callable(step):
            step(designs)
        elif step in team.agents:
            designs.call(step)
        elif step:
            for batch in designs.branches(step):
                best = best_of(batch, plan[n + 1 :], best)
            return best
    return designs.subset([designs.bound.argmin()])


def main():
    folder = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(folder))  # a plan may import the job's models
    team, script = BlackBox(folder), runpy.run_path(str(folder / "optimum.py"))
    with np.errstate(all="ignore"):
        best = best_of(Designs(team), script["PLAN"])
    if not best:
        sys.exit("No design is acceptable.")
    values = {name: np.ravel(value)[0].item() for name, value in best.values.items()}
    values |= {name: list(rows)[values[name]] for name, rows in team.catalogs.items()}
    design = {name: values[name] for name in team.chosen}
    outputs = {name: values[name] for name in sorted(team.outputs)}
    score, faults = team.judge(design, outputs)
    if faults or not math.isclose(score, best.bound[0]):
        sys.exit(f"The models refuse {design} at {best.bound[0]}: {faults or score}")
    reference = {
        team.maximize or "cost": round(abs(score), 8),
        "design": design,
        "outputs": outputs,
        "combinations": math.prod(len(team.options(name) or [0]) for name in team.chosen),
        "exact": True,
        "how": " ".join(script["__doc__"].split()),
    }
    (folder / "reference.json").write_text(json.dumps(reference, indent=2) + "\n")
    print(f"{folder.name}: {abs(score):.6g} with {design}")


if __name__ == "__main__":
    main()

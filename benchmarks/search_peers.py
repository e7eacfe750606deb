"""Other optimizers' calls to 1% on the catalogue jobs, which it records in peers.json.

    python benchmarks/search_peers.py solar buck [--budget 30000]

A call is one agent's model at a point that is new to it, as lteam counts. The terms favour the
peers: each is tried with rows sorted by price and by their columns, and keeps the better figure;
loops start from where they last closed; and loops and equalities need hold only to 1e-3.
"""

import argparse
import itertools
import json
import math
from contextlib import suppress
from statistics import median

import numpy as np
from black_box import ROUNDING, BlackBox
from search_problems import HERE, select

SEEDS = 3
LOOSE = 1e-3  # for equalities and loops
SWEEPS = 30  # of a feedback loop
REFUSED = 1e6  # the violation of a design whose model fails, or whose loop does not close
SORTINGS = {
    "price": lambda row: row.get("price", row.get("base")),
    "columns": lambda row: [cell for title, cell in row.items() if title not in ("name", "maker")],
}


class Finished(Exception):
    pass


class Objective:
    """A team as one function of indices into its sorted choices, and of shares of its ranges."""

    def __init__(self, team, sorting, target, budget):
        self.team, self.target, self.budget = team, target, budget
        self.options = [
            sorted(rows, key=lambda row: SORTINGS[sorting](rows[row]))
            if (rows := team.catalogs.get(name))
            else team.options(name)
            for name in team.chosen
        ]
        self.whole = np.array([options is not None for options in self.options])
        self.tops = np.array([len(options) - 1 if options else 1 for options in self.options])
        self.order, self.assumed = self._order()
        self.calls = {}  # each agent and point -> its share of the score, violation and outputs
        self.best = math.inf

    def _order(self):
        """The agents in an order for calling them, and the outputs to assume to open its loops."""
        team, order, assumed = self.team, [], {}
        waiting, unknown = list(team.agents.values()), set(team.outputs)
        while waiting:
            lacking = {agent: unknown.intersection(agent.inputs) for agent in waiting}
            able = [agent for agent in waiting if lacking[agent] <= team.domains.keys()]
            agent = min(able, key=lambda agent: len(lacking[agent]))
            assumed |= {name: sum(team.domains[name]["range"]) / 2 for name in lacking[agent]}
            unknown -= {*agent.inputs, *agent.outputs}
            waiting.remove(agent)
            order.append(agent)
        return order, assumed

    def _call(self, agent, values):
        key = (agent, *(values[name] for name in agent.inputs))
        if key not in self.calls:
            if len(self.calls) >= self.budget:
                raise Finished
            self.calls[key] = None
            with suppress(ArithmeticError, ValueError):
                results = self.team.call(agent, values)
                read, outputs = values | results, {n: float(results[n]) for n in agent.outputs}
                violation = sum(
                    max(limit.excess(read) - (LOOSE if limit.sense == "equal" else ROUNDING), 0)
                    for limit in agent.limits
                )
                if math.isfinite(violation + sum(outputs.values())):
                    self.calls[key] = self.team.score(agent, results), violation, outputs
        return self.calls[key]

    def _decode(self, x):
        for name, options, code in zip(self.team.chosen, self.options, x, strict=True):
            if options:
                yield name, options[round(code)]
            else:
                low, high = self.team.domains[name]["range"]
                yield name, low + (high - low) * float(code)

    def __call__(self, x):
        """The violation and the score, so that acceptable designs compare as better."""
        values = self.team.requirements | dict(self._decode(x)) | self.assumed
        for _ in range(SWEEPS):
            score, violation, before = 0.0, 0.0, {name: values[name] for name in self.assumed}
            for agent in self.order:
                if not (call := self._call(agent, values)):
                    return REFUSED, 0.0
                score, violation = score + call[0], violation + call[1]
                values |= call[2]
            if all(math.isclose(values[n], old, rel_tol=LOOSE) for n, old in before.items()):
                break
            for name in before:
                low, high = self.team.domains[name]["range"]
                values[name] = min(max(values[name], low), high)
            if all(values[name] == old for name, old in before.items()):  # stuck out of range
                return violation + 1, score
        else:
            return REFUSED, 0.0
        self.assumed = before
        if not violation:
            self.best = min(self.best, score)
            if score <= self.target:
                raise Finished
        return violation, score

    def sample(self, rng):
        return np.where(self.whole, rng.integers(self.tops + 1), rng.random(len(self.tops)))


def dds(objective, rng):
    """Tolson and Shoemaker's dynamically dimensioned search, restarted with doubling lengths."""
    tops, size = objective.tops, len(objective.tops)
    for doubling in itertools.count():
        steps = 40 * size * 2**doubling
        x = min((objective.sample(rng) for _ in range(5)), key=objective)
        record = objective(x)
        for step in range(1, steps):
            picked = rng.random(size) < 1 - math.log(step) / math.log(steps)
            picked[rng.integers(size)] |= not picked.any()
            move = 0.2 * tops * rng.normal(size=size)
            move = np.where(objective.whole, np.sign(move) * np.abs(move).round().clip(1), move)
            y = (x + picked * move).clip(0, tops)
            if (tried := objective(y)) <= record:
                x, record = y, tried


def differential_evolution(objective, rng):
    """pymoo's DE/rand/1/bin with a population of 40, restarted every 300 generations."""
    from pymoo.algorithms.soo.nonconvex.de import DE
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Wrapped(Problem):
        def _evaluate(self, population, out, *_, **__):
            out["G"], out["F"] = np.array([objective(x) for x in population]).T

    margin = 0.499 * objective.whole  # so that the first and last rows are as likely as the rest
    problem = Wrapped(n_var=len(margin), n_ieq_constr=1, xl=-margin, xu=objective.tops + margin)
    while True:
        algorithm = DE(pop_size=40, variant="DE/rand/1/bin", CR=0.5)
        minimize(problem, algorithm, ("n_gen", 300), seed=int(rng.integers(2**31)))


PEERS = {"DDS": dds, "DE": differential_evolution}


def measure(problem, peer, sorting, budget):
    team, runs = BlackBox(problem.folder), []
    for seed in range(SEEDS):
        objective = Objective(team, sorting, problem.target, budget)
        with suppress(Finished), np.errstate(all="ignore"):
            PEERS[peer](objective, np.random.default_rng(seed))
        hit, found = objective.best <= problem.target, objective.best < math.inf
        gap = round(problem.gap(objective.best), 4) if found else None
        runs.append({"calls": len(objective.calls) if hit else None, "gap": gap})
        if sum(run["calls"] is None for run in runs) > SEEDS // 2:
            break  # the median is a miss, whatever the other seeds do
    calls = median(run["calls"] or math.inf for run in runs)
    figures = {"name": peer, "calls": None if calls == math.inf else calls, "budget": budget}
    return figures | {"runs": runs}


def save(job, title, figures):
    path = HERE / "peers.json"
    saved = json.loads(path.read_text())
    saved.setdefault(job, {})[title] = figures
    blocks = (
        f'"{name}": {{\n' + ",\n".join(f'  "{k}": {json.dumps(v)}' for k, v in row.items()) + "\n}"
        for name, row in sorted(saved.items())
    )
    path.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", metavar="JOB")
    parser.add_argument("--budget", type=int, default=30_000, help="calls of one run")
    arguments = parser.parse_args()
    for problem, peer, sorting in itertools.product(select(arguments.names), PEERS, SORTINGS):
        figures = measure(problem, peer, sorting, arguments.budget)
        save(problem.name, f"{peer} by {sorting}", figures)
        print(problem.name, sorting, json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()

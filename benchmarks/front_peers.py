"""Other optimizers' calls to 99% of the best hypervolume, which it records in fronts/peers.json.

    python benchmarks/front_peers.py buck --peers "Optuna TPE" [--designs 2000] [--seeds 3]

Calls are counted as in search_peers.py, and the terms favour the peers: a run ends at the very call
by which any ten of all its designs would do, rows are sorted by price, and loops close to 1e-3.
"""

import argparse
import json
from contextlib import suppress
from functools import partial

import numpy as np
from front_problems import PEERS_FILE, POINTS, PROBLEMS, TARGET, undominated
from search_peers import REFUSED, Finished, Objective


class Objectives(Objective):
    def __init__(self, problem, most):
        team = problem.team()
        self.problem, self.most, self.agent = problem, most, team.agents[problem.agent]
        self.agent.outputs = [*{*self.agent.outputs, problem.result}]
        super().__init__(team, "price", -np.inf, np.inf)
        self.front, self.share, self.designs, self.result = np.empty((0, 2)), 0.0, 0, REFUSED

    def _call(self, agent, values):
        call = super()._call(agent, values)
        if call and agent is self.agent:
            self.result = self.problem.sign * call[2][self.problem.result]
        return call

    def __call__(self, x):
        """The violation, the cost and the result."""
        violation, cost = super().__call__(x)
        point = cost, self.result
        if not violation and not (self.front <= point).all(axis=1).any():
            self.front = undominated([*self.front, point])
            self.share = self.problem.share(self.front, POINTS)
        self.designs += 1
        if self.share >= TARGET or self.designs >= self.most:
            raise Finished
        return violation, *point


def pymoo_nsga2(population, objectives, seed):
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import Problem
    from pymoo.core.repair import Repair
    from pymoo.operators.crossover.sbx import SBX
    from pymoo.operators.mutation.pm import PM
    from pymoo.optimize import minimize

    class Wrapped(Problem):
        def _evaluate(self, designs, out, *_, **__):
            found = np.array([objectives(x) for x in designs])
            out["G"], out["F"] = found[:, 0], found[:, 1:]

    class Rounding(Repair):
        def _do(self, _, designs, **__):
            return np.where(whole, designs.round(), designs)

    whole = objectives.whole
    ends = {"xl": -0.499 * whole, "xu": objectives.tops + 0.499 * whole}
    # On whole numbers alone, pymoo's manual has wider steps than its defaults.
    steps = {"crossover": SBX(prob=1, eta=3), "mutation": PM(prob=1, eta=3)} if whole.all() else {}
    algorithm = NSGA2(pop_size=population, repair=Rounding(), **steps)
    problem = Wrapped(n_var=len(whole), n_obj=2, n_ieq_constr=1, **ends)
    minimize(problem, algorithm, ("n_gen", 10**9), seed=seed)


def by_optuna(sampler, objectives, seed):
    import optuna

    def objective(trial):
        x = [
            (trial.suggest_int if whole else trial.suggest_float)(f"x{n}", 0, int(top))
            for n, (whole, top) in enumerate(zip(objectives.whole, objectives.tops, strict=True))
        ]
        violation, *point = objectives(x)
        trial.set_constraint("violation", violation)
        return point

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = getattr(optuna.samplers, sampler)(seed=seed)
    optuna.create_study(directions=["minimize"] * 2, sampler=sampler).optimize(objective)


# Each with the most designs of a run. Optuna's time for one grows with those before it.
PEERS = {
    "pymoo NSGA-II, 40": (partial(pymoo_nsga2, 40), 20_000),
    "pymoo NSGA-II, 100": (partial(pymoo_nsga2, 100), 20_000),
    "Optuna NSGA-II": (partial(by_optuna, "NSGAIISampler"), 3_000),
    "Optuna TPE": (partial(by_optuna, "TPESampler"), 1_000),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=PROBLEMS)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--designs", type=int, help="the most that one run tries")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.names:
        for peer in arguments.peers:
            (optimize, most), runs = PEERS[peer], []
            for seed in range(arguments.seeds):
                objectives = Objectives(PROBLEMS[name], arguments.designs or most)
                with suppress(Finished), np.errstate(all="ignore"):
                    optimize(objectives, seed)
                runs.append({"calls": len(objectives.calls), "share": round(objectives.share, 4)})
                if sum(run["share"] < TARGET for run in runs) > arguments.seeds // 2:
                    break  # the median is a miss, whatever the other seeds do
            saved = json.loads(PEERS_FILE.read_text()) if PEERS_FILE.exists() else {}
            saved[f"{name}: {peer}"] = runs
            lines = (f'"{key}": {json.dumps(runs)}' for key, runs in sorted(saved.items()))
            PEERS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
            print(name, peer, runs, flush=True)


if __name__ == "__main__":
    main()

"""The best front of each problem, found with none of lteam's code, for fronts/best.json.

    python benchmarks/front_best.py buck welded_beam

With catalogues it is exact: branch and bound drops only what the front so far must beat. Otherwise
SLSQP follows the front in small steps, for each combination of the whole numbers.
"""

import itertools
import json
import runpy
import sys

import numpy as np
from enumeration import Designs, best_of
from front_problems import BEST, HERE, PROBLEMS, undominated
from scipy.optimize import minimize

STEPS, STARTS = 120, 3
HAIR = 1e-7  # by how much SLSQP may miss a limit


def by_enumeration(problem):
    team, folder = problem.team(), HERE / problem.folder
    sys.path.insert(0, str(folder))
    plan = runpy.run_path(str(folder / "optimum.py"))["PLAN"]
    sys.modules.pop("models", None)
    agent, front = team.agents[problem.agent], np.array([[-np.inf, np.inf]])

    def result(designs):
        found = agent.model(**{name: designs[name] for name in agent.inputs})[problem.result]
        return problem.sign * found + np.zeros(len(designs))

    def prune(designs):
        """Until its loop is closed, a plan's losses are too low, and so the result too good."""
        if designs.values.keys() >= set(agent.inputs):
            no_dearer = front[:, 0].searchsorted(designs.bound, "right") - 1
            designs.keep(result(designs) < front[no_dearer, 1])

    def collect(designs):
        nonlocal front
        front = undominated(np.vstack([front, np.c_[designs.bound, result(designs)]]))
        designs.keep([])

    best_of(Designs(team), [*(step for one in plan for step in (one, prune)), collect])
    return front[1:]


def by_slsqp(problem):
    team, rng = problem.team(), np.random.default_rng(0)
    whole = [name for name in team.chosen if team.options(name)]
    for numbers in itertools.product(*map(team.options, whole)):
        yield from _follow(problem, team, dict(zip(whole, numbers, strict=True)), rng)


def _follow(problem, team, fixed, rng):
    free = [name for name in team.chosen if name not in fixed]
    low, high = np.array([team.domains[name]["range"] for name in free]).T

    def measure(shares):
        """The logarithm of the cost, the result, and every limit's margin."""
        values = fixed | dict(zip(free, low + shares * (high - low), strict=True))
        found = {name: team.call(agent, values) for name, agent in team.agents.items()}
        margins = [-one.excess(found[n]) for n, it in team.agents.items() for one in it.limits]
        cost = sum(results["cost"] for results in found.values())
        return np.r_[np.log(cost), problem.sign * found[problem.agent][problem.result], margins]

    def solve(column, starts, cap=1e9, unit=1.0):
        def rows(shares):
            measured = measure(shares)
            return np.r_[measured[2:], min((cap - measured[1]) / unit, 1)]

        settings = {"bounds": [(0, 1)] * len(free), "method": "SLSQP", "tol": 1e-11}
        settings["constraints"] = {"type": "ineq", "fun": rows}
        ends = [minimize(lambda x: measure(x)[column], start, **settings).x for start in starts]
        ends = [end for end in ends if rows(end).min() > -HAIR]
        return min(ends, key=lambda end: measure(end)[column], default=None)

    cheapest, far = (solve(column, rng.random((STARTS, len(free)))) for column in (0, 1))
    if cheapest is None or far is None:
        return
    at, first, last = cheapest, measure(cheapest)[1], measure(far)[1]
    for share in (1 - np.cos(np.linspace(0, np.pi, STEPS))) / 2:
        cap, unit = first + share * (last - first), (first - last) or 1.0
        found = solve(0, [at], cap, unit)
        if (found := solve(0, [far], cap, unit) if found is None else found) is not None:
            at = found
            yield np.exp(measure(at)[0]), measure(at)[1]


def main():
    for name in sys.argv[1:]:
        problem = PROBLEMS[name]
        with np.errstate(all="ignore"):
            points = (by_enumeration if problem.team().catalogs else by_slsqp)(problem)
            front = undominated([float(f"{number:.8g}") for number in point] for point in points)
        saved = (json.loads(BEST.read_text()) if BEST.exists() else {}) | {name: front.tolist()}
        lines = (f'"{name}": {json.dumps(front)}' for name, front in saved.items())
        BEST.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        print(name, len(front), "points, from", front[0], "to", front[-1], flush=True)


if __name__ == "__main__":
    main()

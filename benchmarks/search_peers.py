"""Other optimizers on a team, treated as one function, with its models' calls counted.

`race(peer, team, requirements, target, seed, budget)` runs one of `PEERS` until it has found an
acceptable design that costs at most `target`, or has made `budget` calls.
"""

import math
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy import optimize

from lteam.protocol.problem.limits import EQUALITY, ROUNDING
from lteam.protocol.problem.wiring import Wiring

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "support"))

from inline import inline_model

REFUSED = 1e12  # the score of a design whose model failed
SWEEPS = 30  # of a feedback loop, for the peers that cannot take equalities


class Finished(Exception):
    pass


@dataclass
class Outcome:
    calls: float = math.inf  # to the target
    cached: float = math.inf  # the same, if each component remembered its calls
    trace: list = field(default_factory=list)  # calls and cost, at each better acceptable design


class Monolith:
    """A team as a function of the unit cube: its chosen parameters, then its loops' assumptions."""

    def __init__(self, team, requirements, target, budget, scaling):
        specs = {spec.declaration.part: spec for spec in team.agents.values()}
        self.wiring = wiring = Wiring(team.team_spec, [spec.declaration for spec in specs.values()])
        self.models = {part: inline_model(specs[part]) for part in wiring.parts}
        self.requirements = {n: d.default for n, d in team.team_spec.requirements.items()}
        self.requirements |= requirements
        self.names = wiring.variables
        self.domains = [wiring.domains[name] for name in self.names]
        self.sizes = [
            None if d.continuous else [d.at(n) for n in range(d.size)] for d in self.domains
        ]
        self.target, self.budget, self.scaling = target, budget, scaling
        self.calls, self.distinct, self.outcome = 0, set(), Outcome()
        senses = [limit.sense for own in wiring.parts.values() for limit in own.limits]
        self.equalities = senses.count("equal") + len(wiring.feedback)
        self.inequalities = len(senses) - senses.count("equal")

    def ends(self, n):
        domain, sizes = self.domains[n], self.sizes[n]
        return (min(sizes), max(sizes)) if sizes else (domain.low, domain.high)

    def number(self, n, share):
        """A share of the way along a numeric parameter, whether or not that size exists."""
        low, high = self.ends(n)
        if self.scaling == "logarithmic" and low > 0:
            return min(low * (high / low) ** float(share), high)
        return min(low + (high - low) * float(share), high)

    def run(self, values):
        """The score, the margins, the equalities' errors, the violation, and what was fed back."""
        wiring, values = self.wiring, values | self.requirements
        score, margins, errors, gaps, fed_back = 0.0, [], [], [], {}
        for part, own in wiring.parts.items():
            if self.calls >= self.budget:
                raise Finished
            point = own.point(values)
            self.calls += 1
            self.distinct.add(hash((part, point)))
            call = self.models[part](point)
            if not call.ok:
                return REFUSED, [-1.0] * self.inequalities, [1.0] * self.equalities, REFUSED, {}
            score += wiring.score(part, call)
            for limit, (value, bound) in zip(own.limits, own.gauges(call), strict=True):
                if limit.sense == "equal":
                    errors.append((value - bound) / (abs(bound) or limit.scale))
                    gaps.append(errors[-1])
                else:
                    margins.append(limit.margin(value, bound))
            for name, value in zip(own.outputs, call.outputs, strict=True):
                if name in wiring.feedback:
                    errors.append((value - values[name]) / (abs(values[name]) or 1.0))
                    gaps.append((value - values[name]) / self._span(name))
                    fed_back[name] = value
                else:
                    values[name] = value
        missed = sum(-margin for margin in margins if margin < -ROUNDING)
        missed += sum(abs(error) for error in errors if abs(error) > EQUALITY)
        if not missed:
            self._note(values, score)
        return score, margins, gaps, missed, fed_back

    def _span(self, name):
        domain = self.wiring.domains[name]
        return 1.0 if self.scaling == "declared" else domain.high - domain.low or 1.0

    def _note(self, values, score):
        trace = self.outcome.trace
        if trace and score >= trace[-1][1]:
            return
        if all(self.wiring.domains[name].holds(values[name]) for name in self.wiring.chosen):
            trace.append((self.calls, score))
            if score <= self.target:
                self.outcome.calls, self.outcome.cached = self.calls, len(self.distinct)
                raise Finished

    def settle(self, shares):
        """The score and violation of sizes that exist, with loops iterated until they close."""
        values = {}
        for n, (name, sizes) in enumerate(zip(self.names, self.sizes, strict=True)):
            share = shares[n] if n < len(shares) else 0.5
            index = min(int(share * len(sizes)), len(sizes) - 1) if sizes else 0
            values[name] = sizes[index] if sizes else self.number(n, share)
        for _ in range(SWEEPS):
            score, _, _, missed, fed_back = self.run(values)
            fed_back = {n: self.wiring.domains[n].nearest(value) for n, value in fed_back.items()}
            if all(math.isclose(values[n], new, rel_tol=EQUALITY) for n, new in fed_back.items()):
                break
            values |= fed_back
        return score, missed


def _descend(problem, method, options, shares, fixed):
    """One local solve over the shares that are not fixed, with loops as equality constraints."""
    free = [n for n in range(len(shares)) if n not in fixed]
    known, spans = {}, np.ones(len(free))
    if problem.scaling == "declared":
        spans = np.array([np.ptp(problem.ends(n)) for n in free])

    def at(x):
        key = x.tobytes()  # SciPy asks for the score and each constraint separately
        if key not in known:
            numbers = {
                n: problem.number(n, s) for n, s in zip(free, (x / spans).clip(0, 1), strict=True)
            }
            known[key] = problem.run({problem.names[n]: v for n, v in (numbers | fixed).items()})
        return known[key]

    start, shares = shares[free] * spans, shares.copy()
    scale = abs(at(start)[0]) or 1.0
    if not free or scale == REFUSED:
        return shares
    if problem.scaling == "declared":
        scale = 1.0
    # Aiming a little inside the limits makes iterates acceptable sooner.
    inside = optimize.NonlinearConstraint(lambda x: at(x)[1], 1e-5, np.inf)
    closed = optimize.NonlinearConstraint(lambda x: at(x)[2], 0, 0)
    found = optimize.minimize(
        lambda x: at(x)[0] / scale,
        start,
        method=method,
        bounds=[(0, span) for span in spans],
        constraints=[inside] * bool(problem.inequalities) + [closed] * bool(problem.equalities),
        options=options,
    )
    shares[free] = found.x / spans
    return shares


def _restarts(problem, rng, method, options):
    """Relax, round and solve again: to the nearest sizes, to those above, then at random."""
    discrete = [n for n, sizes in enumerate(problem.sizes) if sizes]
    while True:
        shares = _descend(problem, method, options, rng.random(len(problem.names)), {})
        tried = []
        for rounding in ("nearest", "up", "random", "random") if discrete else ():
            fixed = {}
            for n in discrete:
                number, sizes = problem.number(n, shares[n]), sorted(problem.sizes[n])
                pair = sorted(sizes, key=lambda size: abs(size - number))[:2]
                exact = math.isclose(pair[0], number, rel_tol=1e-3)
                ways = {"nearest": pair[0], "up": max(pair), "random": pair[rng.integers(2)]}
                fixed[n] = pair[0] if exact else ways[rounding]
            if fixed not in tried:
                tried.append(fixed)
                _descend(problem, method, options, shares, fixed)


def slsqp(problem, rng):
    _restarts(problem, rng, "SLSQP", {"ftol": 1e-9, "maxiter": 60})


def cobyqa(problem, rng):
    _restarts(problem, rng, "COBYQA", {"initial_tr_radius": 0.25, "final_tr_radius": 1e-4})


def differential_evolution(problem, rng):
    """Acceptable designs beat all others, which rank by violation, as in SciPy's constraints."""

    def fitness(shares):
        score, missed = problem.settle(shares)
        return REFUSED * (1 + math.asinh(missed)) if missed else score

    bounds = [(0, 1)] * len(problem.wiring.chosen)
    while True:
        optimize.differential_evolution(fitness, bounds, rng=rng, tol=1e-4, polish=False)


def genetic_algorithm(problem, rng):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.mutation.pm import PM
    from pymoo.optimize import minimize

    class Wrapped(Problem):
        def _evaluate(self, population, out, *_, **__):
            out["F"], out["G"] = np.array([problem.settle(x) for x in population]).T

    wrapped = Wrapped(n_var=len(problem.wiring.chosen), n_ieq_constr=1, xl=0.0, xu=1.0)
    # pymoo's advice for whole numbers is a wide mutation, so that a gene reaches other sizes.
    mutation = PM(eta=3 if any(problem.sizes) else 20)
    while True:
        algorithm = GA(pop_size=40, mutation=mutation, eliminate_duplicates=False)
        minimize(wrapped, algorithm, ("n_gen", 400), seed=int(rng.integers(2**31)))


PEERS = {"SLSQP": slsqp, "COBYQA": cobyqa, "DE": differential_evolution, "GA": genetic_algorithm}


def race(peer, team, requirements, target, seed, budget, scaling="even"):
    """Parameters and score are scaled as "declared", or to about 1: "even" or "logarithmic"."""
    problem = Monolith(team, requirements, target, budget, scaling)
    with suppress(Finished), warnings.catch_warnings(action="ignore"):
        PEERS[peer](problem, np.random.default_rng(seed))
    return problem.outcome

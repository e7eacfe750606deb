"""SciPy's differential evolution, calling a team's functions directly, for a race in wall time.

`search_peers` counts and checks every call, which would slow the peer down here.
"""

import runpy

from scipy.optimize import differential_evolution

from lteam.deploy import Team
from lteam.protocol.problem.limits import ROUNDING
from lteam.protocol.problem.wiring import Wiring

BUDGET = 1_400_000  # model calls
POPULATION = 15  # for each parameter: SciPy's default
REFUSED = 1e9


def evolve(team: Team, requirements: dict[str, float], target: float) -> bool:
    """Whether it reaches the target within its budget. The team has no loop and no units."""
    wiring = Wiring(team.team_spec, [spec.declaration for spec in team.agents.values()])
    rows = {name: rows for spec in team.agents.values() for name, rows in spec.catalogs.items()}
    options, bounds = [], []
    for name in wiring.chosen:
        domain = wiring.domains[name]
        listed = None if domain.continuous else [domain.at(n) for n in range(domain.size)]
        options.append(list(rows[name].values()) if name in rows else listed)
        bounds.append((0, len(listed) - 1) if listed else (domain.low, domain.high))
    parts = []
    for own in wiring.parts.values():
        model = team.agents[own.name].model
        limits = [(one.of, one.bound, 1 if one.sense == "max" else -1) for one in own.limits]
        parts.append((runpy.run_path(model.file)[model.name], own.inputs, limits))

    def fitness(genes):
        values, cost, missed = dict(requirements), 0.0, 0.0
        for name, listed, gene in zip(wiring.chosen, options, genes.tolist(), strict=True):
            values[name] = listed[int(gene)] if listed else gene
        for function, inputs, limits in parts:
            values |= function(*[values[name] for name in inputs])
            cost += values.pop("cost", 0.0)
            for of, bound, sign in limits:
                bound = values.get(bound, bound)
                if (excess := sign * (values[of] - bound) / (abs(bound) or 1)) > ROUNDING:
                    missed += excess
        return REFUSED * (1 + missed) if missed else cost

    found = differential_evolution(
        fitness,
        bounds,
        integrality=[listed is not None for listed in options],
        popsize=POPULATION,
        maxiter=BUDGET // (len(parts) * POPULATION * len(bounds)) - 1,
        callback=lambda intermediate_result: intermediate_result.fun <= target,
        tol=0,
        atol=-1,  # a failure counts at the whole budget
        polish=False,
        updating="deferred",  # the faster of SciPy's two ways
        rng=0,
    )
    return found.fun <= target

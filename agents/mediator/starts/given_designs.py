"""Judging designs that the search did not make: a user's starts, and those of earlier orders."""

from collections.abc import Sequence

import numpy as np

from lteam.agents import settings
from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.surrogates.scales import Extent
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.wiring import Wiring


def applicable(wiring: Wiring, proposed: Values) -> Values:
    """What still applies of a design, now that the team or its domains may have changed."""
    start: Values = {}
    for name in wiring.variables:
        domain, value = wiring.domains[name], proposed.get(name)
        if domain.numeric and isinstance(value, int | float):
            start[name] = domain.nearest(value)
        elif value in domain.choices:
            start[name] = domain.choices[domain.choices.index(value)]
    return start


def judge_given(search: Search, given: Sequence[Values]) -> Cycles[list[Design | None]]:
    """The design that follows from each set of chosen values, with its loops closed."""
    guesses = _guess(search, 0.5)
    designs = yield from search.complete([guesses | choices for choices in given])
    for n, choices in enumerate(given if guesses else ()):
        for _ in range(settings.REDRAWS):
            if not designs[n]:
                guess = _guess(search, search.rng.random())
                [designs[n]] = yield from search.complete([choices | guess])
        if design := designs[n]:
            designs[n] = yield from _close_loops(search, design)
    return designs


def _guess(search: Search, share: float) -> Values:
    """An assumption for each loop."""
    domains = {name: search.wiring.domains[name] for name in search.wiring.feedback}
    return {
        name: it.default if it.default is not None and share == 0.5 else Extent(it).at_share(share)
        for name, it in domains.items()
    }


def _close_loops(search: Search, design: Design) -> Cycles[Design]:
    """Substitution with Anderson's acceleration, which also closes loops that would diverge."""
    wiring, names = search.wiring, search.wiring.feedback
    widths = np.array([np.ptp(wiring.domains[name].ends) or 1.0 for name in names])
    nearest, least = design, np.inf
    results, gaps = [], []
    for _ in range(settings.STEPS + settings.STEPS_PER_VARIABLE * len(names)):
        assumed = np.array([float(design.values[name]) for name in names])
        produced = np.array([_produced(wiring, design, name) for name in names])
        if all(wiring.loop(n).met(p, a) for n, p, a in zip(names, produced, assumed, strict=True)):
            return design
        results.append(produced)
        gaps.append((produced - assumed) / widths)
        gap = float(np.abs(gaps[-1]).max())
        # Once rounding hides the slopes, only the very value that was produced closes a loop.
        if len(gaps) > 1 and (gap < least or gap > settings.ROUNDED_GAP):
            recent = -min(len(names), settings.ANDERSON_DEPTH) - 1
            weights = np.linalg.lstsq(np.diff(gaps[recent:], axis=0).T, gaps[-1])[0]
            produced = produced - weights @ np.diff(results[recent:], axis=0)
        if gap < least:
            nearest, least = design, gap
        for share in settings.LINE_SEARCH[1:]:
            target = produced if share == 1 else assumed + share * (produced - assumed)
            moved = applicable(wiring, dict(zip(names, target.tolist(), strict=True)))
            [trial] = yield from search.complete([design.values | moved])
            if trial:
                break
        if trial is None or trial.values == design.values:
            break
        design = trial
    return nearest


def _produced(wiring: Wiring, design: Design, name: str) -> float:
    part = wiring.producer[name]
    return design.calls[part].outputs[wiring.parts[part].outputs.index(name)]

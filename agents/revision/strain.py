"""The measures that both sides of the board weigh a call by: its score and its strain."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.limits import Limit
from lteam.protocol.search.revision import Offer, Terms

if TYPE_CHECKING:
    from lteam.agents.arrays import Array

T = TypeVar("T", float, "Array")

MISSED = 0.002  # for missing a limit at all, so that a near miss never passes for a success
# Once limits may give way, a step outweighs any saving, and a miss outweighs several steps.
STEP, MISSED_RELAXED, EXCESS_RELAXED = 0.2, 0.6, 5.0
SMALL = 0.05  # below this ratio to its bound, a value is no longer measured in logarithms


def room(limit: Limit, value: float, bound: float) -> float:
    """The room to spare, as log(value / bound) where it can be: models are nearly linear in it.

    For an equality it has the sign of the error.
    """
    if bound > 0:
        above = math.asinh(value / bound / SMALL) - math.asinh(1 / SMALL)
    else:
        above = math.asinh((value - bound) / (abs(bound) or limit.scale))
    return -above if limit.sense == "max" else above


def strain(declaration: Declaration, call: Call, relax: bool) -> float:
    """0 for a successful call that meets every limit unrelaxed, and more the further it is."""
    total = 0.0
    for limit, (value, bound) in zip(declaration.limits, declaration.gauges(call), strict=True):
        if limit.met(value, bound):
            continue
        if not relax:
            total += MISSED + abs(room(limit, value, bound))
            continue
        missed = [step for step in (bound, *limit.relax) if not limit.met(value, step)]
        total += STEP * min(len(missed), len(limit.relax))
        if len(missed) > len(limit.relax):
            total += MISSED_RELAXED + EXCESS_RELAXED * abs(room(limit, value, missed[-1]))
    return total


def score_of(declaration: Declaration, terms: Terms, cost: T, outputs: Sequence[T]) -> T:
    """What a part adds to the objective, for one call or for an array of estimates."""
    if not terms.objective:
        return cost
    if terms.objective in declaration.outputs:
        return terms.sign * outputs[declaration.outputs.index(terms.objective)]
    return 0.0 * cost


def offer_of(declaration: Declaration, call: Call, terms: Terms) -> Offer | None:
    """The offer that a call bears out; None if it failed."""
    if call.cost is None:
        return None
    score = score_of(declaration, terms, call.cost, call.outputs)
    return Offer(call.point, score, call.outputs, strain(declaration, call, terms.relax))


def change(value: T, level: float) -> T:
    """Nearly log(value / level), but bounded, and defined whatever their signs."""
    moved: T = 2 * (value - level) / (abs(value) + abs(level))
    return moved

"""The one rule by which policies decide who takes a goal."""

from collections.abc import Iterable, Sequence
from random import Random

from msgspec import Struct

from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Policy
from lteam.protocol.problem.parameters import Values


class Choice(Struct, frozen=True):
    candidate: Candidate
    suspended: tuple[Policy, ...] = ()  # the guidance that this one assignment goes against


def lawful(
    candidates: Sequence[Candidate],
    goal: str,
    values: Values,
    history: History,
    policies: Iterable[Policy],
) -> Sequence[Candidate]:
    """The candidates that no law forbids."""
    for policy in policies:
        if policy.kind == "law" and policy.applies(goal, values, history):
            named = policy.named(candidates)
            candidates = [one for index, one in enumerate(candidates) if index not in named]
    return candidates


def choose(
    candidates: Sequence[Candidate],
    goal: str,
    values: Values,
    history: History,
    policies: Iterable[Policy],
    risks: Sequence[float] | None,
    rng: Random,
    expenses: Sequence[float] = (),
) -> Choice | None:
    """Pick who takes a goal, or nobody if laws forbid them all.

    Guidance gives way only if it leaves nobody: learned before written, least important first.
    `risks` holds each candidate's chance of failing. With them the best expected potential wins,
    and without them the choice among the permitted is uniform. With the `expenses` of a try as
    well, the least expense for each unit of expected potential wins.
    """
    against: dict[int, list[Policy]] = {}
    for policy in policies:
        if policy.applies(goal, values, history):
            for index in policy.named(candidates):
                against.setdefault(index, []).append(policy)
    free: Sequence[int] = range(len(candidates))
    if against:
        free = [index for index in free if index not in against] or _least_resisted(against)
    if len(free) > 1 and risks:
        found = losses(candidates, risks, expenses)
        least = min(found[index] for index in free)
        free = [index for index in free if found[index] == least]
    if not free:
        return None
    index = free[int(rng.random() * len(free))] if len(free) > 1 else free[0]
    return Choice(candidates[index], tuple(against.get(index, ())))


def losses(
    candidates: Sequence[Candidate], risks: Sequence[float], expenses: Sequence[float]
) -> list[tuple[float, float]]:
    """The least is the best. Trying in this order spends the least before the first success."""
    gains = [(1 - risk) * one.potential for one, risk in zip(candidates, risks, strict=True)]
    if not expenses:
        return [(0.0, -gain) for gain in gains]
    return [(spent / max(gain, 1e-9), -gain) for spent, gain in zip(expenses, gains, strict=True)]


def _least_resisted(against: dict[int, list[Policy]]) -> list[int]:
    """The lawful candidates that come free first, as guidance gives way one policy at a time."""
    resistance = {
        index: max((not policy.learned, policy.importance) for policy in policies)
        for index, policies in sorted(against.items())
        if all(policy.kind != "law" for policy in policies)
    }
    least = min(resistance.values(), default=None)
    return [index for index, own in resistance.items() if own == least]

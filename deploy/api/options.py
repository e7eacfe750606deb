"""From what a user asks for to problems."""

import math
from collections.abc import Iterable, Mapping
from operator import index
from random import Random
from typing import Any, get_args

from lteam.deploy.teamfile.domains import remark_on_ranges
from lteam.deploy.teamfile.problems import requirements_from
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.problems import EFFORTS, Feature, Options, Problem
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.messages import MAX_PROBLEMS_IN_A_RUN, MAX_PROBLEMS_IN_FLIGHT

OPTIONS = tuple(name for name in Options.__struct_fields__ if name not in ("evaluate", "front"))
OF_THE_DESIGN = ("fix", "exclude", "start")  # the options that only the whole team can check
LEARNERS = ("default", "paper")

# A problem's requirements, with or without an `id` among them; or an id and the requirements.
Order = Mapping[str, object] | tuple[str, Mapping[str, object]]


def options_from(given: Mapping[str, Any]) -> Options:
    """Check options as users write them. None stands for the default."""
    read = {name: value for name, value in given.items() if value is not None}
    for name in read.keys() - set(OPTIONS):
        raise LteamError(f"There is no option {name!r}.{suggest(name, OPTIONS)}")
    read = {name: value for name, value in read.items() if name not in OF_THE_DESIGN}
    without = read.get("without", ())
    read["without"] = tuple(sorted({without} if isinstance(without, str) else set(without)))
    words = {"without": get_args(Feature), "learner": LEARNERS, "effort": EFFORTS}
    for name, known in words.items():
        for word in read["without"] if name == "without" else [read.get(name, known[0])]:
            if word not in known:
                raise LteamError(f"{name} takes {', '.join(known)}, not {word!r}.")
    for name, (kind, least, most) in _NUMBERS.items():
        if name in read:
            try:
                read[name] = kind(read[name])
            except (TypeError, ValueError):
                what = "a whole number" if kind is index else "a number"
                raise LteamError(f"{name} must be {what}, not {read[name]!r}.") from None
            if not least <= read[name] <= most:
                raise LteamError(f"{name} must be from {least:g} to {most:g}, not {read[name]}.")
    return Options(**read)


_NUMBERS: dict[str, tuple[Any, float, float]] = {
    "seed": (index, -1e18, 1e18),
    "concurrency": (index, 1, MAX_PROBLEMS_IN_FLIGHT // 2),
    "max_calls": (index, 1, 1e18),
    "max_time": (float, 0.001, math.inf),
    "target_cost": (float, -math.inf, math.inf),
}


def problems_from(team_spec: TeamSpec, orders: Iterable[Order], options: Options) -> list[Problem]:
    problems: list[Problem] = []
    for place, order in enumerate(orders):
        _check_count(place + 1)
        if isinstance(order, tuple):
            name, given = order
        elif isinstance(order, Mapping):
            given = dict(order)
            name = str(place + 1 if "id" in team_spec.requirements else given.pop("id", place + 1))
        else:
            raise LteamError(f"A problem is a dict of requirements, not {order!r:.80}.")
        problems.append(Problem(name, requirements_from(team_spec, given), options, place))
    remark_on_ranges(team_spec.requirements, [(p.id, p.requirements) for p in problems], "problem")
    return problems


def random_orders(team_spec: TeamSpec, count: int, within: str | None, seed: int) -> list[Values]:
    """Requirements drawn evenly from their ranges, or from a named range where it is narrower."""
    _check_count(count)
    if within is not None and within not in team_spec.ranges:
        known = ", ".join(team_spec.ranges) or "none"
        raise LteamError(f"The team has no range {within!r}. It has {known}.")
    domains = team_spec.requirements | team_spec.ranges.get(within or "", {})
    rng = Random(f"orders/{seed}")
    domains = {name: domain for name, domain in domains.items() if not domain.text}
    return [{name: domain.sample(rng) for name, domain in domains.items()} for _ in range(count)]


def _check_count(count: int) -> None:
    if count > MAX_PROBLEMS_IN_A_RUN:
        raise LteamError(f"One run takes at most {MAX_PROBLEMS_IN_A_RUN:,} problems.")

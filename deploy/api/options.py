"""From what a user asks for to problems."""

import math
from collections.abc import Iterable, Mapping
from operator import index
from random import Random
from typing import Any, get_args

from msgspec.structs import replace

from lteam.deploy.teamfile.problem.requirements import requirements_from
from lteam.deploy.teamfile.values.domains import remark_on_ranges
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.problems import EFFORTS, Feature, Options, Problem
from lteam.protocol.problem.shortlists import TradeOff
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.wire.messages import MAX_PROBLEMS_IN_A_RUN, MAX_PROBLEMS_IN_FLIGHT

OPTIONS = tuple(name for name in Options.__struct_fields__ if name != "evaluate")
OF_THE_DESIGN = ("fix", "exclude", "start", "differ_in")  # only the whole team can check these
MOST_SHOWN = 100  # of the best designs, or of a front's points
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
    read |= {name: _number(name, read[name]) for name in _NUMBERS if name in read}
    if read.get("prices", False) not in (True, False):
        raise LteamError(f"prices takes True or False, not {read['prices']!r}.")
    if not isinstance(read.get("front"), TradeOff | None):
        raise LteamError("For a front, call the method `front`.")
    read["prices"] = bool(read.get("prices"))
    return Options(**read)


def trade_off_from(minimize: str | None, maximize: str | None, points: int | None) -> TradeOff:
    if (minimize is None) == (maximize is None):
        raise LteamError("Give one of --minimize NAME and --maximize NAME.")
    trade_off = TradeOff(str(maximize if minimize is None else minimize), minimize is None)
    return trade_off if points is None else replace(trade_off, points=_number("points", points))


def _number(name: str, given: object) -> Any:
    kind, least, most = _NUMBERS[name]
    try:
        number = kind(given)
    except (TypeError, ValueError):
        what = "a whole number" if kind is index else "a number"
        raise LteamError(f"{name} must be {what}, not {given!r}.") from None
    if not least <= number <= most:
        raise LteamError(f"{name} must be from {least:g} to {most:g}, not {number}.")
    return number


_NUMBERS: dict[str, tuple[Any, float, float]] = {
    "seed": (index, -1e18, 1e18),
    "concurrency": (index, 1, MAX_PROBLEMS_IN_FLIGHT // 2),
    "max_calls": (index, 1, 1e18),
    "max_time": (float, 0.001, math.inf),
    "target_cost": (float, -math.inf, math.inf),
    "top": (index, 1, MOST_SHOWN),
    "points": (index, 1, MOST_SHOWN),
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

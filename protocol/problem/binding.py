"""Which limits hold a design where it is. A closed loop or a passed test is not among them."""

from collections.abc import Collection

from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.designs import Check
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.wiring import LOOP

# With catalogues and steps a design seldom sits exactly on a limit, so this near counts as on it.
BINDING = 0.02

_FLAG_BOUNDS = (0, 0.5, 1)
_FLAG_VALUES = (-1, 0, 1)


def flags(own: Declaration, calls: Collection[Call]) -> list[str]:
    """A part's pass-or-fail limits, as `part.limit`, by all the calls that it has made.

    Such a limit's result has been nothing but 0, 1 or -1, in any element or case.
    """
    places = {name: n for n, name in enumerate(own.readings)}
    found: dict[str, bool] = {}
    for limit in own.limits:
        name, place = f"{own.part}.{stem(limit.name)}", places[limit.of]
        found[name] = (
            found.get(name, True)
            and limit.bound in _FLAG_BOUNDS
            and all(call.readings[place] in _FLAG_VALUES for call in calls if call.ok)
        )
    return [name for name, is_flag in found.items() if is_flag]


def is_loop(check: Check) -> bool:
    return check.limit.name.endswith(LOOP)


def is_flag(check: Check, flags: Collection[str]) -> bool:
    return f"{check.part}.{stem(check.limit.name)}" in flags and not is_loop(check)


def binds(check: Check, flags: Collection[str]) -> bool:
    """Whether it is a real limit that is met with next to nothing to spare."""
    return check.met and check.margin <= BINDING and not (is_loop(check) or is_flag(check, flags))

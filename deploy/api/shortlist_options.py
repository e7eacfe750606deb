"""Checks on the options that ask for more designs than the best."""

from collections.abc import Iterable

from msgspec.structs import replace

from lteam.protocol.errors import LteamError, some_of, suggest
from lteam.protocol.problem.measures import COST, measures
from lteam.protocol.problem.names import meant_by, stem
from lteam.protocol.problem.problems import Options
from lteam.protocol.problem.shortlists import TradeOff
from lteam.protocol.problem.wiring import Wiring

_MOST_NAMED = 30


def checked(options: Options, differ_in: object, wiring: Wiring) -> Options:
    """With the plain names of the choices in which the best designs are to differ."""
    if wiring.negotiates(options.without):
        raise LteamError(
            "Runners-up, prices and fronts need agents that revise designs. "
            "A negotiation ends at its first acceptable one."
        )
    if options.front:
        _check_measure(options.front, wiring)
        if options.front.name in options.fix:
            raise LteamError(f"{options.front.name} is fixed, so there is nothing to trade.")
    if options.top > 1:
        return replace(options, differ_in=_choices(differ_in, options, wiring))
    return options


def _choices(given: object, options: Options, wiring: Wiring) -> tuple[str, ...]:
    free = [name for name in wiring.chosen if name not in options.fix]
    discrete = [name for name in free if not wiring.domains[name].continuous]
    if not given and not discrete:
        raise LteamError(
            "--top needs a discrete choice that is not fixed, for the designs to differ in. "
            "To see other designs, try --prices or `lteam front`."
        )
    named: set[str] = set()
    for name in map(str, given if isinstance(given, list | tuple | set) else filter(None, [given])):
        meant = set(meant_by(name, wiring.chosen))
        if not meant:
            hint = suggest(name, list(map(stem, discrete))) or _listing(
                "The discrete ones", discrete
            )
            raise LteamError(f"--differ-in {name}: the team has no such choice.{hint}")
        if meant.isdisjoint(discrete):
            why = "it is fixed" if meant.isdisjoint(free) else "it is continuous"
            raise LteamError(
                f"--differ-in {name}: {why}.{_listing('The discrete choices', discrete)}"
            )
        named |= meant
    return tuple(name for name in discrete if name in named or not named)


def _check_measure(trade_off: TradeOff, wiring: Wiring) -> None:
    known, name = measures(wiring), trade_off.name
    place = f"--{'maximize' if trade_off.maximize else 'minimize'} {name}"
    objective = known[wiring.team_spec.objective or COST]
    if known.get(name) == objective:
        raise LteamError(f"{place}: that is the team's objective. Name what to trade it against.")
    if name == COST and trade_off.maximize:
        raise LteamError(f"{place}: the cost can only be minimized.")
    if name in known:
        return
    if several := [one for one in known if one.startswith(f"{name}[") or one.endswith(f".{name}")]:
        raise LteamError(f"{place}: that is not one number. Name one, such as {several[0]}.")
    hint = suggest(name, known) or _listing("It has", (n for n in known if "." not in n))
    raise LteamError(
        f"{place}: the team has no such output, limited result or chosen number.{hint} "
        "To use another result, add it to its agent's `outputs`."
    )


def _listing(lead: str, names: Iterable[str]) -> str:
    stems = list(dict.fromkeys(map(stem, names)))
    return f" {lead}: {some_of(stems, _MOST_NAMED) or 'none'}."

"""Which logged calls a design rests on in doubt, and whether a live call bears one out."""

import math
from collections.abc import Mapping

from lteam.blackboard.designs.ledger import Ledger
from lteam.protocol.problem.declarations import Call, Point
from lteam.protocol.problem.designs import Design, checks
from lteam.protocol.problem.wiring import Wiring

AGREEMENT = 1e-6  # how far a result with no `tolerance` may be off, relative to its size


def unconfirmed(ledgers: Mapping[str, Ledger], *designs: Design | None) -> dict[str, list[Point]]:
    """By part, the doubted calls that these designs rest on.

    A best design that is not acceptable is checked only if that call is reused: a model that
    has been mended unseen must not be refused for good.
    """
    found: dict[str, list[Point]] = {}
    solved = any(design and design.acceptable for design in designs)
    for part, ledger in ledgers.items():
        for call in (design.calls[part] for design in designs if design):
            if call.point in ledger.doubted and (solved or call.reused):
                found.setdefault(part, []).append(call.point)
    return found


def confirms(live: Call, part: str, design: Design, wiring: Wiring, relax: bool) -> bool:
    """It must give the same results and, if the design is acceptable, miss no more limits."""
    if not live.ok or not all(
        math.isclose(now, then, rel_tol=AGREEMENT, abs_tol=tolerance)
        for now, then, tolerance in zip(
            _results(live), _results(design.calls[part]), _tolerances(wiring, part), strict=True
        )
    ):
        return False
    found = list(checks(wiring, design.values, design.calls | {part: live}, relax, design.sizes))
    holds = all(check.met for check in found) and sum(c.steps for c in found) <= design.steps
    return holds or not design.acceptable


def _results(call: Call) -> tuple[float, ...]:
    return call.cost or 0.0, *call.outputs, *call.readings


def _tolerances(wiring: Wiring, part: str) -> list[float]:
    own = wiring.parts[part]
    of_outputs = {name: domain.tolerance for name, domain in wiring.domains.items()}
    of_readings = {limit.of: limit.tolerance for limit in own.limits if limit.tolerance}
    given = [None, *map(of_outputs.get, own.outputs), *map(of_readings.get, own.readings)]
    return [tolerance or 0.0 for tolerance in given]

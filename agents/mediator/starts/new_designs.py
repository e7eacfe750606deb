"""Opening designs: one part initiates each, and the others extend it with values of their own."""

from collections.abc import Sequence

from msgspec.structs import replace

from lteam.agents.mediator.lineage import Contribution
from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.roles.initiate import drawn
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.moves import Draw, Initiate, Initiated

Opening = tuple[Values, list[Contribution]]  # a value for each variable, and who chose which


def open_designs(search: Search, wanted: Sequence[tuple[str, Draw]]) -> Cycles[list[Opening]]:
    """For each initiator and kind of draw, a design's choices, in one cycle and with no call."""
    wiring, shares = search.wiring, [_share_out(search, initiator) for initiator, _ in wanted]
    draws: dict[str, list[Draw]] = {}
    for (_, draw), names_of in zip(wanted, shares, strict=True):
        given = draw.start or (_workable(search) if draw.share is None else {})
        for part, names in names_of.items():
            start = {name: given[name] for name in names if name in given}
            draws.setdefault(part, []).append(replace(draw, names=names, start=start))
    answers = yield from search.ask({part: Initiate(own) for part, own in draws.items()})
    found = {
        p: iter(a.finding.values) for p, a in answers.items() if isinstance(a.finding, Initiated)
    }
    openings = []
    for (initiator, draw), names_of in zip(wanted, shares, strict=True):
        contributions = [
            Contribution(part, "initiate" if part == initiator else "extend", next(found[part]))
            for part in names_of
        ]
        values = {name: value for one in contributions for name, value in one.values.items()}
        # What no part may choose is left to the mediator.
        for name in (name for name in wiring.variables if name not in values):
            values[name] = drawn(draw, name, wiring.domains[name], None, search.rng)
        openings.append(search.rules.opened(values, contributions, draw.start, search.rng))
    return openings


def _workable(search: Search) -> Values:
    """Until some design is whole, the private choices at which each part's model last worked.

    Among many parts, chance alone never suits all at once. About one part draws anew all the
    same, since its outputs may be what makes another fail.
    """
    if search.best:
        return {}
    wiring, kept = search.wiring, Values()
    for part, own in wiring.parts.items():
        names = [name for name in wiring.private(part) if wiring.domains[name].choices]
        points = [call.point for call in search.calls[part].values() if call.ok]
        if names and points and search.rng.random() * len(wiring.parts) > 1:
            kept |= {name: points[-1][own.inputs.index(name)] for name in names}
    return kept


def _share_out(search: Search, initiator: str) -> dict[str, tuple[str, ...]]:
    """The initiator chooses all that it reads, and each other part what is left of its inputs."""
    wiring, shares = search.wiring, {}
    left = set(wiring.variables)
    for part, own in sorted(wiring.parts.items(), key=lambda item: item[0] != initiator):
        names = tuple(name for name in own.inputs if name in left and name in own.domains)
        if names and (part == initiator or "extend" in own.roles):
            shares[part] = names
            left -= set(names)
    return shares

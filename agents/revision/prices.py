"""What a change in each shared value would cost the parts that read it."""

from lteam.agents.revision.drafts import Draft, Table
from lteam.agents.search import Cycles
from lteam.protocol.revision import Follow, Offer, Offers

SPAN = 0.15  # wide enough to average over the steps of a catalogue


def ask_prices(table: Table, draft: Draft) -> Cycles[dict[str, dict[str, float]]]:
    """Each part's prices, from how the others say that they would answer a rise and a fall."""
    wiring = table.wiring
    probes = {part: _probes(table, draft, part) for part in wiring.parts}
    tasks = {}
    for part, own in wiring.parts.items():
        points = [
            own.point(draft.values | {name: end})
            for name, ends in probes[part].items()
            for end in ends
        ]
        if points:
            heed = 0.0 if part in table.choosers else None
            tasks[part] = Follow(points, [heed] * len(points), table.terms(part))
    answers = yield from table.search.ask(tasks)
    quoted: dict[str, dict[str, float]] = {}  # by name, then by reader

    def burden(part: str, offer: Offer) -> float:
        outputs = zip(wiring.parts[part].outputs, offer.outputs, strict=True)
        dues = sum(output * sum(quoted.get(name, {}).values()) for name, output in outputs)
        return offer.score + STRAIN * table.scale * offer.strain + dues

    for part in reversed(tasks):  # readers first, so that their prices pass up to their suppliers
        finding = answers[part].finding
        assert isinstance(finding, Offers)
        pairs = zip(finding.offers[::2], finding.offers[1::2], strict=True)
        for (name, (low, high)), (fall, rise) in zip(probes[part].items(), pairs, strict=True):
            if fall and rise:
                slope = (burden(part, rise) - burden(part, fall)) / (high - low)
                quoted.setdefault(name, {})[part] = slope
    return {
        part: {
            name: sum(price for reader, price in quoted[name].items() if reader != part)
            for name in own.outputs + table.shared[part]
            if name in quoted
        }
        for part, own in wiring.parts.items()
    }

STRAIN = 0.5

def _probes(table: Table, draft: Draft, part: str) -> dict[str, tuple[float, float]]:
    probes = {}
    for name in table.wiring.parts[part].inputs:
        domain = table.wiring.domains.get(name)
        shared = name in table.shared[part] and domain and not domain.choices
        if shared or name in table.wiring.producer:
            value = float(draft.values[name])
            low, high = value - SPAN * abs(value), value + SPAN * abs(value)
            if shared and domain:
                low, high = float(domain.nearest(low)), float(domain.nearest(high))
            if low < high:
                probes[name] = low, high
    return probes

"""What a change in each shared value would cost the parts that read it."""

from lteam.agents.mediator.search import Cycles
from lteam.agents.revision.drafts import Draft, Scales
from lteam.agents.revision.relay import ask_offers
from lteam.protocol.search.revision import Follow, Offer

SPAN = 0.25  # wide enough to average over the steps of a catalogue
MOST_STRAIN = 0.2  # what lies far beyond a limit says little about prices near it
MEMORY = 0.6  # the share of the old price in the new


def update_prices(scales: Scales, draft: Draft) -> Cycles[None]:
    """Ask how each part would answer a rise and a fall in each of its shared values."""
    parts = scales.wiring.parts
    probes = {part: found for part in parts if (found := _probes(scales, draft, part))}
    tasks = {}
    for part, spans in probes.items():
        points = [parts[part].point(draft.values | {n: end}) for n in spans for end in spans[n]]
        heed = 0.0 if part in scales.choosers else None
        tasks[part] = Follow(points, [heed] * len(points), scales.terms(part))
    offers = yield from ask_offers(scales.search, tasks)
    per_unit: dict[str, float] = {}

    def burden(part: str, offer: Offer) -> float:
        outputs = zip(parts[part].outputs, offer.outputs, strict=True)
        dues = sum(output * per_unit.get(name, 0.0) for name, output in outputs)
        return offer.score + dues

    for part in reversed(probes):  # readers first, so that their prices pass up to their suppliers
        answers = zip(offers[part][::2], offers[part][1::2], strict=True)
        for (name, (low, high)), (fall, rise) in zip(probes[part].items(), answers, strict=True):
            if fall and rise:
                strain = min(max(rise.strain - fall.strain, -MOST_STRAIN), MOST_STRAIN)
                penalty = scales.penalties[part] * scales.scale * strain
                price = (burden(part, rise) - burden(part, fall) + penalty) / (high - low)
                per_unit[name] = per_unit.get(name, 0.0) + price
                slope = price * abs(float(draft.values[name]))
                slopes = scales.slopes.setdefault(name, {})
                slopes[part] = MEMORY * slopes.get(part, slope) + (1 - MEMORY) * slope


def _probes(scales: Scales, draft: Draft, part: str) -> dict[str, tuple[float, float]]:
    domains, probes = scales.wiring.domains, {}
    ranged = [name for name in scales.shared[part] if not domains[name].choices]
    for name in (*ranged, *scales.received[part]):
        value = float(draft.values[name])
        low, high = value - SPAN * abs(value), value + SPAN * abs(value)
        if name in ranged:
            low, high = float(domains[name].nearest(low)), float(domains[name].nearest(high))
        if low < high:
            probes[name] = low, high
    return probes

"""Passing drafts through the team, stage by stage: first by estimates, then by calls."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.revision.drafts import Draft, Scales
from lteam.agents.revision.strain import offer_of
from lteam.protocol.search.revision import Follow, Lead, Offer, Offers

TRIES = 3  # the most calls in which a part answers one draft
SPARED, THINNING = 3, 4  # of one lead's drafts, three and a quarter pass each stage
LAPS = 3  # round the feedback loops, by estimates


def ask_offers(
    search: Search, tasks: Mapping[str, Lead | Follow]
) -> Cycles[dict[str, list[Offer | None]]]:
    answers = yield from search.ask(tasks)
    return {p: a.finding.offers for p, a in answers.items() if isinstance(a.finding, Offers)}


def estimate(
    scales: Scales, drafts: Sequence[Draft], handicap: Callable[[Draft], float] | None = None
) -> Cycles[list[Draft]]:
    """Have the parts answer by their estimates, for no calls. A `handicap` thins the drafts."""
    wiring, alive = scales.wiring, list(drafts)
    for lap in range(LAPS if wiring.feedback else 1):
        waiting = set(wiring.parts)
        for draft in alive if lap else ():
            for name, produced in scales.fed_back(draft).items():
                draft.values[name] = wiring.domains[name].nearest(produced)
        for stage in wiring.stages:
            asked = {
                part: [d for d in alive if part in d.invited or _outdated(scales, d, part)]
                for part in stage
            }
            lost = yield from _follow(scales, asked, tries=0)
            waiting.difference_update(stage)
            if handicap and waiting:
                answered = dict.fromkeys(d for own in asked.values() for d in own)
                lost.update(_laggards(scales, answered, waiting, handicap))
            alive = [draft for draft in alive if draft not in lost]
    return alive


def verify(scales: Scales, drafts: Sequence[Draft], tries: int = TRIES) -> Cycles[list[Draft]]:
    """Have the parts answer by calls, dropping each draft as soon as it passes its ceiling."""
    alive = list(drafts)
    for stage in scales.wiring.stages:
        asked = {part: _uncalled(scales, alive, part) for part in stage}
        lost = yield from _follow(scales, asked, tries)
        alive = [d for d in alive if d not in lost and scales.merit(d) <= d.ceiling]
    return alive


def _follow(scales: Scales, asked: Mapping[str, list[Draft]], tries: int) -> Cycles[set[Draft]]:
    """Write the parts' offers into the drafts, and return those that got none."""
    search = scales.search
    tasks = {
        part: Follow(
            [scales.wiring.parts[part].point(draft.values) for draft in drafts],
            [d.heed if part in scales.choosers and part not in d.held else None for d in drafts],
            scales.terms(part),
            tries,
        )
        for part, drafts in asked.items()
        if drafts
    }
    before = {part: len(search.calls[part]) for part in tasks}
    lost = set()
    for part, offers in (yield from ask_offers(search, tasks)).items():
        share = (len(search.calls[part]) - before[part]) / len(offers)
        for draft, offer in zip(asked[part], offers, strict=True):
            draft.calls += share
            if offer is None:
                lost.add(draft)
            else:
                scales.accept(draft, part, offer)
    return lost


def _outdated(scales: Scales, draft: Draft, part: str) -> bool:
    offer = draft.offers.get(part)
    return offer is None or offer.point != scales.wiring.parts[part].point(draft.values)


def _uncalled(scales: Scales, drafts: Iterable[Draft], part: str) -> list[Draft]:
    """The drafts that the part must be asked about. The others get the call already made."""
    own, calls, terms = scales.wiring.parts[part], scales.search.calls[part], scales.terms(part)
    uncalled = []
    for draft in drafts:
        inherited = draft.parent and draft.offers.get(part) is draft.parent.offers[part]
        if inherited and not _outdated(scales, draft, part):
            continue
        call = calls.get(own.point(draft.values))
        if call and (offer := offer_of(own, call, terms)):
            scales.accept(draft, part, offer)
        else:
            uncalled.append(draft)
    return uncalled


def _laggards(
    scales: Scales, drafts: Iterable[Draft], waiting: set[str], handicap: Callable[[Draft], float]
) -> Iterator[Draft]:
    """Drafts compete only with those of the same lead, so that every lead gets its chance."""
    rivals: dict[tuple[str, str], list[Draft]] = {}
    for draft in drafts:
        rivals.setdefault((draft.leader, draft.method), []).append(draft)
    prospect = scales.prospects(waiting)
    for group in rivals.values():
        if (places := SPARED + len(group) // THINNING) < len(group):
            yield from sorted(group, key=lambda draft: prospect(draft) + handicap(draft))[places:]

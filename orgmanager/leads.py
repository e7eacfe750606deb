"""Learning who should lead revisions, and how, for each kind of requirements."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from msgspec import Struct

from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.search.advice import Tally

ANY = "any"  # the kind that every problem is of
TELLING = 3  # how many requirements make up a kind, so that the kinds stay few
MOST_KINDS = 40
SHOWN = 3  # leads for each kind and situation
FADING = 0.98  # of what is known of a kind, with each further problem of that kind
KINSHIP = 0.1  # what problems of any kind count for, beside those of the same


class LeadTable(Struct):
    kinds: dict[str, list[Tally]] = {}  # the most recently seen last

    def learn(self, team_spec: TeamSpec, requirements: Values, tallies: list[Tally]) -> None:
        if not tallies:
            return
        for kind in dict.fromkeys([_kind(team_spec, requirements), ANY]):
            kept = _added([], self.kinds.pop(kind, []), FADING)
            # A lead that is no longer taken, say by a part that has left, fades out altogether.
            self.kinds[kind] = [tally for tally in _added(kept, tallies, 1.0) if tally.turns > 0.1]
        self.kinds = dict(list(self.kinds.items())[-MOST_KINDS:])

    def advise(self, team_spec: TeamSpec, requirements: Values) -> tuple[Tally, ...]:
        alike = self.kinds.get(_kind(team_spec, requirements), [])
        return tuple(_added(alike, self.kinds.get(ANY, []), KINSHIP))

    def best(self) -> Iterator[tuple[str, Tally]]:
        """For each kind of requirements and each situation, the few leads that gain most."""
        for kind in sorted(self.kinds, key=lambda kind: (kind != ANY, kind)):
            gainful = [tally for tally in self.kinds[kind] if tally.gain]
            gainful.sort(key=lambda tally: (tally.situation, -tally.rate))
            for _, tallies in groupby(gainful, key=lambda tally: tally.situation):
                yield from ((kind, tally) for tally in islice(tallies, SHOWN))


def _kind(team_spec: TeamSpec, requirements: Values) -> str:
    """Such as "capacity high, side low", by the halves of their ranges."""
    words = []
    for name, domain in list(team_spec.requirements.items())[:TELLING]:
        value = requirements[name]
        if not domain.choices:
            value = "high" if float(value) > (domain.low + domain.high) / 2 else "low"
        words.append(f"{name} {value}")
    return ", ".join(words) or ANY


def _added(tallies: Iterable[Tally], more: Iterable[Tally], share: float) -> list[Tally]:
    sums = {(t.part, t.method, t.situation): t for t in tallies}
    for tally in more:
        key = tally.part, tally.method, tally.situation
        sums[key] = sums.get(key, Tally(*key)).plus(tally, share)
    return list(sums.values())

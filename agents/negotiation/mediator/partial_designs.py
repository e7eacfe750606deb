"""The partial designs, and which of them each part is offered."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from lteam.agents.mediator.search import Search
from lteam.protocol.log.notes import Bound
from lteam.protocol.problem.parameters import Values

CAPACITY = 10  # when the pool is full nobody initiates, so every design is finished in the end
RETRIES = 6  # branches in one line of descent


@dataclass
class PartialDesign:
    number: int
    moves: dict[str, Values] = field(default_factory=dict)  # what each part set, in order
    scores: dict[str, float] = field(default_factory=dict)  # of the parts that have agreed
    values: Values = field(default_factory=dict)  # chosen, assumed or produced
    parent: int | None = None
    kept: tuple[str, ...] = ()  # the parts whose moves it took over from its parent
    bounds: tuple[Bound, ...] = ()  # that hold for it alone


class Pool:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.wiring = wiring = search.wiring
        self.designs: dict[int, PartialDesign] = {}
        # Only an initiator assumes, or a part that opens a loop: the others wait for producers.
        self.suppliers = {
            part: {
                wiring.producer[name]
                for name in own.inputs
                if name in wiring.producer and name not in wiring.feedback
            }
            for part, own in wiring.parts.items()
        }
        self.settable = {
            part: [name for name in own.inputs if name not in search.requirements]
            for part, own in wiring.parts.items()
        }
        # A critic waits for those who choose its inputs, unless they may be waiting for it.
        extenders = [own for own in wiring.parts.values() if "extend" in own.roles]
        chosen = {name for own in extenders for name in own.inputs if name in wiring.chosen}
        self.awaited = {
            part: chosen.intersection(own.inputs)
            for part, own in wiring.parts.items()
            if "extend" not in own.roles and wiring.readers.keys().isdisjoint(own.outputs)
        }

    @property
    def room(self) -> int:
        return max(0, CAPACITY - len(self.designs))

    def open(self) -> PartialDesign:
        partial = PartialDesign(next(self.search.numbers))
        self.designs[partial.number] = partial
        return partial

    def branch(self, rejected: PartialDesign, remedies: Iterable[Bound]) -> bool:
        """Reopen a rejected design at the move that is cheapest to redo under one of the bounds.

        False if only its first move could mend it, or all has been tried.
        """
        tried = [bound.parameter for bound in rejected.bounds]
        options = [
            (bound, kept)
            for bound in remedies
            if all(replace(old, design=None) != bound for old in rejected.bounds)
            and (kept := self._unaffected(rejected, bound.parameter))
        ]
        if not options or len(tried) >= RETRIES:
            return False
        self.search.rng.shuffle(options)
        bound, kept = min(options, key=lambda o: (tried.count(o[0].parameter), -len(o[1])))
        partial = self.open()
        partial.parent, partial.kept = rejected.number, tuple(kept)
        partial.bounds = (*rejected.bounds, replace(bound, design=partial.number))
        for part in kept:
            partial.moves[part], partial.scores[part] = rejected.moves[part], rejected.scores[part]
            partial.values |= rejected.moves[part]
        self.search.notes.append(partial.bounds[-1])
        return True

    def _ready(self, part: str, partial: PartialDesign) -> bool:
        return (
            part not in partial.scores
            and self.suppliers[part] <= partial.scores.keys()
            and self.awaited.get(part, set()) <= partial.values.keys()
        )

    def _unaffected(self, partial: PartialDesign, name: str) -> list[str]:
        """The parts whose moves stand if the one that last set this name is taken back."""
        setters = [part for part in partial.scores if name in partial.moves[part]]
        if not setters or setters[-1] == next(iter(partial.moves)):
            return []
        undone: set[str] = set()
        kept = []
        for part in partial.scores:
            own = self.wiring.parts[part]
            if part == setters[-1] or not undone.isdisjoint(own.inputs + own.outputs):
                undone |= partial.moves[part].keys()
            else:
                kept.append(part)
        return kept

    def offers(self) -> dict[str, PartialDesign]:
        """For each part the fullest design that is ready for it, the cheapest among equals.

        Parts work on one design at once only if they cannot both set the same name.
        """
        designs = sorted(
            self.designs.values(), key=lambda d: (-len(d.scores), sum(d.scores.values()))
        )
        claimed: dict[int, set[str]] = {number: set() for number in self.designs}
        offers = {}
        for part, own in self.wiring.parts.items():
            for partial in designs:
                if not self._ready(part, partial):
                    continue
                sets = {n for n in self.settable[part] if n not in partial.values} | {*own.outputs}
                if sets.isdisjoint(claimed[partial.number]):
                    claimed[partial.number] |= sets
                    offers[part] = partial
                    break
        return offers

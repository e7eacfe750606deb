"""The notes of a design problem, put into words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypeGuard

from lteam.deploy.reports.story.events import TEAM, StoryEvent
from lteam.deploy.reports.story.limit_events import LimitWording, worst_first
from lteam.deploy.reports.story.problem_log import ProblemLog
from lteam.deploy.reports.text.blocks import abridged, joined
from lteam.deploy.reports.text.formatting import (
    counted,
    first_of,
    listing,
    quantity,
    scored,
    units_of,
)
from lteam.protocol.log.notes import Bound, Concession, Constraint, Move, Note
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.rules import CATALOGUES, RULES
from lteam.protocol.wire.messages import MEDIATOR

_IN_FULL = 4  # the last so many designs of a story, and its first. The others are told in brief
_FEW_VALUES = 6  # that are listed for a move in brief
_FEW = 3  # objections in brief, and parts in a list
_MANY = 12  # objections in full
_MODELS = {
    "table": "a table of what each single change would do",
    "quadratic": "a quadratic model that holds near it",
}


class Narrator:
    def __init__(self, log: ProblemLog, terse: bool = False) -> None:
        """If `terse`, no event lists more than a few values."""
        assert log.result.team is not None
        self.notes, self.team, self.terse = log.notes, log.result.team, terse
        self.units = units_of(self.team)
        self.names = {*log.result.wiring.readers, *log.result.wiring.producer}
        self.limits = LimitWording(log.result)
        self.bests = {best.number: best.design for best in log.bests}

    def story(self, places: Sequence[int]) -> Iterator[tuple[int, StoryEvent]]:
        """The events of the notes at these places, each with the place that it tells of."""
        moves = (note for place in places if isinstance(note := self.notes[place], Move))
        brief = set(list(dict.fromkeys(move.design for move in moves))[1:-_IN_FULL])
        ruled: set[tuple[str, tuple[str, str]]] = set()
        for _, group in groupby(places, self._round):
            first, *others = group
            notes = [self.notes[place] for place in (first, *others)]
            if posts := [note for note in notes if isinstance(note, Constraint)]:
                events = _posts(posts, ruled, posts[0].design in brief)
            elif critiques := [note for note in notes if _is_critique(note)]:
                events = self._critiques(critiques, critiques[0].design in brief)
            else:
                events = self.events(first, getattr(notes[0], "design", None) in brief)
            yield from ((first, event) for event in events)

    def events(self, place: int, brief: bool = False) -> Iterator[StoryEvent]:
        """Those of one note, told by itself."""
        match note := self.notes[place]:
            case Move():
                said = self._move(note, self._before(place, note), brief)
                yield from self._judged(note.part, said, note, brief)
            case Bound():
                yield StoryEvent(None, note.part, "bound", self._bound(note))
            case Concession():
                yield StoryEvent(None, note.part, "concession", self.limits.concession(note))

    def _round(self, place: int) -> object:
        """The parts critique a design all in one round, and post their models of it in another."""
        note = self.notes[place]
        if isinstance(note, Constraint) or _is_critique(note):
            return type(note), note.design
        return place

    def _before(self, place: int, move: Move) -> list[Move]:
        """The moves on the same design that lead up to this one, the latest first."""
        found = []
        for earlier in (self.notes[n] for n in reversed(range(place))):
            if not isinstance(earlier, Move) or earlier.design != move.design:
                break
            found.append(earlier)
        return found

    def _move(self, move: Move, before: Sequence[Move], brief: bool) -> str:
        values = self._listing(move.values, brief)
        if move.role == "revise":
            return self._revision(move, before, brief)
        if move.role == "critique":
            verb = "finds" if values else "checks it"
        elif move.role == "initiate":
            verb = "fills in" if before else "proposes"
        elif _chooses_again(move, before):
            verb = "misses a limit, and chooses again:"
        else:
            verb = "adds" if values else "has nothing to add"
        origin = "" if move.parent is None else f"branches from design {move.parent}, and "
        return joined(origin, verb, " " * bool(values), values)

    def _revision(self, move: Move, before: Sequence[Move], brief: bool) -> str:
        if before and move.values:
            barred = {name for earlier in before for name in earlier.barred}
            new = {name: value for name, value in move.values.items() if name in barred}
            rest = {name: value for name, value in move.values.items() if name not in barred}
            return self._clauses({"replaces that with ": new, "follows with ": rest}, brief)
        said = self._clauses({"": move.values, "gives up ": move.barred}, brief)
        lead = "proposes" if move.parent is None else f"revises design {move.parent}:"
        return joined(lead, " ", said) if said else lead.rstrip(":")

    def _clauses(self, clauses: Mapping[str, Values], brief: bool) -> str:
        said = [joined(verb, self._listing(its, brief)) for verb, its in clauses.items() if its]
        return joined(*said, between=", and ")

    def _critiques(self, moves: Sequence[Move], brief: bool) -> Iterator[StoryEvent]:
        """The verdict is logged with the last critique, but is that of all parts."""
        for move in moves:
            if move.values and not brief:
                said = joined("finds ", self._listing(move.values, brief))
                yield StoryEvent(move.design, move.part, "critique", said)
        parts = _agents(move.part for move in moves) or [MEDIATOR]
        yield from self._judged(TEAM, joined("checked by ", _some(parts)), moves[-1], brief)

    def _judged(self, who: str, said: str, move: Move, brief: bool) -> Iterator[StoryEvent]:
        if move.state == "accepted" and move.score is not None:
            verdict = self.limits.acceptance(self.bests.get(move.design))
            score = scored(self.team.team_spec, move.score, self.units)
            said = joined(said, "; ", verdict, f", at {score}")
        elif move.state == "rejected":
            said = joined(said, "; rejected")
        yield StoryEvent(move.design, who, move.state, said)
        told = [(one.part, self.limits.objection(one)) for one in worst_first(move.objections)]
        most = _FEW if brief or self.terse else _MANY
        for part, objection in told[:most]:
            yield StoryEvent(move.design, part, "objection", objection)
        if rest := [f"{part} {objection}" for part, objection in told[most:]]:
            more = abridged(f"and {counted(len(rest), 'more objection')}", "\n".join(rest))
            yield StoryEvent(move.design, TEAM, "objection", more)

    def _listing(self, values: Values, brief: bool) -> str:
        return listing(values, self.units, _FEW_VALUES if brief or self.terse else None, self.names)

    def _bound(self, bound: Bound) -> str:
        said = clause(bound, self.units)
        if bound.withdrawn:
            return f"withdraws its bound, {said}"
        scope = "" if bound.design is None else f" in design {bound.design}"
        source = "a declared limit" if bound.declared else "inferred from its calls"
        return f"asks for {said}{scope} ({source})"


def clause(bound: Bound, units: Mapping[str, str]) -> str:
    sense = "at least" if bound.sense == "min" else "at most"
    return f"{bound.parameter} {sense} {quantity(bound.value, units.get(bound.parameter, ''))}"


def _is_critique(note: Note) -> TypeGuard[Move]:
    """One of a round of them. In a negotiation, whose moves have situations, each stands alone."""
    return isinstance(note, Move) and note.role == "critique" and not note.situation


def _chooses_again(move: Move, before: Sequence[Move]) -> bool:
    """Whether an extension changes values that the design had from its parent or a first pick."""
    changes = (one.role == "revise" or one.values.keys() & move.values.keys() for one in before)
    return not move.situation and any(changes)


def _posts(
    posts: Sequence[Constraint], ruled: set[tuple[str, tuple[str, str]]], brief: bool
) -> Iterator[StoryEvent]:
    """A line for all the local models of a kind, and one for each part's rules that are news."""
    design = posts[0].design
    for kind in () if brief else dict.fromkeys(post.kind for post in posts):
        parts = _agents(post.part for post in posts if post.kind == kind)
        model = _MODELS.get(kind, "a local model")
        if len(parts) == 1:
            yield StoryEvent(design, parts[0], "constraint", f"posts {model}")
        elif parts:
            yield StoryEvent(design, TEAM, "constraint", joined(_some(parts), " each post ", model))
    for post in posts:
        if new := [pair for pair in post.rules if (post.part, pair) not in ruled]:
            ruled.update((post.part, pair) for pair in new)
            rules = _some([f"{one} must suit {other}" for one, other in new])
            said = joined("infers from its calls that ", rules)
            yield StoryEvent(design, post.part, "constraint", said)


def _agents(parts: Iterable[str]) -> list[str]:
    """Rules and prices are the mediator's own arithmetic."""
    return [part for part in dict.fromkeys(parts) if part not in (RULES, CATALOGUES)]


def _some(names: Sequence[str]) -> str:
    *most, last = names
    every = f"{', '.join(most)} and {last}" if most else last
    return every if len(names) <= _FEW + 1 else first_of(names, _FEW)

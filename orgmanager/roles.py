"""Learning who should play which role, as in the L-TEAM paper."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from lteam.protocol.log.notes import Move, Note
from lteam.protocol.problem.declarations import DesignRole
from lteam.protocol.search.advice import Memo, Rating, Tally
from lteam.protocol.search.episodes import Episode
from lteam.protocol.search.negotiation import TOP_UTILITY, unrated

RATE = 0.1  # for utility, probability and cost
POTENTIAL_RATE = 0.01
MEMORY = 200  # turns, that a rating of the default search rests on at most
HALVING = 0.1  # a design that is this share dearer than the problem's best has half its utility


class Payoff(NamedTuple):
    """What came of one move."""

    utility: float | None  # None if the design failed
    calls: int  # from the move to the end of its path
    exchanged: bool


class RoleTable(Struct):
    """A rating for each part, situation and role that has been played."""

    rated: dict[str, Rating] = {}

    def learn(self, episode: Episode) -> None:
        """Credit each turn that a part led, and each move on the path of a negotiated design."""
        parts = {declaration.part for declaration in episode.brief.declarations}
        self.rated = {key: rating for key, rating in self.rated.items() if rating.part in parts}
        for (part, situation, role), payoffs in _payoffs(_paths(episode.notes)).items():
            key = f"{part} {situation} {role}"
            self.rated[key] = _updated(
                self.rated.get(key) or unrated(part, situation, role), payoffs
            )
        for tally in (note for note in episode.notes if isinstance(note, Tally)):
            key, names = f"{tally.part} {tally.situation} {tally.role}", astuple(tally)[:3]
            self.rated[key] = _with_turn(self.rated.get(key) or unrated(*names), tally)

    def ratings(self) -> tuple[Rating, ...]:
        return tuple(self.rated[key] for key in sorted(self.rated))


def _paths(notes: Iterable[Note | Memo]) -> list[list[Move]]:
    """The moves of each design that ended. One that went on as a branch ends with that branch."""
    paths: dict[int | None, list[Move]] = {}
    for note in notes:
        if isinstance(note, Move) and note.situation:
            before = paths.pop(note.parent, []) if note.kept else paths.get(note.design, [])
            kept = [move for move in before if not note.kept or move.part in note.kept]
            paths[note.design] = [*kept, note]
    return [path for path in paths.values() if path[-1].state != "partial"]


def _payoffs(paths: list[list[Move]]) -> dict[tuple[str, str, DesignRole], list[Payoff]]:
    scores = [path[-1].score or 0.0 for path in paths if path[-1].state == "accepted"]
    payoffs: dict[tuple[str, str, DesignRole], list[Payoff]] = {}
    for path in paths:
        end, calls = path[-1], 0
        utility = _utility(end.score or 0.0, scores) if end.state == "accepted" else None
        exchanged = any(move.exchanged for move in path)
        for move in reversed(path):
            calls += move.calls
            played = payoffs.setdefault((move.part, move.situation, move.role), [])
            played.append(Payoff(utility, calls, exchanged))
    return payoffs


def _utility(score: float, scores: list[float]) -> float:
    """By the distance from the problem's best, so that cheap and dear problems count alike."""
    best = min(scores)
    scale = max(abs(best), max(scores) - best) or 1.0
    return TOP_UTILITY * math.exp2(-(score - best) / scale / HALVING)


def _updated(old: Rating, payoffs: list[Payoff]) -> Rating:
    """One step for each problem, however often the role was played in it."""
    utilities = [payoff.utility for payoff in payoffs if payoff.utility is not None]
    return replace(
        old,
        utility=_toward(old.utility, utilities or [old.utility], RATE),
        probability=_toward(old.probability, [len(utilities) / len(payoffs)], RATE),
        cost=_toward(old.cost, [o.calls for o in payoffs], RATE if old.visits else 1.0),
        potential=_toward(old.potential, [o.exchanged for o in payoffs], POTENTIAL_RATE),
        visits=old.visits + len(payoffs),
    )


def _with_turn(old: Rating, turn: Tally) -> Rating:
    """Running means of whether a turn gains, of its calls, and of a gain's size in per cent."""
    rate = 1 / min(old.visits + 1, MEMORY)
    probability = _toward(old.probability, [turn.gain > 0], rate)
    utility = old.utility if old.visits else 0.0
    return replace(
        old,
        utility=_toward(utility, [100 * turn.gain], rate / probability) if turn.gain else utility,
        probability=probability,
        cost=_toward(old.cost, [turn.calls], rate),
        visits=old.visits + 1,
    )


def _toward(estimate: float, seen: Iterable[float], rate: float) -> float:
    return estimate + rate * (fmean(seen) - estimate)

"""Learning who should play which role, as in the L-TEAM paper."""

import math

from msgspec import Struct
from msgspec.structs import replace

from lteam.protocol.advice import Rating
from lteam.protocol.episodes import Episode
from lteam.protocol.negotiation import unrated
from lteam.protocol.notes import Move

RATE = 0.1  # for utility, probability and cost
POTENTIAL_RATE = 0.01
HALVING = 0.05  # a design that is this share dearer than the problem's best has half its utility


class RoleTable(Struct):
    """A rating for each part, situation and role that has been played."""

    rated: dict[str, Rating] = {}

    def learn(self, episode: Episode) -> None:
        """Credit every move on the path of each design that was finished or failed."""
        parts = {declaration.part for declaration in episode.brief.declarations}
        self.rated = {key: rating for key, rating in self.rated.items() if rating.part in parts}
        paths: dict[int, list[Move]] = {}
        for note in episode.notes:
            if isinstance(note, Move) and note.situation:
                kept = [move for move in paths.get(note.parent or 0, ()) if move.part in note.kept]
                paths[note.design] = [*paths.pop(note.design, kept), note]  # in order of ending
        scores = [path[-1].score or 0.0 for path in paths.values() if path[-1].state == "accepted"]
        for path in paths.values():
            if path[-1].state != "partial":
                accepted = path[-1].state == "accepted"
                self._credit(path, _utility(path[-1].score or 0.0, scores) if accepted else None)

    def ratings(self) -> tuple[Rating, ...]:
        return tuple(self.rated[key] for key in sorted(self.rated))

    def _credit(self, path: list[Move], utility: float | None) -> None:
        """`utility` is None for a design that failed."""
        exchanged = any(move.exchanged for move in path)
        calls = sum(move.calls for move in path)
        for move in path:
            key = f"{move.part} {move.situation} {move.role}"
            old = self.rated.get(key) or unrated(move.part, move.situation, move.role)
            self.rated[key] = replace(
                old,
                utility=old.utility if utility is None else _toward(old.utility, utility, RATE),
                probability=_toward(old.probability, utility is not None, RATE),
                cost=_toward(old.cost, calls, RATE if old.visits else 1.0),
                potential=_toward(old.potential, exchanged, POTENTIAL_RATE),
                visits=old.visits + 1,
            )
            calls -= move.calls  # a role's cost is that of the path from it on


def _toward(estimate: float, outcome: float, rate: float) -> float:
    return estimate + rate * (outcome - estimate)


def _utility(score: float, scores: list[float]) -> float:
    """From 1 down to 0, by the distance from the problem's best, so that problems compare."""
    best = min(scores)
    scale = max(abs(best), max(scores) - best)
    return math.exp2(-(score - best) / scale / HALVING) if scale else 1.0

"""Who leads the next attempt on the best design, in which role, and when no attempt is worth it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from lteam.agents import settings
from lteam.agents.mediator.search import Search
from lteam.protocol.search.advice import Situation, Tally
from lteam.protocol.wire.messages import MEDIATOR


class Turn(NamedTuple):
    part: str
    role: Literal["initiate", "revise"]


class Turns:
    """Each part, in each role, has a share of the turns that may pass in a row without a gain.

    A share follows how much the part's choices matter. It shrinks, and the search with it, where
    the manager has found that the part gains little in that role for its calls.
    """

    def __init__(self, search: Search) -> None:
        self.search, self.effort = search, settings.EFFORTS[search.options.effort]
        self._rated = "roles" not in search.options.without
        self.situation: Situation = "seeking"
        self._trusted = False
        self._shares: dict[Turn, float] = {}
        self._idle: dict[Turn, float] = {}
        self._patience = 0.0
        self._taken = self._last_gain = self._calls = 0
        self._ruggedness, self._most_rugged = 1.0, settings.MOST_RUGGED
        parts = search.wiring.parts.items()
        able = [part for part, own in parts if "initiate" in own.roles]
        usual = [part for part, own in parts if "initiate" in own.default_roles]
        self._initiators = (able if self._rated else usual) or able or [MEDIATOR]

    def initiator(self) -> str:
        """Who opens a design outside any turn."""
        trust = self._trust({Turn(part, "initiate"): 1.0 for part in self._initiators})
        return self.search.rng.choices(self._initiators, list(trust.values()))[0]

    def begin(
        self,
        importances: Mapping[str, float],
        patience: float,
        fresh: float,
        trusted: bool,
        most_rugged: float = settings.MOST_RUGGED,
    ) -> None:
        """`importances` says how much each variable matters, and a share `fresh` of the turns go to
        new designs. A `trusted` start comes from much the same problem, so it needs less checking.
        """
        wiring, shares = self.search.wiring, dict[Turn, float]()
        for name, importance in importances.items():
            readers = [p for p in wiring.readers[name] if "revise" in wiring.parts[p].roles]
            for turn in (Turn(part, "revise") for part in readers):
                shares[turn] = shares.get(turn, 0.0) + importance / len(readers)
        total = sum(shares.values())
        self._shares = {turn: (1 - fresh) * share / total for turn, share in shares.items()}
        each = (fresh if total else 1.0) / len(self._initiators)
        self._shares |= {Turn(part, "initiate"): each for part in self._initiators}
        self._most_rugged = most_rugged
        self._patience, self._trusted = patience * self.effort, trusted
        self.renew()

    def renew(self) -> None:
        self._idle, self._last_gain = dict.fromkeys(self._shares, 0.0), self._taken

    def patience(self, found: bool) -> float:
        """How many turns in a row may gain nothing, in the situation that the search is now in."""
        self.situation = ("familiar" if self._trusted else "new") if found else "seeking"
        if not found:
            return settings.SEEKING * self._patience
        # Good predictions make the search shorter as far as earlier problems are like this one.
        share = max(self.search.doubt, settings.TRUSTED_TURNS) if self.search.informed else 1
        patience = self._patience * (settings.TRUSTED_TURNS if self._trusted else share)
        return patience * sum(self._trust(self._shares).values())

    def next(self, found: bool) -> Turn | None:
        """None once the patience is used up. It grows where gains have come late."""
        patience = self.patience(found) * self._ruggedness + settings.LATE_GAIN * self._last_gain
        return self.due() if sum(self._idle.values()) + self.spared < patience else None

    @property
    def spared(self) -> float:
        """How many turns the fruitless calls of earlier problems stand for."""
        if self._taken < settings.SAMPLE_TURNS:
            return 0.0
        return self.search.fruitless * self._taken / max(self._calls, 1)

    def due(self, role: str = "") -> Turn:
        """The most overdue turn, in this role if there is one.

        Until a design is acceptable, new ones get more turns.
        """
        rng, shares = self.search.rng, self._trust(self._shares)
        more = {
            "initiate": settings.SEEKING_FRESH if self.situation == "seeking" else self._ruggedness,
            "revise": 1,
        }
        due = {t: (self._idle[t] + rng.random()) / (s * more[t.role]) for t, s in shares.items()}
        return min(due, key=lambda turn: (turn.role != role, due[turn]))

    def report(self, turn: Turn, gain: float, calls: int, weight: float = 1.0) -> None:
        """A turn's `weight` is how much it counts against the patience, unless it gained."""
        gain = gain if gain > settings.TURN_GAIN else 0.0
        if turn.part != MEDIATOR:
            self.search.notes.append(Tally(turn.part, self.situation, turn.role, calls, gain))
        self._taken, self._calls = self._taken + 1, self._calls + calls
        self._idle[turn] += weight
        if gain:
            self.renew()

    def restarted(self, lost: bool) -> None:
        """New designs that are `lost` far from the best show that more may be hidden."""
        change = settings.RUGGED if lost else -2 * settings.RUGGED
        self._ruggedness = min(max(self._ruggedness + change, 1), self._most_rugged)

    def _trust(self, shares: Mapping[Turn, float]) -> dict[Turn, float]:
        """The shares, each cut as far as its role's gain for each call falls short."""
        ratings = {
            (rating.part, rating.role): rating
            for rating in self.search.advice.ratings * self._rated
            if rating.situation == self.situation and (rating.part, rating.role) in shares
        }
        if not ratings:
            return dict(shares)
        visits = sum(rating.visits for rating in ratings.values())
        gains = sum(rating.probability * rating.visits for rating in ratings.values())
        cost = sum(rating.cost * rating.visits for rating in ratings.values()) / visits + 1
        prior = settings.PRIOR_TURNS
        usual = (gains + prior * settings.PRIOR_CHANCE) / (visits + prior)
        rates = dict.fromkeys(shares, usual / cost)
        for turn in (turn for turn in shares if turn in ratings):
            own = ratings[turn]
            rates[turn] = own.probability * own.visits + prior * usual
            rates[turn] /= (own.cost + 1) * own.visits + prior * cost
        good = max(settings.GOOD_RATE * usual, settings.RARE_GAIN) / cost
        trust = {
            turn: min(max(rate / good, settings.LEAST_TRUST), 1) for turn, rate in rates.items()
        }
        return {turn: share * trust[turn] for turn, share in shares.items()}

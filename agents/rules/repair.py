"""From a design that breaks rules to one nearby that keeps them, with no call."""

from collections.abc import Collection, Mapping, Sequence
from random import Random

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.qp import solve_qp
from lteam.agents.rules.book import RuleBook
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.problem.rules import DesignRule

LEAST_CHANGES = 100  # that are tried before it gives up
CHANGES_PER_CHOICE = 40
MOST_CHOICES = 8  # of a broken rule's, that are weighed for one change
SAMPLED = 16  # values from all over a range, beside those at doubling distances
DISTANCE_WEIGHT = 2.0  # of how far a rule is missed, beside the 1 for missing it at all
PROJECTIONS = 12
STALLED = 0.99  # a projection ends at a step that leaves this share of the miss
SLOPE_STEP = 1e-7
ROW_PRICE = 1e4


def projected(
    book: RuleBook,
    values: Mapping[str, Value],
    free: Collection[str],
    only: Sequence[DesignRule] = (),
) -> Values:
    """Move the `free` continuous values as little as makes the rules hold, if Gauss-Newton can."""
    names = [name for name in book.on if name in free and book.domains[name].continuous]
    touched = {rule for name in names for rule in book.on[name]}
    rules = [rule for rule in only or book.rules if rule in touched]
    values, equal = dict(values), np.array([rule.equal for rule in rules], bool)
    low, high = np.array([book.domains[name].ends for name in names]).reshape(-1, 2).T
    before = np.inf
    for attempt in range(PROJECTIONS):
        if not any(book.breaks(rule, values) for rule in rules):
            break
        at = np.array([values[name] for name in names], float)
        units = np.minimum(high - low, np.abs(at) + (high - low) / 100)
        steps = SLOPE_STEP * units * np.where(at + SLOPE_STEP * units > high, -1, 1)
        levels, slopes = _linearized(book, rules, values, names, steps)
        lengths = np.linalg.norm(slopes * units, axis=1)
        movable = lengths > 0
        rows = (slopes * units)[movable] / lengths[movable, None]
        # It aims a hair inside an inequality, and further in each time that it falls short.
        levels = levels[movable] / lengths[movable] - 1e-15 * 4**attempt * ~equal[movable]
        size = np.where(equal[movable], np.abs(levels), -levels).max(initial=0)
        if not 0 < size < max(STALLED * before, SLOPE_STEP):
            break
        before = size if attempt else np.inf  # the first step may well overshoot
        box = ((low - at) / units / size).clip(min=-1e3), ((high - at) / units / size).clip(max=1e3)
        price, flat = np.full(len(rows), ROW_PRICE), np.zeros(len(names))
        move, _ = solve_qp(
            np.eye(len(names)), flat, rows, levels / size, equal[movable], price, box
        )
        move[np.abs(move) < 1e-7] = 0  # what need not move must not cost its readers a call
        values.update(zip(names, (at + move * size * units).clip(low, high).tolist(), strict=True))
    return values


def _linearized(
    book: RuleBook, rules: Sequence[DesignRule], values: Values, names: list[str], steps: Array
) -> tuple[Array, Array]:
    places = {name: n for n, name in enumerate(names)}
    levels, slopes = np.zeros(len(rules)), np.zeros((len(rules), len(names)))
    for row, rule in enumerate(rules):
        own = [places[name] for name in rule.names if name in places]
        moves = np.vstack([np.zeros(len(own)), np.diag(steps[own])])
        varied = {names[n]: float(values[names[n]]) + moves[:, k] for k, n in enumerate(own)}
        margins = np.broadcast_to(book.margin(rule, values, varied), len(moves))
        levels[row], slopes[row, own] = margins[0], (margins[1:] - margins[0]) / steps[own]
    return levels, slopes


class Mender:
    """Min-conflicts search over the `free` choices: it changes one of a broken rule's at a time.

    Where no change helps, the broken rules gain weight (Morris's breakout method).
    """

    def __init__(self, book: RuleBook, free: Collection[str], rng: Random) -> None:
        self.book, self.free, self.rng = book, free, rng
        self._weights: dict[DesignRule, float] = {}

    def mended(self, values: Mapping[str, Value]) -> Values | None:
        book, values = self.book, dict(values)
        broken = dict.fromkeys(book.broken(values))
        due = 0  # the step of the next projection, each of which costs as much as many changes
        for step in range(LEAST_CHANGES + CHANGES_PER_CHOICE * min(len(book.on), len(self.free))):
            if step >= due and broken and not any(map(book.is_discrete, broken)):
                due = step + 1 + step // 4
                moved = projected(book, values, self.free)
                if book.keeps(moved):
                    return moved
            if not broken:
                return values
            rule = self.rng.choice(list(broken))
            names = [name for name in book.chosen(rule) if name in self.free]
            if not names:
                self._weights[rule] = np.inf
                return None
            names = self.rng.sample(names, min(len(names), MOST_CHOICES))
            gain, name, value = max((self._best(n, values) for n in names), key=lambda it: it[0])
            if gain <= 0:
                self._weights[rule] = self._weights.get(rule, 1.0) + 1
            if gain >= 0:
                values[name] = value
                for other in book.on[name]:
                    broken.pop(other, None)
                    broken |= {other: None} if book.breaks(other, values) else {}
        return None

    def stubborn(self) -> list[DesignRule]:
        """The rules that it could least mend."""
        most = max(self._weights.values(), default=0.0)
        return [
            rule for rule, weight in self._weights.items() if weight >= most / 10
        ] or self.book.rules

    def _best(self, name: str, values: Values) -> tuple[float, str, Value]:
        """What the best other value of a choice gains, and that value."""
        book, domain = self.book, self.book.domains[name]
        codes = self._options(name, values[name])
        penalties = np.zeros(len(codes))
        for rule in book.on[name]:
            misses = np.broadcast_to(book.miss(rule, values, {name: codes}), len(codes))
            shares = misses / (misses + (misses[0] or misses.max() or 1.0))
            penalties += self._weights.get(rule, 1.0) * ((misses > 0) + DISTANCE_WEIGHT * shares)
        if len(codes) == 1:
            return -1.0, name, values[name]
        best = 1 + int(penalties[1:].argmin())
        value = domain.choices[codes[best]] if domain.choices else domain.nearest(codes[best])
        return float(penalties[0] - penalties[best]), name, value

    def _options(self, name: str, value: Value) -> Array:
        """The codes of the present value and then of others, the nearest first."""
        domain, rng = self.book.domains[name], self.rng
        if domain.choices:
            codes, now = np.arange(domain.size), domain.choices.index(value)
        else:
            now, width = float(value), domain.high - domain.low  # type: ignore[assignment]
            distances = (domain.step or width / 2**20) * 2.0 ** np.arange(41)
            near = [now + side * d for d in distances[distances <= 2 * width] for side in (-1, 1)]
            near += [float(domain.sample(rng)) for _ in range(SAMPLED)]
            codes = np.unique([now, *(domain.nearest(one) for one in near)])
        side = rng.choice((-1e-6, 1e-6))  # so that ties do not all fall one way
        return codes[np.argsort(np.abs(codes - now) * (1 + side * np.sign(codes - now)))]

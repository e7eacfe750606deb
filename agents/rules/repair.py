"""From a design that breaks rules to one nearby that keeps them, with no call."""

from collections.abc import Collection, Mapping, Sequence
from random import Random

import numpy as np

from lteam.agents.arrays import Array
from lteam.agents.qp import solve_qp
from lteam.agents.rules.book import RuleBook
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.problem.rules import DesignRule

# Min-conflicts
LEAST_CHANGES, CHANGES_PER_CHOICE = 100, 40  # that are tried before it gives up
CHANGES_BEFORE_SWEEP = 6  # for each choice, beyond the least
MOST_CHOICES = 8  # of a broken rule's, that are weighed for one change
SAMPLED = 16  # values from all over a range, beside those at doubling distances
FINEST_CHANGE = 2.0**-20  # of a continuous range: the first of those distances
DISTANCE_WEIGHT = 2.0  # of how far a rule is missed, beside the 1 for missing it at all
BLAMED_WEIGHT = 0.1  # the share of the largest weight from which a rule is blamed

# Projection
PROJECTIONS = 12  # Gauss-Newton steps
STALLED = 0.99  # it ends at a step that leaves this share of the violation
UNITS_IN_RANGE = 100  # a value's unit is its size, plus its range divided by this
SLOPE_STEP = 1e-7  # of a finite difference, in those units
INSIDE = 1e-15  # how far inside an inequality the first step aims
LONGEST_MOVE, SHORTEST_MOVE = 1e3, 1e-7  # as multiples of the largest violation
PENALTY = 1e4  # on what a step leaves of a violation


def projected(
    book: RuleBook,
    values: Mapping[str, Value],
    free: Collection[str],
    only: Sequence[DesignRule] = (),
) -> Values:
    """Move the `free` continuous values as little as makes the rules hold, if Gauss-Newton can.

    Each step d minimizes |d|^2 within the ranges, with margin + J d >= 0, or = 0 for an equality.
    """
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
        units = np.minimum(high - low, np.abs(at) + (high - low) / UNITS_IN_RANGE)
        steps = SLOPE_STEP * units * np.where(at + SLOPE_STEP * units > high, -1, 1)
        margins, slopes = _linearized(book, rules, values, names, steps)
        lengths = np.linalg.norm(slopes * units, axis=1)
        movable = lengths > 0
        jacobian = (slopes * units)[movable] / lengths[movable, None]
        # It aims further inside each time that it falls short.
        margins = margins[movable] / lengths[movable] - INSIDE * 4**attempt * ~equal[movable]
        violation = np.where(equal[movable], np.abs(margins), -margins).max(initial=0)
        if not 0 < violation < max(STALLED * before, SLOPE_STEP):
            break
        before = violation if attempt else np.inf  # the first step may well overshoot
        box = (
            ((low - at) / units / violation).clip(min=-LONGEST_MOVE),
            ((high - at) / units / violation).clip(max=LONGEST_MOVE),
        )
        hessian, gradient = np.eye(len(names)), np.zeros(len(names))
        penalties = np.full(len(jacobian), PENALTY)
        move, _ = solve_qp(
            hessian, gradient, jacobian, margins / violation, equal[movable], penalties, box
        )
        move[np.abs(move) < SHORTEST_MOVE] = 0  # what need not move must not cost a call
        moved = (at + move * violation * units).clip(low, high)
        values.update(zip(names, moved.tolist(), strict=True))
    return values


def _linearized(
    book: RuleBook, rules: Sequence[DesignRule], values: Values, names: list[str], steps: Array
) -> tuple[Array, Array]:
    """The rules' margins, and their slopes by forward differences: (rules,) and (rules, names)."""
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
        choices = min(len(book.on), len(self.free))
        for step in range(LEAST_CHANGES + CHANGES_PER_CHOICE * choices):
            if broken and step == LEAST_CHANGES + CHANGES_BEFORE_SWEEP * choices:
                values = self._swept(values)
                broken = dict.fromkeys(book.broken(values))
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
        blamed = [rule for rule, weight in self._weights.items() if weight >= BLAMED_WEIGHT * most]
        return blamed or self.book.rules

    def _swept(self, values: Values) -> Values:
        """Fit each choice in turn to those before it, by its nearest value that keeps their rules.

        Single changes only push a conflict along a chain of rules on neighbours. This clears it,
        since narrowing has left each value a partner.
        """
        book, values = self.book, dict(values)
        order = [name for name in book.on if name in self.free]
        last = {rule: name for name in order for rule in book.on[name]}
        for name in order:
            rules = [rule for rule in book.on[name] if last[rule] == name]
            if any(book.breaks(rule, values) for rule in rules):
                codes = self._options(name, values[name])
                if len(fitting := codes[book.kept(rules, values, {name: codes})]):
                    values[name] = self._decoded(name, fitting[0])
        return values

    def _best(self, name: str, values: Values) -> tuple[float, str, Value]:
        """What the best other value of a choice gains, and that value."""
        book, codes = self.book, self._options(name, values[name])
        penalties = np.zeros(len(codes))
        for rule in book.on[name]:
            misses = np.broadcast_to(book.miss(rule, values, {name: codes}), len(codes))
            shares = misses / (misses + (misses[0] or misses.max() or 1.0))
            penalties += self._weights.get(rule, 1.0) * ((misses > 0) + DISTANCE_WEIGHT * shares)
        if len(codes) == 1:
            return -1.0, name, values[name]
        best = 1 + int(penalties[1:].argmin())
        return float(penalties[0] - penalties[best]), name, self._decoded(name, codes[best])

    def _decoded(self, name: str, code: float) -> Value:
        domain = self.book.domains[name]
        return domain.choices[int(code)] if domain.choices else domain.nearest(code)

    def _options(self, name: str, value: Value) -> Array:
        """The codes of the present value and then of others, the nearest first."""
        domain, rng = self.book.domains[name], self.rng
        if domain.choices:
            codes, now = np.arange(domain.size), domain.choices.index(value)
        else:
            now, width = float(value), domain.high - domain.low  # type: ignore[assignment]
            distances = (domain.step or width * FINEST_CHANGE) * 2.0 ** np.arange(41)
            near = [now + side * d for d in distances[distances <= 2 * width] for side in (-1, 1)]
            near += [float(domain.sample(rng)) for _ in range(SAMPLED)]
            codes = np.unique([now, *(domain.nearest(one) for one in near)])
        side = rng.choice((-1e-6, 1e-6))  # so that ties do not all fall one way
        return codes[np.argsort(np.abs(codes - now) * (1 + side * np.sign(codes - now)))]

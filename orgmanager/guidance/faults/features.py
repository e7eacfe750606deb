"""What a learned policy can speak of: a goal's parameters, and the problem's history."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Among, Between, Condition, Past
from lteam.protocol.problem.parameters import Domain, Values

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

FEW = 16  # a number with no more values than this may also be a mere label
MOST_TESTS = 48  # of one feature and direction in one search


class Test:
    """A possible condition. `weight` is its prior, relative to having no condition."""

    __slots__ = ("feature", "high", "low", "mask", "sense", "weight")

    def __init__(self, feature: "Feature", sense: int, weight: float, mask: Mask) -> None:
        self.feature = feature
        self.sense = sense  # 1 above a cut, -1 below one, 0 among some labels
        self.weight = weight
        self.mask = mask  # the remembered outcomes that pass it
        self.low = self.high = 0.0  # the readings on either side of a cut


class Feature:
    """One reading of a context. This base is for those that are ordered."""

    subject = "time"  # what it is a reading of
    above = below = 0.0  # the prior weight of all cuts in each direction

    def read(self, values: Values, history: History) -> float:
        raise NotImplementedError

    def condition(self, test: Test, column: Floats) -> Condition | None:
        """A test as a policy states it, if a policy can."""
        raise NotImplementedError

    def span(self, levels: Floats) -> tuple[Floats, Floats]:
        """The sorted readings with an end on either side, and each gap's share of the cuts."""
        raise NotImplementedError

    def tests(self, column: Floats, failed: Mask) -> list[Test]:
        """A cut at each end of each run of failures, as close to them as can be."""
        levels = np.unique(column)
        places = np.searchsorted(levels, column) + 1
        fails = np.bincount(places[failed], minlength=len(levels) + 2) > 0
        mixed = np.bincount(places[~failed], minlength=len(levels) + 2) > 0
        edges, shares = self.span(levels)
        found = []
        for sense, weight, starts in (
            (1, self.above, fails[1:] & (mixed | ~fails)[:-1]),
            (-1, self.below, fails[:-1] & (mixed | ~fails)[1:]),
        ):
            gaps = np.flatnonzero(starts & (shares * weight > 0)).tolist()
            for gap in gaps[:: 1 + len(gaps) // MOST_TESTS]:
                mask = places > gap if sense > 0 else places <= gap
                test = Test(self, sense, weight * max(shares[gap], 1e-3), mask)
                test.low, test.high = float(edges[gap]), float(edges[gap + 1])
                found.append(test)
        return found

    def bins(self, column: Floats) -> Floats:
        """A coarse grouping. A few outcomes of each group are remembered however old they are."""
        bins: Floats = np.floor((column - column.min()) * (FEW / (np.ptp(column) or 1.0)))
        return bins


class Time(Feature):
    """When an outcome happened. A cut here says that a fault began or ended."""

    above = 0.01  # for each outcome at which it might have
    below = 0.02

    def condition(self, test: Test, column: Floats) -> None:
        return None

    def span(self, levels: Floats) -> tuple[Floats, Floats]:
        shares = np.ones(len(levels) + 1)
        shares[[0, -1]] = 0
        return np.concatenate(([0], levels, [0])), shares


class Number(Feature):
    above = below = 2.5

    def __init__(self, name: str, domain: Domain | None) -> None:
        self.name, self.subject = name, f"parameter {name}"
        self.domain = domain

    def read(self, values: Values, history: History) -> float:
        value = values.get(self.name, 0.0)
        return 0.0 if isinstance(value, str) or not math.isfinite(value) else float(value)

    def span(self, levels: Floats) -> tuple[Floats, Floats]:
        ends = [levels[0], levels[-1]]
        if self.domain:
            ends += map(float, self.domain.choices or (self.domain.low, self.domain.high))
        edges = np.concatenate(([min(ends)], levels, [max(ends)]))
        return edges, np.diff(edges) / (edges[-1] - edges[0] or 1.0)

    def condition(self, test: Test, column: Floats) -> Condition:
        inside, outside = (test.high, test.low) if test.sense > 0 else (test.low, test.high)
        cut = self._cut(inside, outside)
        return Between(self.name, above=cut) if test.sense > 0 else Between(self.name, below=cut)

    def _cut(self, inside: float, outside: float) -> float:
        """A round number just short of the failures.

        A ban that is too narrow is corrected by the next failure. One that is too wide gathers
        no evidence, and stays.
        """
        gap = outside - inside
        if self.domain and self.domain.step:
            beside = float(self.domain.nearest(inside + math.copysign(self.domain.step, gap)))
            if 0 < (beside - inside) / gap <= 1:
                return beside
        for digits in range(1, 16):
            cut = float(f"{inside + gap / 20:.{digits}g}")
            if 0 < (cut - inside) / gap <= 0.1:
                return cut
        return outside


class Count(Feature):
    """How often something has happened in this problem."""

    def __init__(self, past: Past, above: float, below: float) -> None:
        self.past, self.above, self.below = past, above, below
        self.subject = repr(past)

    def read(self, values: Values, history: History) -> float:
        return self.past.count(values, history)

    def tests(self, column: Floats, failed: Mask) -> list[Test]:
        return super().tests(column, failed) if column.any() else []

    def span(self, levels: Floats) -> tuple[Floats, Floats]:
        edges = np.concatenate(([0], levels, [levels[-1]]))
        return edges, -np.diff(1 / (1 + edges))  # low counts are the likelier cuts

    def condition(self, test: Test, column: Floats) -> Condition:
        if test.sense > 0:
            return replace(self.past, times=int(test.high))
        return replace(self.past, times=int(test.low) + 1, negated=True)


class Label(Feature):
    weight = 1.25  # above 1, so that a first failure bans only the value that it happened on

    def __init__(self, name: str, domain: Domain) -> None:
        self.name, self.subject = name, f"parameter {name}"
        self.labels = [domain.at(index) for index in range(domain.size)]
        self._codes = {label: code for code, label in enumerate(self.labels)}

    def read(self, values: Values, history: History) -> float:
        return self._codes.get(values.get(self.name, ""), len(self.labels))

    def tests(self, column: Floats, failed: Mask) -> list[Test]:
        """Each value that has failed, and the worst few together."""
        size, codes = len(self.labels), column.astype(np.intp)
        tries = np.bincount(codes, minlength=size + 1)[:size]
        failures = np.bincount(codes[failed], minlength=size + 1)[:size]
        seen = np.flatnonzero(tries)
        ranked = seen[np.argsort(-failures[seen] / (tries[seen] + 1), kind="stable")].tolist()
        found, worst = [], np.zeros(len(codes), bool)
        for count, code in enumerate([c for c in ranked if failures[c]][:MOST_TESTS], 1):
            worst = worst | (codes == code)
            found.append(Test(self, 0, self.weight * min(1, 8 / size), codes == code))
            if 1 < count < size:
                found.append(Test(self, 0, self.weight / math.comb(size, count), worst))
        return found

    def condition(self, test: Test, column: Floats) -> Condition:
        codes = set(column[test.mask].astype(int).tolist())
        negated = 2 * len(codes) > len(self.labels)
        listed = (label for code, label in enumerate(self.labels) if (code in codes) != negated)
        return Among(self.name, tuple(listed), negated)

    def bins(self, column: Floats) -> Floats:
        return column % (2 * FEW)


def features(
    agent: str, goal: str, domains: Mapping[str, Domain | None], with_history: bool
) -> Sequence[Feature]:
    """The readings for one agent's work on one goal class. Time comes first."""
    found: list[Feature] = [Time()]
    for name, domain in domains.items():
        if domain and domain.text:
            continue
        if domain is None or domain.numeric:
            found.append(Number(name, domain))
        if domain and not domain.continuous and domain.size > 1:
            if not domain.numeric or (domain.choices and domain.size <= FEW):
                found.append(Label(name, domain))
            if with_history:
                found.append(Count(Past("achieved", agent, goal=goal, same=(name,)), 0.2, 0.5))
    if with_history:
        found.append(Count(Past("achieved", agent, goal=goal), 1.5, 0.05))
        found.append(Count(Past("running", agent), 2.0, 0.0))
        found.append(Count(Past("running", goal=goal), 1.0, 0.0))
    return found

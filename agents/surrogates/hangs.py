"""Where a model hangs. A timeout is too dear to find that out point by point."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.tables.features import Catalog, Listed
from lteam.protocol.problem.declarations import TIMED_OUT, Call, Declaration, Point

PRESUMED = "not called: it lies among points that timed out"


class Hangs:
    """A vote among rules of the form "it hangs where `direction @ features` is above a threshold".

    A rule's threshold lies between the furthest successful call and the nearest hang beyond it.
    Its weight is its prior, times the width of that gap, times `STRAY_HANG` for each hang that it
    leaves unexplained. Most of the prior is on single features, and the rest on sums and ratios.
    """

    def __init__(
        self, own: Declaration, catalogs: Mapping[str, Catalog], calls: Mapping[Point, Call]
    ) -> None:
        self._own, self._catalogs, self._calls = own, catalogs, calls
        self._read = 0
        self._good: list[Point] = []  # that the rules have yet to see
        self._hung: list[Point] = []
        self._rules: _Rules | None = None

    def presumed(self, point: Point) -> bool:
        return self._chances([point])[0] > settings.SURE_HANG

    def batches(self, points: Sequence[Point]) -> Iterator[Sequence[Point]]:
        """The safe points at once, and then the others in turn, since each tells of the rest."""
        chances = self._chances(points)
        risky = sorted(
            (chance, n) for n, chance in enumerate(chances) if chance > settings.SAFE_HANG
        )
        yield [
            point
            for point, chance in zip(points, chances, strict=True)
            if chance <= settings.SAFE_HANG
        ]
        for start in range(0, len(risky), self._own.replicas):
            yield [points[n] for _, n in risky[start : start + self._own.replicas]]

    def _chances(self, points: Sequence[Point]) -> list[float]:
        for call in islice(self._calls.values(), self._read, None):
            if call.ok:
                self._good.append(call.point)
            elif call.error.startswith(TIMED_OUT):
                self._hung.append(call.point)
        self._read = len(self._calls)
        if len(self._hung) < settings.LEAST_HANGS or not (self._good or self._rules) or not points:
            return [0.0] * len(points)
        self._rules = self._rules or _Rules(_Features(self._own, self._catalogs, self._hung[0]))
        self._rules.succeeded(self._good)
        self._good = []
        return list(self._rules.chances(self._hung, points))


class _Features:
    """Each number of a point or its rows, plain and in logarithms, on a range of about 1."""

    def __init__(self, own: Declaration, catalogs: Mapping[str, Catalog], sample: Point) -> None:
        self._tables: dict[int, tuple[Listed, Array]] = {}
        self._places, ends = [], []
        for place, (name, value) in enumerate(zip(own.inputs, sample, strict=True)):
            domain = own.domains.get(name)
            if domain and domain.choices:
                rows = catalogs.get(name) or catalogs.get(name.partition("[")[0])
                listed = Listed(domain, rows)
                spans = np.ptp(listed.logs, axis=0)
                self._tables[place] = listed, listed.logs / np.where(spans > 0, spans, 1)
            elif domain or isinstance(value, float):
                self._places.append(place)
                size = abs(float(value)) or 1.0
                ends.append(domain.ends if domain else (min(0, 2 * float(value)), 2 * size))
        low, high = np.array(ends).reshape(-1, 2).T
        self._span = np.where(high > low, high - low, 1.0)
        self._shift = np.where(low > 0, 0, settings.LEAST_HANG_SIZE * self._span - low)
        self._log_span = np.log1p(self._span / (low + self._shift))
        self.numbers = len(self._places)
        self.count = 2 * self.numbers + sum(table.shape[1] for _, table in self._tables.values())

    def of(self, points: Sequence[Point]) -> Array:
        """(points, features): the plain numbers, their logarithms, and those of the rows."""
        numbers = self._numbers(points)
        logs = np.log(np.maximum(numbers + self._shift, 1 / settings.LARGEST)) / self._log_span
        rows = (
            table[[listed.index[point[place]] for point in points]]
            for place, (listed, table) in self._tables.items()
        )
        return np.hstack([numbers / self._span, logs, *rows])

    def blur(self, points: Sequence[Point]) -> Array:
        """(points, features): changes too small to be worth a timeout."""
        numbers = self._numbers(points)
        steps = settings.HANG_RESOLUTION * np.clip(
            np.abs(numbers), settings.LEAST_HANG_SIZE * self._span, self._span
        )
        logs = steps / np.maximum(numbers + self._shift, steps) / self._log_span
        rest = np.zeros((len(points), self.count - 2 * self.numbers))
        return np.hstack([steps / self._span, logs, rest])

    def _numbers(self, points: Sequence[Point]) -> Array:
        numbers = [[point[place] for place in self._places] for point in points]
        return np.array(numbers, float).clip(-settings.LARGEST, settings.LARGEST)


class _Rules:
    def __init__(self, features: _Features) -> None:
        self._features, count, rng = features, features.count, np.random.default_rng(0)
        mixed = np.zeros((count, settings.MIXED_RULES))
        plain, logs = np.split(np.arange(count), [features.numbers])
        for rule in range(settings.MIXED_RULES):
            family = plain if rule % 2 and len(plain) else logs
            chosen = rng.permutation(family)[: rng.choice([2, 2, 3, 4])]
            mixed[chosen, rule] = rng.normal(size=len(chosen))
        mixed /= np.abs(mixed).sum(axis=0) + 1e-300
        self._directions = np.hstack([np.eye(count), -np.eye(count), mixed])
        self._priors = np.r_[
            np.full(2 * count, 1 / (2 * count or 1)),
            np.full(settings.MIXED_RULES, settings.MIXED_RULE_PRIOR / settings.MIXED_RULES),
        ]
        self._good = np.empty((0, count))
        self._furthest = np.full(len(self._priors), -np.inf)

    def succeeded(self, points: Sequence[Point]) -> None:
        if points:
            self._furthest = np.maximum(self._furthest, self._levels(points).max(axis=0))
            self._good = np.vstack([self._good, self._features.of(points)])

    def chances(self, hung: Sequence[Point], points: Sequence[Point]) -> Array:
        hangs, levels = self._levels(hung) - self._furthest, self._levels(points) - self._furthest
        blur = self._caution(hung) * self._features.blur(points) @ np.abs(self._directions)
        chances = np.zeros(len(points))
        for _ in range(settings.HANG_REGIONS):
            beyond = hangs > 0
            counts = beyond.sum(axis=0)
            if counts.max() < settings.LEAST_HANGS:
                break
            nearest = np.where(beyond, hangs, np.inf).min(axis=0, initial=1.0)
            deepest = hangs.max(axis=0)
            weights = (
                self._priors
                * nearest
                * settings.STRAY_HANG ** (counts.max() - counts)
                * (counts > 0)
            )
            votes = np.clip((levels + blur) / nearest, 0, 1) * (levels > 0)
            votes *= levels < deepest + np.maximum(settings.LEAST_HANG_REACH, deepest - nearest)
            chances = np.maximum(
                chances, votes @ weights / (weights.sum() + settings.STRAY_HANG ** counts.max())
            )
            hangs = hangs[~beyond[:, weights.argmax()]]
        return np.maximum(chances, self._surrounded(hung, points))

    def _surrounded(self, hung: Sequence[Point], points: Sequence[Point]) -> Array:
        """Where successful calls lie on all sides of a region, only nearness tells."""
        hangs, found, caution = self._features.of(hung), [], self._caution(hung)
        nearer = settings.HANGS_NEARER * caution**0.5
        for place, blur in zip(self._features.of(points), self._features.blur(points), strict=True):
            first, second = np.sort(np.linalg.norm(hangs - place, axis=1))[:2]
            good = np.linalg.norm(self._good - place, axis=1).min()
            reach = np.clip(good, (least := np.linalg.norm(blur)), caution * least)
            found.append(first < reach or second < nearer * good)
        return np.array(found)

    def _caution(self, hung: Sequence[Point]) -> float:
        """How much more coarsely an edge is sought: a curved one could take a hundred timeouts.

        Those that a model may have at random, among many successes, do not count.
        """
        excess = len(hung) - settings.FEW_HANGS - settings.RANDOM_HANGS * len(self._good)
        return float(2 ** np.clip(excess / 2, 0, settings.MOST_HANG_DOUBLINGS))

    def _levels(self, points: Sequence[Point]) -> Array:
        levels: Array = self._features.of(points) @ self._directions
        return levels

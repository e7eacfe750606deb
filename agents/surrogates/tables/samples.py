"""One part's calls as codes and responses, for its Gaussian process."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count, islice

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.responses import Responses
from lteam.agents.surrogates.tables import pairing_rules
from lteam.agents.surrogates.tables.features import Input, Listed, Ranged, options, ranged
from lteam.protocol.problem.declarations import Call, Declaration, Point
from lteam.protocol.search.effects import Rule, Scope


def refusal(scores: Array) -> Array:
    """Where a score, such as 1e30, is a model's way of refusing."""
    return np.abs(scores) > settings.REFUSAL


class Samples:
    """A call's codes are those of the inputs in the scope, and then of its *context*: the given
    inputs that had other values in the `earlier` calls. The rest never vary.
    """

    def __init__(
        self,
        own: Declaration,
        scope: Scope,
        listed: Mapping[str, Listed],
        point: Point,
        earlier: Sequence[Call] = (),
    ) -> None:
        self.own, self.scope = own, scope
        self.size = len(scope.chosen + scope.received)
        context = tuple(
            name
            for n, name in enumerate(own.inputs)
            if name not in scope.chosen + scope.received
            and any(call.point[n] != point[n] for call in earlier)
        )
        self.names = scope.chosen + scope.received + context
        self.places = [own.inputs.index(name) for name in self.names]
        self.listed = {name: listed[name] for name in scope.chosen if own.domains[name].choices}
        self.responses = Responses(own, scope.scoring, scope.steps)
        self.first_limit, width = self.responses.first_limit, self.responses.width
        self.codes: Array = np.empty((0, len(self.names)))
        self.values: Array = np.empty((0, width))  # of the responses; NaN where a call failed
        self.rows: dict[Point, int] = {}
        self.flags = np.arange(width) >= self.first_limit  # the responses that only pass or fail
        self.equal = np.zeros(width, bool)
        self.equal[self.first_limit : -1] = [limit.sense == "equal" for limit in own.limits]
        earlier = earlier[::-1]
        for name, one in self.listed.items():  # a row may have left its catalogue since
            place = own.inputs.index(name)
            earlier = [call for call in earlier if call.point[place] in one.index]
        self._add(earlier)
        self.earlier, self._read = len(self.codes), 0

    def update(self, calls: Mapping[Point, Call]) -> None:
        self._add(
            [it for it in islice(calls.values(), self._read, None) if it.point not in self.rows]
        )
        self._read = len(calls)

    def _add(self, fresh: Sequence[Call]) -> None:
        if not fresh:
            return
        points = [call.point for call in fresh]
        self.rows.update(zip(points, count(len(self.codes))))
        self.codes = np.vstack([self.codes, self.encode_all(points)])
        self.values = np.vstack([self.values, self.responses.of(fresh)])
        flags = self.flags[self.first_limit : -1]
        if flags.any() and (good := [call for call in fresh if call.cost is not None]):
            limited = self.responses.raw(good)[:, self.first_limit :: 2]
            flags &= ((limited == 0) | (limited == 1)).all(axis=0)

    def encode_all(self, points: Sequence[Point]) -> Array:
        """(points, names)."""
        codes, columns = np.empty((len(points), len(self.names))), [*zip(*points, strict=True)]
        for n, (name, place) in enumerate(zip(self.names, self.places, strict=True)):
            one, column = self.listed.get(name), columns[place]
            codes[:, n] = [one.index[value] for value in column] if one else column
        return codes

    def encode(self, point: Point) -> list[float]:
        return [
            self.listed[name].index[point[place]] if name in self.listed else float(point[place])
            for name, place in zip(self.names, self.places, strict=True)
        ]

    def decode(self, point: Point, codes: Array) -> Point:
        """The point, with these codes for its chosen inputs."""
        values = list(point)
        for name, place, code in zip(self.scope.chosen, self.places, codes.tolist(), strict=False):
            domain = self.own.domains[name]
            values[place] = domain.choices[int(code)] if domain.choices else domain.nearest(code)
        return tuple(values)

    def inputs(self, point: Point) -> list[Input]:
        named = zip(self.scope.chosen, self.encode(point), strict=False)
        chosen = [self.listed.get(n) or ranged(self.own.domains[n], code) for n, code in named]
        return [*chosen, *map(Ranged, self.codes.T[len(chosen) :])]

    def grids(self, inputs: list[Input], centre: Array) -> list[Array]:
        """The codes of the options of each input in the scope."""
        grids = []
        for name, one, code in zip(self.names[: self.size], inputs, centre.tolist(), strict=False):
            if isinstance(one, Listed):
                grids.append(np.arange(len(one.values)))
            elif name in self.scope.chosen:
                grids.append(np.array(options(self.own.domains[name], code)))
            else:
                grids.append(one.moved(code, np.array(settings.GRID)))
        return grids

    def nearest(self, inputs: list[Input], rows: Array, centre: int) -> Array:
        """The calls that tell most of the centre: itself, the nearest and newest of this problem,
        and a spread of the rest.
        """
        most = min(settings.LEAST_CALLS + settings.INPUT_CALLS * len(inputs), settings.MOST_CALLS)
        distances = np.zeros(len(rows))
        for one, codes, own in zip(inputs, self.codes[rows].T, self.codes[centre], strict=True):
            if isinstance(one, Listed):
                gaps = one.distances(int(own))[codes.astype(np.intp)]
                distances += np.sqrt(gaps + settings.OTHER_ROW * (codes != own))
            else:
                distances += np.sqrt(np.abs(one.offsets(codes, own)) / one.unit)
        distances[-settings.NEWEST_CALLS :] *= settings.NEWEST_NEARER
        distances[rows == centre] = -1
        order = rows[np.argsort(distances, kind="stable")]
        if len(order) <= most:
            return order
        ours = order[(order >= self.earlier) | (order == centre)]
        ours = ours[: round(settings.NEAREST_SHARE * most)]
        others = order[~np.isin(order, ours)][: settings.MOST_SAMPLES]
        return self._spread(inputs, np.r_[ours, others], len(ours), most)

    def _spread(self, inputs: list[Input], rows: Array, kept: int, most: int) -> Array:
        """The first rows, and then each time the one that is farthest from all those taken, for its
        distance from the centre. Descents leave dense clusters, which tell little.
        """
        blocks = []
        for one, codes in zip(inputs, self.codes[rows].T, strict=True):
            if isinstance(one, Listed):
                blocks.append(one.places[codes.astype(np.intp)] - one.places[int(codes[0])])
            else:
                blocks.append(one.offsets(codes, codes[0])[:, None] / one.unit)
        places = np.hstack(blocks).astype(np.float32)
        squares = (places**2).sum(axis=1)
        weights = 1 / (squares + settings.SPREAD_CORE)
        gaps, taken = np.r_[-np.inf, squares[1:]].astype(np.float32), [0]
        for n in range(1, min(most, len(rows))):
            taken.append(n if n < kept else int((gaps * weights).argmax()))
            np.minimum(
                gaps, squares + squares[taken[-1]] - 2 * places @ places[taken[-1]], out=gaps
            )
            gaps[taken[-1]] = -np.inf
        return rows[taken]

    def explain(self, rows: Array, passed: Array) -> tuple[list[Rule], Array]:
        """Rules that fit these calls, and the failures that they account for."""
        codes = dict(zip(self.names, self.codes[rows].T, strict=True))
        return pairing_rules.explain(self._conceivable, codes, passed)

    @cached_property
    def _conceivable(self) -> list[tuple[Rule, int]]:
        return pairing_rules.conceivable(self.listed)

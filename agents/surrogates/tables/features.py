"""A part's inputs as the numbers that its Gaussian process goes by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.models.worker.rows import is_gap
from lteam.protocol.problem.parameters import Domain, Value

Catalog = Mapping[str, Mapping[str, Value]]  # its rows, by name


def shift_and_unit(values: Array, bounds: bool = False) -> tuple[float, float]:
    """What makes these values positive, and how far their logarithms then spread, at most 1."""
    low, high = float(values.min()), float(values.max())
    if low == high:
        return (0.0 if low > 0 else 1.0 - 2 * low), 1.0
    shift = 0.0
    if low <= 0 or (bounds and low < settings.TINY_END * high):
        shift = high - 2 * low if low < 0 else settings.ZERO_SHIFT * float(values.mean())
    return shift, min(float(np.log((high + shift) / (low + shift))), 1.0)


class Listed:
    """Choices or catalogue rows. A value's code is its index."""

    def __init__(self, domain: Domain, catalog: Catalog | None) -> None:
        self.values = domain.choices
        self.index = {value: n for n, value in enumerate(self.values)}
        self.columns: dict[str, Sequence[Value]] = {"": self.values}
        if catalog:
            rows = [catalog[str(name)] for name in self.values]
            titles = dict.fromkeys(title for row in rows for title in row)
            self.columns = {title: [row.get(title, "") for row in rows] for title in titles}
        self.columns = {t: cells for t, cells in self.columns.items() if len(set(cells)) > 1}
        numbers = {t: _numbers(cells) for t, cells in self.columns.items() if _numeric(cells)}
        numbers = {t: cells for t, cells in numbers.items() if _varies(cells)}
        # No shift brings out 1/x of a column on both sides of zero, such as focal lengths.
        for title, cells in list(numbers.items()):
            if cells.min() < 0 < cells.max() < settings.FINEST_SIGNED * np.abs(cells).min():
                numbers[f"1/{title}"] = 1 / cells
        self._nearest: dict[int, Array] = {}
        self.titles = list(numbers)[: settings.MOST_COLUMNS]
        scales = np.array([shift_and_unit(numbers[title]) for title in self.titles]).reshape(-1, 2)
        table = np.array([numbers[title] for title in self.titles]).reshape(-1, len(self.values))
        self.logs, self.units = np.log(table.T + scales[:, 0]), scales[:, 1]
        # Text that differs in every row says nothing of likeness, unless it is all there is.
        self.labels = {
            title: classes(cells)
            for title, cells in list(self.columns.items())[: settings.MOST_COLUMNS]
            if not _numeric(cells) and (len(set(cells)) < len(cells) or not self.titles)
        }

    def distances(self, code: int) -> Array:
        """How unlike each value is to this one."""
        gaps = np.abs(self.logs - self.logs[code]) / self.units
        unlike = sum(labels != labels[code] for labels in self.labels.values())
        mean: Array = (gaps.sum(axis=1) + unlike) / max(len(self.titles) + len(self.labels), 1)
        return mean

    def nearest_first(self, code: int) -> Array:
        """The codes of the other values, the most alike first."""
        if code not in self._nearest:
            order = np.argsort(self.distances(code), kind="stable")
            self._nearest[code] = order[order != code].astype(np.int32)
        return self._nearest[code]

    @cached_property
    def places(self) -> Array:
        """Coordinates for each value, in which any two differ, and alike ones differ less."""
        rng, size = np.random.default_rng(0), len(self.values)
        labels = [rng.normal(0, 0.5, (size, 2))[cells] for cells in self.labels.values()]
        columns = np.hstack([self.logs / self.units, *labels])
        columns /= np.sqrt(max(len(self.titles) + len(self.labels), 1))
        return np.hstack([columns, rng.normal(0, settings.OTHER_PLACE, (size, 3))])

    @cached_property
    def kinds(self) -> dict[int, Array]:
        """The columns that sort the rows into a few kinds, such as materials or speeds.

        They are numbered as `features` has them: the numeric ones, and then those of text.
        """
        found = []
        for logs in self.logs.T:  # numbers are of one kind until a gap parts them
            rising = np.unique(logs)
            starts = rising[1:][np.diff(rising) > settings.KIND_GAP]
            found.append(starts.searchsorted(logs, "right"))
        most = min(settings.MOST_KINDS, len(self.values) // 2)
        columns = enumerate([*found, *self.labels.values()])
        return {n: kinds for n, kinds in columns if 0 < kinds.max() < most}

    @cached_property
    def by_size(self) -> Array:
        """The codes from the smallest value to the largest, along the columns' main direction."""
        if not self.titles:
            return np.arange(len(self.values))
        centred = (self.logs - self.logs.mean(axis=0)) / self.logs.std(axis=0)
        direction = np.linalg.eigh(centred.T @ centred + 1e-3)[1][:, -1]
        return np.argsort(centred @ direction * (np.sign(direction.sum()) or 1), kind="stable")


def classes(cells: Sequence[Value]) -> Array:
    """A number for each cell, the same for equal cells."""
    numbers = {cell: n for n, cell in enumerate(dict.fromkeys(cells))}
    return np.array([numbers[cell] for cell in cells])


def _numeric(cells: Sequence[Value]) -> bool:
    """Whether a column holds numbers, but for its gaps and a few other cells."""
    given = [cell for cell in cells if not is_gap(cell)]
    return sum(isinstance(cell, str) for cell in given) < len(given) / 4


def _numbers(cells: Sequence[Value]) -> Array:
    numbers = np.array([np.nan if isinstance(cell, str) else cell for cell in cells], float)
    numbers = numbers.clip(-settings.LARGEST, settings.LARGEST)
    numbers[np.isnan(numbers)] = np.nanmedian(numbers)
    return numbers


def _varies(numbers: Array) -> bool:
    """By more than a spreadsheet's rounding, which logarithms would lose."""
    return bool(np.ptp(numbers) > settings.POLE_GAP * np.abs(numbers).max())


class Ranged:
    """A range or a received output. A value is its own code."""

    def __init__(self, seen: Array, bounds: bool = False) -> None:
        """`seen` holds the `bounds` of a range, or else the values that an output has had."""
        self.shift, unit = shift_and_unit(seen, bounds)
        self.unit = unit if bounds else max(unit, settings.LEAST_OUTPUT_UNIT)

    def offsets(self, codes: Array, centre: float) -> Array:
        ratios = (codes + self.shift) / (centre + self.shift)
        logs: Array = np.log(np.maximum(ratios, settings.POLE_GAP))
        return logs

    def moved(self, centre: float, offsets: Array) -> Array:
        values: Array = centre + (centre + self.shift) * np.expm1(offsets * self.unit)
        return values


Input = Listed | Ranged


def local_ends(domain: Domain, value: float) -> Array:
    """The ends that set a range's scale. Deep inside a generous one, they follow the value."""
    ends = np.array(domain.ends)
    shift, _ = shift_and_unit(ends, bounds=True)
    if value in domain.ends or not 0 < abs(value) < settings.TINY_END * shift:
        return ends
    return ends.clip(-4 * abs(value), 4 * abs(value))


def ranged(domain: Domain, value: float) -> Ranged:
    return Ranged(local_ends(domain, value), bounds=True)


def options(domain: Domain, value: float) -> list[float]:
    """The values of a range that a table lists, the present one among them."""
    around = ranged(domain, value).moved(value, np.array(settings.GRID)).tolist()
    if domain.step and domain.size <= 2 * len(around):
        return [float(domain.at(n)) for n in range(domain.size)]
    # Where steps are far finer than the grid, moves double until they reach it.
    finest = min(abs(near - value) for near in around if near != value) if domain.step else 0
    counts = list(range(settings.NEAR_STEPS + 1))
    while 4 * counts[-1] * domain.step < finest:
        counts.append(2 * counts[-1])
    around += [value + side * domain.step * n for n in counts for side in (-1, 1)]
    return sorted({value, *(float(domain.nearest(near)) for near in around)})


@dataclass(frozen=True)
class Features:
    """Points as changes from a centre. A *term* is one or more features that share a weight.

    Each numeric column has three terms, for its ratio t to the centre's: t - 1, log t and 1 - 1/t.
    A column of text has one term, and so has the identity of a listed value.
    """

    linear: Array  # [point, feature]
    terms: Array  # [feature]: the term of each
    places: Array  # [point, coordinate]: where each point lies, for the smooth kernels
    columns: Array  # [coordinate]: the column of each
    term_columns: Array  # [term]: its column; -1 for an identity
    term_inputs: Array  # [term]
    term_titles: Array  # [term]: numbers the pairs of title and shape, which inputs may share
    unseen: Array  # [point, term]: 1 where a point has a label that no call had

    def __getitem__(self, points: slice) -> "Features":
        each = {name: getattr(self, name)[points] for name in ("linear", "places", "unseen")}
        return replace(self, **each)


def features(inputs: Sequence[Input], codes: Array, centre: Array, calls: int) -> Features:
    """The features of points with these codes, of which the first are the `calls`."""
    linear, places, unseen = [], [], {}
    terms: list[int] = []
    columns: list[int] = []
    described: list[tuple[int, int, str]] = []  # each term's column, input and title
    count = 0
    for n, one in enumerate(inputs):
        labels: dict[str | None, Array] = {}
        if isinstance(one, Listed):
            rows, own = codes[:, n].astype(np.intp), int(centre[n])
            logs, units, titles = one.logs[rows] - one.logs[own], one.units, one.titles
            labels = {t: np.append(cells[rows], cells[own]) for t, cells in one.labels.items()}
            labels[None] = np.append(rows, own)
        else:
            logs, units = one.offsets(codes[:, n], centre[n])[:, None], np.array([one.unit])
            titles = [""]
        places.append(logs / units)
        columns += range(count, count + len(titles))
        bounded = logs.clip(-settings.WIDEST_RATIO, settings.WIDEST_RATIO)
        for shape, block in enumerate((np.expm1(bounded), logs, -np.expm1(-bounded))):
            linear.append(block / units)
            terms += range(len(described), len(described) + len(titles))
            described += [(count + k, n, f"{shape}{title}") for k, title in enumerate(titles)]
        count += len(titles)
        for title, cells in labels.items():
            seen = np.unique(np.append(cells[:calls], cells[-1]))
            matches = cells[:, None] == seen
            block = 1.0 * matches[:-1] - matches[-1]
            unseen[len(described)] = ~matches[:-1].any(axis=1)
            linear.append(block)
            terms += [len(described)] * len(seen)
            described.append((-1 if title is None else count, n, f"={title}"))
            if title is not None:
                places.append(block * 0.7)
                columns += [count] * len(seen)
                count += 1
    novel = np.zeros((len(codes), len(described)))
    for term, flags in unseen.items():
        novel[:, term] = flags
    term_columns, term_inputs, term_titles = zip(*described, strict=True)
    return Features(
        np.hstack(linear),
        np.array(terms),
        np.hstack(places),
        np.array(columns, dtype=np.intp),
        np.array(term_columns),
        np.array(term_inputs),
        classes(term_titles),
        novel,
    )

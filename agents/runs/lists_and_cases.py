"""One call of a part is a run of its model for each case, with lists in place of their elements."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from msgspec.structs import replace

from lteam.agents.models.outages import Calls
from lteam.agents.models.worker.lists import flatten
from lteam.agents.models.worker.rows import LEFT_OUT, Gap
from lteam.agents.runs.limit_expressions import LimitExpressions, Result
from lteam.agents.spec import AgentSpec, Frame, Slot
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.declarations import Call, Lengths, Point
from lteam.protocol.problem.expressions import names_in
from lteam.protocol.problem.names import MAX_NAMES, elements, indexed

Arguments = tuple[Any, ...]  # of one run: a value or a tuple for each input of the model


@dataclass
class _Run:
    call: Call
    results: dict[str, Result]  # the readings, expressions among them
    outputs: dict[str, Result]
    counted: bool = False  # in some call's tries


class Runs:
    """Turns a point into the model's arguments for each case, and their results into one call.

    A result's length is known once the model has run. If it is not as declared, `run` yields no
    call but sets `news`, and keeps its runs until they are asked for under the new declaration.
    """

    def __init__(self, spec: AgentSpec) -> None:
        self.spec, self.frame = spec, spec.frame or Frame.plain(spec.declaration)
        self.model_spec = model_spec(spec)  # what the pool is to run
        self.news: Lengths | None = None  # the lengths of its results, to be told to the board
        self._expressions = (
            LimitExpressions(self.model_spec.catalogs) if self.frame.expressions else None
        )
        self._settled = False  # a call has shown the lengths
        self._made: dict[int, dict[Arguments, _Run]] = {}  # by problem
        self.declare({})

    def declare(self, lengths: Lengths) -> None:
        """Take these lists, among its inputs and results, to be spread over their elements."""
        self.lengths, self.news = lengths, None
        own = self.declaration = self.spec.declaration.spread(lengths)
        self._known = self.frame.counts | lengths
        places = {name: n for n, name in enumerate(own.inputs)}

        def place(slot: Slot) -> Any:
            if not isinstance(slot, str):
                return tuple(map(place, slot))
            names = elements(slot, self._known.get(slot))
            return tuple(places[name] for name in names) if slot in self._known else places[slot]

        self._places = {case: tuple(map(place, slots)) for case, slots in self.frame.cases.items()}
        self._plain = self.spec.frame is None and not lengths

    def follow(self, lengths: Lengths, problems: Container[int]) -> None:
        """Keep up with the board: its lengths, and the problems that are still open."""
        if lengths != self.lengths:
            self.declare(lengths)
        self._made = {problem: made for problem, made in self._made.items() if problem in problems}

    def run(
        self, pool: Callable[[Sequence[Point]], Calls], points: Sequence[Point], problem: int = 0
    ) -> Calls:
        """One try at each point. A run that has succeeded in this problem is not made again."""
        if self._plain and self._settled:
            with closing(pool(points)) as finished:
                for one in finished:
                    lists = one and one[1].lengths
                    yield (
                        (one[0], self._with_wrong_lengths(one[1], dict(lists)))
                        if one and lists
                        else one
                    )
            return
        made = self._made.setdefault(problem, {})
        wanted = [[_gathered(at, point) for at in self._places.values()] for point in points]
        waiting: dict[Arguments, list[int]] = {}
        left = []
        for index, runs in enumerate(wanted):
            new = [one for one in dict.fromkeys(runs) if one not in made or not made[one].call.ok]
            left.append(len(new))
            for arguments in new:
                waiting.setdefault(arguments, []).append(index)

        def complete(indices: Sequence[int]) -> Iterator[tuple[int, Call]]:
            for index in (index for index in indices if not left[index]):
                if call := self._joined(points[index], [made[one] for one in wanted[index]]):
                    yield index, call

        yield from complete(range(len(points)))
        batch = list(waiting)
        with closing(pool(batch)) as finished:
            for one in finished:
                if one is None:
                    yield None
                    continue
                arguments = batch[one[0]]
                made[arguments] = self._read(one[1])
                for index in waiting[arguments]:
                    left[index] -= 1
                yield from complete(waiting[arguments])
        if len(self._places) == 1 and self.news is None:  # no two points share a run
            for runs in wanted:
                made.pop(runs[0], None)

    def once(self, pool: Callable[[Sequence[Point]], Calls], point: Point) -> Call:
        """One call, with no board to tell. `declaration` then names its numbers."""
        while not (finished := [one for one in self.run(pool, [point]) if one]):
            inputs = self.spec.declaration.inputs
            self.declare({n: k for n, k in self.lengths.items() if n in inputs} | (self.news or {}))
        return finished[0][1]

    def _read(self, call: Call) -> _Run:
        """Group a run's numbers by name, and evaluate the limits' expressions on them."""
        own, lengths = self.model_spec.declaration, dict(call.lengths)
        if not call.ok:
            return _Run(call, {}, {})
        results = _by_name(own.readings, call.readings, lengths)
        given = dict(zip(own.inputs, call.point, strict=True))
        for name, value in given.items():
            if isinstance(value, tuple):
                given[name] = value = tuple(flatten(value))
                if isinstance(echo := results.get(name), float) and len(value) == 1:
                    results[name] = (echo,)
        for text in self.frame.expressions:
            assert self._expressions is not None
            named = {name: results.get(name, given.get(name)) for name in names_in(text)}
            try:
                results[text] = self._expressions.result(text, named)
            except (LteamError, Gap) as error:
                why = str(error) if isinstance(error, Gap) else f"the bound {text!r}: {error}"
                return _Run(Call(call.point, failures=1, error=why, seconds=call.seconds), {}, {})
        return _Run(call, results, _by_name(own.outputs, call.outputs, lengths))

    def _joined(self, point: Point, runs: list[_Run]) -> Call | None:
        """The call that these runs make up; None while the board has yet to hear of its lengths."""
        cases = dict(zip(self._places, runs, strict=True))
        failed = next((case for case, run in cases.items() if not run.call.ok), None)
        outputs = {indexed(n, c): it for c, run in cases.items() for n, it in run.outputs.items()}
        results = {indexed(n, c): it for c, run in cases.items() for n, it in run.results.items()}
        results |= runs[0].results  # for the inputs that are alike in all cases
        if failed is not None:
            error = cases[failed].call.error
            if failed and not error.startswith(LEFT_OUT):
                error += f" (in the case {failed!r})"
            call = replace(cases[failed].call, point=point, error=error)
        elif error := self._settle_lengths({n: results[n] for n in self.frame.limited} | outputs):
            call = Call(point, failures=1, error=error)
        elif self.news is not None:
            return None
        else:
            own = self.declaration
            call = Call(
                point,
                max(run.call.cost or 0.0 for run in runs),
                self._numbers(own.outputs, outputs),
                self._numbers(own.readings, results),
                others=tuple(
                    (indexed(name, case), number)
                    for case, run in cases.items()
                    for name, number in run.call.others
                ),
            )
        fresh = {id(run): run for run in runs if not run.counted}.values()
        for run in fresh:
            run.counted = True
        succeeded = max(len(fresh) - call.failures, 0)
        seconds = sum(run.call.seconds for run in fresh)
        return replace(call, seconds=seconds, runs=None if succeeded == call.ok else succeeded)

    def _numbers(self, names: Sequence[str], results: dict[str, Result]) -> tuple[float, ...]:
        numbers: dict[str, float] = {}
        for name, result in results.items():
            every = result if isinstance(result, tuple) else (result,)
            numbers.update(zip(elements(name, self._known.get(name)), every, strict=False))
        return tuple([numbers[name] for name in names])

    def _settle_lengths(self, results: dict[str, Result]) -> str:
        """What is wrong with these results' lengths, if anything. The first call sets them."""
        lengths = {name: len(it) if isinstance(it, tuple) else 1 for name, it in results.items()}
        if self._settled and all(n == self._known.get(name, 1) for name, n in lengths.items()):
            return ""
        if self.news is not None:
            return ""
        if error := self._length_error(lengths):
            return error
        self._settled = True
        found = {name: n for name, n in lengths.items() if n > 1 and name not in self.frame.counts}
        if found != {name: n for name, n in self.lengths.items() if name in lengths}:
            self.news = found
        return ""

    def _length_error(self, lengths: Lengths) -> str:
        own = self.spec.declaration
        for name, length in lengths.items():
            known, said = self._known.get(name, 1), f"result {name!r} has {_elements(length)}"
            if length == known:
                continue
            if name in self.frame.counts:
                return f"{said}, but its `count` is {known:,}"
            if name in own.domains:
                return f"{said}. Give it `count = {length}` under [parameters]"
            if self._settled or name in own.inputs:
                return f"{said}, but had {known:,} before. A list must keep its length"
        for of, bound in self.frame.pairs:
            if len({lengths[of], lengths[bound]} - {1}) > 1:
                return f"{of!r} has {_elements(lengths[of])}, but its bound has {lengths[bound]:,}"
        wide = own.spread({name: n for name, n in lengths.items() if name not in self.frame.counts})
        if len(wide.inputs) + len(wide.outputs) + len(wide.limits) > MAX_NAMES:
            return f"its lists are over the limit of {MAX_NAMES:,} inputs, outputs and limits"
        return ""

    def _with_wrong_lengths(self, call: Call, lengths: Lengths) -> Call:
        return Call(call.point, failures=1, error=self._length_error(lengths), seconds=call.seconds)


def model_spec(spec: AgentSpec) -> AgentSpec:
    """The agent as its model knows it: by the names of the team file, and in one case."""
    spec, frame = replace(spec, history=None), spec.frame
    if frame is None:
        return spec
    rows = {name: spec.catalogs[element] for name, element in frame.catalogs.items()}
    spec = replace(spec, to_model=frame.to_model, to_team=frame.to_team)
    return replace(spec, declaration=frame.model, catalogs=rows, frame=None)


def _gathered(places: Any, point: Point) -> Any:
    """The point's values at these indices, nested as they are."""
    return tuple([point[at] if type(at) is int else _gathered(at, point) for at in places])


def _by_name(names: Sequence[str], numbers: Sequence[float], lengths: Lengths) -> dict[str, Result]:
    rest = iter(numbers)
    return {n: tuple(islice(rest, lengths[n])) if n in lengths else next(rest) for n in names}


def _elements(count: int) -> str:
    return f"{count:,} element{'s' * (count != 1)}"

"""Whole designs that can be pieced together from the parts' earlier calls, at no cost."""

from heapq import nsmallest
from typing import NamedTuple

from lteam.agents import settings
from lteam.agents.mediator.search import Cycles, Search
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.parameters import Value, Values
from lteam.protocol.search.tasks import Recall, Recalled


class Found(NamedTuple):
    score: float
    values: Values
    since: int  # the calls that the parts made after those that it rests on


def fetch_earlier_calls(search: Search, by_tables: bool) -> Cycles[float]:
    """Fetch the earlier calls into `search.earlier`: if every part has some, or quadratics lead.

    Returns the share of them that were made for this very problem.
    """
    given = {part: search.given(part) for part in search.wiring.parts}
    given = {part: one for part, one in given.items() if part not in search.wiring.agentless}
    counts = yield from _ask(search, {part: Recall(one, True) for part, one in given.items()})
    search.informed = (
        by_tables and sum(it.known for it in counts.values()) >= settings.INFORMED * len(counts) > 0
    )
    having = [part for part, recalled in counts.items() if recalled.count]
    if not by_tables or len(having) == len(counts):
        found = yield from _ask(search, {part: Recall(given[part], False) for part in having})
        search.earlier.update((part, recalled.calls) for part, recalled in found.items())
    return min((recalled.alike for recalled in counts.values()), default=0.0)


def _ask(search: Search, tasks: dict[str, Recall]) -> Cycles[dict[str, Recalled]]:
    answers = yield from search.ask(tasks)
    return {p: it.finding for p, it in answers.items() if isinstance(it.finding, Recalled)}


def best_known(search: Search) -> list[Found]:
    """The cheapest few that meet every limit: a join of the parts' calls on their shared names."""
    wiring, rows = search.wiring, [Found(0.0, {}, 0)]
    for part, own in wiring.parts.items() if search.earlier else ():
        if part not in search.earlier:
            continue
        shared = [name for name in own.inputs if name in rows[0].values]
        index: dict[tuple[Value, ...], list[Found]] = {}
        for since, call in enumerate(search.earlier[part]):
            values = dict(zip(own.inputs, call.point, strict=True))
            if _allowed(search, own, call, values):
                # What is fed back is kept apart from what was assumed of it.
                for name, value in zip(own.outputs, call.outputs, strict=True):
                    values[name + "'" * (name in wiring.feedback)] = value
                one = Found(wiring.score(part, call), values, since)
                index.setdefault(tuple(values[name] for name in shared), []).append(one)
        fan = settings.JOIN_PAIRS // len(rows)
        index = {key: nsmallest(fan, it, _score) for key, it in index.items()}
        joined = (
            Found(row.score + one.score, values, row.since + one.since)
            for row in rows
            for one in index.get(tuple(row.values[name] for name in shared), ())
            if _closed(search, values := row.values | one.values)
        )
        if not (rows := nsmallest(settings.JOIN_KEPT, joined, _score)):
            break
    whole = rows and all(name in rows[0].values for name in wiring.variables)
    rules, rows = search.rules, rows if whole and search.earlier else []
    allowed = (row for row in rows if rules.book.keeps(row.values))
    priced = (row._replace(score=row.score + rules.score(row.values)) for row in allowed)
    return nsmallest(settings.KNOWN_DESIGNS, priced, _score)


def _score(found: Found) -> float:
    return found.score


def _allowed(search: Search, own: Declaration, call: Call, values: Values) -> bool:
    wiring = search.wiring
    return all(
        limit.met(*gauge) for limit, gauge in zip(own.limits, own.gauges(call), strict=True)
    ) and all(wiring.domains[n].holds(values[n]) for n in wiring.variables if n in values)


def _closed(search: Search, values: Values) -> bool:
    return all(
        search.wiring.loop(name).met(float(values[f"{name}'"]), float(values[name]))
        for name in search.wiring.feedback
        if name in values and f"{name}'" in values
    )

"""What the roles derive from an agent's calls and catalogues. It is only ever a cache."""

from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from lteam.agents.call_history import CallHistory
from lteam.agents.surrogates.quadratics.call_table import CallTable
from lteam.agents.surrogates.tables.features import Listed
from lteam.agents.surrogates.tables.samples import Samples
from lteam.agents.surrogates.tables.surrogate import Surrogate
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.effects import Scope
from lteam.protocol.search.quadratic import Scoring

_LISTED: WeakKeyDictionary[CallHistory, dict[str, Listed]] = WeakKeyDictionary()
_TABLES: WeakKeyDictionary[CallHistory, CallTable] = WeakKeyDictionary()
_SURROGATES: WeakKeyDictionary[CallHistory, tuple[object, Surrogate | None]] = WeakKeyDictionary()
_SAMPLES: WeakKeyDictionary[CallHistory, Samples] = WeakKeyDictionary()


def listed(history: CallHistory) -> dict[str, Listed]:
    if history not in _LISTED:
        _LISTED[history] = {
            name: Listed(domain, history.catalogs.get(name))
            for name, domain in history.declaration.domains.items()
            if domain.choices
        }
    return _LISTED[history]


def samples(history: CallHistory, scope: Scope, point: Point) -> Samples:
    """All the calls made so far, and those of earlier problems. `point` is any of this one's."""
    found = _SAMPLES.get(history)
    if found is None or found.scope != scope:
        own, earlier = history.declaration, history.earlier
        varied = {*scope.chosen, *scope.received}
        given = {n: it for n, it in zip(own.inputs, point, strict=True) if n not in varied}
        calls = earlier.like(given) if earlier else []
        found = _SAMPLES[history] = Samples(own, scope, listed(history), point, calls)
    found.update(history.calls)
    return found


def surrogate(history: CallHistory, scope: Scope, point: Point, memo: bytes) -> Surrogate | None:
    """Fitted to the calls so far, around this one; None if its algebra breaks down."""
    wanted = scope, point, memo, len(history.calls)
    if history not in _SURROGATES or _SURROGATES[history][0] != wanted:
        fitted = None
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            fitted = Surrogate(samples(history, scope, point), point, memo)
        _SURROGATES[history] = wanted, fitted
    return _SURROGATES[history][1]


def call_table(history: CallHistory, scoring: Scoring, given: Values | None) -> CallTable:
    table = _TABLES.get(history)
    if table is None or table.scoring != scoring:
        earlier = history.earlier.under(given) if history.earlier and given is not None else []
        table = _TABLES[history] = CallTable(history.declaration, scoring, history.calls, earlier)
    return table

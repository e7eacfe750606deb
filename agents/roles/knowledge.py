"""What the roles derive from an agent's calls and catalogues. It is only ever a cache."""

from weakref import WeakKeyDictionary

from lteam.agents.call_history import CallHistory
from lteam.agents.surrogates.features import Listed
from lteam.agents.surrogates.samples import Samples
from lteam.protocol.search.effects import Scope

_LISTED: WeakKeyDictionary[CallHistory, dict[str, Listed]] = WeakKeyDictionary()
_SAMPLES: WeakKeyDictionary[CallHistory, Samples] = WeakKeyDictionary()


def listed(history: CallHistory) -> dict[str, Listed]:
    if history not in _LISTED:
        _LISTED[history] = {
            name: Listed(domain, history.catalogs.get(name))
            for name, domain in history.declaration.domains.items()
            if domain.choices
        }
    return _LISTED[history]


def samples(history: CallHistory, scope: Scope) -> Samples:
    """All the calls made so far."""
    found = _SAMPLES.get(history)
    if found is None or found.scope != scope:
        found = _SAMPLES[history] = Samples(history.declaration, scope, listed(history))
    found.update(history.calls)
    return found

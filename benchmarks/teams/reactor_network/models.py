"""Two stirred reactors in series turn A into B, and B into waste; the cost is minus the yield.

Each reactor states its mass balances as implicit equations, which the search must solve.
"""

import math


def _reactor(volume, fed, left, rates):
    return {
        "balance_a": left[0] - fed[0] + rates[0] * left[0] * volume,
        "balance_b": sum(left) - sum(fed) + rates[1] * left[1] * volume,
    }


def first(volume1, a1, b1):
    return _reactor(volume1, (1, 0), (a1, b1), (0.09755988, 0.0391908))


def second(volume2, a1, b1, a2, b2):
    rates = (0.99 * 0.09755988, 0.9 * 0.0391908)
    return {"cost": -b2, **_reactor(volume2, (a1, b1), (a2, b2), rates)}


def budget(volume1, volume2):
    return {"capital": math.sqrt(volume1) + math.sqrt(volume2)}

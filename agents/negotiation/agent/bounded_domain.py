"""The values that a part may give one parameter in a turn."""

import math
from collections.abc import Sequence
from random import Random

from lteam.protocol.log.notes import Bound
from lteam.protocol.problem.parameters import Domain, Value


class BoundedDomain:
    """A domain between some bounds; all of it, if they would leave nothing."""

    def __init__(self, domain: Domain, bounds: Sequence[Bound]) -> None:
        self.domain = domain
        self.low, self.high = _ends_within(domain, bounds) if domain.numeric else (0.0, 0.0)

    def holds(self, value: Value) -> bool:
        return not self.domain.numeric or self.low <= float(value) <= self.high

    def sample(self, rng: Random) -> Value:
        low, high = self.low, self.high
        if choices := self.domain.choices:
            return rng.choice(list(filter(self.holds, choices)) if self.domain.numeric else choices)
        # A range may span several orders of size.
        by_ratio = self.domain.continuous and low > 0 and rng.random() < 0.5
        number = low * (high / low) ** rng.random() if by_ratio else rng.uniform(low, high)
        return self.domain.nearest(min(max(number, low), high))


def _ends_within(domain: Domain, bounds: Sequence[Bound]) -> tuple[float, float]:
    low = max([domain.ends[0], *(bound.value for bound in bounds if bound.sense == "min")])
    high = min([domain.ends[1], *(bound.value for bound in bounds if bound.sense == "max")])
    if not domain.continuous:
        low = min((x for x in map(float, domain.around(low, 1)) if x >= low), default=math.inf)
        high = max((x for x in map(float, domain.around(high, 1)) if x <= high), default=-math.inf)
    return (low, high) if low <= high else domain.ends

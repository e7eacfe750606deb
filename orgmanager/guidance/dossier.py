"""What is remembered of one agent's work in one role on one goal class, and what it suggests."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from lteam.orgmanager.guidance.faults import Climate, Fault, climate_fits, explain
from lteam.orgmanager.guidance.features import Feature, Floats, Mask, Time
from lteam.protocol.policies import Between, Condition, Evidence, Past, Policy

WINDOW = 200  # outcomes remembered for each fault, and for the rest
RARE = 3  # older ones remembered for each value of each feature, and at each cut
HORIZON = 20  # the uses over which a try at a suspect may pay for itself
STEADY = 50  # how many outcomes the background rate weighs, in an agent's own rate
PATIENCE = 40  # the most failures of a poor alternative that go by without a retrial
POOR = 0.15  # a better alternative than this gets patience in proportion
FIRM = 11  # the evidence, in nats, that earns full patience
NOISY = 0.015  # above this background, a policy takes better than even odds
SHARP = 2.5


class Suspicion(Struct):
    """A fault, as the policy that would avoid it."""

    policy: Policy
    evidence: Evidence
    newest: float  # the time of its last failure, by which it is known after a new search
    convincing: bool  # enough to be a policy
    successes: int = 0  # since that search
    doubt: float = 0.0  # grows as others fail in its stead. At 1 the agent gets another chance.

    @classmethod
    def of(
        cls,
        names: tuple[str, str, str],
        when: Sequence[Condition],
        seen: Evidence,
        newest: float,
        background: float,
    ) -> "Suspicion":
        # Where sound agents fail often, runs of bad luck are common too.
        odds = max(1.0, background / NOISY) ** SHARP
        convincing = seen.confidence >= odds / (1 + odds)
        importance = round(seen.confidence * seen.failures / (seen.tries + 0.5), 4)
        return cls(
            Policy("guidance", *names, tuple(when), importance, seen), seen, newest, convincing
        )

    @property
    def rate(self) -> float:
        return self.evidence.failures / (self.evidence.tries + self.successes + 0.5)

    @property
    def in_force(self) -> bool:
        return self.convincing and self.doubt < 1

    @property
    def risk(self) -> float:
        """The extra failures for each use, if the agent is kept until it disappoints."""
        confidence = self.evidence.confidence
        if self.doubt >= 1:
            # A retrial beats a poor alternative but not a sound one. The longest wait goes first.
            confidence = min(confidence, 0.4 + 0.2 / self.doubt)
        return confidence / (confidence / self.rate + (1 - confidence) * HORIZON)

    def question(self, alternative: float) -> None:
        """Another agent has failed where this one is avoided, and the best fails at this rate.

        The firmer the evidence that this one is worse than that, the more such failures it takes
        to earn a retrial. So retrials thin out, and there are none while the others succeed.
        """
        rate, firmness = self.rate, 0.0
        if rate > alternative:
            divergence = rate * math.log(rate / alternative)
            divergence += (1 - rate) * math.log((1 - rate) / (1 - alternative))
            firmness = (self.evidence.tries + self.successes + 0.5) * divergence
        patience = max(1.0, PATIENCE * min(1.0, firmness / FIRM) ** 3)
        self.doubt += min(1.0, alternative / POOR) / patience


class Dossier(Struct):
    agent: str
    role: str
    goal: str
    rows: list[float] = []  # for each outcome, whether it failed and then its readings
    time: int = 0  # outcomes ever seen
    failures: int = 0  # of the remembered outcomes, and so are `tries`
    tries: int = 0
    plain_failures: int = 0  # those that no fault explains
    plain_tries: int = 0
    suspicions: list[Suspicion] = []
    odds: float = 0.0  # how much better than luck its faults explain it, as a logarithm
    fits: list[float] = []  # the log likelihood of each climate
    searched: int = 0  # `tries` at the last search
    trimmed: int = 0  # `tries` when it last forgot

    @property
    def full(self) -> bool:
        return self.tries >= self.trimmed + 2 * WINDOW

    def rate(self, background: float) -> float:
        return (self.plain_failures + STEADY * background) / (self.plain_tries + STEADY)

    def add(self, readings: Sequence[float], failed: bool) -> None:
        self.time += 1
        self.rows += (failed, self.time, *readings)
        self.tries += 1
        self.failures += failed

    def search(self, features: Sequence[Feature], climate: Climate) -> None:
        """Explain the remembered outcomes afresh."""
        table, failed = self._table(features)
        faults = list(explain(features, table, failed, climate))
        plain = ~np.any([np.zeros_like(failed), *(fault.covered for fault in faults)], axis=0)
        self.plain_failures, self.plain_tries = int((failed & plain).sum()), int(plain.sum())
        doubts = {one.newest: one.doubt for one in self.suspicions}
        self.suspicions = [
            self._suspicion(fault, features, table, failed, climate.background)
            for fault in faults
            if not fault.over
        ]
        for one in self.suspicions:
            one.doubt = doubts.get(one.newest, 0.0)
        self.odds = sum(float(np.logaddexp(0, fault.odds)) for fault in faults)
        self.fits = climate_fits(faults, failed).tolist()
        if self.full:
            self._keep(_worth_keeping(features, table, faults, plain), table, failed)
        self.searched = self.tries

    def excuse(self, policy: Policy, features: Sequence[Feature], climate: Climate) -> None:
        """Forget the outcomes behind a policy, so that they cannot come back as another."""
        table, failed = self._table(features)
        kept = np.ones_like(failed)
        for fault in explain(features, table, failed, climate):
            if resembles(
                self._suspicion(fault, features, table, failed, climate.background).policy, policy
            ):
                kept &= ~fault.covered
        self._keep(kept, table, failed)

    def _table(self, features: Sequence[Feature]) -> tuple[Floats, Mask]:
        rows = np.array(self.rows, float).reshape(-1, len(features) + 1)
        return rows[:, 1:], rows[:, 0] > 0

    def _keep(self, kept: Mask, table: Floats, failed: Mask) -> None:
        self.rows = np.column_stack((failed, table))[kept].ravel().tolist()
        self.failures, self.tries = int((failed & kept).sum()), int(kept.sum())
        self.trimmed = self.tries

    def _suspicion(
        self,
        fault: Fault,
        features: Sequence[Feature],
        table: Floats,
        failed: Mask,
        background: float,
    ) -> Suspicion:
        said = (
            test.feature.condition(test, table[:, features.index(test.feature)])
            for test in sorted(fault.tests, key=lambda t: (features.index(t.feature), -t.sense))
        )
        failures = fault.covered & failed
        counts = int(failures.sum()), int(fault.covered.sum())
        seen = Evidence(*counts, round(fault.confidence, 4), self.plain_failures, self.plain_tries)
        when = [condition for condition in said if condition]
        newest = float(table[failures, 0].max())
        return Suspicion.of((self.agent, self.role, self.goal), when, seen, newest, background)


def resembles(policy: Policy, dropped: Policy) -> bool:
    """Whether a policy only repeats a dropped one: with a moved cut, or with more conditions."""
    names = zip(policy.rule[:3], dropped.rule[:3], strict=True)
    return all(theirs in ("", ours) for ours, theirs in names) and {*map(_gist, dropped.when)} <= {
        *map(_gist, policy.when)
    }


def _gist(condition: Condition) -> object:
    if isinstance(condition, Between):
        return condition.name, condition.above is None, condition.below is None
    if isinstance(condition, Past):
        return condition.stage, condition.agent, condition.same, condition.where, condition.negated
    return condition


def _worth_keeping(
    features: Sequence[Feature], table: Floats, faults: list[Fault], plain: Mask
) -> Mask:
    """The newest outcomes, and the old ones that alone say where a fault begins."""
    current = [fault for fault in faults if not fault.over or fault.confidence < 0.5]
    cells = np.where(plain, 0, -1)
    for number, fault in enumerate(current, 1):
        cells[fault.covered] = number
    kept = _newest(cells.astype(float), WINDOW)
    for feature, column in zip(features[1:], table.T[1:], strict=True):
        kept |= _newest(feature.bins(column), RARE)
    for fault in current:
        for test in fault.tests:
            if test.sense and not isinstance(test.feature, Time):
                others = [other.mask for other in fault.tests if other is not test]
                among = np.all([np.ones_like(plain), *others], axis=0)
                distance = abs(table[:, features.index(test.feature)] - test.low)
                for side in (test.mask, ~test.mask):
                    rows = np.flatnonzero(among & side)[::-1]
                    kept[rows[np.argsort(distance[rows], kind="stable")[:RARE]]] = True
    worth: Mask = kept & (cells >= 0)
    return worth


def _newest(groups: Floats, count: int) -> Mask:
    """The last `count` rows of each group."""
    order = np.argsort(groups, kind="stable")
    ends = np.searchsorted(groups[order], groups[order], side="right")
    kept = np.zeros(len(groups), bool)
    kept[order] = ends - np.arange(len(groups)) <= count
    return kept

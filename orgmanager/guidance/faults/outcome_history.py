"""What is remembered of one agent's work in one role on one goal class, and what it suggests."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from lteam.orgmanager.guidance.faults.features import Feature, Floats, Mask, Time
from lteam.orgmanager.guidance.faults.hypothesis import Hypothesis, extra_risk, resembles
from lteam.orgmanager.guidance.faults.search import (
    FailurePrior,
    Fault,
    explain,
    prior_fits,
    support,
)
from lteam.protocol.goals.policies import Evidence, Policy

WINDOW = 200  # outcomes remembered for each fault, and for the rest
RARE = 3  # older ones remembered for each value of each feature, and at each cut
BACKGROUND_WEIGHT = 50  # how many outcomes the background rate weighs, in an agent's own rate
PLAUSIBLE = 0.1  # a smaller chance that a fault has no conditions is ignored


class OutcomeHistory(Struct, rename={"hypotheses": "suspicions", "risk_elsewhere": "wariness"}):
    agent: str
    role: str
    goal: str
    rows: list[float] = []  # for each outcome, whether it failed and then its readings
    time: int = 0  # outcomes ever seen
    failures: int = 0  # of the remembered outcomes, and so are `tries`
    tries: int = 0
    plain_failures: int = 0  # those that no fault explains
    plain_tries: int = 0
    streak: int = 0  # a spotless record outlasts the memory, or forgetting would reorder agents
    hypotheses: list[Hypothesis] = []
    odds: float = 0.0  # how much better than luck its faults explain it, as a logarithm
    risk_elsewhere: float = 0.0  # in case its faults have no conditions after all
    fits: list[float] = []  # the log likelihood of each failure prior
    searched: int = 0  # `tries` at the last search
    trimmed: int = 0  # `tries` when it last forgot

    @property
    def full(self) -> bool:
        return self.tries >= self.trimmed + 2 * WINDOW

    def rate(self, background: float) -> float:
        tries = max(self.plain_tries, self.streak)
        return (self.plain_failures + BACKGROUND_WEIGHT * background) / (tries + BACKGROUND_WEIGHT)

    def add(self, readings: Sequence[float], failed: bool) -> None:
        self.time += 1
        self.rows += (float(failed), self.time, *readings)
        self.tries += 1
        self.failures += failed

    def search(self, features: Sequence[Feature], prior: FailurePrior) -> None:
        """Explain the remembered outcomes afresh."""
        table, failed = self._table(features)
        faults = list(explain(features, table, failed, prior))
        plain = ~np.any([np.zeros_like(failed), *(fault.covered for fault in faults)], axis=0)
        self.plain_failures, self.plain_tries = int((failed & plain).sum()), int(plain.sum())
        self.streak *= not self.plain_failures
        doubts = {one.newest: one.doubt for one in self.hypotheses}
        self.hypotheses = [
            self._hypothesis(fault, features, table, failed, prior.background)
            for fault in faults
            if not fault.over
        ]
        for one in self.hypotheses:
            one.doubt = doubts.get(one.newest, 0.0)
        self.odds = sum(float(np.logaddexp(0, fault.odds)) for fault in faults)
        self.risk_elsewhere = self._risk_elsewhere(prior) if self.hypotheses else 0.0
        self.fits = prior_fits(faults, failed).tolist()
        if self.full:
            self._keep(_worth_keeping(features, table, faults, plain), table, failed)
        self.searched = self.tries

    def excuse(self, policy: Policy, features: Sequence[Feature], prior: FailurePrior) -> None:
        """Forget the outcomes behind a policy, so that they cannot come back as another."""
        table, failed = self._table(features)
        kept = np.ones_like(failed)
        for fault in explain(features, table, failed, prior):
            found = self._hypothesis(fault, features, table, failed, prior.background)
            if resembles(found.policy, policy):
                kept &= ~fault.covered
        self._keep(kept, table, failed)

    def retract(self, times: Sequence[int], features: Sequence[Feature]) -> None:
        table, failed = self._table(features)
        trimmed = self.trimmed
        self._keep(~np.isin(table[:, 0], times), table, failed)
        self.trimmed = trimmed

    def _risk_elsewhere(self, prior: FailurePrior) -> float:
        odds = math.log(prior.prevalence) + support(self.failures, self.tries, prior.background)
        chance = min(0.5, math.exp(min(0.0, float(odds) - self.odds)))
        return extra_risk(chance, self.failures / (self.tries + 0.5)) if chance > PLAUSIBLE else 0.0

    def _table(self, features: Sequence[Feature]) -> tuple[Floats, Mask]:
        rows = np.array(self.rows, float).reshape(-1, len(features) + 1)
        return rows[:, 1:], rows[:, 0] > 0

    def _keep(self, kept: Mask, table: Floats, failed: Mask) -> None:
        self.rows = np.column_stack((failed, table))[kept].ravel().tolist()
        self.failures, self.tries = int((failed & kept).sum()), int(kept.sum())
        self.trimmed = self.tries

    def _hypothesis(
        self,
        fault: Fault,
        features: Sequence[Feature],
        table: Floats,
        failed: Mask,
        background: float,
    ) -> Hypothesis:
        said = (
            test.feature.condition(test, table[:, features.index(test.feature)])
            for test in sorted(fault.tests, key=lambda t: (features.index(t.feature), -t.sense))
        )
        failures = fault.covered & failed
        counts = int(failures.sum()), int(fault.covered.sum())
        seen = Evidence(*counts, round(fault.confidence, 4), self.plain_failures, self.plain_tries)
        when = [condition for condition in said if condition]
        newest = float(table[failures, 0].max())
        names = self.agent, self.role, self.goal
        return Hypothesis.of(names, when, seen, newest, background, round(fault.certainty, 4))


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

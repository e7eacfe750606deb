"""A suspected fault: when it becomes a policy, and when the agent gets another chance."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from lteam.protocol.goals.policies import Between, Condition, Evidence, Past, Policy

# Where sound agents fail more often than this, runs of bad luck are common, and the odds that
# make a policy rise from even by this power.
NOISY, STRICTNESS = 0.015, 2.5
HORIZON = 20  # the uses over which a try at a suspect may pay for itself
LONGEST_WAIT = 40  # the most failures of a poor alternative that go by without a retrial
POOR = 0.15  # a failure rate; with a better alternative the wait is longer in proportion
FIRM = 11  # the evidence, in nats, that earns the longest wait
# A fault is searched for anew at each failure until it has FAMILIAR, and then at every BATCH-th.
FAMILIAR, BATCH = 20, 4
STALE = 0.25  # or when its successes since the last search come to this share of its tries


class Hypothesis(Struct):
    """That an agent fails where some conditions hold."""

    policy: Policy  # whose confidence is that it names the right cause
    evidence: Evidence  # whose confidence is that there is a fault at all
    newest: float  # the time of its last failure, by which it is known after a new search
    convincing: bool  # enough to be a policy
    successes: int = 0  # since that search, and so are `failures`
    failures: int = 0
    doubt: float = 0.0  # grows as others fail in its stead. At 1 the policy is lifted.

    @classmethod
    def of(
        cls,
        names: tuple[str, str, str],
        when: Sequence[Condition],
        seen: Evidence,
        newest: float,
        background: float,
        certainty: float,
    ) -> "Hypothesis":
        """It is acted on as soon as some fault is likely, but it claims only the `certainty`."""
        odds = max(1.0, background / NOISY) ** STRICTNESS
        importance = round(seen.confidence * seen.failures / (seen.tries + 0.5), 4)
        policy = Policy(
            "guidance", *names, tuple(when), importance, replace(seen, confidence=certainty)
        )
        return cls(policy, seen, newest, convincing=seen.confidence >= odds / (1 + odds))

    @property
    def tries(self) -> float:
        """With half a success added, so that no rate is certain."""
        return self.evidence.tries + self.successes + self.failures + 0.5

    @property
    def rate(self) -> float:
        return (self.evidence.failures + self.failures) / self.tries

    @property
    def in_force(self) -> bool:
        return self.convincing and self.doubt < 1

    @property
    def listed(self) -> Policy:
        seen = self.policy.evidence or self.evidence
        failures, tries = seen.failures + self.failures, seen.tries + self.failures + self.successes
        evidence = replace(seen, failures=failures, tries=tries, lifted=not self.in_force)
        return replace(self.policy, evidence=evidence)

    @property
    def risk(self) -> float:
        """What it adds to the agent's risk where it applies."""
        confidence = self.evidence.confidence
        if self.doubt >= 1:
            # A retrial beats a poor alternative but not a sound one. The longest wait goes first.
            confidence = min(confidence, 0.5 + 0.1 / self.doubt)
        return extra_risk(confidence, self.rate)

    def observe(self, failed: bool) -> bool:
        """Count an outcome that it covers, and say whether a new search is due."""
        if not failed:
            self.successes += 1
            return self.successes >= STALE * self.evidence.tries
        self.failures += 1
        self.doubt = 0.0
        return self.evidence.failures < FAMILIAR or self.failures >= BATCH

    def add_doubt(self, alternative: float) -> None:
        """Another agent has failed where this one is avoided, and the best fails at this rate.

        The firmer the evidence that this one is worse than that, the more such failures it takes
        to earn a retrial. So retrials thin out, and there are none while the others succeed.
        """
        rate, firmness = self.rate, 0.0
        if rate > alternative:
            divergence = rate * math.log(rate / alternative)
            divergence += (1 - rate) * math.log((1 - rate) / (1 - alternative))
            firmness = self.tries * divergence
        wait = max(1.0, LONGEST_WAIT * min(1.0, firmness / FIRM) ** 3)
        self.doubt += min(1.0, alternative / POOR) / wait


def extra_risk(confidence: float, rate: float) -> float:
    """The extra failures for each use of a suspect that is used until its next failure.

    If the fault is real, that takes 1 / rate uses. If it is not, the agent serves for HORIZON.
    """
    return confidence / (confidence / rate + (1 - confidence) * HORIZON)


def resembles(policy: Policy, dropped: Policy) -> bool:
    """Whether a policy only repeats a dropped one: with a moved cut, or with more conditions."""
    names = zip(policy.rule[:3], dropped.rule[:3], strict=True)
    named = all(theirs in ("", ours) for ours, theirs in names)
    return named and set(map(_gist, dropped.when)) <= set(map(_gist, policy.when))


def _gist(condition: Condition) -> object:
    """A condition without its threshold."""
    if isinstance(condition, Between):
        return condition.name, condition.above is None, condition.below is None
    if isinstance(condition, Past):
        return condition.stage, condition.agent, condition.same, condition.where, condition.negated
    return condition

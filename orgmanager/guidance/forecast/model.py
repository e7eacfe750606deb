"""The risk and the expense of a try at one goal class, from all of a goal's parameters."""

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lteam.orgmanager.guidance.forecast.encoding import Encoding
from lteam.orgmanager.guidance.forecast.gaussian_process import (
    Floats,
    GaussianProcess,
    Kernel,
    Prior,
    Tries,
    normal_cdf,
)
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.problem.parameters import Domain, Values

RISK = Prior((6.0, 12.0, 1.5, 1.0, 2.0, 0.1), shared=0.3, binary=True)
RISK_MEAN = -1.5
EXPENSE = Prior((0.4, 0.6, 1.2, 0.3, 0.03, 0.005), shared=0.4, binary=False)  # of its logarithm
# An agent counts as so many deviations better than it is expected to be, so that it gets tried.
OPTIMISM = 0.2
# On time or cost it is this much for each factor e by which all that was spent exceeds one try.
OPTIMISM_PER_LOG, MOST_OPTIMISM = 0.35, 3.0
LARGEST_LOG = 300.0  # of an expense, so that it stays finite
FREE = 1e-3  # a try that costs nothing counts as this share of the cheapest that does not
# A first try may be all imports. If it took under WARM_UP seconds and earned the agent no other,
# its time is forgotten once the class has taken SECOND_CHANCE times as long.
WARM_UP, SECOND_CHANCE = 30.0, 5.0

WINDOW = 900  # tries remembered. Then it forgets the older third
LEAST_TO_FIT = 12  # tries
# Between two fits the remembered tries grow by this factor, and once the window is full so many
# come. While it is not in use the failures grow by its square, and at most so many come.
GROWTH, TRIES_BETWEEN, FAILURES_BETWEEN = 1.3, 900, 300
WITHIN_REACH = 0.7  # a fit seldom brings the log loss below this share of what it was
# In nats, how far it starts ahead of the fault model: with several numbers, and without.
HEAD_START, HANDICAP = 10.0, -15.0

Arm = tuple[str, str]  # what can be chosen: an agent in a role


class Observation(Struct, frozen=True, array_like=True):
    arm: Arm
    values: Values
    time: int  # counts the tries at this class
    instance: int  # the time of the first try at the same goal
    failed: bool | None  # None where a dropped policy excuses it
    spent: float | None
    log_loss: float  # of the fault model's prediction for this try


class ForecastState(Struct, rename={"arms": "players", "encoding": "inputs"}):
    """All that a forecast follows from. Its Gaussian processes are rebuilt from this."""

    seen: list[Observation] = []
    time: int = 0
    failures: int = 0
    arms: list[Arm] = []
    encoding: Encoding = Encoding()
    risk: Kernel = Kernel()
    expense: Kernel = Kernel()
    mean_expense: float = 0.0  # of the logarithms
    least_expense: float = 0.0
    spent: float = 0.0  # in all
    # The seconds of each agent's only try; 0 once it has had its chance.
    first_seconds: dict[str, float] = {}
    fit_time: int = 0
    fit_failures: int = 0
    leads: bool = False  # it predicts failures better than the fault model does

    def without(self, agents: Container[str], expenses: bool) -> "ForecastState":
        """Less the tries of these agents, and all that was fitted."""
        kept = [one for one in self.seen if one.arm[0] not in agents]
        kept = [replace(one, spent=None) if expenses else one for one in kept]
        return ForecastState(kept, self.time, sum(bool(one.failed) for one in kept))


class Forecast:
    """One Gaussian process for failures and, under `minimize`, one for what a try spends."""

    def __init__(
        self, state: ForecastState, domains: Mapping[str, Domain | None], minimize: str
    ) -> None:
        self.state, self._domains = state, domains
        self._minimizes, self._timed = bool(minimize), minimize == "seconds"
        numbers = sum(bool(domain and domain.numeric) for domain in domains.values())
        self._head_start = HEAD_START if numbers > 1 else HANDICAP
        # Faults can say all there is to say about one parameter with a few choices.
        self._needed = len(domains) > 1 or any(d and not d.choices for d in domains.values())
        self._reset()

    @property
    def in_use(self) -> bool:
        return self._minimizes or self.state.leads

    def meet(self, candidates: Iterable[Candidate]) -> None:
        state = self.state
        known = {*state.arms, *(one.arm for one in state.seen)}
        arms = sorted(known | {(one.agent, one.role) for one in candidates})
        if arms != state.arms:
            state.arms, state.encoding = arms, self._new_encoding()
            shape = len(state.encoding.scales), state.encoding.size, len(arms)
            state.risk = state.expense = Kernel(*shape)
            self._reset()
            self._fit()

    def predict(
        self, candidates: Sequence[Candidate], values: Values, instance: int | None
    ) -> tuple[list[float], list[float]]:
        """Each one's chance of failing, and what its try would take of what the team minimizes."""
        state, time = self.state, self.state.time + 1
        agents = np.array([self._numbers[one.agent, one.role] for one in candidates])
        place = state.encoding.places([values])
        tries = Tries(agents, place, np.array([instance or time]), np.array([time]))
        self._catch_up()
        means, variances = self._risk.predict(tries)
        if not self._minimizes:
            return _chances(means, variances, OPTIMISM), []
        logs, spreads = self._expense.predict(tries)
        # The less a try would add to all that has been spent, the more of a gamble it may be.
        optimism = (OPTIMISM_PER_LOG * (math.log(state.spent or 1.0) - logs)).clip(0, MOST_OPTIMISM)
        expenses = np.exp(np.minimum(logs - optimism * np.sqrt(spreads), LARGEST_LOG))
        return _chances(means, variances, optimism / 2), [float(f"{one:.4g}") for one in expenses]

    def add(self, seen: Observation) -> None:
        state = self.state
        state.seen.append(seen)
        state.time, state.failures = seen.time, state.failures + bool(seen.failed)
        state.spent += seen.spent or 0.0
        if self._timed and seen.spent:
            self._allow_for_warming_up(seen.arm[0], seen.spent)
        if self._fit_is_due() or (seen.spent and not state.least_expense):
            self._fit()
        if len(state.seen) >= WINDOW:
            del state.seen[: WINDOW // 3]
            self._reset()
            self._check_lead()

    def forget(self, unwanted: Callable[[Observation], bool]) -> None:
        state = self.state
        if gone := [one for one in state.seen if unwanted(one)]:
            state.seen = [one for one in state.seen if not unwanted(one)]
            before = [one for one in state.seen if one.time < gone[0].time]
            self._risk.keep(len(_with_outcome(before)))
            self._expense.keep(len(_with_expense(before)))
            if gone[0].time <= state.fit_time:
                self._fit()

    def excuse(self, covered: Callable[[Observation], bool]) -> None:
        """Forget how these tries went, but not what they took."""
        state = self.state
        state.seen = [
            replace(s, failed=None, log_loss=0.0) if covered(s) else s for s in state.seen
        ]
        self._reset()
        self._fit()

    def _allow_for_warming_up(self, agent: str, seconds: float) -> None:
        state = self.state
        warming_up = agent not in state.first_seconds and seconds < WARM_UP
        state.first_seconds[agent] = seconds if warming_up else 0.0
        for name, first in state.first_seconds.items():
            if 0 < first * SECOND_CHANCE < state.spent:
                state.first_seconds[name] = 0.0
                state.seen = [replace(s, spent=None) if s.arm[0] == name else s for s in state.seen]
                self._reset()

    def _fit_is_due(self) -> bool:
        state = self.state
        if self.in_use:
            growing = len(state.seen) < WINDOW - WINDOW // 3
            wait = (1 - 1 / GROWTH) * len(state.seen) if growing else TRIES_BETWEEN
            return state.time - state.fit_time >= wait
        since = state.failures - state.fit_failures
        return since > min((GROWTH**2 - 1) * state.fit_failures, FAILURES_BETWEEN)

    def _fit(self) -> None:
        """Fit the kernels anew, if it is in use or may come to be."""
        state, seen = self.state, self.state.seen
        state.fit_time, state.fit_failures = state.time, state.failures
        led, state.leads = state.leads, self._needed and any(one.failed for one in seen)
        self._check_lead(0.0 if led else WITHIN_REACH)
        if not self.in_use:
            return
        encoding = self._new_encoding()
        self._catch_up()
        if self._risk.count >= LEAST_TO_FIT:
            state.risk = self._risk.fitted(_places(encoding, _with_outcome(seen)))
        if self._expense.count >= LEAST_TO_FIT:
            state.expense = self._expense.fitted(_places(encoding, _with_expense(seen)))
        state.encoding = encoding
        state.least_expense = min((one.spent for one in seen if one.spent), default=0.0)
        state.mean_expense = fmean(self._logarithms(_with_expense(seen)) or [0.0])
        self._reset()
        self._check_lead()

    def _check_lead(self, share: float = 1.0) -> None:
        """It loses the lead unless this share of its log loss is below the fault model's."""
        if self.state.leads and not self._minimizes:
            to_beat = self._head_start + sum(one.log_loss for one in self.state.seen)
            if to_beat > 0:
                self._catch_up()
            self.state.leads = to_beat > share * self._risk.loss

    def _catch_up(self) -> None:
        """The processes learn only when they are asked, so that a replay spares the work."""
        seen = self.state.seen
        if new := _with_outcome(seen)[self._risk.count :]:
            self._risk.extend(self._tries(new), [bool(one.failed) for one in new])
        if self._minimizes and (new := _with_expense(seen)[self._expense.count :]):
            self._expense.extend(self._tries(new), self._logarithms(new))

    def _reset(self) -> None:
        state = self.state
        self._numbers = {arm: number for number, arm in enumerate(state.arms)}
        self._risk = GaussianProcess(RISK, state.risk, RISK_MEAN)
        self._expense = GaussianProcess(EXPENSE, state.expense, state.mean_expense)

    def _new_encoding(self) -> Encoding:
        firsts = [one.values for one in self.state.seen if one.time == one.instance]
        return Encoding.of(self._domains, firsts)

    def _tries(self, seen: Sequence[Observation]) -> Tries:
        counts = np.array([(self._numbers[one.arm], one.instance, one.time) for one in seen])
        agents, instances, times = counts.T
        return Tries(agents, _places(self.state.encoding, seen), instances, times)

    def _logarithms(self, seen: Iterable[Observation]) -> list[float]:
        free = FREE * self.state.least_expense or 1.0
        return [math.log(one.spent or free) for one in seen]


def _chances(means: Floats, variances: Floats, optimism: Floats | float) -> list[float]:
    """Of failing, were the latent risk `optimism` deviations below its mean."""
    margins = (means - optimism * np.sqrt(variances)) / np.sqrt(1 + variances)
    return [round(normal_cdf(margin), 6) for margin in margins.tolist()]


def _places(encoding: Encoding, seen: Iterable[Observation]) -> Floats:
    return encoding.places([one.values for one in seen])


def _with_outcome(seen: Iterable[Observation]) -> list[Observation]:
    return [one for one in seen if one.failed is not None]


def _with_expense(seen: Iterable[Observation]) -> list[Observation]:
    return [one for one in seen if one.spent is not None]

"""The search for what explains an agent's failures: a few faults, each under a few conditions.

A sound agent fails at the background rate b. Where a fault of severity s applies, it fails at
b + (1 - b) s. A fault's score is its log prior, plus the log likelihood ratio against b alone.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lteam.orgmanager.guidance.faults.features import Feature, Floats, Mask, Test, Time

# A fault makes this share of the attempts fail that would otherwise succeed. All are as likely.
SEVERITIES = np.array([0.12, 0.35, 0.65, 0.98])
FIRST_CONDITION = 0.06  # the prior odds of a fault whose one condition has weight 1
FURTHER_CONDITION = 0.15  # what each condition after the first costs, beyond its own weight
LEAST_CONFIDENCE = 0.03  # the confidence below which a fault is not worth suspecting
MOST_CONDITIONS = 3
MOST_FAULTS = 12
BEAM = 4
NOISY_BACKGROUND = 0.045  # a listed confidence allows that a sound agent may fail this often


class FailurePrior(NamedTuple):
    """What to expect of an agent before it has been tried."""

    background: float  # how often a sound agent fails
    prevalence: float  # the odds that it has a fault with no conditions


# The learner works out which of these holds for each goal class.
FAILURE_PRIORS = [
    FailurePrior(background, prevalence)
    for background in (0.001, 0.004, 0.015, 0.045, 0.1)
    for prevalence in (0.06, 0.25)
]
HYPERPRIOR = np.log(np.outer([0.4, 0.2, 0.2, 0.15, 0.05], [0.95, 0.05])).ravel()
BACKGROUNDS, PREVALENCES = np.array(FAILURE_PRIORS).T


class Fault(NamedTuple):
    tests: tuple[Test, ...]
    covered: Mask  # the outcomes that it explains, and that no fault before it does
    prior: float  # as a logarithm, like `odds`
    odds: float  # of all explanations like it, against plain bad luck
    confidence: float  # that there is some fault behind these failures
    certainty: float  # and that its conditions are on these subjects, in these directions

    @property
    def over(self) -> bool:
        """Whether it has ended."""
        return any(map(_ends, self.tests))


def support(failures: ArrayLike, tries: ArrayLike, background: ArrayLike) -> Floats:
    """The logarithm of how much better a fault explains some outcomes than the background does."""
    failed, calm = np.asarray(failures)[..., None], np.asarray(background)[..., None]
    passed = np.asarray(tries)[..., None] - failed
    each = failed * np.log1p((1 / calm - 1) * SEVERITIES) + passed * np.log1p(-SEVERITIES)
    mixed: Floats = np.logaddexp.reduce(each, axis=-1) - np.log(len(SEVERITIES))
    return mixed


def prior_fits(faults: Sequence[Fault], failed: Mask) -> Floats:
    """The log likelihood of one agent's outcomes in each failure prior."""
    failures, tries = int(failed.sum()), len(failed)
    partly = np.zeros(len(FAILURE_PRIORS))
    for fault in faults:
        if fault.tests:
            gain = support((fault.covered & failed).sum(), fault.covered.sum(), BACKGROUNDS)
            partly += np.logaddexp(0, fault.prior + gain)
    wholly = np.log(PREVALENCES) + support(failures, tries, BACKGROUNDS)
    luck = failures * np.log(BACKGROUNDS) + (tries - failures) * np.log1p(-BACKGROUNDS)
    fits: Floats = luck + np.logaddexp(partly, wholly) - np.log1p(PREVALENCES)
    return fits


def explain(
    features: Sequence[Feature], table: Floats, failed: Mask, prior: FailurePrior
) -> Iterator[Fault]:
    """Take the likeliest fault, set its outcomes aside, and go on with the rest."""
    if not failed.any():
        return
    tests = [
        test
        for feature, column in zip(features, table.T, strict=True)
        for test in feature.tests(column, failed)
    ]
    search = _Search(tests, failed, prior)
    left = np.ones(len(failed), bool)
    for _ in range(MOST_FAULTS):
        fault = search.likeliest(left)
        if fault.confidence < LEAST_CONFIDENCE:
            return
        yield fault
        left = left & ~fault.covered
        if not (failed & left).any():
            return


def _ends(test: Test) -> bool:
    return isinstance(test.feature, Time) and test.sense < 0


def _best(scores: Floats) -> NDArray[np.intp]:
    return np.argsort(-scores, axis=None, kind="stable")[:BEAM]


class _Tried(NamedTuple):
    """One level of the search: each of `paths`, joined with each test."""

    paths: list[tuple[int, ...]]
    regions: Mask
    scores: Floats


class _Search:
    """A beam search over conjunctions of tests. Test 0 is passed by everything."""

    def __init__(self, tests: list[Test], failed: Mask, prior: FailurePrior) -> None:
        self.tests, self.failed, self.background = tests, failed, prior.background
        self.masks = np.array([np.ones(len(failed), bool), *(test.mask for test in tests)])
        self.columns = self.masks.T.astype(np.float32)
        self.weights = np.log(
            [prior.prevalence / FIRST_CONDITION, *(test.weight for test in tests)]
        )
        subjects = np.array(["", *(test.feature.subject for test in tests)])
        senses = np.array([0, *(test.sense for test in tests)])
        self.subjects, self.senses = np.unique(subjects, return_inverse=True)[1], senses
        self.ending = np.array([False, *map(_ends, tests)])
        # Tests of one form differ only in their cuts or values. No policy says when it began.
        unsaid = (subjects == "") | ((subjects == Time.subject) & ~self.ending)
        self.forms = np.where(unsaid, 0, 3 * self.subjects + senses + 2)

    def likeliest(self, left: Mask) -> Fault:
        failures, tries = int((left & self.failed).sum()), int(left.sum())
        paths: list[tuple[int, ...]] = [()]
        regions, priors = left[None], np.log([FIRST_CONDITION])
        best_score, best, singles = -np.inf, (paths[0], left, 0.0, 0.0), np.empty(0)
        tried: list[_Tried] = []
        for depth in range(min(MOST_CONDITIONS, failures)):
            inside = regions.astype(np.float32) @ self.columns
            bad = (regions & self.failed).astype(np.float32) @ self.columns
            prior = priors[:, None] + self.weights + np.log(FURTHER_CONDITION) * (depth > 0)
            own, rest = support([bad, failures - bad], [inside, tries - inside], self.background)
            own += prior
            # The rest may have a milder fault, which must not hide a severe one within it.
            milder = bad * tries > failures * inside
            scores = own + np.logaddexp(0, rest + np.log(FIRST_CONDITION / 2)) * milder
            scores[(bad == 0) | ((inside == inside[:, :1]) & (depth > 0))] = -np.inf
            # Two conditions on one subject may only be the two sides of a band.
            used = np.array(paths, np.intp)[..., None]
            again = self.subjects[used] == self.subjects
            scores[(again & (self.senses[used] * self.senses >= 0)).any(axis=1)] = -np.inf
            tried.append(_Tried(paths, regions, scores))
            if depth == 0:
                singles = own[0]
            # Half of the beam ignores the prior: one side of a band seldom pays for itself.
            order = np.concatenate([_best(scores), _best(scores - prior)])
            rows, picks = np.unravel_index(order, scores.shape)
            if scores[rows[0], picks[0]] <= best_score:
                break
            paths = [(*paths[row], pick) for row, pick in zip(rows, picks, strict=True)]
            regions, priors = regions[rows] & self.masks[picks], prior[rows, picks]
            best_score = scores[rows[0], picks[0]]
            best = paths[0], regions[0], priors[0], own[rows[0], picks[0]]
        return self._fault(*best, singles, tried)

    def _fault(
        self,
        path: tuple[int, ...],
        covered: Mask,
        prior: float,
        score: float,
        singles: Floats,
        tried: list[_Tried],
    ) -> Fault:
        """Its confidence counts every explanation of its newest failure that agrees with it."""
        rivals = self.masks[:, np.flatnonzero(covered & self.failed)[-1]]
        agree = self.ending == self.ending[list(path)].any()
        extra = score if len(path) > 1 else -np.inf
        odds = np.logaddexp.reduce(singles[rivals & agree], initial=extra)
        against = np.logaddexp.reduce(singles[rivals & ~agree], initial=0.0)
        confidence = float(np.exp(odds - np.logaddexp(odds, against)))
        tests = tuple(self.tests[index - 1] for index in path if index)
        certainty = min(confidence, self._certainty(path, covered, tried))
        return Fault(tests, covered, float(prior), float(odds), confidence, certainty)

    def _certainty(self, path: tuple[int, ...], covered: Mask, tried: list[_Tried]) -> float:
        """The share of the posterior that is on explanations of the same form as this one.

        Its rivals are bad luck, and all that the search has tried for the newest failure.
        """
        failures = np.flatnonzero(covered & self.failed)
        form = sorted(set(self.forms[list(path)].tolist()) - {0})
        alike, every = [-np.inf], [-np.inf]
        for paths, regions, scores in tried:
            for start, row in {frozenset(one): row for row, one in enumerate(paths)}.items():
                rivals = self.masks[:, failures[-1]] & regions[row, failures[-1]]
                begun = set(self.forms[list(start)].tolist()) - {0}
                lacking = [one for one in form if one not in begun]
                fitting = np.isin(self.forms, lacking or [0, *form])
                fitting &= begun <= set(form) and len(lacking) < 2
                alike.append(np.logaddexp.reduce(scores[row, rivals & fitting]))
                every.append(np.logaddexp.reduce(scores[row, rivals]))
        backgrounds = np.array([self.background, max(self.background, NOISY_BACKGROUND)])
        usual, unlucky = support(len(failures), covered.sum(), backgrounds)
        total = np.logaddexp.reduce([*every, usual - unlucky])
        return float(np.exp(np.logaddexp.reduce(alike) - total))

"""The tables of the study of roles: means, tests of significance, and the learned roles."""

from collections.abc import Iterator
from itertools import combinations
from statistics import fmean

from lteam.deploy.api.results import Result
from lteam.deploy.experiments.roles.trials import (
    BASELINE,
    VARIANTS,
    Problems,
    Published,
    RoleTrial,
    StudyFile,
)
from lteam.deploy.reports.role_tables import organization, organization_table
from lteam.deploy.reports.text.blocks import Block, Heading, Table

Runs = dict[str, list[Result]]  # by variant, on the same problems


def report(
    trials: dict[str, RoleTrial], problems: Problems, study: StudyFile, name: str
) -> Iterator[Block]:
    paper = study.paper.get(name, {})
    agreed = {variant: trial.agreed for variant, trial in trials.items()}
    if not _solved_by_all(agreed)[BASELINE]:
        yield "No test problem was solved by every variant, so there is nothing to compare."
        return
    yield Heading("The design agreed on. Means are over the problems that every variant solved.")
    extras = _gaps(trials, problems) | _published(paper)
    yield _means(agreed, extras)
    yield Heading("Wilcoxon signed-rank tests, two-sided: p")
    yield _tests(_solved_by_all(agreed))
    for variant, trial in trials.items():
        if variant != BASELINE:
            yield from _roles(variant, trial, paper.get(variant), study.situations)


def _solved_by_all(runs: Runs) -> Runs:
    rows = [row for row in zip(*runs.values(), strict=True) if all(one.solved for one in row)]
    return {variant: [row[n] for row in rows] for n, variant in enumerate(runs)}


def _scores(results: list[Result]) -> list[float]:
    """Costs or, where the team has one, the objective; lower is always better."""
    return [result.ending.design.score for result in results if result.ending.design]


def _cycles(results: list[Result]) -> list[float]:
    return [result.cycles for result in results]


def _means(runs: Runs, extras: dict[str, dict[str, str]]) -> Table:
    common = _solved_by_all(runs)
    baseline, rows = _scores(common[BASELINE]), []
    for variant, results in common.items():
        scores = _scores(results)
        saving = (fmean(baseline) - fmean(scores)) / (abs(fmean(baseline)) or 1.0)
        rows.append(
            (
                variant,
                str(sum(result.solved for result in runs[variant])),
                f"{fmean(scores):,.6g}",
                *(("", "") if variant == BASELINE else (f"{saving:.2%}", _p(scores, baseline))),
                f"{fmean(_cycles(results)):.2f}",
                f"{fmean(result.calls for result in results):,.0f}",
                *(column.get(variant, "") for column in extras.values()),
            )
        )
    figures = ("solved", "cost", "saving", "p", "cycles", "calls", *extras)
    return Table(("roles", *figures), rows, figures)


def _gaps(trials: dict[str, RoleTrial], problems: Problems) -> dict[str, dict[str, str]]:
    """A column of the mean gap to the optimum, on the reference problems."""
    column = {}
    for variant, trial in trials.items():
        pairs = zip(trial.reference, problems.reference, strict=True)
        gaps = [
            (r.cost - best) / (abs(best) or 1.0) for r, (_, best) in pairs if r.cost is not None
        ]
        if gaps:
            column[variant] = f"{fmean(gaps):.2%} ({len(gaps)}/{len(problems.reference)})"
    return {"gap (solved)": column} if column else {}


def _published(paper: dict[str, Published]) -> dict[str, dict[str, str]]:
    if BASELINE not in paper:
        return {}
    savings = {v: 1 - p.cost / paper[BASELINE].cost for v, p in paper.items() if v != BASELINE}
    return {
        "paper: cost": {variant: f"{p.cost:,.1f}" for variant, p in paper.items()},
        "paper: saving": {variant: f"{saving:.2%}" for variant, saving in savings.items()},
        "paper: cycles": {variant: f"{p.cycles:.2f}" for variant, p in paper.items()},
    }


def _tests(runs: Runs) -> Table:
    rows = [
        (one, other, *(_p(read(runs[one]), read(runs[other])) for read in (_scores, _cycles)))
        for one, other in combinations(runs, 2)
    ]
    return Table(("roles", "against", "cost", "cycles"), rows, ("cost", "cycles"))


def _p(one: list[float], other: list[float]) -> str:
    from scipy.stats import wilcoxon

    if one == other:
        return "same"
    p = float(wilcoxon(one, other).pvalue)
    return f"{p:.3f}" if p >= 0.001 else "<0.001"


def _roles(
    variant: str, trial: RoleTrial, paper: Published | None, situations: list[str]
) -> Iterator[Block]:
    chosen = organization(trial.ratings, potential="potential" not in VARIANTS[variant])
    title = f"Roles, {variant}"
    if paper and paper.initiates is not None:
        title += ". In brackets, the paper's where they differ."
        for part, own in chosen.items():
            for situation in own.keys() & situations:
                initiates = situation in paper.initiates.get(part, ())
                if initiates != (own[situation] == "initiate"):
                    own[situation] += " (initiate)" if initiates else " (extend)"
    yield Heading(title)
    yield organization_table(chosen)

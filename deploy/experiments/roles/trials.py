"""The L-TEAM paper's study, run on real processes: train on some problems, and test on others."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from lteam.deploy.api.cluster import Cluster
from lteam.deploy.api.options import Order
from lteam.deploy.api.results import Result
from lteam.deploy.teamfile.problem.requirements import read_problems
from lteam.deploy.teamfile.team import Team
from lteam.orgmanager.snapshots import learned
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.problems import Feature
from lteam.protocol.search.advice import Rating

BASELINE = "hand-coded"
# What each variant does without. All share one search, with no revision, experience or relaxation.
VARIANTS: dict[str, tuple[Feature, ...]] = {
    BASELINE: ("roles",),
    "no situations": ("situations",),
    "learned": (),
    "no potential": ("potential",),
}
STUDY_FILE = "study.toml"


class Published(Struct, frozen=True, forbid_unknown_fields=True):
    cost: float
    cycles: float
    initiates: dict[str, list[str]] | None = None  # the situations in which each part does


class StudyFile(Struct, frozen=True, forbid_unknown_fields=True):
    """The file beside a team that holds figures to compare with."""

    optima: str = ""
    situations: list[str] = []
    paper: dict[str, dict[str, Published]] = {}  # by range and variant


class Problems(NamedTuple):
    training: list[Values]
    test: list[Values]
    reference: list[tuple[Values, float]]  # each with its optimum


class RoleTrial(NamedTuple):
    """How one variant did in one range."""

    agreed: list[Result]  # the test problems, negotiated to the end
    reference: list[Result]
    ratings: tuple[Rating, ...]


def read_study(team: Team) -> tuple[StudyFile, list[tuple[Values, float]]]:
    """The study file, and its reference problems with their optima."""
    path = team.path.with_name(STUDY_FILE)
    try:
        study = (
            msgspec.toml.decode(path.read_bytes(), type=StudyFile) if path.exists() else StudyFile()
        )
        return study, _optima(team, path.parent / study.optima) if study.optima else []
    except KeyError as column:
        raise LteamError(f"{path}: the table of optima has no column {column}.") from None
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise LteamError(f"{path}: {error}") from None


def _optima(team: Team, path: Path) -> list[tuple[Values, float]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        costs = [float(row["optimum_cost"]) for row in csv.DictReader(file)]
    problems = [requirements for _, requirements in read_problems(path, team.team_spec)]
    return list(zip(problems, costs, strict=True))


def run_trial(
    team: Team, variant: str, problems: Problems, seed: int, tick: Callable[[], None]
) -> RoleTrial:
    """Each trial has a workspace of its own, and calls `tick` for each problem."""
    without = ("revision", "experience", "relaxation", *VARIANTS[variant])
    with TemporaryDirectory() as folder, Cluster(team, folder) as cluster:

        def solve(orders: Sequence[Order], **options: Any) -> list[Result]:
            results = []
            for result in cluster.stream(cluster.problems(orders, **options)) if orders else ():
                if result.status == "failed":
                    raise LteamError(f"A problem failed, so the study is void: {result.reason}")
                results.append(result)
                tick()
            return results

        if variant != BASELINE:
            solve(problems.training, seed=2 * seed, without=without)
        # Nothing is learned from here on, so several problems at once give the same results.
        fixed = {"seed": 2 * seed + 1, "without": (*without, "learning"), "concurrency": 4}
        return RoleTrial(
            solve(problems.test, **fixed),
            solve([requirements for requirements, _ in problems.reference], **fixed),
            learned(cluster.workspace).roles.ratings(),
        )

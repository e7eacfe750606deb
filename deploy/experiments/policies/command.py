"""`lteam experiment policies`: the paper's systems and some harder ones, for every method."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

import click
import msgspec

from lteam.deploy.experiments.policies.methods import METHODS
from lteam.deploy.experiments.policies.scenarios import SCENARIOS
from lteam.deploy.experiments.policies.trials import PolicyTrial, run_trial
from lteam.deploy.reports.text.blocks import Table
from lteam.deploy.reports.text.formatting import counted
from lteam.deploy.reports.text.terminal import print_blocks
from lteam.protocol.errors import LteamError

Trials = dict[tuple[str, str], list[PolicyTrial]]  # by scenario and method

FIGURES = ("failures", "above oracle", "policies", "as written", "busiest", "runs again")
FEW_AGENTS = 4  # more are not listed


@click.command()
@click.option("--seeds", type=click.IntRange(1), default=5, show_default=True)
@click.option("--scenario", "scenarios", type=click.Choice(list(SCENARIOS)), multiple=True)
@click.option("--method", "methods", type=click.Choice(list(METHODS)), multiple=True)
@click.option("--live", is_flag=True, help="Run the built-in teams on real processes.")
@click.option("--runs", type=click.IntRange(1), help="Cut each scenario short.")
@click.option(
    "--keep",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Append each trial to this file as JSON, and skip those that it already has.",
)
def policies(
    seeds: int,
    scenarios: Sequence[str],
    methods: Sequence[str],
    live: bool,
    runs: int | None,
    keep: Path | None,
) -> None:
    """Count failures with no learning, hand-written policies, both learners and bandits."""
    if live:
        from lteam.deploy.experiments.policies.on_cluster import (
            LIVE_METHODS,
            LIVE_SCENARIOS,
            run_live,
        )

        scenarios, methods = scenarios or LIVE_SCENARIOS, methods or list(LIVE_METHODS)
        if not (set(scenarios) <= set(LIVE_SCENARIOS) and set(methods) <= set(LIVE_METHODS)):
            raise LteamError(
                f"--live runs {', '.join(LIVE_SCENARIOS)}, with {', '.join(LIVE_METHODS)}."
            )
    scenarios, methods = list(scenarios or SCENARIOS), list(methods or METHODS)
    done = {
        (t.scenario, t.method, t.seed): t for t in _kept(keep) if (t.live, t.cut) == (live, runs)
    }
    table: Trials = {}
    wanted = list(product(scenarios, methods, range(seeds)))
    with (
        keep.open("ab", buffering=0) if keep else nullcontext() as file,
        click.progressbar(wanted, file=sys.stderr) as progress,
    ):
        for key in progress:
            if key not in done:
                done[key] = run_live(*key, runs) if live else run_trial(*key, runs)
                if file:
                    file.write(msgspec.json.encode(done[key]) + b"\n")
            table.setdefault(key[:2], []).append(done[key])
    print(f"Mean failures over {counted(seeds, 'seed')}, with standard errors.")
    for name in scenarios:
        oracle = table.get((name, "oracle"), [])
        rows = [(method, *_cells(table[name, method], oracle)) for method in methods]
        print(f"\n{name}")
        print_blocks([Table(("method", *FIGURES, "by agent"), rows, right=FIGURES)])


def _kept(path: Path | None) -> Iterator[PolicyTrial]:
    try:
        if path and path.exists():
            yield from msgspec.json.Decoder(PolicyTrial).decode_lines(path.read_bytes())
    except msgspec.DecodeError as error:
        raise LteamError(f"{path} is not a file of trials: {error}.") from None


def _cells(trials: list[PolicyTrial], oracle: list[PolicyTrial]) -> tuple[str, ...]:
    excess = [trial.total - best.total for trial, best in zip(trials, oracle, strict=False)]
    later = [trial.later_failures for trial in trials if trial.later_failures is not None]
    learns = any(trial.policies for trial in trials)
    agents = sorted({agent for trial in trials for agent in trial.failures})
    means = (f"{a} {fmean(trial.failures.get(a, 0) for trial in trials):.1f}" for a in agents)
    return (
        _mean([trial.total for trial in trials]),
        _mean(excess) if excess else "",
        f"{fmean(trial.policies for trial in trials):.2f}" if learns else "",
        f"{fmean(trial.true_policies for trial in trials):.2f}" if learns else "",
        f"{fmean(trial.busiest for trial in trials):.0%}",
        _mean(later) if later else "",
        ", ".join(means) if len(agents) <= FEW_AGENTS else "",
    )


def _mean(numbers: Sequence[int]) -> str:
    error = f" ± {stdev(numbers) / math.sqrt(len(numbers)):.1f}" if len(numbers) > 1 else ""
    return f"{fmean(numbers):,.1f}{error}"

"""`lteam experiment roles`: hand-coded against learned roles, as in the L-TEAM paper."""

import sys
from collections.abc import Sequence
from functools import partial

import click

from lteam.deploy.api.options import random_orders
from lteam.deploy.experiments.roles.tables import report
from lteam.deploy.experiments.roles.trials import (
    VARIANTS,
    Problems,
    read_study,
    run_trial,
)
from lteam.deploy.reports.role_tables import LEGEND
from lteam.deploy.reports.text.blocks import Heading
from lteam.deploy.reports.text.terminal import print_blocks
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.errors import LteamError


@click.command()
@click.argument("team", default="steam-condenser")
@click.option("--train", type=click.IntRange(1), default=150, show_default=True, help="Problems.")
@click.option("--test", type=click.IntRange(1), default=100, show_default=True, help="Problems.")
@click.option("--range", "ranges", multiple=True, help="A named range. By default, each in turn.")
@click.option("--seed", type=int, default=0, show_default=True)
def roles(team: str, train: int, test: int, ranges: Sequence[str], seed: int) -> None:
    """Compare a team's hand-coded roles with three kinds of learned ones, on real processes."""
    loaded = load_team(team)
    team_spec = loaded.team_spec
    if team_spec.goals:
        raise LteamError(f"{team_spec.name!r} is a goal team, and this study needs a design team.")
    study, optima = read_study(loaded)
    plans = {}
    for name in ranges or team_spec.ranges or [""]:
        orders = random_orders(team_spec, train + test, name or None, seed)
        domains = team_spec.ranges.get(name, {})
        inside = [row for row in optima if all(d.holds(row[0][n]) for n, d in domains.items())]
        plans[name] = Problems(orders[:train], orders[train:], inside)
    for name, problems in plans.items():
        total = len(VARIANTS) * (train + test + len(problems.reference)) - train
        with click.progressbar(length=total, file=sys.stderr) as progress:
            trials = {
                variant: run_trial(loaded, variant, problems, seed, partial(progress.update, 1))
                for variant in VARIANTS
            }
        title = f"Range {name}" if name else "The whole range"
        print_blocks([Heading(f"{title}: {train} problems to train on, and {test} others to test")])
        print_blocks([*report(trials, problems, study, name), ""])
    print_blocks([LEGEND])

"""The commands that solve problems."""

import logging
import signal
import sys
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lteam.deploy.api.client import Client
from lteam.deploy.api.cluster import Cluster
from lteam.deploy.api.options import trade_off_from
from lteam.deploy.api.results import Result
from lteam.deploy.api.resuming import resumable
from lteam.deploy.api.solver import Interrupted, Solver
from lteam.deploy.cli.common import dir_option, find_workspace, listen_option
from lteam.deploy.cli.solve.options import (
    RunArguments,
    problem_arguments,
    run_arguments,
    search_arguments,
)
from lteam.deploy.cli.solve.printer import Printer
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.problems import Problem

if TYPE_CHECKING:
    from lteam.deploy.dask.spread import Spread

_resume_option = click.option(
    "--resume", is_flag=True, help="Go on with the workspace's interrupted run."
)
_dask_option = click.option(
    "--dask", metavar="ADDRESS", help="Spread the problems over this Dask cluster."
)


@click.command()
@click.argument("team")
@dir_option
@run_arguments
@listen_option
@_resume_option
@_dask_option
def run(**given: Any) -> None:
    """Start TEAM's cluster, solve, print the designs, and stop.

    TEAM is a team file or a built-in name, such as steam-condenser.
    """
    _run(**given)


@click.command()
@click.argument("team")
@click.option("--minimize", metavar="NAME", help="An output, a limited result or a chosen number.")
@click.option("--maximize", metavar="NAME", help="The same, where more is better.")
@click.option("--points", type=int, metavar="N", help="At most so many designs. The default is 10.")
@dir_option
@search_arguments
@listen_option
@_resume_option
@_dask_option
def front(minimize: str | None, maximize: str | None, points: int | None, **given: Any) -> None:
    """Find designs that trade TEAM's objective against one number, none beaten in both.

    Every limit still holds, so loosen one that is on that number, with --set, to see beyond it.
    """
    if not given["resume"] or (minimize, maximize, points) != (None, None, None):
        given["arguments"].options["front"] = trade_off_from(minimize, maximize, points)
    _run(**given)


def _run(
    team: str,
    dir: Path | None,
    arguments: RunArguments,
    listen: str,
    resume: bool,
    dask: str | None,
) -> None:
    loaded = load_team(team)
    cluster: Cluster | Spread
    if dask is None:
        cluster = Cluster(loaded, dir, listen=listen, **arguments.options)
        cluster.forks = True
    elif listen:
        raise LteamError("Give --dask or --listen, not both.")
    else:
        from lteam.deploy.dask import spread

        # It prints a traceback for a lost scheduler, which we report in a line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        cluster = spread.Spread(loaded, dask, dir, **arguments.options)
    arguments.protect(loaded.digests, cluster.workspace)
    if resume and not arguments.names_problems:
        last = resumable(cluster.workspace).problems
        problems = cluster.problems((problem.id, problem.requirements) for problem in last)
    else:
        problems = cluster.problems(arguments.orders(loaded.team_spec))
    if resume:
        resumable(cluster.workspace, problems)  # before the cluster makes or writes anything
    with cluster:
        results = cluster.resume(problems) if resume else cluster.stream(problems)
        _print(cluster, results, problems, arguments, team)


@click.command()
@click.argument("team")
@dir_option
@problem_arguments
@listen_option
def evaluate(team: str, dir: Path | None, arguments: RunArguments, listen: str) -> None:
    """Judge one design of TEAM, from --start, --fix and the defaults, and close its loops.

    It exits with 1 if a limit is missed.
    """
    loaded = load_team(team)
    with closing(Cluster(loaded, dir, listen=listen, **arguments.options)) as cluster:
        cluster.forks = True
        arguments.protect(loaded.digests, cluster.workspace)
        problems = cluster.evaluations(arguments.orders(loaded.team_spec))
        _print(cluster, cluster.stream(problems), problems, arguments, team)


@click.command()
@click.argument("team", required=False)
@dir_option
@run_arguments
def submit(team: str | None, dir: Path | None, arguments: RunArguments) -> None:
    """Solve problems on a cluster that is up. TEAM only serves to name the workspace."""
    with Client(find_workspace(dir, team).path, **arguments.options) as client:
        problems = client.problems(arguments.orders(client.team_spec))
        files = client.overview().files
        arguments.protect(files, client.workspace)
        team_file = next((file for file in files if file.endswith(".toml")), None)
        _print(client, client.stream(problems), problems, arguments, team_file)


def _print(
    client: Solver,
    results: Generator[Result, None, None],
    problems: list[Problem],
    arguments: RunArguments,
    team: str | None,
) -> None:
    ids = [problem.id for problem in problems]
    printer = Printer(arguments.as_json, ids, arguments.out, team, client.workspace)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client.on_progress = printer.progress.show
    with closing(printer), closing(results):
        try:
            for result in results:
                printer.add(result)
        except Interrupted as interrupted:
            for result in interrupted.results:
                printer.add(result)
            raise
    sys.exit(0 if printer.all_solved and not printer.outage else 1)

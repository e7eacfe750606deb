"""The commands that solve problems."""

import logging
import signal
import sys
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from msgspec.structs import replace

from lteam.deploy.cli.common import dir_option, find_workspace, listen_option, read_settings
from lteam.deploy.cli.printing import Printer
from lteam.deploy.client import Client
from lteam.deploy.cluster import Cluster
from lteam.deploy.files.out import check_writable
from lteam.deploy.files.problems import read_problems
from lteam.deploy.files.team import load_team
from lteam.deploy.options import LEARNERS, Order, random_orders
from lteam.deploy.results import Result
from lteam.deploy.resuming import last_orders
from lteam.deploy.solver import Interrupted, Solver
from lteam.protocol.charter import Charter
from lteam.protocol.errors import LteamError
from lteam.protocol.problems import Feature

if TYPE_CHECKING:
    from lteam.deploy.spread import Spread

_FILE = click.Path(path_type=Path, dir_okay=False)
_OPTIONS = [
    dir_option,
    click.option("--set", "sets", multiple=True, metavar="NAME=VALUE", help="Give a requirement."),
    click.option("--problems", "table", type=_FILE, help="A CSV or xlsx table of requirements."),
    click.option("--random", type=click.IntRange(1), metavar="N", help="Solve N random problems."),
    click.option("--range", "within", metavar="NAME", help="Draw them from this named range."),
    click.option("--out", type=_FILE, help="Write a table of designs, as each finishes."),
    click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each problem."),
    click.option("--seed", type=int, default=0, help="The same seed gives the same designs."),
    click.option("--concurrency", type=int, help="Problems, or goal assignments, in flight."),
    click.option("--max-calls", type=int, help="Stop a problem after this many model calls."),
    click.option("--max-time", type=float, metavar="SECONDS", help="Stop a problem after this."),
    click.option("--target-cost", type=float, help="Stop a problem at a design this cheap."),
    click.option(
        "--without", multiple=True, type=click.Choice(get_args(Feature)), help="Turn off."
    ),
    click.option("--learner", type=click.Choice(LEARNERS), help="Who learns guidance policies."),
]


def _solving(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("team")
@_solving
@listen_option
@click.option("--resume", is_flag=True, help="Go on with the workspace's interrupted run.")
@click.option("--dask", metavar="ADDRESS", help="Spread the problems over this Dask cluster.")
def run(
    team: str,
    dir: Path | None,
    sets: tuple[str, ...],
    table: Path | None,
    random: int | None,
    within: str | None,
    out: Path | None,
    as_json: bool,
    listen: str,
    resume: bool,
    dask: str | None,
    **options: Any,
) -> None:
    """Start TEAM's cluster, solve, print the designs, and stop.

    TEAM is a team file or a built-in name, such as steam-condenser.
    """
    loaded = load_team(team)
    cluster: Cluster | Spread
    if dask is None:
        cluster = Cluster(loaded, dir, listen=listen, **options)
    elif listen:
        raise LteamError("Give --dask or --listen, not both.")
    else:
        from lteam.deploy import spread

        # It prints a traceback for a lost scheduler, which we report in a line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        cluster = spread.Spread(loaded, dask, dir, **options)
    _protect(out, [*loaded.files, table], cluster)
    orders = last_orders(cluster.workspace) if resume and not (sets or table or random) else []
    orders = orders or _orders(loaded.charter, sets, table, random, within, options)
    problems = cluster.problems(orders)
    with cluster:
        results = cluster.resume(problems) if resume else cluster.stream(problems)
        _print(cluster, results, Printer(as_json, [p.id for p in problems], out, team))


@click.command()
@click.argument("team", required=False)
@_solving
def submit(
    team: str | None,
    dir: Path | None,
    sets: tuple[str, ...],
    table: Path | None,
    random: int | None,
    within: str | None,
    out: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Solve problems on a cluster that is up. TEAM only serves to name the workspace."""
    with Client(find_workspace(dir, team).path, **options) as client:
        problems = client.problems(_orders(client.charter, sets, table, random, within, options))
        files = client.overview().files
        _protect(out, [*map(Path, files), table], client)
        team_file = next((file for file in files if file.endswith(".toml")), None)
        printer = Printer(as_json, [p.id for p in problems], out, team_file)
        _print(client, client.stream(problems), printer)


def _orders(
    charter: Charter,
    sets: tuple[str, ...],
    table: Path | None,
    random: int | None,
    within: str | None,
    options: Mapping[str, Any],
) -> list[Order]:
    if table and random:
        raise LteamError("Give --problems or --random, not both.")
    if within and not random:
        raise LteamError("--range says where --random N draws from, so give that too.")
    given = read_settings(sets)
    if table:
        # What --set gives holds for every row, so the table needs no column for it.
        domains = charter.requirements
        domains = {n: replace(d, default=given.get(n, d.default)) for n, d in domains.items()}
        rows = read_problems(table, replace(charter, requirements=domains))
        return [(name, values | given) for name, values in rows]
    drawn = random_orders(charter, random, within, options["seed"]) if random else [{}]
    return [{**order, **given} for order in drawn]


def _protect(out: Path | None, inputs: list[Path | None], client: Solver) -> None:
    if out is None:
        return
    check_writable(out)
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise LteamError(f"--out {out} is one of the input files. Choose another name.")
    if out.resolve().is_relative_to(client.workspace.log):
        raise LteamError(f"--out {out} is inside the workspace's log. Choose another name.")


def _print(client: Solver, results: Generator[Result, None, None], printer: Printer) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client.on_progress = printer.progress
    with closing(printer), closing(results):
        try:
            for result in results:
                printer.add(result)
        except Interrupted as interrupted:
            for result in interrupted.results:
                printer.add(result)
            raise
    sys.exit(0 if printer.all_solved else 1)

"""The options by which `run` and `submit` ask for problems, and say where results go."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click
from msgspec.structs import replace

from lteam.deploy.api.options import LEARNERS, OPTIONS, Order, random_orders
from lteam.deploy.cli.common import read_settings
from lteam.deploy.reports.table_files import check_out
from lteam.deploy.teamfile.problem.requirements import read_problems
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.problems import EFFORTS, Feature
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.workspace import Workspace

Command = Callable[..., None]


def _fixed(_: click.Context, __: click.Parameter, settings: tuple[str, ...]) -> dict[str, str]:
    return read_settings(settings, "--fix")


def _excluded(
    _: click.Context, __: click.Parameter, settings: tuple[str, ...]
) -> dict[str, list[str]]:
    excluded: dict[str, list[str]] = {}
    for setting in settings:
        for name, value in read_settings((setting,), "--exclude").items():
            excluded.setdefault(name, []).append(value)
    return excluded


_FILE = click.Path(path_type=Path, dir_okay=False)
_OF_PROBLEMS = [
    click.option("--set", "sets", multiple=True, metavar="NAME=VALUE", help="Give a requirement."),
    click.option("--problems", "table", type=_FILE, help="A CSV or xlsx table of requirements."),
    click.option("--out", type=_FILE, help="Write a table of designs, as each finishes."),
    click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each problem."),
    click.option("--start", type=_FILE, help="A table of designs, such as --out writes."),
    click.option(
        "--fix", multiple=True, metavar="NAME=VALUE", callback=_fixed, help="Pin a choice."
    ),
    click.option(
        "--without", multiple=True, type=click.Choice(get_args(Feature)), help="Turn off."
    ),
]
_OF_SEARCHES = [
    click.option("--random", type=click.IntRange(1), metavar="N", help="Solve N random problems."),
    click.option("--range", "within", metavar="NAME", help="Draw them from this named range."),
    click.option(
        "--exclude", multiple=True, metavar="NAME=VALUE", callback=_excluded, help="Rule one out."
    ),
    click.option("--seed", type=int, default=0, help="The same seed gives the same designs."),
    click.option("--concurrency", type=int, help="Problems, or goal assignments, in flight."),
    click.option(
        "--effort",
        type=click.Choice(EFFORTS),
        help="How long to search before stopping by itself. The default is normal.",
    ),
    click.option("--max-calls", type=int, help="Stop a problem after this many model calls."),
    click.option("--max-time", type=float, metavar="SECONDS", help="Stop a problem after this."),
    click.option("--target-cost", type=float, help="Stop a problem at a design this cheap."),
    click.option("--learner", type=click.Choice(LEARNERS), help="Who learns guidance policies."),
]
_OF_SHORTLISTS = [
    click.option("--top", type=int, metavar="N", help="Show the N best designs that differ."),
    click.option(
        "--differ-in", multiple=True, metavar="NAME", help="The choice that they differ in."
    ),
    click.option("--prices", is_flag=True, help="Find what easing each binding limit by 5% saves."),
]


@dataclass
class RunArguments:
    sets: tuple[str, ...]
    table: Path | None
    random: int | None
    within: str | None
    out: Path | None
    as_json: bool
    options: dict[str, Any]  # of each problem

    @property
    def names_problems(self) -> bool:
        return bool(self.sets or self.table or self.random)

    def orders(self, team_spec: TeamSpec) -> list[Order]:
        if self.table and self.random:
            raise LteamError("Give --problems or --random, not both.")
        if self.within and not self.random:
            raise LteamError("--range says where --random N draws from, so give that too.")
        given = read_settings(self.sets)
        if self.table:
            # What --set gives holds for every row, so the table needs no column for it.
            domains = team_spec.requirements
            domains = {n: replace(d, default=given.get(n, d.default)) for n, d in domains.items()}
            rows = read_problems(self.table, replace(team_spec, requirements=domains))
            return [(name, values | given) for name, values in rows]
        if self.random:
            drawn = random_orders(team_spec, self.random, self.within, self.options["seed"])
            return [order | given for order in drawn]
        return [given]

    def protect(self, team_files: Iterable[str], workspace: Workspace) -> None:
        """Refuse an --out that cannot be written, or that would replace something of value."""
        if self.out:
            inputs = [*map(Path, team_files), self.table, self.options["start"]]
            check_out(self.out, workspace, filter(None, inputs))


def run_arguments(command: Command) -> Command:
    """Give a command all these options, as its one argument `arguments`."""
    return _gathering(command, [*_OF_PROBLEMS, *_OF_SEARCHES, *_OF_SHORTLISTS])


def search_arguments(command: Command) -> Command:
    """The same, for a command that has designs of its own to show."""
    return _gathering(command, [*_OF_PROBLEMS, *_OF_SEARCHES])


def problem_arguments(command: Command) -> Command:
    """The same, for a command that does not search."""
    return _gathering(command, _OF_PROBLEMS)


def _gathering(command: Command, options: list[Any]) -> Command:
    @wraps(command)
    def gathering(**given: Any) -> None:
        given["options"] = {name: given.pop(name, None) for name in OPTIONS}
        arguments = RunArguments(*(given.pop(one.name, None) for one in fields(RunArguments)))
        command(arguments=arguments, **given)

    for option in reversed(options):
        option(gathering)
    return gathering

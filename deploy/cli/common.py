"""What all commands share: how errors end them, and how a workspace is named."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from lteam.deploy.reports.text.escaping import ERASE_LINE, plain
from lteam.protocol.errors import ClusterError, LteamError
from lteam.protocol.workspace import WORKSPACES, Workspace

dir_option = click.option(
    "--dir",
    type=click.Path(path_type=Path),
    help="The workspace. By default .lteam/<team name>.",
)
listen_option = click.option(
    "--listen", default="", metavar="tcp://HOST:PORT", help="Also admit invited agents, by CURVE."
)
run_option = click.option(
    "--run", type=click.IntRange(1), metavar="N", help="Only the workspace's Nth run."
)
problem_option = click.option("--problem", metavar="ID", help="The latest problem with this id.")
dir_argument = click.argument("dir", required=False, type=click.Path(path_type=Path))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        erase = ERASE_LINE if sys.stderr.isatty() else ""  # the progress bar
        print(erase + plain(record.getMessage()), file=sys.stderr)


logging.getLogger("lteam").addHandler(_Notices())


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # click ends quietly on this one
        raise
    except (LteamError, OSError) as error:
        print(f"error: {plain(str(error))}", file=sys.stderr)
        sys.exit(1 if isinstance(error, ClusterError) else 2)
    except UnicodeEncodeError as error:  # a name that this locale has no bytes for
        print(
            f"error: {error.object!a:.200} needs a UTF-8 locale, or PYTHONUTF8=1.", file=sys.stderr
        )
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def say(text: str, err: bool = False) -> None:
    click.echo(plain(text), err=err)


def find_workspace(dir: Path | None, team: str | None = None) -> Workspace:
    """The workspace that is named, or the team's, or else the only one under this folder."""
    if dir is not None:
        by_team = WORKSPACES / dir
        return Workspace(by_team if not dir.exists() and by_team.is_dir() else dir)
    if team is not None:
        if Workspace(team).log.is_dir():
            return Workspace(team)
        from lteam.deploy.teamfile.team import load_team

        return Workspace(WORKSPACES / load_team(team).team_spec.name)
    found = sorted(log.parent for log in WORKSPACES.glob("*/log"))
    if len(found) != 1:
        choices = f"one of {', '.join(map(str, found))}" if found else "there is none in .lteam"
        raise LteamError(f"Name the workspace: {choices}.")
    return Workspace(found[0])


def read_settings(settings: tuple[str, ...], option: str = "--set") -> dict[str, str]:
    """The names and values of `--set NAME=VALUE`."""
    for setting in settings:
        if "=" not in setting:
            raise LteamError(f"{option} takes NAME=VALUE, not {setting!r}.")
    typed = (one.encode(errors="surrogateescape").decode(errors="replace") for one in settings)
    pairs = (setting.split("=", 1) for setting in typed)
    return {name.strip(): value.strip() for name, value in pairs}

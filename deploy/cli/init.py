"""`lteam init`: a team file to start from."""

import shlex
import shutil
from pathlib import Path

import click

from lteam.deploy.cli.common import say
from lteam.deploy.teamfile.team import BUILT_IN, FILE_NAME, built_in_teams
from lteam.protocol.errors import LteamError, suggest


@click.command()
@click.argument("folder", default=".", type=click.Path(path_type=Path))
@click.option("--from", "source", metavar="TEAM", help="A built-in team to copy.")
def init(folder: Path, source: str | None) -> None:
    """Write a commented starter team into FOLDER, or a copy of a built-in team."""
    teams = built_in_teams()
    source = source or (str(folder) if str(folder) in teams else "starter")
    if source not in teams:
        hint = suggest(source, teams) or f" Those are: {', '.join(teams)}."
        raise LteamError(f"{source!r} is not a built-in team.{hint}")
    names = sorted(path.name for path in (BUILT_IN / source).iterdir() if path.is_file())
    try:
        if taken := [
            name for name in names if (folder / name).exists() or (folder / name).is_symlink()
        ]:
            raise LteamError(
                f"{folder.absolute()} already has {', '.join(taken)}, so nothing was written. "
                "Name a new folder: lteam init FOLDER"
            )
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.copyfile(BUILT_IN / source / name, folder / name)
    except OSError as error:
        raise LteamError(f"{folder} cannot be written: {error.strerror}.") from None
    team = shlex.quote(str(folder / FILE_NAME))
    say(f"Wrote {', '.join(names)}. Next:\n  lteam check {team}\n  lteam run {team}")

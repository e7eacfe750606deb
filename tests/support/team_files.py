"""Small teams, written to a folder for one test."""

from textwrap import dedent

import pytest

from lteam.deploy.teamfile.team import load_team
from lteam.protocol.errors import LteamError


def write_files(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        if dedent(text).lstrip("\n").startswith("#!"):
            path.chmod(0o755)


def write_team(folder, toml, files=None):
    write_files(folder, {"team.toml": toml, **(files or {})})
    return folder / "team.toml"


def make_team(folder, toml, files=None, only=None):
    return load_team(write_team(folder, toml, files), only=only)


def refusal(function, *arguments, **keywords):
    with pytest.raises(LteamError) as raised:
        function(*arguments, **keywords)
    return str(raised.value)

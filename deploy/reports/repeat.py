"""The command that repeats one call of a model."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from lteam.protocol.parameters import Value


def repeat_command(team_path: Path | str, agent: str, inputs: Mapping[str, Value]) -> str:
    settings = (word for name, value in inputs.items() for word in ("--set", f"{name}={value}"))
    return shlex.join(["lteam", "call", str(team_path), agent, *settings])

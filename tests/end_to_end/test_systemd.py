"""The systemd units. systemd itself only checks them; their commands are run here by hand."""

import re
import shutil
import sys
from pathlib import Path
from string import Template

import pytest
from frame_runs import QUICK
from hosts import split_frame
from real_processes import wait_until

UNITS = Path(__file__).parents[2] / "deploy/systemd"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="there is no systemd here")
def test_systemd_finds_nothing_wrong_with_the_units(shell):
    assert not shell.start("systemd-analyze", "verify", *UNITS.glob("*.service")).ends().err


def test_the_units_commands_make_a_cluster_that_stops_cleanly(shell, tmp_path):
    owner, guest = split_frame(tmp_path)

    def start(unit, name="", team=owner, folder="work"):
        (line,) = re.findall(
            r"^ExecStart=/usr/bin/env lteam (.*)", (UNITS / unit).read_text(), re.M
        )
        settings = {"LTEAM_TEAM": team, "LTEAM_DIR": folder, "LTEAM_LISTEN": "tcp://127.0.0.1:*"}
        settings["CREDENTIALS_DIRECTORY"] = tmp_path
        words = line.replace("%i", name).split()
        words = [Template(word).substitute(settings) for word in words]
        return shell.start(Path(sys.executable).with_name("lteam"), *words)

    board = start("lteam-blackboard.service")
    start("lteam-manager.service")
    agents = [start("lteam-agent@.service", "beam")]
    wait_until((tmp_path / "work/connection.json").exists)
    shell.lteam("invite", "post", "--dir", "work", "--out", "invitation").ends()
    agents.append(start("lteam-remote-agent@.service", "post", guest, "far"))
    shell.lteam("submit", "--dir", "work", *QUICK).ends()
    for service in (board, *agents):
        service.process.terminate()
        service.ends()

"""The protocol's page is enough to write an agent with nothing of ours."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from team_files import make_team

from lteam.deploy import Cluster

PAGE = Path(__file__).parents[2] / "docs" / "protocol.md"
TEAM = """
[parameters]
side = { range = [1, 9] }
[agents.tank]
model = "tank.py:tank"
outputs = ["area"]
limits.volume = { min = 27 }
[agents.coating]
remote = true
inputs = ["area", "coats"]
"""
TANK = "def tank(side): return {'cost': side, 'area': 6 * side**2, 'volume': side**3}"


def test_the_agent_printed_in_the_protocol_page_takes_part_in_a_design(tmp_path):
    code = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.S)[1]
    with Cluster(make_team(tmp_path, TEAM, {"tank.py": TANK}), tmp_path / "w") as cluster:
        agent = subprocess.Popen([sys.executable, "-c", code, cluster.workspace.connection])
        try:
            revised, negotiated = cluster.solve(), cluster.solve(without="revision")
        except BaseException:
            agent.kill()
            raise
    assert agent.wait(timeout=10) == 0
    assert revised.design == {"side": pytest.approx(3, rel=1e-3), "coats": 4}
    assert negotiated.solved


def test_such_an_agent_takes_lists_and_cases_by_their_plain_names(tmp_path):
    toml = """
        cases = { dry = { rain = 1 }, wet = { rain = 2 } }
        parameters.side = { range = [1, 9], count = 2 }
        parameters.area = { count = 2 }
        [agents.tank]
        model = "tank.py:tank"
        outputs = ["area"]
        limits.area = { min = [6, 24] }
        [agents.coating]
        remote = true
        inputs = ["area", "rain", "coats"]
    """
    tank = "def tank(side): return {'cost': sum(side), 'area': [6 * one**2 for one in side]}"
    code = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.S)[1]
    for old, new in {
        '["area", "coats"]': '["area[0]", "area[1]", "rain[dry]", "rain[wet]", "coats"]',
        "area, coats = point": "first, second, dry, wet, coats = point",
        "3.0 * area * coats": "(first + second) * coats",
        "2.6 * coats": "2.6 * coats / max(dry, wet)",
    }.items():
        code = code.replace(old, new)
    with Cluster(make_team(tmp_path, toml, {"tank.py": tank}), tmp_path / "w") as cluster:
        agent = subprocess.Popen([sys.executable, "-c", code, cluster.workspace.connection])
        try:
            result = cluster.solve(effort="quick", max_time=60)
        except BaseException:
            agent.kill()
            raise
    assert agent.wait(timeout=10) == 0
    assert result.design == {"side": pytest.approx([1, 2], rel=1e-3), "coats": 8}

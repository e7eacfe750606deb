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

"""The page on tasks is enough to write an agent that plays its own roles."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from msgspec import inspect
from team_files import make_team

from lteam.deploy import Cluster
from lteam.protocol.search.tasks import Finding, Task
from lteam.protocol.search.versions import TASKS
from lteam.protocol.wire.messages import Perform

PROTOCOL = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()
PAGE = PROTOCOL.partition("## Agents that play their own roles")[2]
TEAM = """
parameters.side = { range = [1, 9] }
parameters.shape = %s
[agents.tank]
model = "tank.py:tank"
outputs = ["area"]
limits.volume = { min = 27 }
[agents.coating]
remote = true
inputs = ["area", "coats"]
"""
# A finned tank is cheaper by itself, so only the coating's model can show that it is dearer.
TANK = """
def tank(side, shape):
    fins = {"plain": 0, "finned": 1}.get(shape, shape)
    return {"cost": side + 50 * (1 - fins), "area": (6 + fins) * side**2, "volume": side**3}
"""


@contextmanager
def team_with_the_printed_agent(folder, shape):
    code = re.search(r"```python\n(.*?)```", PAGE, re.S)[1]
    with Cluster(make_team(folder, TEAM % shape, {"tank.py": TANK}), folder / "w") as cluster:
        agent = subprocess.Popen([sys.executable, "-c", code, cluster.workspace.connection])
        try:
            yield cluster
        except BaseException:
            agent.kill()
            raise
    assert agent.wait(timeout=10) == 0


@pytest.mark.parametrize(
    ("shape", "best"),
    [
        ("{ range = [0, 1] }", pytest.approx(0, abs=1e-3)),
        ('{ choices = ["finned", "plain"] }', "plain"),
    ],
    ids=["quadratics", "tables"],
)
def test_the_printed_agent_leads_the_team_to_its_optimum(tmp_path, shape, best):
    with team_with_the_printed_agent(tmp_path, shape) as cluster:
        result = cluster.solve(effort="quick", max_time=60)
        fresh = {"without": "experience", "max_time": 60}
        cut_short = {most: cluster.solve(max_calls=most, **fresh) for most in (9, 25, 40)}
        excluding = cluster.solve(exclude={"coats": [4]}, **fresh)
    assert (result.stopped, result.warning) == ("converged", "")
    assert result.design == {"side": pytest.approx(3, rel=1e-3), "shape": best, "coats": 4}
    for most, one in cut_short.items():
        assert (one.stopped, one.warning) == ("max_calls", "")
        assert one.calls <= most
    assert "it cannot do restricted" in excluding.reason


def structures(kind, found):
    if isinstance(kind, inspect.StructType):
        if kind.cls in found:
            return found
        found[kind.cls] = kind
        within = [field.type for field in kind.fields]
    else:
        within = [*getattr(kind, "types", ()), *getattr(kind, "item_types", ())]
        within += [getattr(kind, it) for it in ("item_type", "value_type") if hasattr(kind, it)]
    for one in within:
        structures(one, found)
    return found


def test_the_pages_name_every_task_finding_and_field():
    prose = re.sub(r"```.*?```", "", PAGE, flags=re.S)
    quoted = " ".join(re.findall(r"`(.*?)`", prose, re.S))
    assert f"search: {TASKS} " in quoted
    for kind in structures(inspect.type_info(Task | Finding | Perform), {}).values():
        if ".search." in kind.cls.__module__ or kind.cls is Perform:
            names = [field.encode_name for field in kind.fields]
            if kind.array_like:
                assert f"[{', '.join(names)}" in quoted
            assert {*names, *filter(None, [kind.tag])} <= set(re.findall(r"\w+", quoted))

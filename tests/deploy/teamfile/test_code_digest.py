"""Which edits void what was learned of an agent."""

import pytest
from team_files import make_team

from lteam.orgmanager.guidance.team_view import TeamView

TEAM = """
goals.job.parameters.n = { range = [0, 9], default = 1 }
roles.worker.achieves = "job"
agents.ann.plays.worker = "crew.py:ann"
agents.bob.plays.worker = "crew.py:bob"
agents.cat.plays.worker = ["sh", "cat.sh", "data.txt"]
"""
FILES = {
    "crew.py": '''"""The crew."""
import math
import tools
from tools import saw

SHARED, UNITS = 1, "m"
LIMIT = 5
PLUGINS = []

def plugin(function):
    PLUGINS.append(function)

@plugin
def extra():
    return "extra"

def check(n):
    assert n < LIMIT  # or it breaks

def ann(n):
    """Works."""
    bob = SHARED
    check(n + bob)
    tools.hammer()

def bob(n):
    saw(math.sqrt(n) * SHARED, PLUGINS)

if __name__ == "__main__":
    ann(2)
''',
    "tools.py": "def hammer():\n    return 'bang'\n\ndef saw(*_):\n    return 'rasp'\n",
    "cat.sh": "exit 0\n",
    "data.txt": "old",
}


def voided(folder, files, old, new):
    scopes = []
    for edition in (files, {name: text.replace(old, new) for name, text in files.items()}):
        team = make_team(folder, TEAM, edition)
        scopes.append(
            TeamView.of(team.team_spec, [one.declaration for one in team.agents.values()])
        )
    assert any(old in text for text in files.values())
    return " ".join(name for name in team.agents if scopes[1].outdates(scopes[0], name, "job"))


@pytest.mark.parametrize(
    ("old", "new", "agents"),
    [
        ("# or it breaks", "# a better comment", ""),
        ('"""Works."""', '"""Works well."""', ""),
        ('    """Works."""\n', "", ""),
        ("The crew.", "Our crew.", ""),
        ("check(n + bob)", "check(\n\n        (n+bob),\n    )", ""),
        ("'bang'", '"bang"', ""),
        ("\n", "\r\n", "cat"),
        ("def ann(n):", "def ann(n: float) -> None:", ""),
        ("import math", "import os, math", ""),
        ("ann(2)", "ann(3)", ""),
        ("def bob(n):", "def dan(): ...\ndef bob(n):", ""),
        ("old", "new", ""),
        ("math.sqrt", "math.exp", "bob"),
        ("import math", "import cmath as math", "bob"),
        ("'rasp'", "'buzz'", "bob"),
        ('"extra"', '"more"', "bob"),
        ("LIMIT = 5", "LIMIT = 6", "ann"),
        ("LIMIT = 5", "LIMIT = 5.0", "ann"),
        ("n < LIMIT", "n <= LIMIT", "ann"),
        ("'bang'", "'thud'", "ann"),
        ("= 1,", "= 0,", "ann bob"),
        ("import math", "import math\nmath.pi = 3", "ann bob"),
        ("exit 0", "exit 1", "cat"),
    ],
)
def test_an_edit_voids_only_the_agents_that_run_it(tmp_path, old, new, agents):
    assert voided(tmp_path, FILES, old, new) == agents


@pytest.mark.parametrize("call", ["globals()['b' + 'ob'](n)", "getattr(tools, 's' + 'aw')()"])
def test_all_counts_that_code_may_reach_by_a_computed_name(tmp_path, call):
    files = FILES | {"crew.py": FILES["crew.py"].replace("tools.hammer()", call)}
    assert voided(tmp_path, files, "'rasp'", "'buzz'") == "ann bob"

"""Lists and cases on real processes."""

import csv
import json

import pytest
from commands import json_lines, lteam
from team_files import write_team

TEAM = r"""
rules = ["wall[0] >= wall[1]"]
[cases]
low = { load = 1 }
high = { load = 2 }
[parameters]
wall = { range = [1, 9], count = 2, unit = "mm" }
liner = { catalog = "liners.csv", optional = true, cost = "price" }
heat = { range = [0, 9], count = 2 }
[agents.shell]
model = "models.py:shell"
outputs = ["stress"]
units = { wall = "cm" }
replicas = 2
[agents.bath]
model = "models.py:bath"
outputs = ["heat"]
[agents.gauge]
command = ["./gauge", "{{stress}}"]
patterns.strain = { regex = 'strain (\S+)', all = true }
limits.strain = { max = 0.5 }
"""
FILES = {
    "liners.csv": "name,price\nL1,50\nL2,POA\nL3,60\n",
    "gauge": '#!/bin/sh\necho >> "$TALLY"\nfor one in $1; do echo "strain $one"; done\n',
    "models.py": """
        import os
        import numpy as np

        def count():
            with open(os.environ["TALLY"], "a") as tally:
                print(file=tally)

        def shell(wall, liner, load, heat):
            count()
            stress = (load + np.array(heat) * [0, 1]) / (10 * np.array(wall))
            return {"cost": 10 * sum(wall), "stress": np.r_[stress, 0.1]}

        def bath(stress):
            count()
            return {"heat": stress[:2]}
    """,
}


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """A folder with a finished run, and its line of JSON."""
    folder = tmp_path_factory.mktemp("products")
    write_team(folder, TEAM, FILES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TALLY", str(folder / "tally"))
        words = "run", ".", "--dir", "w", "--fix", "liner=none", "--target-cost", 10.01
        [line] = json_lines(lteam(*words, "--json", "--out", "out.csv", cwd=folder).stdout)
        yield folder, line, len((folder / "tally").read_text())


def test_lists_of_undeclared_length_pass_around_a_loop_in_each_case(solved):
    _, line, runs = solved
    assert line["design"] == {"wall": pytest.approx([5, 5], rel=0.002), "liner": None}
    assert line["outputs"]["stress"]["high"] == pytest.approx([0.4, 0.5, 0.1], rel=0.002)
    assert line["governing"] == {"gauge.strain": "high"}
    assert line["calls"] == runs


def test_a_table_has_a_column_for_each_element_and_case(solved):
    folder, line, _ = solved
    with (folder / "out.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert float(row["stress[low][2]"]) == 0.1
    assert (float(row["wall[1]"]), row["liner"]) == (line["design"]["wall"][1], "")


def test_a_resumed_run_knows_the_lengths_and_the_log_bears_it_out(solved):
    folder, line, _ = solved
    resumed = lteam("run", ".", "--dir", "w", "--resume", "--json", cwd=folder)
    assert json.loads(resumed.stdout) == line
    lteam("replay", "w", "--check", cwd=folder)


def test_an_explanation_names_the_worst_element_and_the_rows_left_out(solved):
    told = lteam("explain", "w", cwd=solved[0]).stdout
    assert "gauge.strain[high][1] (the worst of 6)" in told
    assert "Rows left out: liner 'L2', whose 'price' is 'POA'." in told


def test_check_and_call_take_lists(solved):
    assert "heat[high] = [" in lteam("check", ".", cwd=solved[0]).stdout
    words = "--set", "stress[low]=[0.1,0.7]", "--set", "stress[high]=[0.2,0.3]"
    told = lteam("call", ".", "gauge", *words, cwd=solved[0]).stdout
    assert "limit strain[low][1]: 0.7 against max 0.5, MISSED" in told

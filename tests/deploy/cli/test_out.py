"""The table of `--out` loses no cell."""

import csv

import pytest
from commands import lteam
from team_files import refusal, write_team

from lteam.deploy.reports.table_files import write_table


def test_a_list_has_its_columns_though_the_first_problem_never_called_the_model(tmp_path):
    toml = """
        rules = ["x >= need"]
        requirements.need = { range = [1, 9] }
        parameters.x = { choices = [2] }
        agents.a = { model = "m.py:f", outputs = ["both"] }
    """
    files = {"m.py": "def f(x, need): return dict(cost=x, both=[x, 3])", "p.csv": "need\n5\n1\n"}
    write_team(tmp_path, toml, files)
    lteam("run", ".", "--problems", "p.csv", "--out", "out.csv", cwd=tmp_path, status=1)
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [(row["status"], row["both[1]"]) for row in rows] == [
        ("not_found", ""),
        ("solved", "3.0"),
    ]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"text": "x" * 32_768, "after": 1}, "32,767 characters"),
        (dict.fromkeys(map(str, range(16_385)), 1), "16,384 columns"),
    ],
)
def test_what_a_workbook_cannot_hold_is_refused(tmp_path, row, said):
    assert said in refusal(write_table, tmp_path / "out.xlsx", list(row), [row])

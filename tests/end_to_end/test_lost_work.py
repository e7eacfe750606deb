"""Slips and faults that must cost no results, and give no stale ones."""

import csv
import resource
import subprocess

import pytest
from commands import LTEAM, json_lines, lteam
from team_files import refusal, write_team

from lteam.deploy import Cluster, load_team

TEAM = """
    requirements.load = { range = [1, 20], default = 5 }
    parameters.part = { catalog = "parts.csv" }
    agents.a = { model = "m.py:f", limits.bears.min = "load" }
"""
FILES = {
    "parts.csv": "name,size\nØ10,10\nØ25,25\nØ60,60\n",
    "strength": "1",
    "m.py": """
        STRENGTH = float(open("strength").read())
        def f(part):
            open("calls", "a").write(".")
            print(part["name"])
            return {"cost": part["size"], "bears": STRENGTH * part["size"]}
    """,
}


@pytest.fixture
def team(tmp_path):
    write_team(tmp_path, TEAM, FILES)
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_resume_with_nothing_to_resume_writes_nothing(team):
    lteam("run", ".", "--random", 2, "--dir", "w", "--out", "designs.csv", cwd=team)
    before = contents(team)
    for words, said in [
        (["--out", "designs.csv"], "no run to resume"),
        (["--out", "new.xlsx", "--random", 2], "no run to resume"),
        (["--out", "designs.csv", "--dir", "w", "--random", 3], "other problems"),
    ]:
        assert said in lteam("run", ".", "--resume", *words, cwd=team, status=2).stderr
    assert "no run to resume" in refusal(list, Cluster(load_team(team), team / "new").resume())
    assert contents(team) == before


@pytest.mark.parametrize("out", ["link.csv", "x" * 300 + ".xlsx"], ids=["link", "long name"])
def test_an_out_that_cannot_be_made_is_refused_before_any_call(team, out):
    (team / "link.csv").symlink_to("no/such/folder/d.csv")
    before = contents(team)
    refused = lteam("run", ".", "--out", out, cwd=team, status=2)
    assert refused.stderr.startswith(f"error: {out} cannot be written")
    assert contents(team) == before


def test_a_cluster_that_is_up_survives_a_full_disk_under_out_and_notices_edited_data(team):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    with Cluster(load_team(team), team / "w") as cluster:
        for out in ("d.xlsx", "d.csv"):
            words = [LTEAM, "submit", "--dir", "w", "--out", out]
            done = subprocess.run(words, cwd=team, capture_output=True, preexec_fn=fill_disk)
            said = f"error: {out} cannot be written: File too large.\n"
            assert (done.returncode, done.stderr.decode()) == (2, said)
        assert cluster.solve().solved
        (team / "strength").write_text("0.25")
        assert "strength has changed" in refusal(cluster.solve)


def test_resume_keeps_a_result_until_a_file_that_its_model_read_is_edited(team):
    def run(*words):
        (line,) = json_lines(lteam("run", ".", "--json", *words, cwd=team).stdout)
        return line["design"]["part"], (team / "calls").stat().st_size

    first = run()
    assert (first[0], run("--resume")) == ("Ø10", first)
    assert "no model is called to confirm" in lteam("run", ".", "--resume", cwd=team).stderr
    (team / "strength").write_text("0.25")
    assert run("--resume")[0] == "Ø25"


def test_commands_work_in_an_ascii_locale(team, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    (team / "orders.csv").write_text("id,load\nZürich,20\n", encoding="utf-8")
    for words in (
        ["run", ".", "--problems", "orders.csv", "--out", "d.csv"],
        ["replay", "--story", "best"],
        ["explain"],
    ):
        assert "Ø25" in lteam(*words, cwd=team).stdout
    (row,) = csv.DictReader((team / "d.csv").read_text("utf-8").splitlines())
    assert (row["id"], row["part"], row["stopped"]) == ("Zürich", "Ø25", "converged")
    assert "Ø25" in lteam("call", ".", "a", "--set", "part=Ø25", cwd=team).stderr
    lteam("report", cwd=team)
    write_team(team, f'name = "wärme"\n{TEAM}')
    assert "needs a UTF-8 locale" in lteam("run", ".", cwd=team, status=2).stderr

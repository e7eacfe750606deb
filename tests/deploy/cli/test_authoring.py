"""The commands for writing a team."""

import json
import shlex

import pytest
from click.testing import CliRunner
from memory_team import MemoryTeam
from team_files import refusal, write_team

from lteam.deploy.cli.check.commands import call, check
from lteam.deploy.cli.init import init
from lteam.deploy.cli.schema import schema
from lteam.deploy.reports.text.escaping import plain
from lteam.deploy.teamfile.problem.requirements import read_problems
from lteam.deploy.teamfile.team import load_team


def invoke(command, *words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False)


def test_the_starter_passes_its_check_and_solves_its_orders(tmp_path):
    invoke(init, tmp_path / "new")
    assert "is ready to run" in invoke(check, tmp_path / "new").stdout
    team = load_team(tmp_path / "new")
    for _, requirements in read_problems(tmp_path / "new" / "orders.csv", team.team_spec):
        assert MemoryTeam(team).solve(requirements).ending.status == "solved"


def test_init_copies_a_built_in_team_and_never_overwrites(tmp_path, monkeypatch):
    (tmp_path / "pump.py").write_text("mine")
    assert "already has pump.py" in refusal(invoke, init, tmp_path, "--from", "steam-condenser")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("pump.py", "mine")]
    original = load_team("steam-condenser")
    monkeypatch.chdir(tmp_path)
    invoke(init, "steam-condenser")
    assert load_team(tmp_path / "steam-condenser").team_spec == original.team_spec


@pytest.fixture
def failing(tmp_path):
    toml = """
        [parameters]
        x = { range = [0.1, 0.2] }
        part = { catalog = "c.csv" }
        [agents.a]
        model = "m.py:f"
        limits.x = { max = 0.11 }
    """
    model = """
        def f(x, part):
            print("\\x1b[2Jworking")
            if x > 0.15: raise ValueError(f"{x!r} {part['id']}")
            return {"cost": part["price"]}
    """
    return write_team(tmp_path / "my team", toml, {"m.py": model, "c.csv": "id,price\n=1; 'b',4"})


def test_check_gives_a_command_that_repeats_a_failed_call_exactly(failing):
    told = refusal(invoke, check, failing)
    error = "ValueError: 0.15000000000000002 =1; 'b' (m.py, line 3)"
    assert error in told
    repeated = invoke(call, *shlex.split(told.split("Repeat it: lteam call")[1]))
    assert repeated.exit_code == 1
    assert all(text in repeated.stderr for text in (error, "Traceback", r"\x1b[2Jworking"))


def test_call_shows_results_and_limits_and_names_what_is_missing(failing):
    shown = invoke(call, failing, "a", "--set", "x=0.12", "--set", "part==1; 'b'").stdout
    assert shown == "cost = 4\nlimit x: 0.12 against max 0.11, MISSED\n"
    told = refusal(invoke, call, failing, "a", "--set", "prat=1")
    assert "Did you mean 'part'?" in told
    assert "--set x=..." in told


def test_the_schema_describes_agents_and_forbids_unknown_keys():
    agent = json.loads(invoke(schema).stdout)["$defs"]["AgentTable"]
    assert "model" in agent["properties"]
    assert agent["additionalProperties"] is False


def test_plain_text_cannot_steer_a_terminal():
    assert plain("é\x1b[0m\r\x9b\u202e\r\n") == "é\\x1b[0m\\r\\x9b\\u202e\n"

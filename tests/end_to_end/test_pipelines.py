"""Goal teams that do real work, on real processes."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import json_lines, lteam
from team_files import make_team, write_team

from lteam.deploy.api.cluster import Cluster
from lteam.protocol.errors import LteamError

PIPELINE = """
requirements.source = { text = true }

[goals]
job.all = ["copy", "count", "publish"]
copy = { outputs = "path", parameters.to = { text = true }, instances = [{to="a b"}, {to="c"}] }
count = { after = "copy", outputs = ["words"] }
publish = { after = "count", outputs = "summary" }

[roles]
copier.achieves = "copy"
counter.achieves = "count"
publisher.achieves = "publish"

[agents.clerk]
plays.copier = "crew.py:copy"

[agents.wc]
plays.counter = { command = ["wc", "-w", "{{path}}"], patterns.words = '(\\d+) total' }

[agents.press]
plays.publisher = "crew.py:publish"
"""
CREW = """
import os, time
from pathlib import Path

def copy(source, to):
    with open("copies", "a") as log:
        log.write(to + "\\n")
    Path(to).write_text(Path(source).read_text())
    return {"path": Path(to), "cost": 0.25}

def publish(words, **rest):
    while os.path.exists("hold"):
        time.sleep(0.02)
    return {"summary": {"words": words, "first": Path(rest["path"][0]).read_text()}}
"""
FILES = {"crew.py": CREW, "007": "one two", "$(x); y": "three"}


def test_paths_and_outputs_pass_through_functions_and_programs_and_a_resume_repeats_nothing(
    tmp_path,
):
    write_team(tmp_path, PIPELINE, FILES | {"orders.csv": "id,source\n1,007\n2,$(x); y\n"})
    words = ["run", ".", "--problems", "orders.csv", "--json", "--out", "out.csv"]
    cut = json_lines(
        lteam(*words, "--max-calls", 2, "--concurrency", 1, cwd=tmp_path, status=1).stdout
    )
    assert [line["outputs"] for line in cut] == [{"path": ["a b", "c"]}] * 2

    (tmp_path / "crew.py").write_text(f"# A comment.\n{CREW}")
    lines = json_lines(lteam(*words, "--resume", "--max-calls", 9, cwd=tmp_path).stdout)
    assert sorted((tmp_path / "copies").read_text().splitlines()) == ["a b", "a b", "c", "c"]
    summary = {"words": 2, "first": "three"}
    assert lines[1]["outputs"] == {"path": ["a b", "c"], "words": 2, "summary": summary}
    assert [(one["requirements"]["source"], one["cost"], one["calls"]) for one in lines] == [
        ("007", 0.5, 4),
        ("$(x); y", 0.5, 4),
    ]
    with (tmp_path / "out.csv").open() as file:
        assert json.loads(list(csv.DictReader(file))[1]["summary"]) == summary
    lteam("replay", "--check", cwd=tmp_path)


def test_a_failed_pipeline_goes_on_from_the_goal_that_was_mended(tmp_path):
    buggy = CREW.replace('    return {"summary"', '    assert words > 2\n    return {"summary"')
    orders = "id,source\n1,007\n2,$(x); y\n"
    write_team(tmp_path, PIPELINE, FILES | {"crew.py": buggy, "orders.csv": orders})

    def run(*words, status=0):
        done = lteam(
            "run", ".", "--problems", "orders.csv", "--json", *words, cwd=tmp_path, status=status
        )
        copies = len((tmp_path / "copies").read_text().splitlines())
        return [line["outputs"].get("words") for line in json_lines(done.stdout)], copies

    assert run(status=1) == ([4, 2], 4)
    # The first was solved by the edited agent, so it is done again. The second only failed there.
    (tmp_path / "crew.py").write_text(CREW)
    assert run("--resume") == ([4, 2], 6)
    lteam("replay", "--check", cwd=tmp_path)


def test_status_shows_the_assignment_in_flight_and_a_role_may_read_a_file_that_changes(tmp_path):
    team = make_team(tmp_path, PIPELINE, FILES)
    with Cluster(team, tmp_path / "w") as cluster:
        assert cluster.solve(source=tmp_path / "007").outputs["summary"]["first"] == "one two"
        (tmp_path / "hold").touch()
        results = cluster.stream(cluster.problems([{"source": "$(x); y"}]))
        with ThreadPoolExecutor() as pool:
            result = pool.submit(next, results)
            try:
                flying = []
                while [one["goal"] for one in flying] != ["publish"] and not result.done():
                    now = json.loads(lteam("status", "--dir", "w", "--json", cwd=tmp_path).stdout)
                    flying = [job for one in now["problems"] for job in one["assignments"]]
                said = lteam("status", "--dir", "w", cwd=tmp_path).stdout
            finally:
                (tmp_path / "hold").unlink()
    assert result.result().outputs["summary"]["first"] == "three"
    assert "press as publisher has had publish (source = $(x); y) for" in said
    (clerk,) = (member for member in now["members"] if member["name"] == "clerk")
    assert clerk["calls"] == 4 and clerk["seconds"] > 0


def test_a_program_reads_json_and_prints_its_outputs_events_and_cost(tmp_path):
    toml = """
        goals.job.all = ["look", "lift"]
        goals.look = { outputs = "seen", raises = "box" }
        requirements.open = { choices = [true, false], default = true }
        goals.lift = { triggered_by = "box", parameters.label.text = true, attempts = 1 }
        roles = { looker.achieves = "look", lifter.achieves = "lift" }
        agents.eye.plays.looker = ["sh", "look.sh"]
        agents.arm.plays.lifter = ["test", "{{label}}", "=", "light"]
    """
    events = '[{"event": "box", "label": "heavy"}]'
    script = f"""echo looking; printf '{{"seen": %s, "cost": 2, "events": {events}}}' "$(cat)" """
    with Cluster(make_team(tmp_path, toml, {"look.sh": script}), tmp_path / "w") as cluster:
        result = cluster.solve()
    assert result.outputs["seen"].items() >= {"open": True, "goal": "look"}.items()
    assert result.cost == 2 and "lift(label='heavy'" in result.reason
    assert "test exited" in result.ending.faults["arm"].error


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('after = "copy", ', "", "must come `after` 'copy'"),
        ("requirements", 'minimize = "time"\nrequirements', '"seconds" or "cost"'),
        ("source = { text = true", "source = { range = [1, 2], text = true", "takes only a"),
        ('{to="c"}', "{to=3}", "must be text, not 3"),
        ('"crew.py:copy"', '"./copy {{to}}"', "or a program and its arguments"),
    ],
)
def test_a_mistake_in_a_pipeline_is_named_when_the_file_is_read(tmp_path, old, new, said):
    with pytest.raises(LteamError, match=said):
        make_team(tmp_path, PIPELINE.replace(old, new), FILES)

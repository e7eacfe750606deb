"""A model's key: what it covers, what it leaves out, and when an edit is noticed."""

import shutil
import time

import pytest
from team_files import make_team, refusal, write_files

from lteam.agents.models.file_dependencies import (
    Dependencies,
    export_manifests,
    files_read,
    import_manifests,
)
from lteam.agents.models.pool import ModelPool
from lteam.agents.models.worker.file_audit import CLOCK_TICK, READ
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.workspace import Workspace

TEAM = """
[parameters]
x = { range = [0, 10] }
[agents.a]
"""
FUNCTION = TEAM + 'model = "m.py:f"\n'


def use(spec, workspace, *xs):
    """Start an agent's model and call it. Return its key."""
    dependencies = Dependencies(spec, workspace)
    with ModelPool(spec, workspace.output_of("a"), dependencies=dependencies) as pool:
        calls = [call for _, call in filter(None, pool.run([(x,) for x in xs]))]
    assert [call.error for call in calls if call.point != (0,)] == [""] * sum(map(bool, xs))
    return dependencies.declaration.key


def key(spec, workspace):
    return Dependencies(spec, workspace).declaration.key


def let_files_age():
    """A file that changed within a tick of a call's start counts as that call's own output."""
    time.sleep(2 * CLOCK_TICK)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "w").create()


def test_a_key_follows_the_code_and_leaves_out_limits_roles_ranges_and_catalogues(tmp_path):
    toml = """
        [parameters]
        x = { range = [0, 10] }
        row = { catalog = "c.csv" }
        [agents.a]
        model = "m.py:f"
        limits.s = { min = 1 }
    """
    files = {"c.csv": "id,p\nA,1", "m.py": "import n\ndef f(x, row): ...\ng = f", "n.py": ""}

    def own(toml, edits=None):
        return make_team(tmp_path, toml, files | (edits or {})).agents["a"].declaration

    first = own(toml)
    same = [
        own(toml.replace("min = 1", "max = 2")),
        own(toml.replace("limits.s", "limits.t")),
        own(toml.replace("[0, 10]", "[1, 5]")),
        own(toml + 'roles = ["extend"]'),
        own(toml, {"c.csv": "id,p\nA,2\nB,3"}),
    ]
    other = [own(toml, {"n.py": "k = 1"}), own(toml.replace(":f", ":g")), own(toml + "cost = 1")]
    assert {one.key for one in same} == {first.key}
    assert len({one.key for one in [first, *other]}) == 4
    assert first.fingerprint not in {one.fingerprint for one in same + other}


def test_an_unchanged_model_keeps_the_fingerprint_that_old_workspaces_know_it_by(tmp_path):
    toml = FUNCTION + 'limits.s = { min = 1 }\n[agents.b]\ncommand = "cat t"\ntemplate = "t"'
    team = make_team(tmp_path, toml, {"m.py": "def f(x): ...", "t": "{{x}}"})
    assert [spec.declaration.fingerprint for spec in team.agents.values()] == [
        "f55ea67be11b04b5",
        "a86ff07ca3ab2992",
    ]
    assert (
        load_team("conference").agents["specialized"].declaration.fingerprint == "da74a48c96248027"
    )


@pytest.mark.parametrize(
    ("table", "edit", "keeps"),
    [
        ("", {"m.py": "import n  # helpers\n\n\ndef f(x):\n    return (1)", "n.py": "# k"}, True),
        ("", {"m.py": "import n\ndef f(x): return 1.0"}, False),
        ("", {"n.py": "k = 1"}, False),
        ('files = "n.py"', {"n.py": "# read as data"}, False),
    ],
)
def test_comments_and_layout_keep_a_functions_key(tmp_path, workspace, table, edit, keeps):
    files = {"m.py": "import n\ndef f(x): return 1", "n.py": ""}
    first = make_team(tmp_path, FUNCTION + table, files).agents["a"]
    assert key(first, workspace) == first.declaration.key  # as in older workspaces
    edited = make_team(tmp_path, FUNCTION + table, files | edit).agents["a"]
    other = Workspace(tmp_path / "other").create()
    import_manifests(other, export_manifests(workspace))
    assert (key(edited, workspace) == first.declaration.key) == keeps
    assert key(edited, other) == key(edited, workspace)


IMPORTS = "import sys; sys.path.append('../lib'); import k\ndef f(x): return {'cost': k.K}"


@pytest.mark.parametrize(
    ("table", "model", "data"),
    [
        ("", "K = open('k.py').read()\ndef f(x): return {'cost': len(K)}", "k.py"),
        ("", "def f(x): return {'cost': len(open('k.py').read()) if x > 1 else 0}", "k.py"),
        ("", IMPORTS, "../lib/k.py"),
        ("", "import os\ndef f(x): return {'cost': os.system('cat k.py')}", "k.py"),
        ('command = ["sh", "m.py", "--data={}/k.py"]', """echo '{"cost": 1}'""", "k.py"),
        ('command = "solver"', "", "../bin/solver"),
    ],
    ids=["at load", "in some calls", "import", "by a program", "argument", "on the path"],
)
def test_editing_a_file_that_a_model_reads_changes_its_key_until_that_is_undone(
    tmp_path, workspace, monkeypatch, table, model, data
):
    folder = tmp_path / "team"
    text = """#!/bin/sh\necho '{"cost": 1}'\n""" if "solver" in data else "K = 1\n"
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    toml = f'{TEAM}{table.format(folder)}\ninputs = ["x"]' if table else FUNCTION
    spec = make_team(folder, toml, {"m.py": model, data: text}).agents["a"]
    let_files_age()
    use(spec, Workspace(tmp_path / "other"), 1)  # so that an import finds a compiled module
    first = use(spec, workspace, 1, 2)
    assert key(spec, workspace) == first
    write_files(folder, {data: text + "# edited"})
    second = use(spec, workspace, 1, 2)
    assert key(spec, workspace) == second != first
    write_files(folder, {data: text})
    assert key(spec, workspace) == first


def test_a_file_that_was_looked_for_and_now_exists_changes_the_key(tmp_path, workspace):
    model = "def f(x):\n  try: return {'cost': len(open('k').read())}\n  except OSError: return {}"
    spec = make_team(tmp_path, FUNCTION + "cost = 0", {"m.py": model}).agents["a"]
    first = use(spec, workspace, 1)
    (tmp_path / "k").write_text("new")
    assert key(spec, workspace) != first


def test_libraries_and_the_files_that_a_model_writes_are_left_out(tmp_path, workspace):
    model = """
        import os, sqlite3, subprocess, numpy, psutil
        def f(x):
            psutil.virtual_memory(), open(os.devnull).read()
            count = open("count").read()
            open("count", "w").write(count + ".")
            open("swapped").read()
            open(f"draft{x}", "w").write(str(x))
            os.replace(f"draft{x}", "swapped")
            with sqlite3.connect(f"db{x}") as written_in_c:
                written_in_c.execute("create table t (x)")
            open(f"db{x}", "rb").read()
            if x:  # the first call finds what an earlier run left
                subprocess.run(["/bin/sh", "solve", str(x)])
            return {"cost": len(open("result").read())}
    """
    files = dict.fromkeys(["count", "swapped", "result"], "")
    files |= {"m.py": model, "solve": "echo $1 > result"}
    spec = make_team(tmp_path, FUNCTION + "replicas = 2", files).agents["a"]
    let_files_age()
    first = use(spec, workspace, *range(8))
    read = files_read(workspace, [spec.declaration])
    assert read.keys() == {"/bin/sh", str(tmp_path / "solve")}
    assert key(spec, workspace) == first


def test_an_edit_between_two_calls_stops_the_agent_before_the_second_counts(tmp_path):
    files = {"m.py": "def f(x): return {'cost': float(open('k').read())}", "k": "1"}
    spec = make_team(tmp_path, FUNCTION, files).agents["a"]
    let_files_age()
    with ModelPool(spec, tmp_path / "output") as pool:
        list(pool.run([(1,)]))
        (tmp_path / "k").write_text("22")
        assert f"{tmp_path / 'k'} was edited" in refusal(next, filter(None, pool.run([(2,)])))


@pytest.fixture
def noted(tmp_path, workspace):
    """An agent whose model is known to read the file `k`."""
    spec = make_team(tmp_path / "a", FUNCTION, {"m.py": "def f(x): ...", "k": "1"}).agents["a"]
    dependencies = Dependencies(spec, workspace)
    dependencies.note(str(tmp_path / "a/k"), READ)
    dependencies.settle()
    return spec


def test_a_copy_of_a_team_is_judged_by_its_own_files(tmp_path, workspace, noted):
    copy = load_team(shutil.copytree(tmp_path / "a", tmp_path / "b")).agents["a"]
    assert key(copy, workspace) == key(noted, workspace)
    (tmp_path / "b/k").write_text("2")
    assert key(copy, workspace) != key(noted, workspace)


def test_manifests_travel_with_calls_to_another_workspace(tmp_path, workspace, noted):
    home = Workspace(tmp_path / "home").create()
    import_manifests(home, export_manifests(workspace))
    (tmp_path / "a/k").write_text("2")
    assert key(noted, home) == key(noted, workspace) != noted.declaration.key


def test_a_damaged_manifest_costs_the_calls_under_its_key_and_no_more(workspace, noted):
    (workspace.manifests / "a" / f"{noted.declaration.key}.json").write_text("[")
    assert key(noted, workspace) == key(noted, workspace) != noted.declaration.key

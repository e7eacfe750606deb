"""Models that misbehave, in real worker processes."""

import os
import py_compile
import signal
import socket
import subprocess
import sys
import time

import pytest
from inline_model import inline_model
from msgspec.structs import replace
from team_files import make_team, refusal

from lteam.agents.call_history import TIMED_OUT
from lteam.agents.models.pool import ModelPool
from lteam.agents.models.worker.guard import OUTPUT_CAP
from lteam.protocol.errors import LteamError
from lteam.protocol.goals.assignments import Play
from lteam.protocol.problem.declarations import TRIES

TEAM = """
[parameters]
x = {{ range = [0, 1000] }}
[agents.a]
{table}
"""


def agent(folder, table="", files=None, model=None):
    files = dict(files or {})
    if model is not None:
        table, files["m.py"] = f'model = "m.py:f"\n{table}', model
    return make_team(folder, TEAM.format(table=table), files).agents["a"]


def run(pool, *xs):
    finished = dict(filter(None, pool.run([(x,) for x in xs])))
    return [finished[index] for index in range(len(xs))]


def calls(folder, spec, *xs):
    with ModelPool(spec, folder / "output") as pool:
        return run(pool, *xs)


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return bool(state.strip()) and not state.strip().startswith(b"Z")


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ("{'cost': np.float32(1.5), 'y': np.int64(2)}", (1.5, 2.0)),
        ("{'cost': np.array([1.5]), 'y': np.bool_(True)}", (1.5, 1.0)),
        ("{'cost': np.array(-3), 'y': [[2]], 'unused': float('nan')}", (-3.0, 2.0)),
        ("{'cost': 1e308, 'y': 1e308}", (1e308, 1e308)),
        ("{'cost': float('nan'), 'y': 1}", "result 'cost' is nan"),
        ("{'cost': -np.inf, 'y': 1}", "result 'cost' is -inf"),
        ("{'cost': np.ones(3), 'y': 1}", "result 'cost' has 3 elements"),
        ("{'cost': 1, 'y': np.arange(4).reshape(2, 2)}", (1, 0, 1, 2, 3)),
        ("{'cost': 1, 'y': [1, np.nan]}", "result 'y[1]' is nan"),
        ("{'cost': 1, 'y': []}", "result 'y' has 0 elements"),
        ("{'cost': 1, 'y': '2'}", "result 'y' is '2', not a number"),
        ("{'cost': 1, 'y': None}", "result 'y' is None, not a number"),
        ("{'cost': np.complex128(1j), 'y': 1}", "not a number"),
        ("{'csot': 1, 'y': 1}", "no 'cost'. Did you mean 'csot'?"),
        ("{'cost': 1, 'Y': 1}", "no 'y'. Did you mean 'Y'?"),
        ("{'y': 1}", "`cost = 0`"),
        ("None", "it returned None, not a dict"),
        ("1 / 0", "ZeroDivisionError: division by zero (m.py, line 2)"),
    ],
)
def test_results_are_finite_numbers_or_a_named_error(tmp_path, result, outcome):
    spec = agent(
        tmp_path, 'outputs = ["y"]', model=f"import numpy as np\ndef f(x): return {result}"
    )
    call = inline_model(spec)((1.0,))
    if isinstance(outcome, str):
        assert (call.ok, call.failures) == (False, 1)
        assert outcome in call.error
    else:
        assert (call.cost, *call.outputs) == outcome
        assert {type(number) for number in (call.cost, *call.outputs)} == {float}


def test_no_call_sees_a_change_that_another_made_to_its_row(tmp_path):
    toml = '[parameters]\nx = { catalog = "c.csv" }\n[agents.a]\nmodel = "m.py:f"'
    model = "def f(x):\n  x['price'] += 1\n  return {'cost': x['price']}"
    spec = make_team(tmp_path, toml, {"c.csv": "id,Price\nA,5", "m.py": model}).agents["a"]
    assert [call.cost for call in calls(tmp_path, spec, "A", "A")] == [6, 6]


def test_each_misdeed_fails_its_own_point_and_no_other(tmp_path):
    model = """
        import ctypes, os, sys
        def f(x):
            print("[1.0]")
            os.write(1, b"raw\\n")
            if x == 2: sys.exit(3)
            if x == 4: ctypes.string_at(0)
            if x == 6: os._exit(0)
            if x == 8: input()
            if x == 10: raise ValueError("\\udc80" + "long" * 10**6)
            if x == 11 and not os.fork(): sys.exit()
            return {"cost": x}
    """
    found = calls(tmp_path, agent(tmp_path, model=model), *range(13))
    errors = {call.point[0]: call.error for call in found if not call.ok}
    assert [call.cost for call in found if call.ok] == [0, 1, 3, 5, 7, 9, 11, 12]
    assert "SystemExit: 3" in errors[2]
    assert f"signal {signal.SIGSEGV:d}" in errors[4]
    assert "exited with status 0" in errors[6]
    assert "EOFError" in errors[8]
    assert len(errors[10]) < 500


SPAWNS = """
    import os, subprocess
    def f(x):
        if x == 1:
            child = subprocess.Popen(["sleep", "600"], start_new_session=True)
            with open("draft", "w") as file:
                file.write(f"{os.getppid()} {os.getpid()} {child.pid}")
            os.rename("draft", "pids")
            child.wait()
        return {"cost": x}
"""


def test_a_hang_is_ended_at_its_timeout_with_its_children(tmp_path):
    model = SPAWNS.replace("child.wait()", "sum(range(10**15))")  # deaf to SIGTERM
    found = calls(tmp_path, agent(tmp_path, "timeout = 0.5", model=model), 0, 1, 2)
    assert [call.cost for call in found] == [0, None, 2]
    assert found[1].error.startswith(TIMED_OUT)
    assert not any(map(alive, (tmp_path / "pids").read_text().split()))


def test_workers_and_their_children_die_with_an_agent_that_is_killed_in_a_call(tmp_path):
    agent(tmp_path, model=SPAWNS)
    script = (
        "from pathlib import Path; from lteam.agents.models.pool import ModelPool;"
        "from lteam.deploy.teamfile.team import load_team;"
        "list(ModelPool(load_team('team.toml').agents['a'], Path('output')).run([(1,)]))"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as owner:
        try:
            wait_for((tmp_path / "pids").exists)
            pids = (tmp_path / "pids").read_text().split()
            assert all(map(alive, pids))
        finally:
            owner.kill()
    wait_for(lambda: not any(map(alive, pids)))


def test_an_abandoned_batch_ends_its_worker_and_leaves_the_pool_usable(tmp_path):
    with ModelPool(agent(tmp_path, model=SPAWNS), tmp_path / "output") as pool:
        batch = pool.run([(0,), (1,), (2,)])
        assert next(filter(None, batch))[0] == 0  # it comes back while the next still runs
        while not (tmp_path / "pids").exists():
            assert next(batch) is None
        assert run(pool, 5)[0].cost == 5
        assert not any(map(alive, (tmp_path / "pids").read_text().split()))
        later = pool.run([(6,), (7,)])
        first = next(filter(None, later))
        batch.close()
        assert [call.cost for _, call in filter(None, [first, *later])] == [6, 7]


def test_a_worker_killed_while_idle_costs_no_call(tmp_path):
    model = "import os\ndef f(x): return {'cost': os.getpid(), 'guard': os.getppid()}"
    with ModelPool(agent(tmp_path, 'outputs = ["guard"]', model=model), tmp_path / "o") as pool:
        before = run(pool, 0)[0]
        os.kill(int(before.cost), signal.SIGKILL)
        wait_for(lambda: not alive(int(before.outputs[0])))
        assert run(pool, 0)[0].cost not in (None, before.cost)


@pytest.mark.parametrize("generations", [1, 2], ids=["guard", "fork_server"])
def test_a_model_that_kills_what_started_it_costs_one_call(tmp_path, generations):
    model = f"""
        import os, psutil
        def f(x):
            if x:
                psutil.Process().parents()[{generations} - 1].kill()
                os._exit(3)
            return {{"cost": x}}
    """
    found = calls(tmp_path, agent(tmp_path, model=model), 0, 1, 0, 1, 0)
    assert [call.ok for call in found] == [True, False, True, False, True]


def test_a_default_timeout_on_sockets_does_not_reach_workers(tmp_path):
    socket.setdefaulttimeout(0.001)
    try:
        spec = agent(tmp_path, model="import time\ndef f(x): time.sleep(0.3); return {'cost': x}")
        assert calls(tmp_path, spec, 4)[0].cost == 4
    finally:
        socket.setdefaulttimeout(None)


def test_a_python_that_cannot_run_is_an_error(tmp_path):
    spec = agent(tmp_path, 'python = "false"', model="def f(x): return {'cost': x}")
    with ModelPool(spec, tmp_path / "o") as pool, pytest.raises(LteamError, match="false ended"):
        pool.ready()


def test_replicas_work_at_the_same_time(tmp_path):
    model = """
        import glob, os, time
        def f(x):
            open(f"{x}.began", "w").close()
            while len(glob.glob("*.began")) < 3: time.sleep(0.01)
            return {"cost": os.getpid()}
    """
    found = calls(tmp_path, agent(tmp_path, "replicas = 3\ntimeout = 20", model=model), 1, 2, 3)
    assert len({call.cost for call in found if call.ok}) == 3


def test_a_batch_and_a_catalogue_larger_than_a_pipe_give_what_the_model_gives_inline(tmp_path):
    toml = '[parameters]\nx = { catalog = "c.csv" }\n[agents.a]\nmodel = "m.py:f"\nreplicas = 2'
    rows = "".join(f"a-long-name-{n},{n}\n" for n in range(10_000))
    files = {"c.csv": f"id,price\n{rows}", "m.py": "def f(x): return {'cost': 1 / x['price']}"}
    spec = make_team(tmp_path, toml, files).agents["a"]
    names, inline = list(spec.catalogs["x"]), inline_model(spec)
    timeless = [replace(call, seconds=0.0) for call in calls(tmp_path, spec, *names)]
    assert timeless == [inline((name,)) for name in names]


def test_a_call_keeps_its_time_and_the_numbers_that_nothing_names(tmp_path):
    results = "{'cost': 1, 'wärme': x, 'odd': float('nan'), 'huge': 10**400, 'text': 'a', 3: 4}"
    (call,) = calls(tmp_path, agent(tmp_path, model=f"def f(x): return {results}"), 2.5)
    assert (call.ok, call.others) == (True, (("wärme", 2.5),))
    assert call.seconds > 0


def test_output_is_capped_and_keeps_the_latest(tmp_path):
    model = "def f(x):\n  print('é' * 200_000, x)\n  return {'cost': 1}"
    calls(tmp_path, agent(tmp_path, model=model), *range(8))
    printed = (tmp_path / "output").read_bytes()
    assert len(printed) <= OUTPUT_CAP
    assert printed.endswith(b" 7\n")


def test_a_model_that_cannot_load_is_named_with_its_file_and_error(tmp_path):
    spec = agent(tmp_path, model="import no_such_library\ndef f(x): ...")
    with ModelPool(spec, tmp_path / "output") as pool:
        error = refusal(pool.ready)
        assert all(word in error for word in ("'a'", "m.py", "no_such_library"))
        assert ["no_such_library" in call.error for call in run(pool, 1, 2)] == [True, True]


def test_files_beside_a_model_are_imported_fresh_and_shadow_only_if_it_imports_them(tmp_path):
    files = {
        "agents.py": "N = 1",
        "protocol/__init__.py": "from .inner import N",
        "protocol/inner.py": "N = 10",
        "platform.py": "raise ValueError('another agent of this team')",
    }
    model = """
        import uuid, agents
        def f(x):
            import protocol
            return {"cost": agents.N + protocol.N}
    """
    before = agent(tmp_path, files=files, model=model)
    for name, text in {"agents.py": "N = 2", "protocol/inner.py": "N = 20"}.items():
        py_compile.compile(tmp_path / name)
        times = (tmp_path / name).stat()
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, ns=(times.st_atime_ns, times.st_mtime_ns))
    after = agent(tmp_path, model=model)
    assert calls(tmp_path, after, 0)[0].cost == 22
    assert after.declaration.fingerprint != before.declaration.fingerprint


def test_a_model_runs_in_an_environment_that_has_nothing_of_ours(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    model = """
        import functools, importlib.util
        def g(scale, x): return {"cost": scale * x + bool(importlib.util.find_spec("msgspec"))}
        f = functools.partial(g, 2)
    """
    assert calls(tmp_path, agent(tmp_path, 'python = "env"', model=model), 4)[0].cost == 8


def test_a_program_gets_json_in_a_fresh_folder_and_its_failures_are_named(tmp_path):
    script = """
        #!/bin/sh
        test -e old && exit 9
        touch old
        case $(cat) in
          *1*) echo "no licence" >&2; exit 3 ;;
          *2*) ;;
          *3*) sleep 600 & echo $! > "$1"; wait ;;
          *4*) sleep 600 & echo 'step 1'; printf '{\\n "cost": 4\\n}\\ndone\\n' ;;
          *) echo '{"cost": 5}' ;;
        esac
    """
    table = f'command = ["./sim", "{tmp_path}/pid"]\ninputs = ["x"]\ntimeout = 1'
    found = calls(tmp_path, agent(tmp_path, table, {"sim": script}), 5, 1, 2, 3, 4, 5)
    assert [call.cost for call in found] == [5, None, None, None, 4, 5]
    assert found[1].error == "sim exited with status 3: no licence"
    assert "printed nothing" in found[2].error
    assert found[3].error.startswith(TIMED_OUT)
    assert not alive((tmp_path / "pid").read_text().strip())
    assert "no licence" in (tmp_path / "output").read_text()


def test_a_program_reads_a_template_and_its_results_are_found_by_patterns(tmp_path):
    toml = r"""
        [parameters]
        x = { range = [0, 10] }
        part = { catalog = "parts.csv" }
        [agents.a]
        command = "sh sim.sh deck.in {{part}}"
        template = "deck.in"
        outputs = ["y"]
        patterns.cost = 'COST +(\S+)'
        patterns.y = { file = "deck.out", regex = '^Y=(.*)$' }
    """
    files = {
        "parts.csv": "id,price\n$(touch x); *,12",
        "deck.in": "Y={{ x:.2f }}D+01\nCOST 1\nCOST {{part.price}}\n",
        "sim.sh": 'test "$2" = \'$(touch x); *\' && cat "$1"\ngrep -q Y=0 "$1" || cp "$1" deck.out',
        "deck.out": "Y=999",
    }
    spec = make_team(tmp_path, toml, files).agents["a"]
    points = [spec.declaration.point({"x": x, "part": "$(touch x); *"}) for x in (1.5, 0.0)]
    with ModelPool(spec, tmp_path / "output") as pool:
        (_, good), (_, bad) = filter(None, pool.run(points))
    assert (good.cost, good.outputs) == (12, (15,))
    assert "did not write 'deck.out'" in bad.error


def test_a_role_gets_the_names_that_it_asks_for_and_its_events_come_back(tmp_path):
    toml = """
        [goals.search]
        parameters.area = { choices = ["A", "B", "C"], default = "A" }
        parameters.depth = { range = [0, 9], default = 1 }
        raises = ["found"]
        [roles.searcher]
        achieves = ["search"]
        [agents.a]
        plays.searcher = "m.py:search"
    """
    model = """
        def search(area, history):
            if area == "B": raise OSError("stuck")
            return [{"event": "found", "n": len(history) if area == "A" else object()}]
    """
    spec = make_team(tmp_path, toml, {"m.py": model}).agents["a"]
    assert spec.declaration.inputs == ("area", "history")
    with ModelPool(spec, tmp_path / "output") as pool:
        context = {"seed": 1, "history": [1, 2]}
        good, stuck, odd = (
            next(filter(None, pool.play(Play("searcher", {"area": area, "depth": 1}, context))))
            for area in "ABC"
        )
    assert [(event.name, event.values) for event in good.events] == [("found", {"n": 2})]
    assert "OSError: stuck" in stuck.error
    assert "neither text nor a number" in odd.error


def retried(pool, xs):
    """The last of up to three tries at each point, as an agent makes them."""
    found = {}
    for _ in range(TRIES):
        found |= zip(xs, run(pool, *xs), strict=True)
        xs = [x for x in xs if not found[x].ok]
    return list(found.values())


@pytest.mark.parametrize("batch", [1, 7])
def test_a_model_that_leaks_files_loses_no_point(tmp_path, batch):
    model = """
        import os, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        def f(x): return {"cost": os.open("m.py", os.O_RDONLY)}
    """
    with ModelPool(agent(tmp_path, model=model), tmp_path / "output") as pool:
        found = [call for n in range(0, 140, batch) for call in retried(pool, range(n, n + batch))]
    assert [call.ok for call in found] == [True] * 140


@pytest.mark.parametrize(
    "fails", ["x % 20 < 10", "random.random() < 0.3"], ids=["in a region", "at random"]
)
def test_a_model_that_a_new_worker_does_not_mend_is_seldom_loaded_again(tmp_path, fails):
    model = f"""
        import os, random
        open("loads", "a").write(".")
        random.seed(os.path.getsize("loads"))
        def f(x):
            open("calls", "a").write(".")
            assert not {fails}
            return {{"cost": x}}
    """
    with ModelPool(agent(tmp_path, model=model), tmp_path / "output") as pool:
        for x in range(300):
            retried(pool, [x])
        before = (tmp_path / "calls").stat().st_size
        run(pool, *range(100))
    assert (tmp_path / "loads").stat().st_size <= 6
    assert (tmp_path / "calls").stat().st_size == before + 100

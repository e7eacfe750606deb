"""What a user gets from real clusters when models misbehave and files are as people save them."""

import csv
import os
import shlex
import shutil
import time
from pathlib import Path

import pytest
from commands import json_lines, lteam
from team_files import make_team, write_files, write_team

from lteam.deploy import Cluster
from lteam.deploy.reports.story.problem_log import problem_logs
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.notes import Bound

MOODS = [
    "calm",
    "nan",
    "region",
    "loop",
    "segfault",
    "numpy",
    "long",
    "misspelt",
    "meddle",
    "child",
    "silent",
]
# At its best this team has area 1, stock "thin" and coats 1, and costs 16.
MOODY = f"""
name = "moody"
requirements.mood = {{ choices = {MOODS}, default = "calm" }}
parameters.area = {{ range = [1, 8], step = 0.5 }}
parameters.stock = {{ catalog = "stock.csv" }}
parameters.coats = {{ range = [1, 9], integer = true }}

[agents.plate]
model = "plate.py:evaluate"
outputs = ["mass"]

[agents.press]
model = "press.py:evaluate"
timeout = 1

[agents.paint]
command = ["./paint", "{{{{mood}}}}", "{{{{coats}}}}", "{{{{area}}}}"]
patterns.cost = {{ file = "paint.out", regex = 'COST (\\S+)' }}
timeout = 1
"""
MOODY_FILES = {
    "stock.csv": "name,price\nthick,9\nthin,4\nfoil,6\n",
    "plate.py": """
        def evaluate(mood, area, stock):
            found = {"cost": 10 * area + stock["price"], "mass": area}
            if mood == "nan":
                spoilt = float("-inf" if area == 5 else "nan")
                found["cost"] = 99 - 10 * area if area < 5 else spoilt
            if mood == "region" and area < 3:
                raise ValueError("too small to mesh")
            if mood == "numpy":
                import numpy as np
                found = {"cost": np.array([found["cost"]], np.float32), "mass": np.int64(7)}
            if mood == "long":
                found["cost"] = [1.0, 2.0]
            if mood == "misspelt":
                found["mas"] = found.pop("mass")
            if mood == "meddle":
                stock["price"] -= 100
            return found
    """,
    "press.py": """
        import ctypes, time

        def evaluate(mood, coats):
            while mood == "loop" and coats == 1:
                time.sleep(0.01)
            if mood == "segfault" and coats == 1:
                ctypes.string_at(0)
            return {"cost": coats}
    """,
    "paint": """
        #!/bin/sh
        home=${0%/*}
        if [ -e "$home/flaky" ]; then
            echo >> "$home/flaky"
            [ $(( $(wc -l < "$home/flaky") % 5 )) = 0 ] && exit 3
        fi
        [ "$1 $2" = "silent 1" ] && exit 0
        if [ "$1 $2 $3" = "child 1 1.0" ]; then
            sleep 600 & echo $! >> "$home/children"
            wait
        fi
        echo "COST $2" > paint.out
    """,
}
BEST = {"area": 1, "stock": "thin", "coats": 1}


@pytest.fixture(scope="module")
def moody(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moody")
    team = make_team(folder, MOODY, MOODY_FILES)
    with Cluster(team, dir=folder / "work", without=["learning"], effort="quick") as cluster:
        yield cluster


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_cost_of_nan_or_minus_infinity_is_a_failed_call_and_never_the_cheapest(moody):
    result = moody.solve(mood="nan")
    assert result.design["area"] == 4.5
    assert result.cost == 99 - 45 + 2
    fault = result.ending.faults["plate"]
    assert "cost" in fault.error
    assert fault.inputs["area"] >= 5


def test_a_program_that_fails_every_fifth_call_gives_the_design_of_a_clean_run(moody):
    clean = moody.solve()
    counter = moody.team.path.with_name("flaky")
    counter.touch()
    flaky = moody.solve()
    tries = len(counter.read_text())
    counter.unlink()
    assert clean.design == BEST
    assert (flaky.design, flaky.cost, flaky.cycles) == (clean.design, clean.cost, clean.cycles)
    assert flaky.failures == tries // 5 > 0
    assert flaky.calls == clean.calls + flaky.failures


def test_a_region_that_always_raises_is_avoided_and_its_agent_kept(moody):
    result = moody.solve(mood="region")
    assert result.design == BEST | {"area": 3}
    assert "too small to mesh" in result.ending.faults["plate"].error


@pytest.mark.parametrize(("mood", "error"), [("loop", "timed out"), ("segfault", "signal 11")])
def test_the_run_goes_on_after_a_model_hangs_or_crashes(moody, mood, error):
    result = moody.solve(mood=mood)
    assert result.design == BEST | {"coats": 2}
    assert error in result.ending.faults["press"].error


def test_a_script_that_waits_on_a_child_is_ended_with_it(moody):
    result = moody.solve(mood="child")
    assert result.design == BEST | {"coats": 2}
    assert "timed out" in result.ending.faults["paint"].error
    children = [int(pid) for pid in moody.team.path.with_name("children").read_text().split()]
    while any(map(alive, children)):
        time.sleep(0.01)


def test_a_program_that_writes_nothing_is_not_credited_with_earlier_output(moody):
    result = moody.solve(mood="silent")
    assert result.design == BEST | {"coats": 2}
    assert "paint.out" in result.ending.faults["paint"].error


def test_numpy_results_are_taken_as_numbers(moody):
    result = moody.solve(mood="numpy")
    assert (result.cost, result.outputs, result.failures) == (16, {"mass": 7}, 0)


@pytest.mark.parametrize(("mood", "name"), [("long", "cost"), ("misspelt", "mass")])
def test_a_result_that_is_never_usable_fails_the_problem_and_is_named(moody, mood, name):
    result = moody.solve(mood=mood)
    assert (result.status, result.cost, result.design) == ("failed", None, {})
    assert name in result.ending.faults["plate"].error
    told = lteam("explain", moody.workspace.path, cwd=moody.team.path.parent).stdout
    assert result.reason in told
    assert result.ending.faults["plate"].error in told
    assert f"lteam call team.toml plate --set mood={mood}" in told


def test_a_model_that_changes_its_catalogue_row_changes_no_other_call(moody):
    assert moody.solve(mood="meddle").cost == 16
    assert moody.solve().cost == 16


def test_the_summary_of_failures_gives_a_command_that_fails_in_the_same_way(tmp_path):
    model = """
        from zlib import crc32

        def evaluate(x, finish):
            if crc32(f"{x!r} {finish}".encode()) % 10 < 3:
                raise ArithmeticError(f"diverged at {x!r}")
            return {"cost": (x - 2) ** 2 + len(finish)}
    """
    team = """
        parameters.x = { range = [0, 5] }
        parameters.finish = { choices = ["it's raw", "a $HOME; b"] }
        agents.solver.model = "solver.py:evaluate"
    """
    write_team(tmp_path / "my team", team, {"solver.py": model})
    done = lteam("run", "my team/team.toml", "--json", "--random", 2, cwd=tmp_path)
    results = json_lines(done.stdout)
    assert [result["cost"] for result in results] == pytest.approx([8, 8], abs=0.05)
    summary, repeat = done.stderr.splitlines()
    count, error = summary.split(" failed calls. The last: ")
    assert count == f"solver: {sum(result['failures'] for result in results):,}"
    assert lteam("replay", cwd=tmp_path).stderr == done.stderr
    again = lteam(*shlex.split(repeat.removeprefix("  Repeat it: lteam")), cwd=tmp_path, status=1)
    assert error.startswith("ArithmeticError: diverged at")
    assert error in again.stderr


def test_run_and_call_name_the_folder_of_a_failed_call(tmp_path):
    team = """
        parameters.x = { choices = [4] }
        agents.sim.command = ["sh", "-c", "echo $0 > log; exit 3", "{{x}}"]
    """
    write_team(tmp_path, team)
    for command in (["run", "team.toml"], ["call", "team.toml", "sim", "--set", "x=4"]):
        folder = tmp_path / lteam(*command, cwd=tmp_path, status=1).stderr.split()[-1]
        assert {log.read_text() for log in folder.rglob("log")} == {"4\n"}
    shutil.rmtree(folder.parent)


def test_an_outage_that_outlasts_its_limit_ends_the_run_until_it_is_resumed(tmp_path):
    team = """
        parameters.x = { range = [1, 9] }
        [agents.sim]
        command = ["./sim", "{{x}}"]
        patterns.cost = '(.+)'
        max_outage = 1.5
    """
    sim = """
        #!/bin/sh
        echo >> "${0%/*}/calls"
        echo "$1"
        [ -e "${0%/*}/licence" ] || [ $(wc -l < "${0%/*}/calls") -lt 3 ] && exit 0
        echo "no licence" >&2; exit 7
    """
    write_team(tmp_path, team, {"sim": sim})
    done = lteam("run", "team.toml", "--json", cwd=tmp_path, status=1)
    (result,) = json_lines(done.stdout)
    assert (result["stopped"], result["failures"] < 10) == ("outage", True)
    assert result["cost"] == result["design"]["x"] > 1
    assert "no licence). Waiting up to 1.5 s" in done.stderr
    (tmp_path / "licence").touch()
    (result,) = json_lines(lteam("run", "team.toml", "--json", "--resume", cwd=tmp_path).stdout)
    assert (result["stopped"], result["cost"]) == ("converged", 1)


def test_no_result_of_an_old_model_or_catalogue_is_given_for_a_new_one(tmp_path):
    team = """
        parameters.stock = { catalog = "stock.csv" }
        agents.shop.model = "shop.py:evaluate"
    """
    model = "def evaluate(stock):\n    return {'cost': 1 * stock['price']}\n"
    write_team(tmp_path, team, {"shop.py": model, "stock.csv": "name,price\na,4\nb,6\n"})

    def run(*options):
        (result,) = json_lines(lteam("run", "team.toml", "--json", *options, cwd=tmp_path).stdout)
        return result["design"]["stock"], result["cost"]

    def edit(name, old, new):
        """Neither the size nor the time of the file gives the edit away."""
        path = tmp_path / name
        before = path.stat()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert run() == ("a", 4)
    edit("shop.py", "1 *", "2 *")
    assert run("--resume") == ("a", 8)
    edit("stock.csv", "a,4", "a,9")
    assert run() == ("b", 12)


def test_an_equality_is_met_within_its_tolerance_or_the_design_is_not_accepted(tmp_path):
    team = """
        requirements.total = { range = [5, 9] }
        requirements.metered = { choices = [true, false] }
        parameters.flow_a = { range = [0, 6] }
        parameters.flow_b = { range = [0, 6] }
        agents.a.model = "flows.py:a"
        agents.b.model = "flows.py:b"
        agents.tee = { model = "flows.py:tee", cost = 0, limits.sum.equal = "total" }
    """
    models = """
        def a(flow_a):
            return {"cost": flow_a**2}

        def b(flow_b):
            return {"cost": 2 * flow_b**2}

        def tee(flow_a, flow_b, total, metered):
            return {"sum": round(flow_a + flow_b) if metered else flow_a + flow_b}
    """
    with Cluster(make_team(tmp_path, team, {"flows.py": models}), tmp_path / "work") as cluster:
        met = cluster.solve(total=7.3, metered=False)
        unmet = cluster.solve(total=7.3, metered=True, max_calls=300)
    assert sum(met.design.values()) == pytest.approx(7.3, rel=1e-6)
    assert met.cost == pytest.approx(7.3**2 * 2 / 3, rel=1e-3)
    assert (unmet.status, unmet.design) == ("not_found", {})
    assert "tee.sum is 7 and must be = 7.3: missed by 0.3" in str(unmet)


VESSEL = """
name = "vessel"
[requirements]
inlet = { range = [20, 90], unit = "degC" }
[parameters]
pressure = { range = [100, 1000], step = 10, unit = "kPa" }
outlet = { range = [0, 200], supply = "at_most", unit = "degC" }

[agents.heater]
model = "models.py:heater"
outputs = ["outlet"]

[agents.shell]
model = "models.py:shell"
units = { pressure = "bar", outlet = "K" }
limits.pressure = { max = 6.5 }
limits.outlet = { max = 393.15 }
"""
VESSEL_MODELS = """
def heater(pressure, inlet):
    assert 100 <= pressure <= 1000
    return {"cost": 1000 - pressure, "outlet": inlet + pressure / 10}

def shell(pressure, outlet):
    assert 1 <= pressure <= 10 and outlet > 273
    return {"cost": pressure}
"""


def test_agents_in_other_units_get_values_and_bounds_converted_once(tmp_path):
    team = make_team(tmp_path, VESSEL, {"models.py": VESSEL_MODELS})
    with Cluster(team, tmp_path / "work") as cluster:
        cluster.solve(inlet=20, without=["revision", "learning"])
        cool, warm = cluster.solve_many([{"inlet": 20}, {"inlet": "353.15 K"}])
    assert (cool.design, cool.outputs) == ({"pressure": 650}, {"outlet": 85})
    assert cool.cost == pytest.approx(350 + 6.5)
    assert warm.design == {"pressure": 400}
    assert cool.failures == warm.failures == 0
    negotiated = next(problem_logs(Reader(cluster.workspace.log)))
    bounds = [note for note in negotiated.notes if isinstance(note, Bound)]
    assert any(b.parameter == "pressure" and b.value == pytest.approx(650) for b in bounds)


def test_kilowatts_for_a_pressure_are_refused_before_the_run(tmp_path):
    write_team(tmp_path, VESSEL.replace('"bar"', '"kW"'), {"models.py": VESSEL_MODELS})
    done = lteam("run", "team.toml", "--set", "inlet=20", cwd=tmp_path, status=2)
    assert all(word in done.stderr for word in ("shell", "pressure", "kW", "kPa"))
    assert not (tmp_path / ".lteam").exists()


SHELF = """
name = "shelf"
requirements.load = { range = [1, 9], unit = "kN" }
parameters.bracket = { catalog = "brackets.csv" }

[agents.wall]
model = "models.py:wall"
limits.rating = { min = "load" }

[agents.floor]
model = "models.py:floor"
cost = 0
limits.load = { max = 5, relax = [8] }
"""
SHELF_MODELS = """
def wall(load, bracket):
    return {"cost": bracket["price"], "rating": bracket["rating"]}

def floor(load):
    return {}
"""
CLEAN = "name,rating,price\n007,1.5,10.25\n=1+1,4,20.5\n<b>x,7.5,31\n"
SAVED = "\ufeffBrackets 2026;;\r\nname;rating;price\r\n007;1,5;10,25\r\n=1+1;4;20,5\r\n<b>x;7,5;31\r\n;;\r\n\r\n"  # noqa: E501
ORDERS = "id,load\nsmall,1.4\n=2+2,3\n[red]\x1b[2J,7\nhuge,10\n"


def run_shelf(folder, catalogue):
    write_team(folder, SHELF, {"models.py": SHELF_MODELS, "orders.csv": ORDERS})
    (folder / "brackets.csv").write_bytes(catalogue.encode())
    words = ["run", "team.toml", "--problems", "orders.csv", "--out", "designs.csv"]
    printed = lteam(*words, cwd=folder, status=1).stdout
    with (folder / "designs.csv").open(encoding="utf-8-sig") as file:
        return folder, printed, [row | {"seconds": ""} for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return run_shelf(tmp_path_factory.mktemp("shelf"), CLEAN)


def test_a_catalogue_as_a_spreadsheet_saves_it_gives_the_designs_of_the_clean_one(shelf, tmp_path):
    _, _, rows = run_shelf(tmp_path, SAVED)
    assert rows == shelf[2]
    assert (rows[0]["bracket"], rows[0]["cost"]) == ("007", "10.25")


def test_a_row_with_an_empty_number_is_left_out_and_named(tmp_path):
    write_team(tmp_path, SHELF, {"models.py": SHELF_MODELS})
    write_files(tmp_path, {"brackets.csv": CLEAN.replace("20.5", "")})
    assert "ok: cost" in lteam("check", "team.toml", cwd=tmp_path).stdout
    done = lteam("run", "team.toml", "--set", "load=3", "--json", cwd=tmp_path)
    (result,) = json_lines(done.stdout)
    assert (result["design"], result["failures"] <= 1) == ({"bracket": "<b>x"}, True)
    assert all(word in done.stderr for word in ("=1+1", "price", "empty"))


def test_requirements_that_nothing_meets_give_the_nearest_design_and_its_conflicts(shelf):
    folder, printed, rows = shelf
    assert (rows[3]["status"], rows[3]["cost"], rows[3]["bracket"]) == ("not_found", "", "")
    assert "missed by 25%, and 1 more" in printed.splitlines()[3]
    told = lteam("explain", "--problem", "huge", cwd=folder).stdout
    assert "wall.rating is 7.5 kN and must be >= 10 kN: missed by 2.5 kN (25%)" in told
    assert "floor.load is 10 kN and must be <= 5 kN, or 8 kN if relaxed: missed by 2 kN" in told
    assert "<b>x" in told.split("The nearest design")[1]


def test_names_stay_text_in_the_table_and_the_terminal(shelf):
    folder, printed, rows = shelf
    assert (rows[1]["id"], rows[1]["bracket"], rows[2]["bracket"]) == ("'=2+2", "'=1+1", "<b>x")
    explained = lteam("explain", cwd=folder).stdout
    assert all(name in explained for name in ("=1+1", "<b>x"))
    for text in (printed, explained):
        assert "[red]\\x1b[2J" in text
        assert "\x1b" not in text
    assert "<b>x" not in Path(folder, lteam("report", cwd=folder).stdout.strip()).read_text()

"""What a user can ask of the search, and see of it."""

import json
import re
import sys

from commands import json_lines, lteam
from real_processes import wait_until
from scenarios import some_problems
from simulation import Conditions, Simulation
from small_teams import frame
from team_files import write_team

from lteam.deploy import Cluster, load_team, read_results

HERE = ("--dir", "work")


def test_more_effort_takes_more_calls_from_the_command_line_and_from_python(tmp_path):
    toml = """
        parameters = { x = { range = [-5, 5] }, y = { range = [-5, 5] } }
        agents.a.model = "m.py:f"
    """
    team = write_team(tmp_path, toml, {"m.py": "def f(x, y): return {'cost': 1 + x**2 + y**2}"})
    with Cluster(load_team(team), tmp_path / "work", without="learning") as cluster:
        quick, thorough = (cluster.solve(effort=effort) for effort in ("quick", "thorough"))
        words = ("submit", *HERE, "--without", "learning", "--effort", "thorough", "--json")
        (submitted,) = json_lines(lteam(*words, cwd=tmp_path).stdout)
    assert quick.solved
    assert quick.calls < thorough.calls == submitted["calls"]


def test_resume_keeps_the_effort_of_its_run_and_refuses_another(tmp_path):
    run = ("run", frame(tmp_path), *HERE)
    lteam(*run, "--effort", "quick", "--seed", 3, cwd=tmp_path)
    refused = lteam(*run, "--resume", "--effort", "thorough", cwd=tmp_path, status=2)
    assert "other problems or options" in refused.stderr
    lteam(*run, "--resume", "--effort", "quick", cwd=tmp_path)  # the seed need not be repeated
    frame(tmp_path, beam="pass")  # an edit, so that the problem is solved again
    lteam(*run, "--resume", cwd=tmp_path)
    efforts = [one.submitted.spec.options.effort for one in read_results(tmp_path / "work")]
    assert efforts == ["quick", "quick"]


def test_a_problem_whose_time_runs_out_ends_with_its_first_acceptable_call(tmp_path):
    toml = """
        parameters = { x = { range = [1, 10] }, c = { catalog = "c.csv" } }
        agents.a.model = "m.py:a"
    """
    files = {"m.py": "def a(x, c): return {'cost': x + c['p']}", "c.csv": "name,p\nA,1\nB,2\n"}
    team = load_team(write_team(tmp_path, toml, files))
    simulation = Simulation(team, tmp_path / "work", conditions=Conditions(call_seconds=10))
    (result,) = simulation.run(some_problems(team, 1, max_time=15))
    assert (result.status, result.stopped, result.calls) == ("solved", "max_time", 1)


def test_an_agent_that_may_only_extend_is_never_said_to_lead(tmp_path):
    toml = """
        parameters = { x = { range = [1, 5] }, y = { range = [0.1, 9] }, z = { range = [0.1, 9] } }
        agents.alpha = { model = "m.py:a", roles = ["extend"] }
        agents.beta = { model = "m.py:b", limits.s = { min = 4 } }
    """
    models = """
        def a(x, y): return {"cost": x * x + y}
        def b(y, z): return {"cost": z, "s": y * z}
    """
    lteam("run", write_team(tmp_path, toml, {"m.py": models}), *HERE, cwd=tmp_path)
    story = lteam("replay", "work", "--story", "best", cwd=tmp_path).stdout
    assert set(re.findall(r"alpha  +(\w+)", story)) == {"adds"}
    assert re.search("beta +proposes", story)
    assert "alpha" not in lteam("roles", "work", cwd=tmp_path).stdout


def test_status_shows_the_open_designs_and_constraints_of_a_problem(shell, tmp_path):
    slow = "time.sleep(600 if os.path.exists('hold') else 0.2)"
    with Cluster(load_team(frame(tmp_path, beam=slow)), tmp_path / "work") as cluster:
        client = shell.lteam("submit", *HERE)
        wait_until(lambda: any(one.constraints for one in cluster.overview(True).problems))
        (tmp_path / "hold").touch()
        assert not cluster.overview().problems[0].designs
        plain = lteam("status", *HERE, cwd=tmp_path).stdout
        (problem,) = json.loads(lteam("status", *HERE, "--json", cwd=tmp_path).stdout)["problems"]
        client.process.kill()
    assert re.search(r"^    1 open design, 2 constraints$", plain, re.MULTILINE)
    (design,) = problem["designs"]
    assert design.keys() == {"number", "values", "score", "state", "part", "role"}
    assert design["values"].keys() == {"depth", "finish", "column", "weight"}
    posted = {one["part"]: (one["kind"], set(one["names"])) for one in problem["constraints"]}
    assert posted["post"] == ("table", {"weight", "depth", "column"})


def test_a_search_that_breaks_on_what_was_learned_says_so(shell, tmp_path):
    # The command forks its processes, so the mediator inherits this fault.
    script = """if True:
        from lteam.deploy.cli import main
        from lteam.protocol.search.advice import Advice

        Advice.read = lambda posted: 1 / 0 if posted.learned.data else Advice()
        main()
    """
    words = ("run", frame(tmp_path), "--random", 2, "--target-cost", 28, "--json")
    run = shell.start(sys.executable, "-c", script, *words).ends()
    assert ["warning" in line for line in run.lines] == [False, True]
    assert "In problem '2', the search broke in 'mediator': ZeroDivisionError" in run.err

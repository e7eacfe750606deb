"""`lteam watch`: the live page in headless Chromium, and the server behind it."""

import dataclasses
import gzip
import json
import os
import shutil
import signal
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from logs import GrowingLog, cut_short, design, design_problem, goal_problem, team_spec
from msgspec.structs import replace
from real_processes import wait_until
from scenarios import some_problems
from simulation import FAULTY, Simulation
from small_teams import errands, frame_with_spare, rack
from team_files import write_files

from lteam.deploy import LteamError, load_team, watch
from lteam.deploy.reports.page.live_data import LiveReport
from lteam.protocol.log import frames
from lteam.protocol.log import records as r
from lteam.protocol.log.notes import Best, Constraint, Move, Open
from lteam.protocol.problem.declarations import Call


@pytest.fixture
def log(tmp_path):
    """Of a cluster that is up."""
    growing = GrowingLog(tmp_path / "work")
    growing.workspace.connection.write_text(json.dumps({"pid": os.getpid()}))
    return growing


@pytest.fixture
def watcher(log):
    with watch(log.workspace.path) as serving:
        yield serving


def get(url, method="GET"):
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc)
    connection.request(method, url.removeprefix(f"http://{address.netloc}"))
    with connection.getresponse() as response:
        body = response.read()
    connection.close()
    packed = response.getheader("Content-Encoding") == "gzip"
    return response.status, json.loads(gzip.decompress(body)) if packed else body.decode()


def statuses(watcher):
    return [cells[:2] for *_, cells in get(watcher.url + "summary")[1]["rows"]]


def cycle(problem, number, *calls):
    return [
        r.Planned(problem, number, {"beam": None}),
        r.Answered(problem, "beam", "beam", list(calls)),
    ]


def begun(problem):
    submitted, began, *_ = problem
    return [submitted, began, r.Advised(began.problem, r.PostedAdvice())]


def test_the_page_follows_a_search_and_leaves_the_reader_where_they_are(browser, log, watcher):
    first, second = design_problem(1, "A", 9, 3), design_problem(2, "B", 9, 3)
    good = Call((9.0, 4, "oak"), 400.0, (40.0,), (12.0, 9.0), seconds=90)
    bad = Call((9.0, 5, "oak"), failures=3, error="no mesh", seconds=30)
    notes = [
        Move(1, "beam", "initiate", "accepted", {"width": 4, "stock": "oak"}, 425),
        Constraint("beam", 1, "table", ("width", "stock")),
        Open((1,)),
        Best(1, design(team_spec(), 9.0, 4), 4),
    ]
    log.add(r.Run("run", [first[0].spec, second[0].spec]), *begun(first))
    log.add(*cycle(1, 0, good, bad), r.Noted(1, 1, notes))
    browser.open(watcher.url)
    assert browser.shown("#state, #now p") == [
        "live",
        "0 of 2 finished",
        "Problem A: best cost 425.00",
    ]
    assert browser.shown(".agents tbody tr") == ["beam 4 2 min 30 s 3", "floor 0 0"]
    assert browser.shown("#board tbody tr") == [
        "1 425.00 accepted width = 4 m, stock = oak",
        "beam 1 a local model (table) in width, stock",
    ]
    assert "The best design so far" in browser.shown("#sheet h3")
    assert "no mesh" in browser.shown("#failures")[0]

    browser.click("#search summary")
    log.add(first[2])
    browser.wait_for(".score", "325.00")
    assert browser.shown(".story")
    assert browser.run("document.activeElement.dataset.key") == "story"

    log.add(first[3], *begun(second))
    browser.wait_for("#heading h2", "Problem B running")
    assert "none is acceptable yet" in browser.shown("#heading")[0]
    browser.click("#listing tbody tr")
    assert browser.shown("#heading h2, #board table") == ["Problem A solved"]
    assert browser.errors == []

    watcher.close()
    browser.wait_for("#trouble", "lteam watch has ended")
    assert browser.shown(".score") == ["cost 325.00"]


def test_it_answers_only_to_its_secret_on_loopback_and_changes_nothing(log, watcher):
    def files():
        return {p: p.stat().st_mtime_ns for p in log.workspace.path.parent.rglob("*")}

    log.add(*design_problem(1, "A", 9, 3))
    before, address = files(), urlsplit(watcher.url)
    listening = [it.laddr for it in psutil.Process().net_connections() if it.status == "LISTEN"]
    assert [it.ip for it in listening if it.port == address.port] == ["127.0.0.1"]
    root, nearly = f"http://{address.netloc}/", watcher.url[:-2] + "/"
    for url in (root, root + "summary", nearly, nearly + "summary", root + "%C3%A9/summary"):
        assert get(url) == (404, "Open the whole address that lteam watch printed.")
    assert statuses(watcher) == [["A", "solved"]]
    assert [get(watcher.url + path)[0] for path in ("", "1", "2", "../log")] == [200, 200, 404, 404]
    assert get(watcher.url + "summary", "POST")[0] == 405
    assert files() == before
    with watch(log.workspace.path) as other:
        assert urlsplit(other.url).path != address.path
    with pytest.raises(LteamError, match=f"Port {address.port} cannot be used"):
        watch(log.workspace.path, address.port)


def test_closing_it_leaves_no_thread_and_no_socket(log):
    threads, files = set(threading.enumerate()), psutil.Process().num_fds()
    with watch(log.workspace.path) as serving:
        assert statuses(serving) == []
    wait_until(lambda: set(threading.enumerate()) <= threads)
    assert psutil.Process().num_fds() <= files


def test_it_decodes_only_what_is_new_and_no_calls_of_finished_problems(log, watcher, monkeypatch):
    decoded, decode = [], frames.Frame.entry
    monkeypatch.setattr(frames.Frame, "entry", lambda it: decoded.append(decode(it)) or decoded[-1])
    call = Call((9.0, 4, "oak"), 400.0, (40.0,), (12.0, 9.0))
    for number in (1, 2):
        problem = design_problem(number, str(number), 9, 3)
        log.add(*begun(problem), *cycle(number, 0, call), *problem[2:] * (number == 1))
    version = get(watcher.url + "summary")[1]["version"]
    assert {it.record.problem for it in decoded if isinstance(it.record, r.Answered)} == {2}

    decoded.clear()
    assert get(f"{watcher.url}summary?{version}")[0] == 204
    log.add(*cycle(2, 1, replace(call, point=(9.0, 6, "oak"))))
    assert get(f"{watcher.url}summary?{version}")[1]["agents"]["rows"][0][:2] == ["beam", "2"]
    assert [entry.seq for entry in decoded] == [1, 1, 13, 14]  # the first tells which log it is


def test_a_problem_runs_only_while_its_cluster_is_up_and_is_listed_once_if_resumed(log, watcher):
    problem = design_problem(1, "A", 9, 3)
    log.add(*problem[:3])
    assert statuses(watcher) == [["A", "running"]]
    log.workspace.connection.unlink()
    assert statuses(watcher) == [["A", "solved"]]
    assert "The search is unfinished." in get(watcher.url + "1")[1]["1"]["said"][0]

    log.add(replace(cut_short(problem)[-1], cancelled=True))
    submitted, began, *rest = design_problem(2, "A", 9, 3)
    log.add(replace(submitted, spec=problem[0].spec), replace(began, resumes=True))
    assert [number for number, *_ in get(watcher.url + "summary")[1]["rows"]] == [2]
    log.add(*rest)
    assert statuses(watcher) == [["A", "solved"]]


def test_a_design_on_reused_calls_is_the_best_so_far_but_not_solved(log, watcher):
    problem = design_problem(1, "A", 9, 3)
    reused = replace(problem[3].ending.design.calls["beam"], reused=True)
    log.add(*begun(problem), *cycle(1, 0, reused), problem[2])
    assert statuses(watcher) == [["A", "running"]]
    assert get(watcher.url + "1")[1]["1"]["said"] == [
        "Running: the best so far has cost 325.00, after 0 calls and 0 s.",
        "It rests on earlier calls, and live ones have yet to confirm it.",
    ]
    log.workspace.connection.unlink()
    assert statuses(watcher) == [["A", "not_found"]]


def test_it_follows_a_workspace_that_is_deleted_and_made_anew(log, watcher):
    log.add(*design_problem(1, "old", 9, 3))
    assert statuses(watcher) == [["old", "solved"]]
    shutil.rmtree(log.workspace.path)
    status, said = get(watcher.url + "summary")
    assert (status, "is not a workspace" in said) == (503, True)
    GrowingLog(log.workspace.path, time=1.0).add(*design_problem(1, "new", 24, 6))
    assert statuses(watcher) == [["new", "not_found"]]


def test_a_goal_team_shows_its_assignments_in_flight(browser, log, watcher):
    problem = goal_problem()
    log.add(*begun(problem), *problem[2:5])
    browser.open(watcher.url)
    (in_flight,) = browser.shown("#board tbody tr")
    assert in_flight.startswith("patrol area = A crawler scout ")
    assert browser.shown(".agents tbody tr")[0].split()[:2] == ["rover", "1"]


@pytest.mark.parametrize("write", [frame_with_spare, rack, errands])
def test_reading_on_through_crashes_gives_what_reading_afresh_does(tmp_path, write):
    team = load_team(write(tmp_path / "team"))
    conditions = dataclasses.replace(FAULTY, crash=0.03, power_cut=0, call_seconds=0.02)
    simulation = Simulation(team, tmp_path / "work", 1, conditions)
    followed, seen = LiveReport(simulation.workspace), []

    def shown(report):
        report.update()
        summary = json.loads(gzip.decompress(report.summary()))
        del summary["learned"]  # it depends on the order in which problems were seen to end
        return summary, [report.problem(number) for number, *_ in summary["rows"]]

    def look():
        seen.append(shown(followed))
        assert seen[-1] == shown(LiveReport(simulation.workspace))
        simulation.later(0.3 * len(seen), look)

    simulation.later(0.3, look)
    results = simulation.run(some_problems(team, 3, concurrency=2, max_calls=40))
    assert simulation.faults["crash"]
    assert any(is_open for summary, _ in seen for *_, is_open, _ in summary["rows"])
    agents = shown(followed)[0]["agents"]["rows"]
    assert sum(int(calls) for _, calls, *_ in agents) == sum(one.calls for one in results)


GATED = """
import os, time
def model(x):
    while x < 5 and not os.path.exists(os.path.join(os.path.dirname(__file__), "go", "on")):
        time.sleep(0.02)
    return {"cost": 100 + (x - 3) ** 2, "fits": x < 9, "size": x}
"""


def test_the_command_shows_a_real_run_as_it_goes_and_ends_on_ctrl_c(browser, shell, tmp_path):
    team = """
        parameters.x = { range = [0, 10], default = 8 }
        agents.a.model = "a.py:model"
        agents.a.limits = { fits = { min = 1 }, size = { min = 4 } }
    """
    write_files(tmp_path, {"team.toml": team, "a.py": GATED})
    run = shell.lteam("run", "team.toml", "--dir", "work", "--effort", "quick")
    wait_until((tmp_path / "work" / "connection.json").exists)
    watching = shell.lteam("watch", "work")
    browser.open(wait_until(lambda: watching.out.strip()))
    browser.wait_for("#now", "Problem 1: best cost")
    browser.wait_for("#board td", "x = ")

    (tmp_path / "go" / "on").mkdir(parents=True)
    assert "Limits that bind: a.size.\n" in run.ends().out
    browser.wait_for("#heading h2", "Problem 1 solved")
    assert browser.shown(".score, .margins .passes") == ["cost 101.00", "a.fits 1 ≥ 1 passes"]
    watching.process.send_signal(signal.SIGINT)
    assert watching.ends().err == ""

"""The HTML report, in headless Chromium."""

import os

import pytest
from browser import CHROMIUM, Browser
from click.testing import CliRunner
from logs import BEAM, HOSTILE, cut_short, design_problem, goal_problem, team_spec, write_log

from lteam.deploy.cli import main
from lteam.protocol.log.records import Joined
from lteam.protocol.problem.problems import Fault


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not on the PATH")
    assert CHROMIUM, "CI must have Chromium"
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


def report(*words):
    return CliRunner().invoke(main, ["report", *map(str, words)], catch_exceptions=False)


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of these problems. It must raise no error, and ask for nothing."""
    page = tmp_path / "report.html"

    def open_report(*problems, width=1280, words=()):
        assert report(write_log(tmp_path, *problems), *words).output == f"{page}\n"
        browser.open(page, width)
        if problems:
            browser.wait_for("#problem h2")
        return page

    yield open_report
    assert browser.errors == []
    assert [url for url in browser.requests if not url.startswith("data:")] == [page.as_uri()]


def test_the_page_shows_results_charts_margins_and_who_shares_what(browser, show):
    show(design_problem(1, "light", 9, 3), design_problem(2, "huge", 24, 6))
    assert browser.texts("#listing tbody tr:first-child td")[:4] == [
        "light",
        "solved",
        "325.00",
        "9",
    ]
    assert "cost 325 after 7 calls" in browser.texts("#problem svg title")
    assert browser.texts(".margins .binds td") == [
        "beam",
        "strength",
        "9 kN",
        "≥ 9 kN",
        "0%, binds",
    ]
    assert browser.texts("#team tbody tr") == [
        "loadis given",
        "widthchooseschooses",
        "massproducesreads",
    ]
    browser.run("document.querySelector('.mark.objection').onpointerenter()")
    assert "objects: burden is 60" in browser.texts(".readout")[0]
    assert len(browser.texts("#problem .mark.aside")) == 1

    browser.click("#listing tbody tr:last-child")
    browser.wait_for("#problem h2", "Problem huge")
    assert "The nearest design" in browser.texts("#problem h3")
    assert browser.texts(".margins .missed td:last-child") == ["missed by 25%"]


def test_users_text_stays_text_and_failures_come_with_their_command(browser, show):
    faults = {"beam": Fault(3, HOSTILE, {"stock": "oak"})}
    problem = design_problem(1, HOSTILE, 9, 3, team_spec(HOSTILE), stock=HOSTILE, faults=faults)
    show([Joined(BEAM, "/teams/my bridge.toml")], problem)
    for place in ("title", "h1", "#listing", "#problem h2", ".design", "details", "#failures"):
        assert HOSTILE in browser.texts(place)[0]
    assert browser.texts("img, section b") == []
    command = "lteam call '/teams/my bridge.toml' beam --set stock=oak"
    assert browser.texts("#failures pre") == [command]


def test_a_goal_team_is_shown_with_its_assignments_and_policies(browser, show):
    show(goal_problem())
    for kind in ("achieved", "failed", "suspension"):
        assert browser.texts(f"#problem svg[role=img] .mark.{kind}")
    assert browser.texts("#team tbody td") == ["patrol", "0 of 1", "1 of 1"]
    assert "Avoid giving patrol to crawler." in browser.texts("#learned td")
    assert "stuck in mud" in browser.texts("#failures")[0]


def test_a_thousand_problems_make_a_small_page_that_can_be_searched_and_sorted(browser, show):
    page = show(*(design_problem(n, f"order-{n}", n / 125, 3) for n in range(1, 1001)))
    assert page.stat().st_size < 300_000
    assert len(browser.texts("*")) < 2_000
    browser.click("#next")
    assert browser.texts("#listing td")[0] == "order-11"
    for _ in range(2):
        browser.click("#listing th:nth-child(5) button")  # by calls, and then the most first
    assert browser.texts("#listing td:nth-child(5)")[:2] == ["1,010", "1,009"]
    browser.run("filter.value = 'ORDER-777'; filter.oninput()")
    browser.click("#listing tbody tr")
    browser.wait_for("#problem h2", "Problem order-777: load = 6.216 kN")


def test_results_from_before_an_edit_are_told_apart(browser, show):
    show(design_problem(1, "a", 9, 3), design_problem(2, "a", 9, 3, team_spec("new"), run="next"))
    assert browser.texts("#listing th button")[:2] == ["run", "edition"]
    assert browser.texts("#listing [aria-current] td")[:2] == ["2", "2"]
    assert browser.texts("#edited:not([hidden])")


def test_the_page_fits_a_phone(browser, show):
    show(design_problem(1, "light", 9, 3, stock=HOSTILE), width=390)
    assert browser.run("document.documentElement.scrollWidth <= innerWidth")


def test_an_empty_workspace_gives_a_page_that_says_so(browser, show):
    show()
    assert browser.texts("#range") == ["No results"]


def test_no_file_is_replaced_by_mistake_or_by_half_a_page(tmp_path):
    work, table = write_log(tmp_path / "work", design_problem(1, "1", 9, 3)), tmp_path / "a.csv"
    table.write_text("orders")
    assert report(work, "--out", table).exit_code == 2
    assert table.read_text() == "orders"
    assert "cannot be written" in report(work, "--out", tmp_path / "no" / "a.html").output

    report(work)
    whole = (work / "report.html").read_text()
    (log,) = (work / "log").iterdir()
    log.write_bytes(log.read_bytes().replace(b"run", b"ruN"))
    assert "damaged" in report(work).output
    assert (work / "report.html").read_text() == whole
    assert not list(work.glob("*.partial"))


def test_the_page_marks_unfinished_searches_and_opens_on_the_problem_that_is_named(browser, show):
    problems = cut_short(design_problem(1, "A", 3, 1, run="first")), design_problem(2, "A", 9, 3)
    show(*problems, words=["--run", 1, "--problem", "A"])
    assert "Problem A of run 1" in browser.texts("#problem h2")[0]
    assert "The search is unfinished." in browser.texts("#problem")[0]
    rows = browser.texts("#listing tbody tr")
    assert ["unfinished (interrupted)" in row for row in rows] == [True, False]

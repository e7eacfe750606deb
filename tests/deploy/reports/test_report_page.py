"""The HTML report, in headless Chromium, worked with the mouse and the keyboard."""

import csv

import pytest
from click.testing import CliRunner
from logs import (
    BEAM,
    HOSTILE,
    cut_short,
    design,
    design_problem,
    goal_problem,
    limited,
    network_problem,
    team_spec,
    with_notes,
    with_shortlist,
    write_log,
)
from msgspec.structs import replace

from lteam.deploy import read_results
from lteam.deploy.cli import main
from lteam.protocol.log.notes import Best, Move
from lteam.protocol.log.records import Joined
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.problems import Fault
from lteam.protocol.problem.shortlists import Price, Shortlist, TradeOff

IDS = "#listing tbody td:nth-child(2)"


def report(*words):
    return CliRunner().invoke(main, ["report", *map(str, words)], catch_exceptions=False)


def row(n):
    return f"#listing tbody tr:nth-child({n})"


def priced(number, id, cost):
    *before, finished = design_problem(number, id, number, 3)
    dear = replace(finished.ending.design, score=cost)
    return [*before, replace(finished, ending=replace(finished.ending, design=dear))]


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of these problems. It must raise no error, and ask for nothing."""
    page = tmp_path / "report.html"

    def open_report(*problems, width=1280, words=()):
        assert report(write_log(tmp_path, *problems), *words).output == f"{page}\n"
        browser.open(page.as_uri(), width)
        return page

    yield open_report
    assert browser.errors == []
    assert {url for url in browser.requests if not url.startswith("data:")} == {page.as_uri()}


@pytest.fixture
def orders(show):
    """Order n has a load of n / 100, and costs 125, 225, 325 or 425, in turn."""
    return show(*(design_problem(n, f"A-{n}", n / 100, (n - 1) % 4 + 1) for n in range(1, 61)))


def test_the_page_shows_results_charts_margins_and_who_shares_what(browser, show):
    show(design_problem(1, "light", 9, 3), design_problem(2, "huge", 24, 6))
    assert browser.shown(row(1))[0].startswith("light solved 325.00 9 ")
    assert browser.texts("#search [aria-label='cost 325 after 7 calls']")
    assert browser.shown(".margins .binds") == ["beam.strength 9 kN ≥ 9 kN 0%, binds"]
    shares = ["load is given", "width chooses chooses", "mass produces reads"]
    assert browser.shown("#team table:not(.agents) tbody tr") == shares
    browser.point_at("#search [aria-label^='floor objects']")
    browser.wait_for("#search [aria-label=tip]", "burden is 60 kg")

    browser.click(row(2))
    assert "The nearest design" in browser.shown("#problem h3")
    assert browser.shown(".margins .missed td:last-child") == ["missed by 25%"]


def test_the_address_holds_the_order_the_filter_and_the_sort(browser, orders):
    def seen():
        return browser.shown(f"#heading h2, {IDS}, #range"), browser.run("filter.value")

    first = seen()
    browser.click("#next")
    browser.click(row(5))
    chosen = seen()
    assert "Problem A-15 solved" in chosen[0]
    browser.type("#filter", ">300")
    for _ in range(2):
        browser.click("[data-key='sort load']")
    arranged = seen()
    assert browser.shown(IDS)[:3] == ["A-60", "A-59", "A-56"]

    browser.resize(700)
    browser.settle()
    assert seen() == arranged
    copied = browser.run("location.href")
    for _ in range(3):  # two sorts, and all of the typing
        browser.back()
    assert seen() == chosen
    browser.back()
    assert seen() == first

    browser.open(copied)
    assert browser.shown("#heading h2") == ["Problem A-15 solved"]
    assert browser.shown("#listing [aria-current] td")[1] == "A-15"
    assert browser.shown("[aria-sort=descending] button") == ["load"]
    assert browser.shown("#range") == ["21\u201330 of 30"]
    browser.run("location.hash = 'problem=Z'")
    browser.wait_for("#hint", "There is no problem Z here.")


def test_the_filter_finds_numbers_however_they_are_written_and_compares_them(browser, show):
    solved = map(priced, (1, 2, 3), "abc", (3190.0, 3000.0, 4025.0))
    show(*solved, design_problem(4, "d", 24, 6))
    expected = {
        "3,190": "a",
        "3190": "a",
        ">3000": "ac",
        ">= 3,000 <4000": "ab",
        "load<3 SOLVED": "ab",
        "solved > 4000": "c",
        "status != solved": "d",
        "lode>3": "",
    }
    for typed, ids in expected.items():
        browser.type("#filter", typed)
        assert "".join(browser.shown(IDS)) == ids, typed
    assert browser.shown("#hint") == ["No column is called lode."]


def test_the_keyboard_keeps_its_place(browser, orders):
    def place():
        return browser.run("document.activeElement.dataset.key ?? document.activeElement.id")

    browser.focus(row(9))
    browser.press("Enter")
    assert (place(), browser.shown("#heading h2")) == ("row A-9", ["Problem A-9 solved"])
    browser.press("ArrowDown", "ArrowDown")  # onto the next page
    assert (place(), browser.shown("#heading h2")) == ("row A-11", ["Problem A-11 solved"])
    browser.press("Tab", " ")
    assert (place(), browser.shown("nav [data-for=compare]")) == ("tick A-11", ["Compare (1)"])
    browser.focus("#next")
    browser.press(*["Enter"] * 6)  # more than there are pages
    assert (place(), browser.shown("#range")) == ("next", ["51\u201360 of 60"])
    browser.focus("[data-key='sort cost']")
    browser.press("Enter")
    assert place() == "sort cost"


def test_a_point_on_the_chart_of_calls_opens_its_problem(browser, orders):
    browser.point_at("#learned circle:nth-of-type(30)")
    browser.click("#learned circle:nth-of-type(30)")
    assert browser.shown("#heading h2") == ["Problem A-30 solved"]


def test_two_designs_are_compared_by_what_differs(browser, orders):
    for n in (1, 3):
        browser.click(f"{row(n)} input")
    assert browser.shown(".comparison th")[1:] == ["Problem A-1", "Problem A-3"]
    rows = browser.shown(".comparison tbody tr")
    assert "cost 125.00 325.00 +200 (+160%)" in rows
    assert "width 1 m 3 m +2 (+200%)" in rows
    assert "floor.burden 10 kg (75%) 30 kg (25%)" in rows
    assert "stock oak oak" not in rows
    browser.click("#compare input")
    assert "stock oak oak" in browser.shown(".comparison tbody tr")
    browser.open(browser.run("location.href"))
    assert browser.shown(".comparison tbody tr") == rows
    browser.click("[data-key=clear]")
    assert not browser.shown("#compare")


def test_the_table_is_saved_as_filtered_and_sorted_and_runs_no_formula(browser, show, tmp_path):
    ids = ["=1+1", 'Süd, "7"', *(f"A-{n}" for n in range(3, 31))]
    show(*(design_problem(n, id, n / 7 % 3, 3) for n, id in enumerate(ids, 1)))
    browser.type("#filter", "calls<40")
    for _ in range(2):
        browser.click("[data-key='sort calls']")
    with browser.download("#save", tmp_path).open(encoding="utf-8-sig", newline="") as file:
        saved = list(csv.DictReader(file))
    records = read_results(tmp_path).records()[-2::-1]
    assert [one["id"] for one in saved] == [*ids[-2:0:-1], "'=1+1"]
    assert list(saved[0]) == list(records[0])
    assert [float(one["load"]) for one in saved] == [one["load"] for one in records]


def test_one_order_prints_on_its_own_sheet(browser, orders):
    browser.click(f"{row(1)} input")
    browser.click(f"{row(2)} input")
    browser.click(row(3))
    sheets, text = browser.printed()
    assert sheets == 1
    assert text.startswith("bridge Problem A-3 solved cost 325.00 load = 0.03 kN")
    assert "The design: Problem A-3 part" in text
    assert not any(other in text for other in ("A-1", "A-2", "125.00", "225.00", "425.00"))
    assert browser.run("document.title") == "Problem A-3: bridge"


@pytest.mark.parametrize("width", [1024, 390])
def test_costs_and_margins_stay_in_view_and_a_long_design_fits_a_sheet(browser, show, width):
    names = [f"separation_of_the_natural_frequency_{n}" for n in range(40)]
    limits = [Limit(name, name, "min", 12345.6, relax=(11111.1,)) for name in names]
    units = dict.fromkeys(names, "kg/(m^2 s)")
    long = design_problem(2, "an order with a very long name", 14, 5, stock=HOSTILE * 2, run="b")
    show(limited(limits, range(11000, 15000, 100), units=units), long, width=width)
    cells = "main :is(.design, .margins) td:last-child, #listing [aria-current] :nth-child(4)"
    beyond = f"""[...document.querySelectorAll("{cells}")].filter((cell) =>
        cell.getBoundingClientRect().right > cell.closest("section").getBoundingClientRect().right
    ).length"""
    for n in (2, 1):
        browser.click(f"{row(n)} td:nth-child(2)")
        assert browser.shown(".margins td:last-child")
        assert browser.run(beyond) == 0
        assert browser.run("document.documentElement.scrollWidth") <= width
    assert browser.printed()[0] == 1


def test_what_the_story_leaves_out_opens_and_its_words_are_explained(browser, show):
    values = {f"x{n}": n for n in range(16)}
    notes = [
        Move(1, "mediator", "revise", "partial", values),
        Best(1, design(team_spec(), 9, 3), 7),
    ]
    show(with_notes(design_problem(1, "1", 9, 3), notes))
    browser.click("#search summary")
    assert browser.shown(".story td:last-child")[0].endswith("x5 = 5 and 10 more")
    browser.click(".story button")
    assert browser.shown(".story td:last-child")[0].endswith("x14 = 14, x15 = 15 less")
    browser.resize(800)
    browser.settle()
    assert "x15 = 15" in browser.shown(".story")[0]

    assert "The mediator has no model" in browser.shown("#search")[0]
    browser.click("#words summary")
    terms = " ".join(browser.shown("#words dt"))
    assert all(word in terms for word in ("mediator", "initiate", "extend", "critique", "revise"))
    assert "A policy says" in browser.shown("#learned")[0]


def test_runners_up_and_prices_open_their_designs_and_can_be_compared(browser, show):
    best, second, eased = (design(team_spec(), 9.0, width) for width in (3, 4, 2.9))
    shortlist = Shortlist((best, second), (Price("beam", "strength", eased),))
    asked = {"top": 2, "differ_in": ("width",), "prices": True}
    show(with_shortlist(design_problem(1, "1", 9, 3), shortlist, **asked))
    assert browser.shown(".choosable tbody tr") == [
        "1 325.00",
        "2 425.00 +100.00 (31%) width = 4 m",
        "beam.strength 10.00 (3.1%) 315.00 width = 2.9 m",
    ]
    browser.click("[data-key='rank 1'] td:nth-child(2)")
    assert browser.shown("#heading h2, .score") == ["Problem 1, rank 2 solved", "cost 425.00"]
    assert browser.shown(".design tr")[-1] == "total 425.00"
    for key in ("rank 1", "limit 0"):
        browser.click(f"[data-key='{key}'] input")
    assert "width 4 m 2.9 m -1.1 (-28%)" in browser.shown(".comparison tr")
    browser.click("[data-key='limit 0'] td:nth-child(2)")
    assert browser.shown("#heading h2, .findings") == [
        "Problem 1, for the price of beam.strength eased",
        "Eased: beam.strength is 8.7 kN, where the team file asks for >= 9 kN. "
        "The tightest limit, floor.burden, has 28% to spare.",
    ]
    assert "325.00" not in browser.printed()[1]


def test_a_front_is_a_plot_whose_points_open_their_designs(browser, show):
    points = tuple(design(team_spec(), 3.0, width) for width in (1, 2, 4))
    trade_off = TradeOff("strength", maximize=True)
    show(with_shortlist(design_problem(1, "1", 3, 1), Shortlist(front=points), front=trade_off))
    browser.click("[aria-label='Point 3: cost 425, strength (kN) 12']")
    assert browser.shown("#heading h2") == ["Problem 1, point 3 solved"]
    assert "(shared) width 4 m" in browser.shown(".design tr")
    browser.focus("#choices svg a")
    browser.press("Tab", "Enter")
    assert browser.shown(".choosable [aria-current]") == ["2 225.00 6 kN width = 2 m"]
    assert browser.run("document.activeElement.dataset.key") == "point 1"
    browser.back()
    assert browser.shown(".score") == ["cost 425.00"]


def test_lists_cases_and_priced_parts_are_shown_whole(browser, show):
    show(network_problem())
    assert browser.shown(".design tbody tr")[:2] == [
        "(catalogues) pipe[0-3] 4 x DN80 1,000.00",
        "pipe[4-11] 8 x DN50 800.00",
    ]
    assert browser.shown(".cases tr") == [
        "case winter summer",
        "demand 9 4",
        "net.head 30 m (0%, binds, governs) 39 m (30%)",
    ]
    assert browser.shown("#series h3") == ["pipe", "net.head (m)"]
    assert len(browser.shown(".margins tbody tr")) == 1
    browser.click(".margins button")
    rows = browser.shown(".margins tbody tr")
    assert (len(rows), rows[2]) == (25, "head[winter][10] 31 m ≥ 30 m 3.3%")


def test_users_text_stays_text_and_failures_come_with_their_command(browser, show):
    faults = {"beam": Fault(3, HOSTILE, {"stock": "oak"})}
    problem = design_problem(1, HOSTILE, 9, 3, team_spec(HOSTILE), stock=HOSTILE, faults=faults)
    show([Joined(BEAM, "/teams/my bridge.toml")], problem)
    browser.click(f"{row(1)} input")
    browser.click(f"{row(1)} td:nth-child(2)")
    browser.open(browser.run("location.href"))
    for place in (
        "title",
        "h1",
        "#listing",
        "#compare",
        "#heading",
        ".design",
        ".story",
        "#failures",
    ):
        assert HOSTILE in browser.texts(place)[0]
    assert browser.texts("img") == []
    command = "lteam call '/teams/my bridge.toml' beam --set stock=oak"
    assert browser.texts("#failures pre") == [command]


def test_a_goal_team_is_shown_with_its_outputs_assignments_and_policies(browser, show):
    show(goal_problem(map="a.pdf", sightings=list(range(100))))
    outputs = browser.shown("#sheet tbody tr")[:2]
    assert outputs[0] == "map a.pdf"
    assert outputs[1].endswith("and 190 more characters")
    for record in ("crawler achieves", "rover fails", "crawler is given"):
        assert browser.texts(f"#search [aria-label^='{record}']")
    assert browser.shown("#team tbody tr")[-1] == "patrol 0 of 1 1 of 1"
    assert "Avoid giving patrol to crawler." in browser.texts("#learned td")
    assert "stuck in mud" in browser.texts("#failures")[0]


def test_a_thousand_problems_make_a_small_page_that_can_be_searched(browser, show):
    page = show(*(design_problem(n, f"order-{n}", n / 125, 3) for n in range(1, 1001)))
    assert page.stat().st_size < 600_000
    assert len(browser.texts("*")) < 3_000
    browser.type("#filter", "ORDER-777")
    browser.click(row(1))
    assert browser.shown("#heading h2, p.given") == ["Problem order-777 solved", "load = 6.216 kN"]


def test_results_from_before_an_edit_are_told_apart(browser, show):
    show(design_problem(1, "a", 9, 3), design_problem(2, "a", 9, 3, team_spec("new"), run="next"))
    assert browser.shown("#listing th button")[3:5] == ["run", "edition"]
    assert browser.shown("#listing [aria-current] td")[4:6] == ["2", "2"]
    assert browser.shown("#edited")
    browser.click(row(1))
    browser.click(row(2))
    browser.open(browser.run("location.href"))
    assert browser.shown("#heading h2") == ["Problem a of run 2 solved"]


def test_an_empty_workspace_gives_a_page_that_says_so(browser, show):
    show()
    assert browser.shown("#range, #problem") == ["No results"]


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

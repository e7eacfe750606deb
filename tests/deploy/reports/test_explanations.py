"""What `explain`, `replay --story`, `run` and a notebook say of results."""

import json
import os
import pty
import re
import subprocess
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from commands import LTEAM
from hypothesis import given, settings
from hypothesis import strategies as st
from logs import (
    HOSTILE,
    cut_short,
    design,
    design_problem,
    goal_problem,
    team_spec,
    with_shortlist,
    write_log,
)

from lteam.deploy import Results, read_results
from lteam.deploy.cli import main
from lteam.deploy.reports.role_tables import role_blocks
from lteam.deploy.reports.text.blocks import Repeat, Table
from lteam.deploy.reports.text.formatting import number
from lteam.deploy.reports.text.terminal import rendered
from lteam.protocol.problem.shortlists import Price, Shortlist, TradeOff
from lteam.protocol.search.advice import Rating


def say(*words, status=0):
    """The output, with single spaces between columns."""
    done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return re.sub(" +", " ", done.output)


@pytest.fixture
def work(tmp_path):
    return write_log(
        tmp_path,
        design_problem(1, "light", 3, 1, run="earlier"),
        design_problem(2, "light", 9, 3),
        design_problem(3, "heavy", 14, 5, stock=HOSTILE),
        design_problem(4, "huge", 24, 6),
    )


def test_a_solved_problem_is_explained_by_its_costs_and_the_limits_that_bind(work):
    told = say("explain", work, "--problem", "light")
    assert "Problem light: load = 9 kN" in told
    assert "beam stock oak 300.00\n -> mass 30 kg\nfloor 25.00\ntotal 325.00" in told
    assert "Limits that bind: beam.strength.\n" in told
    assert "floor burden 30 kg <= 40 kg 25%" in told
    assert "Relaxed" not in told


def test_a_relaxed_limit_is_given_with_what_it_was(work):
    told = say("explain", work, "--problem", "heavy")
    assert "Relaxed: floor.burden, from 40 kg to <= 50 kg. It is 50 kg." in told
    assert "The tightest limit, beam.strength, has 7.1% to spare." in told


def test_a_judged_design_that_relaxes_a_limit_is_not_said_to_meet_them_all(tmp_path):
    problem = with_shortlist(design_problem(1, "1", 14, 5), Shortlist(), evaluate=True)
    assert "is acceptable with 1 limit relaxed" in say("explain", write_log(tmp_path, problem))


def test_a_problem_with_no_design_is_explained_by_the_nearest(work):
    told = say("explain", work, "--problem", "huge")
    assert "In conflict: beam.strength is 18 kN and must be >= 24 kN: missed by 6 kN (25%)." in told
    assert "(shared) width 6 m" in told.split("The nearest design")[1]
    assert "Relaxed" not in told


def test_a_value_at_the_end_of_its_range_is_pointed_out(tmp_path):
    told = say("explain", write_log(tmp_path, design_problem(1, "1", 2, 1)))
    assert "At an end of its range: width = 1 m." in told


def test_explain_covers_the_latest_run(work):
    titles = re.findall("Problem (.*)", say("explain", work))
    assert titles == ["light: load = 9 kN", "heavy: load = 14 kN", "huge: load = 24 kN"]


def test_an_interrupted_problem_is_explained_by_its_best_design_so_far(tmp_path):
    told = say("explain", write_log(tmp_path, design_problem(1, "1", 9, 3)[:-1]))
    assert "solved, cost 325.00, after 7 calls" in told
    assert "the log goes no further" in told


def test_an_unknown_problem_or_design_gets_a_clear_error(work):
    assert "Did you mean 'heavy'?" in say("explain", work, "--problem", "heavvy", status=2)
    assert "`best` or one of 1, 2, 3" in say("replay", work, "--story", "9", status=2)
    assert "'none'" in say("replay", work, "--story", "1", "--problem", "none", status=2)


def test_the_listing_says_what_was_relaxed_or_missed(work):
    lines = say("replay", work).splitlines()
    assert (lines[0], lines[2]) == ("Run 1", "Run 2")
    assert lines[4:] == [
        "heavy solved cost 525.00 13 calls floor.burden relaxed",
        "huge not_found 14 calls beam.strength missed by 25%",
        "3 solved, 1 not_found, in 50 calls. `lteam explain` says why.",
    ]


def test_an_output_that_is_maximized_is_shown_in_place_of_the_cost(tmp_path):
    write_log(tmp_path, design_problem(1, "1", 9, 3, team=team_spec(maximize="mass")))
    assert "solved, mass 30 kg, after" in say("replay", tmp_path)
    assert "at mass 30" in say("replay", tmp_path, "--story", "best")


def test_a_story_tells_of_a_design_and_its_ancestors_and_of_no_other(work):
    assert say("replay", work, "--story", "best", "--problem", "light").splitlines()[4:-2] == [
        " 1 beam proposes width = 6 m, stock = oak",
        " floor has nothing to add; rejected",
        " floor objects: burden is 60 kg, above its limit of 40 kg",
        " floor asks for mass at most 40 kg (a declared limit)",
        " floor relaxes burden from 40 kg to 50 kg",
        " 3 beam revises design 1: width = 3 m; all limits are met, at cost 325.00",
    ]
    aside = say("replay", work, "--story", "2").splitlines()
    assert (aside[0], aside[4:-2]) == (
        "Problem huge: load = 24 kN",
        [" 2 beam proposes width = 1 m"],
    )


def test_a_goal_problem_is_told_by_its_assignments_failures_and_suspensions(tmp_path):
    write_log(tmp_path, goal_problem())
    story, explained = say("replay", tmp_path, "--story", "best"), say("explain", tmp_path)
    assert "achieves patrol (area = A) as scout, and raises found (size = large)" in story
    assert "patrol area = A crawler scout 1" in explained
    for told in (story, explained):
        assert "rover fails patrol (area = A) as scout: stuck in mud" in told
        assert "Suspended: Avoid giving patrol to crawler." in told
        assert "failed, after 2 assignments (1 failed) and 0.00 s: nobody is left." in told


@pytest.mark.parametrize("situation", ["new", "003"])
def test_every_figure_in_a_table_of_roles_is_explained(situation):
    rating = Rating("beam", situation, "initiate", 5.0, 0.5, 0.0, 10.0, 3)
    blocks = role_blocks(SimpleNamespace(roles=SimpleNamespace(ratings=lambda: [rating])))
    titles = {title for block in blocks if isinstance(block, Table) for title in block.right}
    said = " ".join(block.lower() for block in blocks if isinstance(block, str))
    assert len(titles) >= 4
    assert [title for title in titles if f"{title}:" not in said] == []


def test_results_show_in_a_notebook_with_users_text_escaped(work):
    results = read_results(work)
    for shown in (results._repr_html_(), results[2]._repr_html_()):
        assert "&lt;/script&gt;&lt;b&gt;x" in shown
        assert "<b>" not in shown
        assert "floor.burden" in shown
    assert Results(results * 250)._repr_html_().count("<tr>") == 22
    assert "No results" in Results()._repr_html_()
    assert [row["cost"] for row in results.records()] == [125, 325, 525, None]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(*[st.text("ab= \n\x1b", max_size=150)] * 3), max_size=4))
def test_a_table_fits_its_terminal_and_loses_nothing(rows):
    text = rendered([Table(("x", "y", "z"), rows)], width=80)
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert text.count("a") == sum(cell.count("a") for row in rows for cell in row)


def test_a_cell_is_shown_as_it_was_written():
    cells = ["007", "1e3", "1.50", "  nan", "True", "", "a\u2028b", "\x01"]
    rows = [(cell, str(n)) for n, cell in enumerate(cells)]
    lines = rendered([Table(("x\ny", "n"), rows)]).split("\n")
    assert lines[:3] == ["x         n", "y", "--------  -"]
    assert [line[:-1].rstrip() for line in lines[3:]] == [*cells[:-2], r"a\u2028b", r"\x01"]


def test_a_command_is_never_wrapped_and_wide_characters_keep_their_columns():
    command = "lteam call" + " --set x=1" * 20
    assert command in rendered([Repeat(command)], width=80)
    rows = rendered([Table(("name", "n"), [("水泵", "1"), ("pump", "2")])]).splitlines()
    assert rows[2:] == ["水泵  1", "pump  2"]


@pytest.mark.parametrize(
    ("value", "shown"),
    [(1234567.8, "1,234,568"), (2175, "2175"), (1e-9, "1e-09"), (-0.0, "0"), (True, "true")],
)
def test_numbers_are_short_but_keep_their_size(value, shown):
    assert number(value) == shown


def test_on_a_terminal_the_progress_bar_is_shown_and_then_erased(tmp_path):
    (tmp_path / "team.toml").write_text('parameters.x.choices = [1, 2]\nagents.a.model = "a.py:f"')
    (tmp_path / "a.py").write_text("import time\ndef f(x):\n time.sleep(0.3)\n return {'cost': x}")
    ours, theirs = pty.openpty()
    command, environment = [LTEAM, "run", "team.toml"], os.environ | {"TERM": "xterm"}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, stderr=theirs)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"\[[ #]{20}\] \d+ call", shown)
    assert shown.endswith("\r\x1b[K")
    assert shown.count("\x1b") == 1
    assert b"\x1b" not in printed


@pytest.mark.parametrize("command", [["explain"], ["replay"], ["replay", "--story", "best"]])
def test_a_problem_is_named_by_its_run_and_its_id(work, command):
    assert "load = 3 kN" in say(*command, work, "--run", 1, "--problem", "light")
    assert "load = 3 kN" in say(*command, work, "--run", 1)
    assert "load = 9 kN" in say(*command, work, "--run", 2, "--problem", "light")
    assert "Run 1 has no" in say(*command, work, "--run", 1, "--problem", "huge", status=2)
    assert "no run 3. It has 2." in say(*command, work, "--run", 3, status=2)


def test_a_search_that_was_cut_short_is_marked_wherever_it_is_shown(tmp_path):
    write_log(
        tmp_path,
        design_problem(1, "whole", 9, 3),
        cut_short(design_problem(2, "broken", 9, 3)),
        cut_short(design_problem(3, "spent", 9, 3), "it reached the limit on calls"),
    )
    codes = ["converged", "interrupted", "max_calls"]
    lines = map(json.loads, say("replay", tmp_path, "--json").splitlines())
    assert [line["stopped"] for line in lines] == codes
    assert [row["stopped"] for row in read_results(tmp_path).records()] == codes
    listing = say("replay", tmp_path)
    assert re.findall(r"(?m)^(\w+) .* unfinished \((\w+)\)", listing) == [
        ("broken", "interrupted"),
        ("spent", "max_calls"),
    ]
    assert "3 solved (2 unfinished)" in listing
    assert say("explain", tmp_path).count("The search is unfinished.") == 2


def test_the_objective_is_the_output_that_the_team_names_or_else_the_cost(tmp_path):
    write_log(
        tmp_path,
        design_problem(1, "cheap", 9, 3),
        design_problem(2, "heavy", 9, 3, team_spec(maximize="mass")),
        design_problem(3, "huge", 24, 6),
    )
    lines = [result.to_dict() for result in read_results(tmp_path)]
    assert [(one["cost"], one["objective"]) for one in lines] == [
        (325, 325),
        (325, 30),
        (None, None),
    ]


def test_runners_up_prices_and_a_front_are_explained(tmp_path):
    best, second, eased = (design(team_spec(), 9.0, width) for width in (3, 4, 2.9))
    lists = Shortlist((best, second), (Price("beam", "strength", eased),), (best, second))
    asked = {"top": 3, "differ_in": ("width",), "prices": True, "front": TradeOff("mass", True)}
    write_log(tmp_path, with_shortlist(design_problem(1, "1", 9, 3), lists, **asked))
    for told in (say("explain", tmp_path), re.sub(" +", " ", str(read_results(tmp_path)[0]))):
        assert "2 425.00 +100.00 (31%) width = 4 m\n" in told
        assert "Only 2 of the 3 that were asked for were found." in told
        assert "beam.strength 10.00 (3.1%) 315.00 width = 2.9 m\n" in told
        assert "1 325.00 30 kg\n2 425.00 40 kg width = 4 m" in told


def test_a_goal_teams_outputs_are_shown_and_a_long_one_is_cut(tmp_path):
    told = say("explain", write_log(tmp_path, goal_problem(seen={"é": [1]}, notes="x" * 1200)))
    assert f'seen {{"é": [1]}}\nnotes {"x" * 200} and 1,000 more characters\n' in told

"""How the moves and constraints of the search are put into words."""

import re

from logs import design, design_problem, team_spec, with_notes, write_log

from lteam.deploy.reports.page.problem_data import detail
from lteam.deploy.reports.story.design_events import Narrator
from lteam.deploy.reports.story.lineage import story_of
from lteam.deploy.reports.story.problem_log import problem_logs
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.notes import Best, Constraint, Move, Objection
from lteam.protocol.workspace import Workspace

OPENING = [
    Move(1, "beam", "initiate", "partial", {"width": 6}),
    Move(1, "floor", "extend", "partial", {"stock": "elm"}),
    Move(1, "floor", "extend", "partial", {"stock": "oak"}),
    Move(1, "beam", "critique", "partial", {"mass": 60}),
    Move(1, "floor", "critique", "rejected", objections=(Objection("floor", "burden", 60, 40),)),
]


def log_of(folder, notes, best, width=3):
    notes = [*notes, Best(best, design(team_spec(), 9.0, width), 7)]
    write_log(folder, with_notes(design_problem(1, "1", 9, width), notes))
    (log,) = problem_logs(Reader(Workspace(folder).log))
    return log


def story(folder, notes, best, width=3):
    log = log_of(folder, notes, best, width)
    return [f"{e.who} {e.text}" for _, e in Narrator(log).story(story_of(log, best))]


def chain(length):
    notes = list(OPENING)
    for n in range(2, length + 1):
        notes += [
            Move(n, "mediator", "revise", "partial", {f"x{k}": n for k in range(9)}, parent=n - 1),
            Move(n, "beam", "critique", "accepted", {"mass": n}, 325),
            Constraint("beam", n, "quadratic", ("width",)),
        ]
    return notes


def test_a_second_choice_is_told_as_one_and_the_verdict_is_the_teams(tmp_path):
    assert story(tmp_path, OPENING, 1) == [
        "beam proposes width = 6 m",
        "floor adds stock = elm",
        "floor misses a limit, and chooses again: stock = oak",
        "beam finds mass = 60 kg",
        "(team) checked by beam and floor; rejected",
        "floor objects: burden is 60 kg, above its limit of 40 kg",
    ]


def test_a_value_that_is_given_up_is_replaced_by_whoever_chose_the_next(tmp_path):
    revision = [
        Move(2, "floor", "revise", "partial", parent=1, barred={"stock": "oak"}),
        Move(2, "mediator", "revise", "partial", {"width": 5, "stock": "ash"}),
        Move(2, "floor", "critique", "accepted", score=525),
    ]
    assert story(tmp_path, [*OPENING, *revision], 2, width=5)[6:] == [
        "floor revises design 1: gives up stock = oak",
        "mediator replaces that with stock = ash, and follows with width = 5 m",
        "(team) checked by floor; acceptable with floor.burden relaxed, at cost 525.00",
    ]


def test_local_models_and_rules_are_told_once_and_only_for_the_storys_designs(tmp_path):
    posts = [
        Constraint("beam", 1, "table", ("width", "stock"), (("width", "stock"),)),
        Constraint("floor", 1, "table", ("width",)),
    ]
    aside = Constraint("floor", 9, "quadratic", ("width",))
    assert story(tmp_path, [*OPENING, *posts, aside, *posts], 1)[6:] == [
        "(team) beam and floor each post a table of what each single change would do",
        "beam infers from its calls that width must suit stock",
    ]


def test_the_middle_of_a_long_story_is_told_in_brief(tmp_path):
    told = "\n".join(story(tmp_path, chain(20), 20))
    assert re.findall(r"finds mass = (\d+)", told) == ["60", "17", "18", "19", "20"]
    assert (told.count("revises design"), told.count("x5 = 2 and 3 more")) == (19, 1)
    assert told.count("posts a quadratic") == 4


def test_the_report_keeps_the_end_of_a_story_however_long(tmp_path):
    shown = detail(log_of(tmp_path, chain(2000), 2000))
    assert len(shown.events) == 150
    assert shown.events[-1][0].number == 2000
    assert "leaves out 3,862 steps" in shown.left_out

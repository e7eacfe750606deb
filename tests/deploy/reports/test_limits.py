"""Which limits are said to bind, in what order misses come, and which bounds are quoted."""

from logs import WIDTH, design_problem, judged, limited, network_problem, with_notes, write_log

from lteam.deploy.reports.result.limits import findings, limit_row, remark
from lteam.deploy.reports.story.design_events import Narrator
from lteam.deploy.reports.story.problem_log import problem_logs
from lteam.deploy.reports.text.blocks import whole
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.notes import Concession, Move, Objection
from lteam.protocol.problem.binding import flags
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.workspace import Workspace

SAFETY = Limit("safety", "safety", "min", 1.3, relax=(1.2, 1.15))
HEAT = Limit("heat", "heat", "min", 100)


def log_of(folder, problem):
    (log,) = problem_logs(Reader(Workspace(write_log(folder, problem)).log))
    return log


def told(log):
    return [event.text for _, event in Narrator(log).story(range(len(log.notes) - 1))]


def margins(result):
    return [limit_row(result, group)[1::3] for group in result.limit_groups]


def test_a_flag_is_a_result_that_was_only_ever_true_or_false():
    limits = (
        Limit("fits", "fits", "min", 1),
        Limit("clash", "clash", "max", 0),
        Limit("ratio", "ratio", "max", 1),  # it lies exactly on its bound in the first call
        Limit("count", "count", "max", 4),
    )
    calls = [Call((), 1, (), (1, 0, 1, 1)), Call((), 1, (), (0, 1, 0.8, 0)), Call((), failures=1)]
    assert flags(Declaration("a", "a", limits=limits), calls) == ["a.fits", "a.clash"]


def test_neither_a_closed_loop_nor_a_flag_binds(tmp_path):
    limits = Limit("fits", "fits", "min", 1), Limit("ratio", "ratio", "max", 1)
    team = [
        Declaration("a", "a", ("back",), ("on",), {"back": WIDTH}, limits),
        Declaration("b", "b", ("on",), ("back",)),
    ]
    calls = {"a": Call((2,), 1.0, (5,), (1, 1)), "b": Call((5,), 1.0, (2,))}
    problem = judged(TeamSpec("loop"), team, {"back": 2, "on": 5}, calls, flags=("a.fits",))
    result = log_of(tmp_path, problem).result
    assert list(findings(result)) == ["Limits that bind: a.ratio."]
    assert margins(result) == [
        ("ratio", "0%, binds"),
        ("fits", "passes"),
        ("back (feedback)", "closed"),
    ]


def test_the_largest_miss_comes_first_and_a_soft_limit_is_quoted_as_written(tmp_path):
    objections = Objection("rig", "safety", 0.7, 1.15), Objection("rig", "heat", 51, 100)
    notes = [Move(1, "rig", "critique", "rejected", objections=objections)]
    log = log_of(tmp_path, limited([SAFETY, HEAT], [0.7, 51], notes, {"heat": "kW"}))
    assert margins(log.result) == [("heat", "missed by 49%"), ("safety", "missed by 39%")]
    assert remark(log.result) == "rig.heat missed by 49%, and 1 more"
    assert list(findings(log.result))[1] == (
        "In conflict: rig.safety is 0.7 and must be >= 1.3, or 1.15 if relaxed: "
        "missed by 0.45 (39%) even then."
    )
    assert told(log)[1:] == [
        "objects: heat is 51 kW, below its limit of 100 kW",
        "objects: safety is 0.7, below its limit of 1.3, even if relaxed to 1.15",
    ]


def test_all_limits_are_said_to_be_met_only_where_none_can_have_given_way(tmp_path):
    notes = [
        Concession("rig", "safety", 1.2),
        Move(2, "rig", "extend", "accepted", score=12, situation="003"),  # it was never the best
        Move(1, "rig", "extend", "accepted", score=10, situation="003"),
    ]
    assert told(log_of(tmp_path, limited([SAFETY], [1.25], notes))) == [
        "relaxes safety from 1.3 to 1.2",
        "has nothing to add; acceptable, at cost 12",
        "has nothing to add; acceptable with rig.safety relaxed, at cost 10",
    ]


def test_objections_past_the_first_dozen_are_counted_and_open(tmp_path):
    objections = tuple(Objection("floor", "fit", 13 + n, 12) for n in range(14))
    notes = [Move(1, "floor", "critique", "rejected", objections=objections), Concession("", "", 0)]
    last = told(log_of(tmp_path, with_notes(design_problem(1, "1", 9, 3), notes)))[-1]
    assert last == "and 2 more objections"
    assert whole(last).endswith("floor objects: fit is 13 m, above its limit of 12 m")


def test_no_case_governs_a_limit_that_is_the_same_in_all(tmp_path):
    names = "dirt[wet]", "dirt[dry]", "head[wet]", "head[dry]"
    own = Declaration("a", "a", limits=tuple(Limit(name, name, "max", 9) for name in names))
    team, call = TeamSpec("line", cases=("wet", "dry")), Call((), 1.0, (), (2, 2, 3, 4))
    result = log_of(tmp_path, judged(team, [own], {}, {"a": call})).result
    assert list(findings(result))[-1] == "Governing cases: dry for a.head."


def test_a_change_to_the_start_of_a_list_is_not_told_as_the_whole_list(tmp_path):
    problem = network_problem()
    notes = [Move(2, "net", "revise", "partial", {"pipe[0]": "DN50"}, parent=1), *problem[2].notes]
    log = log_of(tmp_path, with_notes(problem, notes))
    assert told(log) == ["revises design 1: pipe[0] = DN50"]

"""What a problem keeps when it is stopped and goes on, with the cores in memory."""

import math
from dataclasses import replace as changed
from unittest import mock

import pytest
from msgspec.structs import replace
from scenarios import knowledge, outcome, some_problems
from simulation import BOARD, CLIENT, Conditions, Simulation
from small_teams import FRAME, frame, frame_with_spare

from lteam.agents.mediator import mediator
from lteam.blackboard.members.roster import Origin
from lteam.deploy import load_team, read_results
from lteam.deploy.replay.check import discrepancies, unfinished
from lteam.deploy.replay.offline import writing
from lteam.deploy.reports.story.problem_log import problem_logs
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Began, Confirming, Restarted, Run
from lteam.protocol.search.versions import SEARCH, TASKS
from lteam.protocol.wire import messages as m
from lteam.protocol.wire.codec import encode

SLOW = Conditions(call_seconds=0.05)  # so that each call is logged by itself
NEGOTIATED = {"without": ("revision",)}
_UNBROKEN = {}  # Most tests compare with the same run, so each is made once.


class Interrupted:
    """A run of one problem, stopped some calls after it had found an acceptable design."""

    def __init__(self, folder, write=frame, conditions=SLOW, **options):
        self.folder, self.conditions = folder, conditions
        self.team = load_team(write(folder / "team"))
        self.problems = some_problems(self.team, 1, **options)
        if (key := (write, conditions, repr(options))) not in _UNBROKEN:
            whole = Simulation(self.team, folder / "whole", conditions=conditions)
            _UNBROKEN[key] = whole, *whole.run(self.problems)
        self.whole, self.expected = _UNBROKEN[key]
        self.first = self.last = first = Simulation(
            self.team, folder / "work", conditions=conditions
        )
        self.run = Run("run", self.problems)
        with first.running():
            first.begin(self.run)
            first.until(lambda: self._best() == self.expected.ending.design)
            for name in self.team.agents:
                first.kill(name)
            deadline = first.now + 0.01  # for the calls that are on their way to the log
            first.until(lambda: first.now > deadline)
            assert first.server.board.state.slots, "it ended before it could be stopped"

    def _best(self):
        slots = self.first.server.board.state.slots if self.first.server else {}
        return slots[1].problem.incumbent.best if 1 in slots and slots[1].problem else None

    def launch(self, team=None):
        now, self.last = self.last.now, Simulation(team or self.team, self.folder / "work")
        self.last.now, self.last.conditions = now + 100, self.conditions
        return self.last

    def resume(self, simulation=None):
        (result,) = (simulation or self.launch()).resume(self.run)
        assert not list(discrepancies(Reader(self.last.workspace.log)))
        return result

    def logged(self, kind):
        entries = Reader(self.last.workspace.log)
        return [entry.record for entry in entries if isinstance(entry.record, kind)]

    @property
    def paid(self):
        return self.first.calls.total() + self.last.calls.total()


def drifted(simulation, agent, **factors):
    """The model changes in a way that its key does not show, as when it asks a database."""
    model = simulation.models[agent]

    def call(point):
        made = model(point)
        if not made.ok:
            return made
        readings = tuple(factors.get("readings", 1) * number for number in made.readings)
        return replace(made, cost=factors.get("cost", 1) * made.cost, readings=readings)

    simulation.models[agent] = call
    return simulation


def another_search():
    """As on another CPU: the same search, but its arithmetic leads elsewhere."""

    class Other(mediator.Search):
        def __init__(self, brief):
            super().__init__(replace(brief, problem=replace(brief.problem, index=99)))

    return mock.patch.object(mediator, "Search", Other)


@pytest.mark.parametrize("findings_bytes", [0, 2**20])
@pytest.mark.parametrize("options", [{}, NEGOTIATED, {"max_calls": 60}], ids=str)
@pytest.mark.parametrize("write", [frame, frame_with_spare])
def test_a_resumed_run_ends_as_an_unbroken_one_but_for_one_confirming_call_of_each_part(
    tmp_path, write, options, findings_bytes
):
    run = Interrupted(tmp_path, write, changed(SLOW, findings_bytes=findings_bytes), **options)
    result = run.resume()
    assert outcome(result) == outcome(run.expected) | {"calls": run.expected.calls + 2}
    assert run.paid == result.calls
    assert len(run.logged(Restarted)) == (findings_bytes == 0)
    assert knowledge(run.last.workspace) == knowledge(run.whole.workspace)


@pytest.mark.parametrize("write", [frame, frame_with_spare])
def test_a_search_that_plans_otherwise_begins_again_and_pays_for_no_call_twice(tmp_path, write):
    run, asked = Interrupted(tmp_path, write), []
    simulation = run.launch()
    post = simulation.models["post"]
    simulation.models["post"] = lambda point: asked.append(point) or post(point)
    state = next(unfinished(Reader(simulation.workspace.log)))[0].problem
    with another_search():
        result = run.resume(simulation)
    assert [one.reason for one in run.logged(Restarted)] == ["the search no longer plans as it did"]
    assert result.cost == run.expected.cost
    assert result.calls == run.paid
    again = [point for point in asked if point in state.ledgers["post"].calls]
    assert again == [result.ending.design.calls["post"].point]


def test_a_search_that_begins_again_keeps_its_best_design_its_story_and_its_budget(tmp_path):
    run = Interrupted(tmp_path, max_calls=60)

    def fruitless(search):
        for weight in range(1, 999):
            yield from search.evaluate({"post": [(weight / 100, 1, "slim-pine")]})
        return "it no longer gained"

    with mock.patch.object(mediator, "solve", fruitless):
        result = run.resume()
    assert (result.design, result.ending.stopped) == (run.expected.design, "max_calls")
    assert result.calls == run.paid == 60 + 2
    (account,) = problem_logs(Reader(run.last.workspace.log))
    assert account.bests[-1].design == result.ending.design


def test_an_upgraded_search_begins_again_with_its_calls_free(tmp_path):
    with mock.patch("lteam.blackboard.designs.problem.SEARCH", SEARCH - 1):
        run = Interrupted(tmp_path)
    result = run.resume()
    assert [began.resumes for began in run.logged(Began)] == [False, True]
    assert (result.design, result.calls) == (run.expected.design, run.expected.calls + 2)
    assert run.paid == result.calls


def test_an_agent_with_another_search_is_refused_and_told_what_to_do(tmp_path):
    team, sent = load_team(frame(tmp_path)), []
    hello = m.Hello("post", team.agents["post"].declaration, team.team_spec, search=TASKS + 1)
    with writing(Simulation(team, tmp_path / "work").workspace) as server:
        server.send = lambda origin, message: sent.append(message) or True
        server.deliver(Origin(b"post"), encode(m.Inbound(m.VERSION, hello)), 0.0)
    assert "Install the same version" in sent[0].reason


@pytest.mark.parametrize("write", [frame, frame_with_spare])
@pytest.mark.parametrize("factors", [{"readings": 2}, {"cost": 1 + 1e-5}], ids=str)
def test_a_model_that_changed_unseen_loses_its_calls_and_the_others_keep_theirs(
    tmp_path, write, factors
):
    run = Interrupted(tmp_path, write)
    result = run.resume(simulation := drifted(run.launch(), "post", **factors))
    assert [one.void for one in run.logged(Restarted)] == [("post",)]
    call = result.ending.design.calls["post"]
    assert result.solved
    assert replace(call, rows=0) == simulation.models["post"](call.point)
    assert result.calls == run.paid
    beams = [one.calls["beam"] + one.calls["spare"] for one in (run.first, run.last, run.whole)]
    assert beams[0] + beams[1] <= beams[2] + 2


def test_noise_below_a_millionth_voids_nothing(tmp_path):
    run = Interrupted(tmp_path)
    result = run.resume(drifted(run.launch(), "post", cost=1 + 1e-8))
    assert (result.design, run.logged(Restarted)) == (run.expected.design, [])


def test_a_model_that_now_fails_gives_no_design(tmp_path):
    run = Interrupted(tmp_path)
    simulation = run.launch()
    post = simulation.models["post"]
    simulation.models["post"] = lambda point: replace(post(point), cost=None, failures=1)
    assert run.resume(simulation).status == "failed"


def test_a_design_is_not_solved_until_it_is_confirmed_even_when_time_is_up(tmp_path):
    run = Interrupted(tmp_path, max_time=1e3)
    simulation = run.launch()
    with simulation.running():
        simulation.until(lambda: simulation.server)
        slot = simulation.server.board.state.slots[1]
        standing = slot.problem.ending("it was interrupted")
        slot.clock -= 1e3
        simulation.until(lambda: not simulation.server.board.state.slots)
    assert (standing.status, standing.stopped) == ("not_found", "interrupted")
    (result,) = read_results(simulation.workspace.path)
    assert (result.status, result.ending.stopped) == ("solved", "max_time")
    assert simulation.calls == {"beam": 1, "post": 1}


@pytest.mark.parametrize("again", ["crash", "launch"])
def test_confirming_outlasts_a_crash_and_starts_over_after_another_launch(tmp_path, again):
    run = Interrupted(tmp_path)
    simulation = run.launch()
    with simulation.running():
        simulation.until(lambda: simulation.server)
        simulation.until(lambda: simulation.server.board.state.slots[1].problem.confirming)
        if again == "crash":
            simulation.restart([BOARD, *simulation.processes.keys() - {CLIENT}])
            simulation.until(lambda: simulation.server and not simulation.server.board.state.slots)
    result = run.resume()
    assert (result.design, result.calls) == (run.expected.design, run.expected.calls + 2)
    assert len(run.logged(Confirming)) == 1


def test_a_cancelled_run_keeps_its_paid_calls_too(tmp_path, monkeypatch):
    run = Interrupted(tmp_path)
    monkeypatch.setattr(
        "lteam.blackboard.logged_board._FINAL_FILE_BYTES", 0
    )  # so a new file follows
    with writing(run.first.workspace) as server:
        server.board.cancel(None)
    simulation = run.launch()
    with simulation.running():
        simulation.until(lambda: simulation.server)
        submit = m.Write("client", 1, m.Submit("run", run.problems[0]))
        simulation.server.board.receive(Origin(b"client"), submit, simulation.now)
        simulation.server.board.clients.keep(())  # nobody waits for it, but it is wanted
        simulation.until(lambda: not simulation.server.board.state.slots)
    cancelled, result = read_results(simulation.workspace.path)
    assert (cancelled.ending.stopped, result.design) == ("interrupted", run.expected.design)
    assert result.calls == run.paid == run.expected.calls + 2
    assert not list(discrepancies(Reader(simulation.workspace.log)))


@pytest.mark.parametrize(
    ("file", "edit", "kept"),
    [
        ("team.toml", ("max = 6", "max = 6.01"), {"beam", "post"}),
        ("team.toml", ("limits.stress = { max = 6 }", ""), {"beam", "post"}),
        ("post.py", ("12 /", "11 /"), {"beam"}),
        ("team.toml", ("max = 1 ", "max = 0.99 "), {"beam", "post"}),
    ],
)
def test_an_edit_costs_only_the_calls_that_it_changes(tmp_path, file, edit, kept):
    run = Interrupted(tmp_path)
    path = tmp_path / "team" / file
    path.write_text(path.read_text().replace(*edit))
    team = load_team(tmp_path / "team")
    anew = Simulation(team, tmp_path / "anew", conditions=SLOW)
    (expected,) = anew.run(run.problems)
    result = run.resume(run.launch(team))
    assert (result.design, result.cost) == (expected.design, expected.cost)
    assert {name for name in team.agents if run.last.calls[name] < anew.calls[name]} == kept


def resumed_with_a_dearer_oak(run):
    """The result, the points of `post` before and after the edit, and a fresh run's calls."""
    path = run.folder / "team" / "columns.csv"
    path.write_text(path.read_text().replace("18,7", "18,8"))
    team, asked = load_team(run.folder / "team"), []
    anew = Simulation(team, run.folder / "anew", conditions=SLOW)
    (expected,) = anew.run(run.problems)
    simulation = run.launch(team)
    post = simulation.models["post"]
    simulation.models["post"] = lambda point: asked.append(point) or post(point)
    before = next(unfinished(Reader(simulation.workspace.log)))[0].problem.ledgers["post"].calls
    result = run.resume(simulation)
    assert (result.design, result.cost) == (expected.design, expected.cost)
    assert not run.logged(Restarted), "a call on the old row was used, and then refuted"
    assert run.last.calls["beam"] < anew.calls["beam"]
    return result, before, asked, anew.calls


def test_an_edit_to_a_catalogue_costs_only_the_calls_on_the_edited_rows(tmp_path):
    run = Interrupted(tmp_path)
    result, before, asked, _ = resumed_with_a_dearer_oak(run)
    again = before.keys() & set(asked) - {result.ending.design.calls["post"].point}
    assert {column for *_, column in again} == {"plain-oak"} < {column for *_, column in before}
    assert result.calls == run.paid


def test_an_edit_to_its_catalogue_leaves_a_part_with_alternatives_no_stale_call(tmp_path):
    def with_spare_post(folder):
        path = frame(folder)
        spare = 'part = "post"\nmodel = "post.py:evaluate"\nlimits.use = { max = 1 }\n'
        (folder / "team.toml").write_text(f"{FRAME}[agents.spare]\n{spare}")
        return path

    run = Interrupted(tmp_path, with_spare_post)
    *_, anew = resumed_with_a_dearer_oak(run)
    assert run.last.calls["post"] + run.last.calls["spare"] == anew["post"] + anew["spare"]


@pytest.mark.parametrize("number", [math.nan, math.inf])
def test_a_bare_agents_nan_fails_the_call_and_not_the_problem(tmp_path, number):
    team = load_team(frame(tmp_path))
    spec = team.agents["beam"]
    team.agents["beam"] = replace(spec, declaration=replace(spec.declaration, bare=True))
    simulation = Simulation(team, tmp_path / "work")
    beam = simulation.models["beam"]
    simulation.models["beam"] = lambda point: (
        replace(beam(point), cost=number, failures=0) if 7 in point else beam(point)
    )
    (result,) = simulation.run(some_problems(team, 1))
    assert result.solved
    assert result.ending.faults["beam"].error == f"a result is {number}"

"""Open designs and posted constraints, as the board holds them."""

import pytest
from memory_team import MemoryTeam
from scenarios import some_problems
from simulation import BOARD, Conditions, Simulation
from small_teams import frame

from lteam.blackboard.designs.open_designs import MOST_DESIGNS, OpenDesigns
from lteam.blackboard.members.roster import Origin
from lteam.deploy import load_team
from lteam.protocol.log.notes import Best, Bound, Constraint, Move, Open
from lteam.protocol.log.records import Run
from lteam.protocol.wire.messages import Inquire, OpenDesign

FIRST = [
    Move(1, "beam", "initiate", "partial", {"depth": 2, "finish": "bare"}),
    Move(1, "post", "critique", "accepted", score=30),
]
TABLE = Constraint("beam", 1, "table", ("depth",))


def folded(*notes, onto=None):
    state = onto or OpenDesigns()
    state.fold(notes)
    return state


def test_a_design_is_open_with_its_ancestors_values_until_others_take_its_place():
    revised = Move(2, "mediator", "revise", "rejected", {"depth": 1}, 25, parent=1)
    state = folded(*FIRST, Open((1,)), revised, Open((2,)))
    values = {"depth": 1, "finish": "bare"}
    assert state.designs() == [OpenDesign(2, values, 25, "rejected", "mediator", "revise")]
    assert not folded(Open(()), onto=state).designs()


def test_a_negotiated_branch_is_open_with_what_it_kept_and_its_bound_ends_with_it():
    own = Bound("post", "weight", "max", 9, design=2)
    state = folded(
        Move(1, "beam", "initiate", "partial", {"depth": 2}),
        Move(1, "post", "extend", "partial", {"column": "oak"}),
        Move(1, "roof", "critique", "rejected"),
        own,
        Move(2, "wall", "extend", "partial", {"height": 3}, 8, parent=1, kept=("beam",)),
    )
    assert [(one.number, one.values) for one in state.designs()] == [(2, {"depth": 2, "height": 3})]
    assert state.constraints() == [own]
    state.fold([Move(2, "post", "extend", "accepted")])
    assert (state.designs(), state.constraints()) == ([], [])


def test_a_constraint_stands_until_it_is_replaced_or_withdrawn():
    newer, declared = Constraint("beam", 2, "quadratic", ()), Bound("post", "x", "max", 9, True)
    state = folded(TABLE, declared, Bound("post", "x", "max", 5), newer)
    assert len(state.constraints()) == 3
    state.fold([Bound("post", "x", "max", 5, withdrawn=True)])
    assert state.constraints() == [newer, declared]


def test_a_long_search_takes_bounded_room_and_loses_no_open_design():
    state = folded(*FIRST, Open((1,)))
    for number in range(2, 3 * MOST_DESIGNS):
        state.fold([Move(number, "beam", "initiate", "rejected", {"depth": number})])
    assert len(state._known) == MOST_DESIGNS
    assert [one.values for one in state.designs()] == [FIRST[0].values]


def test_a_search_that_begins_again_shows_the_last_ones_until_it_has_its_own():
    before = folded(*FIRST, Open((1,)), TABLE)
    state = folded(
        Move(1, "post", "initiate", "rejected", {"column": "oak"}), onto=before.successor()
    )
    assert (state.designs(), state.constraints()) == (before.designs(), [TABLE])
    state.fold([Open((1,)), own := Constraint("post", 1, "table", ("column",))])
    assert [one.values for one in state.designs()] == [{"column": "oak"}]
    assert state.constraints() == [own]


def test_the_moves_of_a_real_search_add_up_to_its_designs(tmp_path):
    notes = MemoryTeam(load_team(frame(tmp_path))).solve().notes
    best = [note for note in notes if isinstance(note, Best)][-1]
    (found,) = folded(*notes, Open((best.number,))).designs()
    assert (found.values | {"load": 40}, found.score) == (best.design.values, best.design.score)


@pytest.mark.parametrize("findings_bytes", [0, 2**20], ids=["begins again", "goes on"])
@pytest.mark.parametrize("without", [(), ("revision",)], ids=["search", "negotiation"])
def test_they_outlast_a_restart_of_the_board(tmp_path, without, findings_bytes):
    team = load_team(frame(tmp_path / "team"))
    conditions = Conditions(findings_bytes=findings_bytes, call_seconds=0.05)
    simulation = Simulation(team, tmp_path / "work", conditions=conditions)

    def shown():
        if not simulation.server:
            return []
        board = simulation.server.board
        board.receive(Origin(b"asker"), Inquire(detailed=True), simulation.now)
        _, overview = board.outbox.pop()
        return [(one.designs, one.constraints) for one in overview.problems]

    with simulation.running():
        simulation.begin(Run("run", some_problems(team, 1, without=without)))
        simulation.until(
            lambda: any(designs and (posted or without) for designs, posted in shown())
        )
        before = shown()
        simulation.kill(BOARD)
        simulation.restart(["mediator"])
        simulation.start(BOARD)
        assert shown() == before
        epoch = simulation.server.board.state.slots[1].problem.epoch
        if not findings_bytes:
            simulation.until(lambda: simulation.server.board.state.slots[1].problem.epoch != epoch)
            assert shown()[0][0]
        simulation.until(lambda: simulation.reported)
    assert simulation.reported[0].solved

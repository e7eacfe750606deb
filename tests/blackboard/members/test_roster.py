"""Whose file says what the team is."""

import pytest
import small_teams
from msgspec.structs import replace

from lteam.blackboard.members.roster import Origin, Roster
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.wire.messages import Hello

LAW = '[[policies]]\nkind = "law"\nforbid = { agent = "%s" }\nwhen = { %s }\n'
GOALS = small_teams.ERRANDS + LAW % ("bike", 'size = "large"')
DESIGN = small_teams.FRAME + small_teams.SPARE_BEAM + LAW % ("spare", 'finish = "bare"')
CART = '[agents.cart]\nplays.carrier = "crew.py:van"\n'


def hello(path, name):
    team = load_team(path, only=name)
    return Origin(name.encode()), Hello(name, team.agents[name].declaration, team.team_spec)


@pytest.mark.parametrize("started_with_team", [True, False])
@pytest.mark.parametrize(
    ("toml", "key"),
    [
        (small_teams.ERRANDS, "policies"),
        (GOALS.replace('all = ["sort", "carry"]', 'all = ["carry", "sort"]'), "goals"),
    ],
)
def test_no_joining_agent_changes_the_laws_or_goals(tmp_path, started_with_team, toml, key):
    roster, ours = Roster(0), small_teams.errands(tmp_path / "ours", GOALS)
    if started_with_team:
        roster.settle(load_team(ours).team_spec)
    else:
        roster.admit(*hello(ours, "van"))
    joiner = hello(small_teams.errands(tmp_path / "theirs", toml + CART), "cart")
    assert f"differs from the cluster's in {key}." in roster.objection(*joiner)


def test_no_joining_agent_changes_the_objective(tmp_path):
    roster, path = Roster(0), small_teams.frame(tmp_path, toml=DESIGN)
    roster.settle(load_team(path).team_spec)
    origin, same = hello(path, "post")
    assert not roster.objection(origin, same)
    other = replace(same, team_spec=replace(same.team_spec, minimize="weight"))
    assert "differs from the cluster's in minimize." in roster.objection(origin, other)


@pytest.mark.parametrize("toml", [GOALS + CART, CART], ids=["a copy", "its own table alone"])
def test_a_newcomer_to_a_goal_team_joins_it_as_it_is(tmp_path, toml):
    roster, team = Roster(0), load_team(small_teams.errands(tmp_path / "ours", GOALS))
    roster.settle(team.team_spec)
    joiner = hello(small_teams.errands(tmp_path / "theirs", toml), "cart")
    assert not roster.objection(*joiner)
    roster.admit(*joiner)
    assert roster.present("cart")
    assert roster.team_spec == team.team_spec

"""Which calls the board takes from an agent."""

import math

import pytest

from lteam.blackboard.designs.call_checks import CallCheck
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.problem.wiring import Wiring

GOOD = {"load": 2.0, "mode": "auto", "air[cold]": "dry", "pipe": "DN50", "mass": 7}
TEAM = TeamSpec(
    "team",
    requirements={"load": Domain(1, 9), "mode": Domain(choices=("auto", 1, 2))},
    case_values={"air[cold]": "dry"},
)
OWN = Declaration("a", "a", tuple(GOOD), domains={"pipe": Domain(choices=("DN50",), catalog=True)})
CHECK = CallCheck(OWN, Wiring(TEAM, [OWN, Declaration("b", "b", outputs=("mass",))]))


def passes(**changed):
    return CHECK.passes([Call(OWN.point(GOOD | changed), 1.0)])


def test_choices_that_are_partly_words_may_be_either():
    assert passes() and passes(mode=2)


@pytest.mark.parametrize(
    "changed", [{"load": "x"}, {"mass": ""}, {"pipe": 0}, {"air[cold]": 1}, {"load": math.inf}]
)
def test_a_value_of_the_wrong_kind_is_refused(changed):
    assert not passes(**changed)

"""What the board answers to those who follow its log."""

from lteam.blackboard.members.roster import Origin
from lteam.deploy.replay.offline import writing
from lteam.protocol.log.records import Level, Run
from lteam.protocol.wire.messages import Follow
from lteam.protocol.workspace import Workspace


def test_a_request_that_crossed_its_answer_is_ignored_but_a_lost_answer_is_sent_again(tmp_path):
    with writing(Workspace(tmp_path).create()) as logged:
        logged.board.write(Run("run", []))
        logged.commit()

        def ask():
            logged.followers.ask(Origin(b"client"), Follow(0, Level.RESULTS), 0.0)
            return list(logged.followers.answers([], logged.board.state.seq))

        first, crossed, again = ask(), ask(), ask()
    assert first and not crossed and again == first

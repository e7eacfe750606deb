"""Which of a part's calls outlast an edit, and how they are counted."""

from lteam.blackboard.designs.ledger import Ledger
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.limits import Limit


def limiting(*names):
    limits = tuple(Limit(name, name, "max", 1.0) for name in names)
    return Declaration("beam", "beam", ("depth",), limits=limits)


def test_a_limit_on_another_result_keeps_the_calls_that_gave_it():
    ledger = Ledger(limiting("stress"))
    ledger.pay(Call((1,), 5.0, (), (0.5,), others=(("sag", 0.25),)))
    ledger.pay(Call((2,), 6.0, (), (0.4,)))
    ledger.pay(Call((3,), failures=3, error="result 'stress' is nan"))
    ledger.redeclare(limiting("sag"))
    assert ledger.calls == {(1,): Call((1,), 5.0, (), (0.25,), others=(("stress", 0.5),))}
    assert (ledger.tries, ledger.charged) == (5, 1)


def test_a_call_on_an_edited_row_is_paid_for_again_and_once():
    ledger = Ledger(limiting())
    for rows in (7, 7, 8, 8):
        ledger.pay(call := Call((1,), failures=3, error="too thin", rows=rows))
        ledger.blame("beam", call)
    assert ledger.tries == 6
    assert ledger.faults["beam"].count == 6

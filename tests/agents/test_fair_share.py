"""Which problem an agent's model works for next."""

from lteam.agents.fair_share import FairShare

SLOW, QUICK = 1, 2


def test_a_slow_problem_gives_way_to_a_quick_one_for_as_long_as_its_own_turn():
    share, now = FairShare(replicas=1), 10.0
    share.worked(SLOW, 1, 0, now)
    while share.giving_way({SLOW, QUICK}, now) == {SLOW}:
        share.worked(QUICK, 1, now, now + 0.25)
        now += 0.5  # its next task takes a moment to arrive
    assert now == 20


def test_the_model_idles_only_briefly_for_a_quick_problem_that_is_busy_elsewhere():
    share = FairShare(replicas=1)
    share.worked(SLOW, 1, 0, 10)
    assert share.giving_way({SLOW, QUICK}, 10.9) == {SLOW}
    assert not share.giving_way({SLOW, QUICK}, 11.1)


def test_problems_that_are_alone_or_alike_never_wait_and_keep_every_worker_busy():
    share = FairShare(replicas=4)
    share.worked(1, 8, 0, 10)
    assert not share.giving_way({1}, 10)
    share.worked(2, 4, 10, 13)
    assert not share.giving_way({1, 2}, 13)
    assert share.calls_in_turn(1, {1, 2}, 30) == 30
    assert share.calls_in_turn(1, {1, 2, 3}, 30) == 4


def test_one_worker_makes_slow_calls_singly_and_quick_ones_in_batches():
    share = FairShare(replicas=1)
    assert share.calls_in_turn(SLOW, {SLOW}, 30) == 1
    share.worked(SLOW, 1, 0, 10)
    share.worked(QUICK, 1, 10, 10.001)
    assert [share.calls_in_turn(one, {SLOW, QUICK}, 30) for one in (SLOW, QUICK)] == [1, 30]

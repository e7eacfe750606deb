from commands import lteam


def test_one_solved_goal_problem_is_printed_and_explained(tmp_path):
    printed = lteam("run", "ied", "--dir", "w", cwd=tmp_path).stdout
    explained = lteam("explain", "w", cwd=tmp_path).stdout
    for told in (printed, explained):
        assert "\nsolved" in told and "achieved" in told

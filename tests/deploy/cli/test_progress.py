from types import SimpleNamespace

from lteam.deploy.cli.solve.progress_bar import Progress
from lteam.protocol.wire.messages import Overview, Standing


def test_progress_counts_each_of_its_own_problems_once():
    def standing(number, id, calls):
        return Standing(number, "run", id, SimpleNamespace(calls=calls, design=None))

    problems = [standing(1, "a", 90), standing(2, "a", 7), standing(3, "another's", 1000)]
    overview = Overview(1, 1, 1, 0, None, None, [], problems, {})
    progress = Progress(["a", "a"])
    assert progress.label(overview) == "0/2, 97 calls"
    progress.finish(SimpleNamespace(submitted=SimpleNamespace(problem=1), calls=100))
    assert progress.label(overview) == "1/2, 107 calls"

"""A cluster that stays up, while its clients and its workspace come and go."""

import signal

from real_processes import wait_until
from small_teams import frame

from lteam.deploy import Client, Cluster, load_team

HERE = ("--dir", "work")
HOLD_HEAVY_LOADS = "while load == 99: open('held', 'w'); time.sleep(0.01)"


def test_the_work_of_a_client_ends_with_it_and_holds_up_no_other(shell, tmp_path):
    team = load_team(frame(tmp_path, beam=HOLD_HEAVY_LOADS))
    with Cluster(team, tmp_path / "work") as cluster:
        doomed = [shell.lteam("submit", *HERE, "--set", "load=99") for _ in range(2)]
        wait_until(lambda: sum(bool(one.ending) for one in cluster.overview().problems) == 2)
        wait_until((tmp_path / "held").exists)
        assert "limit on time" in cluster.solve(max_time=0.2).reason
        assert len(cluster.overview().problems) == 2
        doomed[0].process.send_signal(signal.SIGHUP)
        doomed[1].process.send_signal(signal.SIGKILL)
        wait_until(lambda: not cluster.overview().problems)

        with Client(tmp_path / "work", target_cost=1e9) as client:
            results = client.stream(client.problems([{"load": 20}, {"load": 99}]))
            assert next(results).solved
            assert cluster.overview().problems
            results.close()
            assert not cluster.overview().problems

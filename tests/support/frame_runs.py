"""What the tests on real processes share, for runs of `small_teams.frame`."""

from commands import timeless
from scenarios import some_problems
from simulation import Simulation

from lteam.deploy import load_team

QUICK = ("--target-cost", 28)
# The model waits, in the problem with this load, for as long as there is a file called `hold`.
HOLD = "while {} and os.path.exists('hold'): open('held', 'w'); time.sleep(0.01)"


def unbroken(team_file, folder, count, **options):
    """The lines and the workspace of `lteam run --random COUNT`, made in memory."""
    team = load_team(team_file)
    simulation = Simulation(team, folder / "unbroken")
    results = simulation.run(some_problems(team, count, **options))
    return timeless(result.to_dict() for result in results), simulation.workspace

"""The time that models take, and how to tell the search of those that are slow."""

from lteam.deploy.api.results import Result
from lteam.deploy.reports.text.formatting import counted
from lteam.protocol.errors import agent_table
from lteam.protocol.problem.problems import Usage

RATIO = 100  # of the times for one call
LEAST_SECONDS = 0.01  # a model that is quicker than the search's own arithmetic needs no sparing


def usage_of(usage: Usage) -> str:
    return f"{counted(usage.calls, 'call')} in {duration(usage.seconds)}"


def expense_hint(result: Result) -> str:
    """What to write for the slow agents, unless the team file gives some `expense`."""
    if not result.team or result.has_goals or any(own.expense for own in result.team.declarations):
        return ""
    times = {name: one.seconds / one.calls for name, one in result.ending.usage.items()}
    least = max(RATIO * min(times.values(), default=0), LEAST_SECONDS)
    lines = [
        f'expense = "{duration(seconds)}" under {agent_table(name)}'
        for name, seconds in times.items()
        if seconds >= least
    ]
    if not lines or len(lines) == len(times):
        return ""
    return (
        f"Some models take over {RATIO} times as long as others. "
        f"So that the search spares them, write {' and '.join(lines)}."
    )


def duration(seconds: float) -> str:
    units = (("h", 3600), ("min", 60), ("s", 1), ("ms", 0.001))
    unit, size = next((one for one in units if seconds >= one[1]), units[-1])
    return f"{float(f'{seconds / size:.2g}'):g} {unit}"

"""The assignments of a goal team's problem, put into words."""

from collections import Counter
from collections.abc import Iterator

from lteam.deploy.reports.story.events import TEAM, StoryEvent
from lteam.deploy.reports.story.problem_log import ProblemLog
from lteam.deploy.reports.text.blocks import Table
from lteam.deploy.reports.text.formatting import listing
from lteam.protocol.goals.assignments import Abandoned, Assigned, Outcome, Withdrawn


def goal_events(log: ProblemLog) -> Iterator[StoryEvent]:
    """One event for each assignment that ended, and one for each policy that gave way."""
    running: dict[int, Assigned] = {}
    for record in log.goal_records:
        match record:
            case Assigned():
                running[record.job] = record
                for policy in record.suspended:
                    said = f"is given {_job(record)}, for want of another. Suspended: {policy}"
                    yield StoryEvent(record.job, record.agent, "suspension", said)
            case Outcome(error=""):
                raised = (
                    f"{e.name} ({listing(e.values)})" if e.values else e.name for e in record.events
                )
                found = f", and raises {', '.join(raised)}" if record.events else ""
                yield StoryEvent(
                    record.job, record.agent, "achieved", f"achieves {_job(record)}{found}"
                )
            case Outcome():
                yield StoryEvent(
                    record.job, record.agent, "failed", f"fails {_job(record)}: {record.error}"
                )
            case Withdrawn() if job := running.get(record.job):
                yield StoryEvent(job.job, job.agent, "withdrawn", f"is relieved of {_job(job)}")
            case Abandoned():
                yield StoryEvent(None, TEAM, "failed", f"gives up: {record.reason}")


def setbacks(log: ProblemLog) -> Table | None:
    """What went wrong in a goal problem, with how often."""
    counts = Counter((e.who, e.text) for e in goal_events(log) if e.kind != "achieved")
    rows = [(who, text, f"{count:,}") for (who, text), count in counts.items()]
    return Table(("who", "what", "times"), rows, right=["times"]) if rows else None


def _job(job: Assigned | Outcome) -> str:
    given = f" ({listing(job.values)})" if job.values else ""
    return f"{job.goal}{given} as {job.role}"

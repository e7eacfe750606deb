"""A model's logged calls, as the rows of a table that `history` can read."""

import os
from collections.abc import Iterator

from lteam.deploy.api.newest_first import newest_first
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Answered, Began, Finished, Paid, Restarted
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.parameters import Values
from lteam.protocol.workspace import Workspace


def read_calls(dir: str | os.PathLike[str], agent: str | None = None) -> list[Values]:
    """A row for each point at which the agent's latest model was called, with its last results.

    A team of one agent needs no name.
    """
    workspace = Workspace(dir).require()
    latest = _latest(workspace, agent)
    rows: dict[object, Values] = {}
    for own, call in _logged(workspace, latest):
        if call is None:
            rows.clear()
        else:
            inputs: Values = dict(zip(own.inputs, call.point, strict=True))
            rows[own.inputs, call.point] = inputs | _results(own, call, inputs)
    return list(rows.values())


def columns_of(rows: list[Values]) -> list[str]:
    """All that any row has, with the remarks last."""
    names = dict.fromkeys(name for row in rows for name in row)
    return sorted(names, key=lambda name: (name == "error", name == "seconds"))


def _results(own: Declaration, call: Call, inputs: Values) -> Values:
    results: Values = {"seconds": call.seconds}
    if call.cost is None:
        results["error"] = call.error
    else:
        readings = dict(call.others) | dict(zip(own.readings, call.readings, strict=True))
        outputs = dict(zip(own.outputs, call.outputs, strict=True))
        # Outputs come before the readings, and win over one of the same name.
        results = {"cost": call.cost} | outputs | results | readings | outputs
    return {name: value for name, value in results.items() if name not in inputs}


def _latest(workspace: Workspace, agent: str | None) -> Declaration:
    known: dict[str, Declaration] = {}
    for began in newest_first(workspace, Began):
        known = {own.name: own for own in began.declarations if own.part} | known
        if agent in known:
            return known[agent]
        if agent is None and len(known) == 1:
            return next(iter(known.values()))
    if not known:
        raise LteamError(f"No design problem has begun in {workspace}, so it has no calls.")
    lead = f"There is no agent {agent!r}.{suggest(agent, known)}" if agent else "Name an agent."
    raise LteamError(f"{lead} The workspace has {', '.join(known)}.")


def _logged(workspace: Workspace, latest: Declaration) -> Iterator[tuple[Declaration, Call | None]]:
    """The live calls of this model, and None where those before it were found to be wrong."""
    begun: dict[int, tuple[Declaration, bool]] = {}  # with whether the part is its alone
    for entry in Reader(workspace.log):
        match record := entry.record:
            case Began():
                begun.pop(record.problem, None)
                team = [own for own in record.declarations if own.part == latest.part]
                for own in (own for own in team if _model(own) == _model(latest)):
                    begun[record.problem] = own, len(team) == 1
            case Finished():
                begun.pop(record.problem, None)
            case Restarted() if record.problem in begun and latest.part in record.void:
                yield latest, None
            case Paid() if record.problem in begun and record.agent == latest.name:
                yield begun[record.problem][0], record.call
            case Answered() if record.problem in begun and record.part == latest.part:
                own, alone = begun[record.problem]
                made = (call for call in record.calls if call.ok or call.tries)
                yield from ((own, call) for call in made if alone and not call.reused)


def _model(own: Declaration) -> tuple[str, str]:
    return own.name, own.key or own.fingerprint

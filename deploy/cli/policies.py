"""`lteam policies`: which agent the manager has seen fail at which task."""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import click
from msgspec import msgpack, structs

from lteam.deploy.cli.common import dir_argument, find_workspace, say
from lteam.deploy.launching.loading import load_numpy
from lteam.deploy.reports.text.escaping import plain
from lteam.deploy.teamfile.goals.policy_export import policy_table, policy_toml
from lteam.protocol.errors import LteamError
from lteam.protocol.goals.assignments import Dropped
from lteam.protocol.goals.policies import Policy
from lteam.protocol.workspace import Workspace


@click.command()
@dir_argument
@click.option("--drop", metavar="ID", multiple=True, help="Overrule a learned policy for good.")
@click.option("--export", is_flag=True, help="Print those in force as tables for a team file.")
@click.option("--only", metavar="ID", multiple=True, help="List or export only this policy.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each policy.")
def policies(
    dir: Path | None, drop: Sequence[str], export: bool, only: Sequence[str], as_json: bool
) -> None:
    """List the policies learned in the workspace DIR, firmest first."""
    if bool(drop) + export + as_json > 1 or (drop and only):
        raise click.UsageError("Give only one of --drop, --export and --json.")
    load_numpy()
    from lteam.orgmanager.snapshots import learned

    workspace = find_workspace(dir)
    learning = learned(workspace)
    found = {_id(policy): policy for policy in learning.guidance.every_policy()}
    for key in (*drop, *only):
        if key not in found:
            raise LteamError(f"No learned policy has the id {key!r}. `lteam policies` lists them.")
    chosen = {key: found[key] for key in drop or only or found}
    if drop:
        _record(workspace, [Dropped(policy) for policy in chosen.values()])
    for key, policy in chosen.items():
        if drop:
            say(f"Dropped: {policy}")
        elif export and policy.evidence and policy.evidence.lifted:
            click.echo(f"Left out, as it is lifted: {plain(str(policy))}", err=True)
        elif export:
            comment = plain(f"{policy} {_grounds(policy)}").replace("\n", " ")
            print(f"# {comment}\n{policy_toml(policy)}")
        elif as_json:
            print(json.dumps({"id": key} | _plain_data(policy)))
        else:
            say(f"{key}  {policy}\n{' ' * len(key)}  {_grounds(policy)}")
    if not found:
        click.echo("No policy has been learned.", err=True)


def _id(policy: Policy) -> str:
    """Taken from what it forbids, so that it cannot come to mean another as learning goes on."""
    return sha256(msgpack.encode(policy.rule)).hexdigest()[:8]


def _grounds(policy: Policy) -> str:
    seen = policy.evidence
    assert seen is not None
    grounds = f"Failed {seen.failures} of {seen.tries}"
    if seen.other_tries:
        grounds += f", against {seen.other_failures} of {seen.other_tries} otherwise"
    lifted = " Lifted: for now it is not followed." if seen.lifted else ""
    return f"{grounds}. Confidence {seen.confidence:.2f}.{lifted}"


def _plain_data(policy: Policy) -> dict[str, object]:
    assert policy.evidence is not None
    return {"sentence": str(policy)} | policy_table(policy) | structs.asdict(policy.evidence)


def _record(workspace: Workspace, drops: list[Dropped]) -> None:
    """The board is the log's one writer, so it is asked if it is up, and stood in for if not."""
    if workspace.in_use:
        from lteam.deploy.api.client import Client

        with Client(workspace.path) as client:
            for dropped in drops:
                client.post(dropped)
        return
    from lteam.deploy.replay.offline import writing

    with workspace.lock(), writing(workspace) as host:
        for dropped in drops:
            host.board.write(dropped)

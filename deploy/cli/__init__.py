"""The command line: a thin layer on the Python API."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from lteam.deploy.launching.loading import long_lived

# Where each command lives, and its line of help: listing them must load none of them.
COMMANDS = {
    "run": ("cli.solve.commands", "Start a team's cluster, solve, print the designs, and stop."),
    "evaluate": ("cli.solve.commands", "Judge one given design."),
    "front": ("cli.solve.commands", "Find designs that trade the objective against an output."),
    "up": ("cli.cluster", "Start a cluster that stays up."),
    "submit": ("cli.solve.commands", "Solve problems on a cluster that is up."),
    "status": ("cli.cluster", "Show who is present and what is in flight."),
    "down": ("cli.cluster", "Stop a cluster."),
    "blackboard": ("cli.processes", "Run the blackboard by itself."),
    "manager": ("cli.processes", "Run the organization manager by itself."),
    "agent": ("cli.processes", "Run one agent by itself."),
    "invite": ("cli.invite", "Admit an agent from another host, or revoke its invitation."),
    "replay": ("cli.replay", "Rebuild results from the log, with no models."),
    "explain": ("cli.explain", "Say why a design is as it is, or why none was found."),
    "report": ("cli.report", "Write a workspace's results as one HTML page."),
    "watch": ("cli.report", "Serve that page live, while a run goes on."),
    "calls": ("cli.calls", "Write a model's logged calls as a table."),
    "roles": ("cli.roles", "Show who has learned to play which role."),
    "policies": ("cli.policies", "List, drop or export the learned policies."),
    "init": ("cli.init", "Write a starter team, or a copy of a built-in one."),
    "check": ("cli.check.commands", "Validate a team, and call each model once."),
    "call": ("cli.check.commands", "Repeat one call of one model."),
    "schema": ("cli.schema", "Print the JSON Schema of team files, for editors."),
}
EXPERIMENTS = {
    "roles": ("experiments.roles.command", "The L-TEAM paper's study of learned roles."),
    "policies": ("experiments.policies.command", "The study of learned guidance policies."),
}


class LazyGroup(click.Group):
    def __init__(self, name: str, homes: dict[str, tuple[str, str]], **settings: Any) -> None:
        super().__init__(name, **settings)
        self.homes = homes

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.homes, *self.commands]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.homes:
            return self.commands.get(name)
        with long_lived():
            home = import_module(f"lteam.deploy.{self.homes[name][0]}")
        command: click.Command = getattr(home, name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [(name, summary) for name, (_, summary) in self.homes.items()]
        rows += [(name, command.help or "") for name, command in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        from lteam.deploy.cli.common import reporting

        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # like our files, whatever the locale
                stream.reconfigure(encoding="utf-8", errors="surrogateescape")
        with reporting():
            return super().invoke(ctx)


main = LazyGroup(
    "lteam",
    COMMANDS,
    help="Separate engineering models, run as agents that agree on the cheapest design.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(package_name="lteam", prog_name="lteam")(main)
main.add_command(LazyGroup("experiment", EXPERIMENTS, help="Rerun the two papers' experiments."))

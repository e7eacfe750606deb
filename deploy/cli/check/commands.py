"""Commands that try a team's models one call at a time: check and call."""

from collections.abc import Iterator

import click

from lteam.agents.models.fork_server import ForkServer, fork_servers
from lteam.agents.models.specs import Ported
from lteam.agents.models.worker.rows import LEFT_OUT, leaving_out
from lteam.agents.rules.book import RuleBook
from lteam.agents.spec import AgentSpec
from lteam.deploy.cli.check.catalogs import describe_catalog
from lteam.deploy.cli.check.model_inputs import given_point, typical, typical_design
from lteam.deploy.cli.check.model_variables import describe_variables
from lteam.deploy.cli.check.trial_call import Trial, trying
from lteam.deploy.cli.common import read_settings, say
from lteam.deploy.reports.text.escaping import plain
from lteam.deploy.reports.text.formatting import listing, repeat_command, with_lists
from lteam.deploy.teamfile.team import Team, load_team
from lteam.deploy.teamfile.values.units import check_unit
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.declarations import Call, Declaration, Lengths
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.wiring import Wiring

SHOWN_LINES = 20  # of what a model printed, when `check` finds that it fails
ROWS_TRIED = 200  # of a catalogue, for one that has all that the model reads


@click.command()
@click.argument("team")
@click.option("--agent", help="Check only this agent, as a remote agent's own file needs.")
def check(team: str, agent: str | None) -> None:
    """Validate TEAM, and call each of its models once."""
    loaded = load_team(team, only=agent)
    failures, width = [], max(map(len, loaded.team_spec.agents))
    for name, catalog in loaded.catalogs.items():
        say("\n".join(describe_catalog(name, catalog)))
    with fork_servers(loaded.agents.values()) as by_python:
        for spec, trial, verdict, failure in _verdicts(team, loaded, by_python):
            say(f"{spec.declaration.name:<{width}}  {verdict}")
            if isinstance(spec.model, Ported):
                for line in describe_variables(spec.model, trial.variables, every=bool(agent)):
                    say(line)
            failures += [failure] if failure else []
    for name in loaded.team_spec.remote:
        if name not in loaded.agents:
            say(f"{name:<{width}}  remote; not checked")
    for note in _notes(loaded, complete=len(loaded.agents) == len(loaded.team_spec.agents)):
        say(f"Note: {note}")
    if failures:
        raise LteamError(plain("\n".join(failures)))
    say(f"{team} is ready to run.")


@click.command()
@click.argument("team")
@click.argument("agent")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="An input.")
def call(team: str, agent: str, settings: tuple[str, ...]) -> None:
    """Call AGENT's model once, and show its results or its error, and all that it printed."""
    loaded = load_team(team, only=agent)
    spec = loaded.agents[agent]
    own = spec.declaration
    if not spec.model:
        raise LteamError(f"agent {agent!r} plays roles in a goal team, and has no model to call.")
    point, lengths = given_point(loaded.team_spec, own, read_settings(settings))
    with trying(spec) as trial:
        trial.runs.declare(lengths)
        result = trial.call(point)
    own = trial.runs.declaration
    if trial.printed:
        say(trial.printed.rstrip("\n"), err=True)
    if not result.ok:
        say("\n".join([f"agent {agent!r} failed: {result.error}", *_folder(trial)]), err=True)
        raise SystemExit(1)
    say("\n".join(_results(own, result)))
    for limit, (value, bound) in zip(own.limits, own.gauges(result), strict=True):
        verdict = "met" if limit.met(value, bound) else "MISSED"
        say(f"limit {limit.name}: {value:g} against {limit.sense} {bound:g}, {verdict}")


def _verdicts(
    team: str, loaded: Team, by_python: dict[str, ForkServer]
) -> Iterator[tuple[AgentSpec, Trial, str, str]]:
    """How each agent's one call went and, if it failed, the whole story."""
    (values, book), lists = typical_design(loaded.team_spec), Lengths()
    for spec in _in_order(loaded):
        lengths = {name: lists[name] for name in spec.declaration.inputs if name in lists}
        own = spec.declaration.spread(lengths)
        values = {name: typical(domain) for name, domain in own.domains.items()} | values
        lacking = [name for name in own.inputs if name not in values] if spec.model else []
        with trying(spec, by_python[spec.python]) as trial:
            trial.runs.declare(lengths)
            result = _past_gaps(trial, own, values, book) if spec.model and not lacking else None
        lists |= {name: n for name, n in trial.runs.lengths.items() if name in own.outputs}
        own = trial.runs.declaration
        if error := result.error if result else trial.error:
            told = [f"agent {own.name!r} failed: {error}"]
            told += [f"  | {line}" for line in trial.printed.splitlines()[-SHOWN_LINES:]]
            if result:
                inputs = dict(zip(own.inputs, result.point, strict=True))
                told.append(f"  Repeat it: {repeat_command(team, own.name, inputs)}")
            yield spec, trial, "FAILED", "\n".join([*told, *_folder(trial)])
        elif result:
            values |= zip(own.outputs, result.outputs, strict=True)
            yield spec, trial, f"ok: {_brief(own, result)}", ""
        elif lacking:
            yield spec, trial, f"loads; not called, for want of {', '.join(lacking)}", ""
        else:
            yield spec, trial, f"loads; plays {', '.join(own.plays)}", ""


def _past_gaps(trial: Trial, own: Declaration, values: Values, book: RuleBook) -> Call:
    """A call with these values, but with other rows in place of any that a gap leaves out."""
    others = {
        name: iter(domain.choices[:: domain.size // ROWS_TRIED + 1])
        for name, domain in own.domains.items()
        if domain.catalog and name in own.inputs
    }
    while (result := trial.call(own.point(values))).error.startswith(LEFT_OUT):
        starts = {name: leaving_out(stem(name), str(values[name])) for name in others}
        left_out = (name for name in others if result.error.startswith(starts[name]))
        before = dict(values)
        for name in list(left_out):
            lawful = (row for row in others[name] if book.keeps(values | {name: row}))
            values[name] = next(lawful, values[name])
        if values == before:
            break
    return result


def _folder(trial: Trial) -> list[str]:
    return [f"  Its folder is kept: {trial.kept}"] if trial.kept else []


def _in_order(team: Team) -> list[AgentSpec]:
    """Producers before their readers, so that each model is tried on real outputs."""
    specs = list(team.agents.values())
    if team.team_spec.goals:
        return specs
    parts = list(Wiring(team.team_spec, [spec.declaration for spec in specs]).parts)
    return sorted(specs, key=lambda spec: parts.index(spec.declaration.part))


def _brief(own: Declaration, result: Call) -> str:
    """With its lists folded."""
    values = {"cost": result.cost or 0.0} | dict(zip(own.outputs, result.outputs, strict=True))
    return listing(values, with_lists(own.units))


def _results(own: Declaration, result: Call) -> Iterator[str]:
    yield f"cost = {result.cost:g}"
    for name, value in zip(own.outputs, result.outputs, strict=True):
        yield f"{name} = {value:g} {own.units.get(name, '')}".rstrip()


def _notes(team: Team, complete: bool) -> Iterator[str]:
    """What is allowed, but may not be meant."""
    declarations = [spec.declaration for spec in team.agents.values()]
    units = {name: unit for own in declarations for name, unit in own.units.items()}
    for name, unit in units.items():
        try:
            check_unit(unit)
        except LteamError as error:
            yield f"{name}: {error} It serves as a label, and cannot be converted."
    if complete and not team.team_spec.goals:
        read = {name for own in declarations for name in own.inputs}
        read |= {name for rule in team.team_spec.rules for name in rule.names}
        for name in dict.fromkeys(
            stem(one) for one in team.team_spec.case_values if one not in read
        ):
            yield f"no agent reads {name!r}, which the cases give."
        for name in team.team_spec.requirements:
            if name not in read:
                yield f"no agent reads the requirement {name!r}."

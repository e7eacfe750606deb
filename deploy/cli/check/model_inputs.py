"""The inputs that `check` and `call` give a model."""

from collections.abc import Mapping
from contextlib import suppress
from random import Random

from msgspec.structs import replace

from lteam.agents.rules.book import RuleBook
from lteam.agents.rules.narrowing import Narrowing, NothingLeft
from lteam.agents.rules.repair import Mender
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.problem.fix_and_exclude import read_choice, share_out
from lteam.deploy.teamfile.values.domains import read_value
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.declarations import Declaration, Lengths, Point
from lteam.protocol.problem.names import meant_by, nested, stem
from lteam.protocol.problem.parameters import Domain, Value, Values
from lteam.protocol.problem.team_spec import TeamSpec


def typical(domain: Domain) -> Value:
    if domain.default is not None:
        return domain.default
    return (domain.low + domain.high) / 2 if domain.continuous else domain.at(domain.size // 2)


def typical_design(team_spec: TeamSpec) -> tuple[Values, RuleBook]:
    """The given values, and the choices that rules name: as near to typical as the rules let."""
    given = {name: typical(domain) for name, domain in team_spec.requirements.items()}
    given |= team_spec.case_values
    try:
        narrowing = Narrowing(team_spec.rules, team_spec.parameters, team_spec.columns, given)
    except NothingLeft as error:
        raise LteamError(f"{team_spec.name}: {error}.") from None
    book = narrowing.book
    values = {name: typical(book.domains[name]) for name in (*book.on, *narrowing.kept)}
    mended = Mender(book, book.on, Random(0)).mended(values) or values | narrowing.witness
    return given | mended, RuleBook(team_spec.rules, team_spec.parameters, team_spec.columns, given)


def given_point(
    team_spec: TeamSpec, own: Declaration, given: Mapping[str, object]
) -> tuple[Point, Lengths]:
    """From `--set`. Another agent's output is a list if it is given as one."""
    known = {n: Domain(choices=(v,), default=v) for n, v in team_spec.case_values.items()}
    domains = known | team_spec.requirements | own.domains
    mistakes = Mistakes(f"agent {own.name!r}")
    lengths: Lengths = {}
    for name, value in nested(given, ()).items():
        if name in own.inputs and name not in domains:
            if isinstance(value, str) and value.startswith("["):
                value = value.split(",")
            lengths |= {name: len(value)} if isinstance(value, list) else {}
    own, values = own.spread(lengths), Values()
    for name, value in sorted(given.items(), key=lambda item: item[0].count("[")):
        if not (meant := meant_by(name, own.inputs)):
            near = suggest(name, [*map(stem, own.inputs), *own.inputs])
            mistakes.add("", f"it does not read {name!r}.{near}")
        with mistakes.at(name):
            for one, text in share_out(name, meant, value) if meant else ():
                domain = replace(domains.get(one, Domain()), unit=own.units.get(one, ""))
                values[one] = _input(text, domain, free=one in known)
    for name in own.inputs:
        if name not in values and not mistakes.under(stem(name)):
            if (default := domains.get(name, Domain()).default) is None:
                lacking = name if any(stem(one) == stem(name) for one in values) else stem(name)
                mistakes.add(lacking, f"needs a value: --set {lacking}=...")
            else:
                values[name] = default
    mistakes.raise_any()
    return own.point(values), lengths


def _input(text: object, domain: Domain, free: bool) -> Value:
    """A case's value is `free` to be any other."""
    if domain.numeric:
        with suppress(LteamError):
            return read_value(text, domain)
        return read_value(text, Domain(unit=domain.unit))  # an output need not lie in its domain
    if free and isinstance(domain.default, str):
        return str(text)
    return read_choice(text, replace(domain, choices=(True, False)) if free else domain)

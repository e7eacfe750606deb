"""The team file's `rules`, and the `cost` of its catalogues."""

from dataclasses import replace as changed

from msgspec.structs import replace

from lteam.agents.rules.symbols import find_column, symbol
from lteam.deploy.teamfile.declared_names import DeclaredNames
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.expressions import Formula, Unrolled, conditions, names_in
from lteam.protocol.problem.names import elements, stem
from lteam.protocol.problem.rules import MAX_RULES, Columns, DesignRule
from lteam.protocol.problem.team_spec import TeamSpec


def with_rules(team_spec: TeamSpec, declared: DeclaredNames) -> TeamSpec:
    """Add the rules and the costs, with just those columns of the catalogues that they name."""
    rules, costs = _rules(declared), _costs(declared)
    titles: dict[str, dict[str, None]] = {}
    for name, column in (*(term for rule in rules for term in rule.terms), *costs.items()):
        if declared.is_catalog(stem(name)):
            titles.setdefault(stem(name), {}).update(dict.fromkeys([column] if column else []))
    columns: Columns = {}
    parameters = dict(team_spec.parameters)
    for name, wanted in titles.items():
        rows = declared.rows(name)
        columns[name] = {
            row: {title: cells[title] for title in wanted} if cells else {}
            for row, cells in rows.items()
        }
        parameters |= declared.plain_domains(name)
    return replace(team_spec, parameters=parameters, rules=rules, costs=costs, columns=columns)


def check_rules(team_spec: TeamSpec, declared: DeclaredNames) -> None:
    """Refuse rules that leave no design. Those that name a requirement wait for a problem."""
    from lteam.agents.rules.narrowing import Narrowing, NothingLeft

    fixed = [
        rule for rule in team_spec.rules if team_spec.requirements.keys().isdisjoint(rule.names)
    ]
    try:
        Narrowing(fixed, team_spec.parameters, team_spec.columns, team_spec.case_values)
    except NothingLeft as error:
        declared.mistakes.add("rules", f"{error}.")


def named_by_rules(declared: DeclaredNames) -> set[str]:
    """The names that rules and costs read. A rule with a mistake counts, so none seems unread."""
    names = {name for name, table in declared.file.parameters.items() if table.cost}
    for text in declared.rule_texts:
        try:
            names.update(names_in(text))
        except LteamError:
            names.update(name for name in declared.names if name in text)
    return names


def _rules(declared: DeclaredNames) -> tuple[DesignRule, ...]:
    rules: dict[DesignRule, None] = {}
    for index, text in enumerate(declared.rule_texts):
        try:
            names = names_in(text)
            for name in names:
                _check_name(name, declared)
            if not any(declared.is_unsound(name) for name in names):
                for one in conditions(text, lambda name: _symbols(name, declared)):
                    equal = one.continuous and bool(one.gap)
                    rules[DesignRule(text, one.gap if equal else one.source, equal)] = None
        except LteamError as error:
            declared.mistakes.add(f"rules[{index}]", f"in {text[:80]!r}: {error}")
        if len(rules) > MAX_RULES:
            what = f"with every element and case they are over the limit of {MAX_RULES:,}."
            declared.mistakes.add("rules", what)
            return ()
    return tuple(rules)


def _check_name(name: str, declared: DeclaredNames) -> None:
    if name in declared.producers:
        raise LteamError(
            f"{name!r} is an output of {declared.producers[name][0]!r}, but a rule must be decided "
            "before any call. Make it a limit of an agent."
        )
    if name not in declared.names:
        hint = suggest(name, declared.names) or " Text goes in quotes."
        raise LteamError(f"{name!r} is no requirement, parameter or value of a case.{hint}")


def _symbols(name: str, declared: DeclaredNames) -> Unrolled:
    rows = declared.rows(name) if declared.is_catalog(name) else None
    domain = declared.parameters.get(name) or declared.requirements.get(name)
    text = declared.is_text(name)
    choices = rows or (set(domain.choices) if domain and text else ())
    continuous = name in declared.parameters and declared.parameters[name].continuous

    def one(plain: str) -> Formula:
        return changed(symbol(plain, rows, text), continuous=continuous, choices=choices)

    def in_case(case: str) -> Unrolled:
        plain = declared.in_case(name, case)
        count = declared.counts.get(name)
        return [one(element) for element in elements(plain, count)] if count else one(plain)

    return (
        {case: in_case(case) for case in declared.cases}
        if name in declared.varying
        else in_case("")
    )


def _costs(declared: DeclaredNames) -> dict[str, str]:
    costs: dict[str, str] = {}
    for name, table in declared.file.parameters.items():
        if table.cost and table.catalog and not declared.is_unsound(name):
            with declared.mistakes.at(f"parameters.{name}.cost"):
                title, text = find_column(declared.rows(name), table.cost)
                if text:
                    raise LteamError(f"the column {title!r} holds text, not prices.")
                if table.per_case:
                    raise LteamError("a part is bought once, so it cannot be `per_case`.")
                costs |= dict.fromkeys(declared.plain_domains(name), title)
    return costs

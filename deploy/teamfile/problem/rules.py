"""The team file's `rules`, and the `cost` of its catalogues."""

from dataclasses import replace as changed

from msgspec.structs import replace

from lteam.agents.runs.bounds import find_column, symbol
from lteam.deploy.teamfile.declared_names import Vocabulary
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.expressions import Formula, Unrolled, conditions, names_in
from lteam.protocol.problem.names import elements, stem
from lteam.protocol.problem.rules import MAX_RULES, Columns, DesignRule
from lteam.protocol.problem.team_spec import TeamSpec


def with_rules(team_spec: TeamSpec, words: Vocabulary) -> TeamSpec:
    """The mediator gets the catalogues that rules and costs name, but only those columns."""
    rules, costs = _rules(words), _costs(words)
    titles: dict[str, dict[str, None]] = {}
    for name, column in (*(term for rule in rules for term in rule.terms), *costs.items()):
        if words.is_catalog(stem(name)):
            titles.setdefault(stem(name), {}).update(dict.fromkeys([column] if column else []))
    columns: Columns = {}
    parameters = dict(team_spec.parameters)
    for name, wanted in titles.items():
        rows = words.rows(name)
        columns[name] = {
            row: {title: cells[title] for title in wanted} if cells else {}
            for row, cells in rows.items()
        }
        parameters |= words.plain_domains(name)
    return replace(team_spec, parameters=parameters, rules=rules, costs=costs, columns=columns)


def check_rules(team_spec: TeamSpec, words: Vocabulary) -> None:
    """Those that name a requirement must wait for a problem."""
    from lteam.agents.rules.narrowing import Narrowing, NothingLeft

    fixed = [
        rule for rule in team_spec.rules if team_spec.requirements.keys().isdisjoint(rule.names)
    ]
    try:
        Narrowing(fixed, team_spec.parameters, team_spec.columns, team_spec.case_values)
    except NothingLeft as error:
        words.mistakes.add("rules", f"{error}.")


def named_by_rules(words: Vocabulary) -> set[str]:
    """Also by those that have a mistake, so that a parameter is not blamed for going unread."""
    names = {name for name, table in words.file.parameters.items() if table.cost}
    for text in words.rule_texts:
        try:
            names.update(names_in(text))
        except LteamError:
            names.update(name for name in words.names if name in text)
    return names


def _rules(words: Vocabulary) -> tuple[DesignRule, ...]:
    rules: dict[DesignRule, None] = {}
    for index, text in enumerate(words.rule_texts):
        try:
            names = names_in(text)
            for name in names:
                _check_name(name, words)
            if not any(words.is_unsound(name) for name in names):
                for one in conditions(text, lambda name: _symbols(name, words)):
                    equal = one.continuous and bool(one.gap)
                    rules[DesignRule(text, one.gap if equal else one.source, equal)] = None
        except LteamError as error:
            words.mistakes.add(f"rules[{index}]", f"in {text[:80]!r}: {error}")
        if len(rules) > MAX_RULES:
            what = f"with every element and case they are over the limit of {MAX_RULES:,}."
            words.mistakes.add("rules", what)
            return ()
    return tuple(rules)


def _check_name(name: str, words: Vocabulary) -> None:
    if name in words.producers:
        raise LteamError(
            f"{name!r} is an output of {words.producers[name][0]!r}, but a rule must be decided "
            "before any call. Make it a limit of an agent."
        )
    if name not in words.names:
        hint = suggest(name, words.names) or " Text goes in quotes."
        raise LteamError(f"{name!r} is no requirement, parameter or value of a case.{hint}")


def _symbols(name: str, words: Vocabulary) -> Unrolled:
    rows = words.rows(name) if words.is_catalog(name) else None
    domain = words.parameters.get(name) or words.requirements.get(name)
    text = words.is_text(name)
    choices = rows or (set(map(str, domain.choices)) if domain and text else ())
    continuous = name in words.parameters and words.parameters[name].continuous

    def one(plain: str) -> Formula:
        return changed(symbol(plain, rows, text), continuous=continuous, choices=choices)

    def in_case(case: str) -> Unrolled:
        plain = words.in_case(name, case)
        count = words.counts.get(name)
        return [one(element) for element in elements(plain, count)] if count else one(plain)

    return {case: in_case(case) for case in words.cases} if name in words.varying else in_case("")


def _costs(words: Vocabulary) -> dict[str, str]:
    costs: dict[str, str] = {}
    for name, table in words.file.parameters.items():
        if table.cost and table.catalog and not words.is_unsound(name):
            with words.mistakes.at(f"parameters.{name}.cost"):
                title, text = find_column(words.rows(name), table.cost)
                if text:
                    raise LteamError(f"the column {title!r} holds text, not prices.")
                if table.per_case:
                    raise LteamError("a part is bought once, so it cannot be `per_case`.")
                costs |= dict.fromkeys(words.plain_domains(name), title)
    return costs

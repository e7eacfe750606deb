"""`--fix` and `--exclude`: choices that are made, or ruled out, for one run."""

from collections.abc import Iterator, Mapping

from lteam.agents.models.worker.rows import GAP, is_gap
from lteam.deploy.teamfile.mistakes import Mistakes
from lteam.deploy.teamfile.values.domains import chosen_value
from lteam.protocol.errors import LteamError, some_of, suggest
from lteam.protocol.problem.names import indexed, meant_by, stem
from lteam.protocol.problem.parameters import NO_ROW, Domain, Value, Values
from lteam.protocol.problem.wiring import Wiring

Exclusions = dict[str, tuple[Value, ...]]


def read_pins(
    wiring: Wiring,
    fix: Mapping[str, object],
    exclude: Mapping[str, object],
) -> tuple[Values, Exclusions]:
    """The fixed and the excluded values, by plain names. A list's name means each element.

    To `fix` a list, give one value or a list of them, and a dict to fix each case. To `exclude`
    several values, give a list of them.
    """
    if not isinstance(fix, Mapping) or not isinstance(exclude, Mapping):
        raise LteamError('fix and exclude each take a dict, such as {"pump": "L210"}.')
    team_spec, mistakes = wiring.team_spec, Mistakes(wiring.team_spec.name)
    fixed: Values = {}
    excluded: Exclusions = {}
    # An element's own value wins over its list's.
    for name, given in sorted(fix.items(), key=lambda item: str(item[0]).count("[")):
        with mistakes.at(f"--fix {name}"):
            for plain, value in share_out(str(name), _meant(wiring, str(name)), given):
                fixed[plain] = row = read_choice(value, wiring.domains[plain])
                for title, cell in team_spec.columns.get(stem(plain), {}).get(str(row), {}).items():
                    if is_gap(cell):
                        why = str(cell).removeprefix(GAP)
                        raise LteamError(f"rules or costs need its {title!r}, which {why}.")
    for name, given in exclude.items():
        with mistakes.at(f"--exclude {name}"):
            for plain in _meant(wiring, str(name)):
                if (domain := wiring.domains[plain]).continuous:
                    raise LteamError("is continuous, so no one value matters. Use a rule.")
                listed = given if isinstance(given, list | tuple | set) else [given]
                values = (*excluded.get(plain, ()), *(read_choice(it, domain) for it in listed))
                excluded[plain] = tuple(sorted(set(values), key=str))
                if plain in fixed and fixed[plain] in values:
                    raise LteamError(f"{plain} is also fixed at {fixed[plain]!r}.")
                if len(excluded[plain]) >= domain.size:
                    raise LteamError(f"leaves {plain} no value.")
    mistakes.raise_any()
    return fixed, excluded


def read_choice(given: object, domain: Domain) -> Value:
    """A value that a parameter may take. No row of an optional catalogue is None, or "none"."""
    nothing = given is None or given is False or str(given).casefold() in ("none", "null")
    if nothing and domain.catalog and given not in domain.choices:
        if NO_ROW not in domain.choices:
            raise LteamError("must be a row, since its catalogue is not `optional`.")
        return NO_ROW
    return chosen_value(given, domain)


def _meant(wiring: Wiring, name: str) -> list[str]:
    if found := meant_by(name, wiring.chosen):
        return found
    if stem(name) in wiring.team_spec.requirements:
        raise LteamError("is a requirement. Give it with --set.")
    if any(stem(one) == stem(name) for one in wiring.team_spec.case_values):
        raise LteamError("is given by the cases. Change it there.")
    if any(stem(one) == stem(name) for one in wiring.producer):
        raise LteamError("is an output, which its model decides. Give its agent a limit.")
    if own := [one for one in wiring.chosen if stem(one) == stem(name)]:
        ends = f"{own[0]} to {own[-1]}" if own[1:] else f"only {own[0]}"
        raise LteamError(f"there is no such element or case: the team chooses {ends}.")
    known = list(dict.fromkeys(map(stem, wiring.chosen)))
    hint = suggest(name, known) or f" It chooses: {some_of(known, 30) or 'nothing'}."
    raise LteamError(f"the team has no such parameter.{hint}")


def share_out(name: str, plain: list[str], given: object) -> Iterator[tuple[str, object]]:
    """What is given for `name`, for each of the `plain` names that it stands for."""
    given = given.tolist() if getattr(given, "ndim", 0) and hasattr(given, "tolist") else given
    if isinstance(given, str) and plain != [name] and given.startswith("[") and given[-1] == "]":
        given = [item.strip().strip("\"'") for item in given[1:-1].split(",")]
    if not isinstance(given, Mapping | list | tuple):
        yield from ((one, given) for one in plain)
        return
    if plain == [name]:
        raise LteamError("takes one value, since it has no `count` and is not `per_case`.")
    groups: dict[str, list[str]] = {}
    for one in plain:
        groups.setdefault(one[len(name) + 1 :].partition("]")[0], []).append(one)
    if not isinstance(given, Mapping):
        if len(given) != len(groups):
            raise LteamError(f"takes one value or {len(groups):,}, not {len(given):,}.")
        given = dict(zip(groups, given, strict=True))
    for place, value in given.items():
        if str(place) not in groups:
            raise LteamError(f"there is no case {place!r}.{suggest(str(place), groups)}")
        yield from share_out(indexed(name, place), groups[str(place)], value)

"""Policies, written back as the tables of a team file."""

from collections.abc import Sequence
from typing import Any

from lteam.deploy.reports.text.escaping import UNSAFE
from lteam.protocol.goals.policies import Between, Condition, Past, Policy

_ESCAPES = {code: f"\\u{code:04x}" for code in UNSAFE if chr(code) != "\n"}


def policy_table(policy: Policy) -> dict[str, Any]:
    """The table that, in a team file, forbids what this policy does."""
    table = {"kind": policy.kind, "forbid": _names(policy), "when": _when(policy.when)}
    return table | {"importance": policy.importance}


def policy_toml(policy: Policy) -> str:
    import tomlkit

    table = tomlkit.table()
    for key, value in policy_table(policy).items():
        if isinstance(value, dict):  # inline, as the manual writes them
            inline = tomlkit.inline_table()
            inline.update(value)
            value = inline
        if (key, value) != ("when", {}):
            table[key] = value
    # TOML allows some characters that are not safe for a terminal. They occur only in strings.
    return tomlkit.dumps({"policies": [table]}).translate(_ESCAPES)


def _names(subject: Policy | Past) -> dict[str, Any]:
    names = {"agent": subject.agent, "role": subject.role, "goal": subject.goal}
    return {key: name for key, name in names.items() if name}


def _when(conditions: Sequence[Condition]) -> dict[str, Any]:
    when: dict[str, Any] = {}
    for one in conditions:
        if isinstance(one, Past):
            table = _names(one) | {"where": _when(one.where), "same": one.same}
            table["fewer_than" if one.negated else "at_least"] = one.times
            when.setdefault(one.stage, []).append({key: v for key, v in table.items() if v})
        elif isinstance(one, Between):
            bounds = {"above": one.above, "below": one.below}
            when.setdefault(one.name, {}).update({k: v for k, v in bounds.items() if v is not None})
        else:
            listed = one.values if len(one.values) > 1 else one.values[0]
            when[one.name] = when.get(one.name, {}) | {"not": listed} if one.negated else listed
    return {key: v[0] if isinstance(v, list) and len(v) == 1 else v for key, v in when.items()}

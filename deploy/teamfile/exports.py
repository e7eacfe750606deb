"""Policies, written back as the tables of a team file."""

import json
import re
from collections.abc import Sequence
from typing import Any

from lteam.protocol.goals.policies import Between, Condition, Past, Policy


def policy_table(policy: Policy) -> dict[str, Any]:
    """The table that, in a team file, forbids what this policy does."""
    table = {"kind": policy.kind, "forbid": _names(policy), "when": _when(policy.when)}
    return table | {"importance": policy.importance}


def policy_toml(policy: Policy) -> str:
    pairs = (pair for pair in policy_table(policy).items() if pair != ("when", {}))
    return "[[policies]]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in pairs)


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


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{key if re.fullmatch('[A-Za-z0-9_-]+', key) else _toml(key)} = {_toml(item)}"
            for key, item in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    # JSON's scalars are TOML's, but JSON leaves DEL and the C1 controls bare.
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)

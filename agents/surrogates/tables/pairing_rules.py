"""Explaining a pass-or-fail result by a match between columns of two inputs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.tables.features import Listed, classes
from lteam.protocol.problem.parameters import Value
from lteam.protocol.search.effects import Rule


def conceivable(inputs: Mapping[str, Listed]) -> list[tuple[Rule, int]]:
    """Each rule that the columns suggest, and how many failures it must explain to be believed."""
    columns = {
        name: [
            (list(dict.fromkeys(cells)), classes(cells).tolist())
            for cells in one.columns.values()
            if len(set(cells)) <= settings.MOST_CLASSES
        ]
        for name, one in inputs.items()
    }
    return [
        (Rule((first, second), (these, those), allowed), evidence)
        for first, second in combinations(inputs, 2)
        for (ours, these), (theirs, those) in product(columns[first], columns[second])
        for allowed, evidence in _relations(ours, theirs)
    ]


def _relations(
    ours: Sequence[Value], theirs: Sequence[Value]
) -> Iterator[tuple[list[list[bool]], int]]:
    texts = [isinstance(cell, str) for cell in (*ours, *theirs)]
    equal = [[a == b for b in theirs] for a in ours]
    if any(map(any, equal)):
        yield equal, 1 if all(texts) else settings.RULE_EVIDENCE
    if all(texts):
        within = [[str(a) in str(b) or str(b) in str(a) for b in theirs] for a in ours]
        if within != equal:
            yield within, 1
    elif not any(texts) and any(map(any, equal)):
        gaps = np.subtract.outer(np.array(ours, float), np.array(theirs, float))
        yield (gaps >= 0).tolist(), settings.RULE_EVIDENCE
        yield (gaps <= 0).tolist(), settings.RULE_EVIDENCE


def explain(
    rules: Sequence[tuple[Rule, int]], codes: Mapping[str, Array], passed: Array
) -> tuple[list[Rule], Array]:
    """Rules that no passing call breaks, and the failed calls that they account for."""
    broken = []
    for rule, evidence in rules:
        sides = zip(rule.names, rule.classes, strict=True)
        pair = [np.take(c, codes[n].astype(int)) for n, c in sides]
        breaks = ~np.array(rule.allowed)[pair[0], pair[1]]
        if not (breaks & passed).any():
            broken.append((rule, evidence, breaks, pair[0] * settings.MOST_CLASSES + pair[1]))
    # Of rules that explain as much, the one that forbids least is the safest to believe.
    broken.sort(key=lambda one: -np.mean(one[0].allowed))
    found, explained = [], np.zeros(len(passed), bool)
    while broken := [
        (rule, evidence, breaks, pairs)
        for rule, evidence, breaks, pairs in broken
        if len(set(pairs[breaks & ~explained].tolist())) >= evidence
    ]:
        rule, _, breaks, _ = max(broken, key=lambda one: (one[2] & ~explained).sum())
        found.append(rule)
        explained |= breaks
    return found, explained

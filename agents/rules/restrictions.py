"""Telling a part what the rules leave it, so that its model never sees one of them broken."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from lteam.agents.rules.book import RuleBook
from lteam.agents.rules.narrowing import Narrowing, narrowed
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.parameters import Values
from lteam.protocol.search.restrictions import Restriction


def restriction_of(own: Declaration, narrowing: Narrowing) -> Restriction:
    book, inputs = narrowing.book, set(own.inputs)
    rules = tuple(rule for rule in book.rules if inputs.issuperset(book.chosen(rule)))
    named = dict.fromkeys(name for rule in rules for name in rule.names)
    # A bare agent's roles are played without its catalogues.
    lacking = [name for name in named if own.bare or name not in inputs]
    return Restriction(
        {n: np.packbits(kept).tobytes() for n, kept in narrowing.kept.items() if n in inputs},
        rules,
        {name: book.given[name] for name in named if name in book.given},
        {stem(name): dict(book.rows[stem(name)]) for name in lacking if stem(name) in book.rows},
    )


def restricted(
    own: Declaration, catalogs: Mapping[str, Mapping[str, Values]], restriction: Restriction
) -> tuple[Declaration, RuleBook]:
    """The part with only the values that are left, and the rules that it must keep."""
    domains = dict(own.domains)
    for name, bits in restriction.kept.items():
        kept = np.unpackbits(np.frombuffer(bits, np.uint8), count=domains[name].size)
        domains[name] = narrowed(domains[name], kept)
    chosen = {name: domain for name, domain in domains.items() if name not in restriction.given}
    rows = {**catalogs, **restriction.columns}
    return replace(own, domains=domains), RuleBook(
        restriction.rules, chosen, rows, restriction.given
    )

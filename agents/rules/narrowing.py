"""What the rules leave of each choice, before any call."""

from collections.abc import Iterable, Mapping
from random import Random

import numpy as np
from msgspec.structs import replace

from lteam.agents.arrays import Array
from lteam.agents.models.worker.rows import is_gap
from lteam.agents.rules.book import RuleBook
from lteam.agents.rules.repair import Mender
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.parameters import Domain, Value, Values
from lteam.protocol.problem.rules import Columns, DesignRule

_MOST_NAMED = 6
_TRIES = 3  # to find one design that keeps the rules, each from a new random one
_UNIFORM_TRIES = 50  # of designs whose lists each have one value throughout


class NothingLeft(Exception):
    """No design keeps the rules. The message names those that clash."""


def named(texts: Iterable[str]) -> str:
    names = [repr(text[:200]) for text in dict.fromkeys(texts)]
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return f"the rule{'s' * (len(names) > 1)} {' and '.join(names[:_MOST_NAMED])}{more}"


def narrowed(domain: Domain, kept: Array) -> Domain:
    """A domain with only the `kept` values. A run of steps stays a range."""
    places = np.flatnonzero(kept).tolist()
    if domain.choices or len(places) == 1 or places[-1] - places[0] >= len(places):
        domain = replace(domain, step=0.0, choices=tuple(map(domain.at, places)))
    else:
        domain = replace(domain, low=float(domain.at(places[0])), high=float(domain.at(places[-1])))
    lost = domain.default is not None and not domain.holds(domain.default)
    return replace(domain, default=None) if lost else domain


class Narrowing:
    """Rules on one choice filter its values. Those on two strike out any that has no partner,
    until they are arc consistent.

    `book` has the rules that are left, on the domains that are left, and `witness` keeps them all.
    """

    def __init__(
        self,
        rules: Iterable[DesignRule],
        domains: Mapping[str, Domain],
        columns: Columns,
        given: Mapping[str, Value],
    ) -> None:
        self._whole = whole = RuleBook(rules, domains, columns, given)
        self.kept: dict[str, Array] = {}  # of the choices that have lost values
        self._blamed: dict[str, dict[str, None]] = {}  # the rules that took them
        for name, domain in domains.items():
            if domain.catalog and (rows := columns.get(stem(name))):
                gaps = [any(map(is_gap, rows[str(row)].values())) for row in domain.choices]
                if all(gaps):
                    raise NothingLeft(f"each row of {stem(name)} lacks a value that is needed")
                self._strike(name, ~np.array(gaps), ())
        left = [rule for rule in whole.rules if not self._filter(rule)]
        while any([self._pair_off(rule) for rule in left]):  # noqa: C419 - a whole sweep
            pass
        narrow = {name: narrowed(domains[name], kept) for name, kept in self.kept.items()}
        self.book = RuleBook(left, {**domains, **narrow}, columns, given)
        self.witness = self._witness()

    def _filter(self, rule: DesignRule) -> bool:
        """Apply a rule on at most one choice, and say whether that settles it."""
        whole = self._whole
        if not rule.filters(whole.domains):
            return False
        if names := whole.chosen(rule):
            misses = whole.miss(rule, {}, {names[0]: whole.options(names[0])})
            self._strike(names[0], misses == 0, [rule.text])
        elif whole.breaks(rule, {}):
            raise self._impasse([rule.text])
        return True

    def _pair_off(self, rule: DesignRule) -> bool:
        """Strike out the values that have no partner under a rule, and say whether any was."""
        if (pairs := self._whole.pairs(rule)) is None:
            return False
        (first, second), (these, those, allowed) = self._whole.chosen(rule), pairs
        struck = False
        for name, ours, other, theirs, table in (
            (first, these, second, those, allowed),
            (second, those, first, these, allowed.T),
        ):
            partners = np.unique(theirs[self.kept[other]] if other in self.kept else theirs)
            blamed = [*self._blamed.get(other, ()), rule.text]
            struck |= self._strike(name, np.take(table[:, partners].any(axis=1), ours), blamed)
        return struck

    def _strike(self, name: str, allowed: Array, blamed: Iterable[str]) -> bool:
        before = self.kept.get(name, np.ones(self._whole.domains[name].size, bool))
        if not (before & ~allowed).any():
            return False
        self.kept[name] = before & allowed
        self._blamed.setdefault(name, {}).update(dict.fromkeys(blamed))
        if not self.kept[name].any():
            raise self._impasse(self._blamed[name])
        return True

    def _witness(self) -> Values:
        """One design that keeps the rules. If none is found, blame as few of them as possible."""
        book, rng = self.book, Random(0)
        if uniform := _uniform(book):
            return uniform
        for _ in range(_TRIES):
            found, stuck = _search(book, rng)
            if found is not None:
                return found
        texts = list(dict.fromkeys(rule.text for rule in stuck))
        for text in texts[:] if 1 < len(texts) <= _MOST_NAMED else ():
            # A rule is innocent if the others clash without it.
            others = [rule for rule in book.rules if rule.text in texts and rule.text != text]
            if _search(RuleBook(others, book.domains, book.rows, book.given), rng)[0] is None:
                texts.remove(text)
        names = (name for rule in stuck if rule.text in texts for name in rule.names)
        narrowers = [text for name in names for text in self._blamed.get(name, ())]
        raise self._impasse([*texts, *narrowers], proved=False)

    def _impasse(self, texts: Iterable[str], proved: bool = True) -> NothingLeft:
        texts, given = dict.fromkeys(texts), self._whole.given
        names = (name for rule in self._whole.rules if rule.text in texts for name in rule.names)
        known = [f"{name} = {given[name]!r}" for name in dict.fromkeys(names) if name in given]
        where = f", with {', '.join(known[:_MOST_NAMED])}" * bool(known)
        verb = "keeps" if proved else "was found that keeps"
        return NothingLeft(f"no design {verb} {named(texts)}{where}")


def _uniform(book: RuleBook) -> Values | None:
    """A design that keeps the rules, with all the elements of each list alike.

    Rules on neighbours leave so few designs that a search from a random one may find none.
    """
    rng = Random(0)
    lists = {stem(name): book.domains[name] for name in book.on}
    for _ in range(_UNIFORM_TRIES if len(lists) < len(book.on) else 0):
        drawn = {name: domain.sample(rng) for name, domain in lists.items()}
        values = {name: drawn[stem(name)] for name in book.on}
        if all(book.domains[name].holds(values[name]) for name in values) and book.keeps(values):
            return values
    return None


def _search(book: RuleBook, rng: Random) -> tuple[Values | None, list[DesignRule]]:
    """A design that keeps the rules, or else those that stood in the way."""
    mender = Mender(book, book.on, rng)
    found = mender.mended({name: book.domains[name].sample(rng) for name in book.on})
    return found, mender.stubborn()

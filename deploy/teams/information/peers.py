"""Simulated peers that search for and retrieve items, each with its own blind spots."""

from random import Random

ITEMS = [(f"{place}-{number}", place) for place in ("local", "remote") for number in (1, 2, 3, 4)]
SEARCHES = 5
REQUESTS = 20


def risk(peer, item, cached):
    if peer == "cachey":
        return 0.0 if cached else 0.3
    within_reach = item == "local-1" if peer == "picky" else item.startswith(peer)
    return 0.0 if within_reach else 1.0


def gui(goal, seed):
    rng = Random(seed)
    if goal == "monitor_searches":
        asked = rng.choices(ITEMS, k=SEARCHES)
        return [{"event": f"{place}_query", "item": item} for item, place in asked]
    if goal == "monitor_requests":
        asked = rng.choices(ITEMS, k=REQUESTS)
        return [{"event": "request", "item": item, "locality": place} for item, place in asked]
    return []


def monitor():
    return [{"event": "new_information"}]


def index():
    pass


def cachey(item, goal, seed, history):
    mine = (row for row in history if row["agent"] == "cachey" and row["achieved"])
    cached = any(row["parameters"]["item"] == item for row in mine)
    return _fetch("cachey", item, goal, seed, cached)


def local(item, goal, seed):
    return _fetch("local", item, goal, seed)


def picky(item, goal, seed):
    return _fetch("picky", item, goal, seed)


def remote(item, goal, seed):
    return _fetch("remote", item, goal, seed)


def _fetch(peer, item, goal, seed, cached=False):
    if Random(seed).random() < risk(peer, item, cached):
        raise LookupError(f"{item} was not found")
    return [] if goal == "retrieve" else [{"event": "results"}]

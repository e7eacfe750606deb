"""A simulated programme committee, in which two of the three reviewers have a weakness."""

from random import Random

TOPICS = ("theory", "systems", "applications")
PAPERS = 30


def risk(reviewer, topic, reviews_done):
    tired = reviewer == "limit" and reviews_done >= 2
    lost = reviewer == "specialized" and topic == "theory"
    return 0.7 if tired or lost else 0.0


def file():
    pass


def partition():
    return [{"event": "partitioned"}]


def assign(seed):
    return [{"event": "paper", "topic": topic} for topic in Random(seed).choices(TOPICS, k=PAPERS)]


def decide(goal):
    return [{"event": "decided"}] if goal == "make_decision" else []


def reliable(topic, seed):
    _review("reliable", topic, 0, seed)


def limit(topic, seed, history):
    done = sum(row["achieved"] for row in history if row["agent"] == "limit")
    _review("limit", topic, done, seed)


def specialized(topic, seed):
    _review("specialized", topic, 0, seed)


def _review(reviewer, topic, reviews_done, seed):
    if Random(seed).random() < risk(reviewer, topic, reviews_done):
        raise RuntimeError("no review was delivered")

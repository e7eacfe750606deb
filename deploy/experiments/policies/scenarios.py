"""The scenarios of the study of policies: who is there, what is asked, and who fails when."""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from runpy import run_path
from types import SimpleNamespace
from typing import NamedTuple

from lteam.deploy.teamfile.team import BUILT_IN, load_team
from lteam.orgmanager.guidance.team_view import TeamView
from lteam.protocol.goals.classes import Candidate
from lteam.protocol.goals.history import History
from lteam.protocol.goals.policies import Among, Between, Condition, Past, Policy
from lteam.protocol.problem.parameters import Domain, Values


class Goal(NamedTuple):
    name: str
    values: Values
    triggers: Sequence["Goal"] = ()


class Moment(NamedTuple):
    run: int
    history: History
    attempts: dict[str, int]  # by each agent, in all runs so far
    instance: int  # the same for every try at one goal


class Scenario(NamedTuple):
    runs: int
    team: TeamView
    goals: Callable[[Random], Sequence[Goal]]  # those that are active as a run begins
    risk: Callable[[str, Goal, Moment], float]  # an agent's true chance of failing
    written: Sequence[Policy]  # by someone who knows the faults as they are at the start


def conference(rng: Random) -> Scenario:
    team, committee = _built_in("conference", "conference/committee.py")
    reviews = [Goal("review_paper", {"topic": topic}) for topic in committee.TOPICS]
    tired = Past("achieved", "limit", goal="review_paper", times=2)

    def risk(agent: str, goal: Goal, now: Moment) -> float:
        return float(committee.risk(agent, goal.values["topic"], tired.count({}, now.history)))

    written = [
        _avoid("limit", "review_paper", tired),
        _avoid("specialized", "review_paper", Among("topic", ("theory",))),
    ]
    return Scenario(100, team, lambda rng: rng.choices(reviews, k=committee.PAPERS), risk, written)


def information(rng: Random) -> Scenario:
    team, peers = _built_in("information", "information/peers.py")
    present = [Goal("present_results", {})]
    searches = [Goal(f"{place}_search", {"item": item}, present) for item, place in peers.ITEMS]
    requests = [Goal("retrieve", {"item": item, "locality": place}) for item, place in peers.ITEMS]
    cached = Past("achieved", "cachey", goal="retrieve", same=("item",))

    def goals(rng: Random) -> list[Goal]:
        return [
            Goal("monitor_searches", {}, rng.choices(searches, k=peers.SEARCHES)),
            Goal("monitor_requests", {}, rng.choices(requests, k=peers.REQUESTS)),
            Goal("monitor_new", {}, [Goal("index", {})]),
        ]

    def risk(agent: str, goal: Goal, now: Moment) -> float:
        known = agent == "cachey" and cached.holds(goal.values, now.history)
        return float(peers.risk(agent, goal.values["item"], known))

    written = [
        _avoid("cachey", "retrieve", Past("achieved", "cachey", same=("item",), negated=True)),
        _avoid("local", "retrieve", Among("locality", ("remote",))),
        _avoid("remote", "retrieve", Among("locality", ("local",))),
        _avoid("picky", "", Among("item", ("local-1",), negated=True)),
    ]
    return Scenario(200, team, goals, risk, written)


def ied(rng: Random, name: str = "ied", weak_area: str = "B") -> Scenario:
    team, robots = _built_in(name, "ied/robots.py")
    finds = [Goal("identify", {}, [Goal("defuse", {"size": size})]) for size in robots.SIZES]

    def goals(rng: Random) -> list[Goal]:
        suspects = robots.SUSPECTS.items()
        patrols = [Goal("patrol", {"area": area}, rng.choices(finds, k=n)) for area, n in suspects]
        return patrols + [Goal("patrol", {"area": "A"})] * (rng.random() < robots.SECOND_PATROL)

    def risk(agent: str, goal: Goal, now: Moment) -> float:
        if agent == "short_patroller":
            return float(robots.short_risk(goal.values["area"], now.attempts[agent]))
        if agent == "large_patroller":
            return float(robots.large_risk(goal.values["area"], weak_area))
        return float(robots.gripper_risk(goal.values["size"])) if agent == "small_gripper" else 0.0

    written = [
        _avoid("small_gripper", "defuse", Among("size", ("large",))),
        _avoid("short_patroller", "patrol", Among("area", tuple(sorted({*"AD"} - {weak_area})))),
        _avoid("large_patroller", "patrol", Among("area", (weak_area,))),
    ]
    return Scenario(1000, team, goals, risk, written)


def ied_2(rng: Random) -> Scenario:
    return ied(rng, "ied-2", "D")


def drift(rng: Random) -> Scenario:
    return _changing({"x": (0.8, 0.02), "y": (0.02, 0.8), "z": (0.2, 0.2)})


def recovery(rng: Random) -> Scenario:
    return _changing({"x": (0.8, 0.02), "y": (0.8, 0.8), "z": (0.2, 0.2)})


def noise(rng: Random) -> Scenario:
    agents, classes = _names("agent", 5), _names("class", 4)
    faulty = rng.choice(agents), rng.choice(classes)
    kinds = [Goal(name, {"tint": tint}) for name in classes for tint in _TINTS["tint"].choices]
    return Scenario(
        500,
        _team(agents, classes, _TINTS),
        lambda rng: rng.choices(kinds, k=12),
        lambda agent, goal, now: 0.6 if (agent, goal.name) == faulty else 0.05,
        [_avoid(*faulty)],
    )


def threshold(rng: Random) -> Scenario:
    cuts = {"light": rng.uniform(25, 45), "medium": rng.uniform(60, 80)}

    def risk(agent: str, goal: Goal, now: Moment) -> float:
        if agent == "heavy":
            return 0.15
        return 0.9 if float(goal.values["load"]) > cuts[agent] else 0.01

    written = [_avoid(agent, "job", Between("load", above=cut)) for agent, cut in cuts.items()]
    return Scenario(
        400,
        _team(["light", "medium", "heavy"], ["job"], {"load": Domain(0.0, 100.0)}),
        lambda rng: [Goal("job", {"load": rng.uniform(0, 100)}) for _ in range(10)],
        risk,
        [*written, _avoid("heavy", "job", importance=0.5)],
    )


def large(rng: Random) -> Scenario:
    agents, classes = _names("agent", 50), _names("class", 20)
    broken = rng.sample(agents, 5)
    pairs = [(agent, name) for agent in agents if agent not in broken for name in classes]
    faulty = dict.fromkeys(rng.sample(pairs, len(pairs) // 10))
    kinds = [Goal(name, {}) for name in classes]
    return Scenario(
        500,
        _team(agents, classes, {}),
        lambda rng: rng.choices(kinds, k=20),
        lambda agent, goal, now: 0.7 if agent in broken or (agent, goal.name) in faulty else 0.02,
        [*(_avoid(agent, "") for agent in broken), *(_avoid(*pair) for pair in faulty)],
    )


def causes(rng: Random) -> Scenario:
    """A random team, each of whose agents has a fault with one or two conditions on parameters."""
    agents = _names("agent", rng.randint(2, 4))
    domains = {name: Domain(0.0, 100.0) for name in _names("number", rng.randint(1, 4))}
    domains |= {name: Domain(choices=(False, True)) for name in _names("flag", rng.randint(1, 2))}
    domains |= _TINTS
    background = rng.choice([0.0, 0.0, 0.02, 0.05])

    def condition(name: str) -> Condition:
        if choices := domains[name].choices:
            return Among(name, (rng.choice(choices),))
        cut = rng.uniform(25, 75)
        return rng.choice([Between(name, above=cut), Between(name, below=cut)])

    faults = {
        agent: _avoid(agent, "job", *map(condition, rng.sample(list(domains), rng.randint(1, 2))))
        for agent in agents
    }
    # One is only mediocre, so that somebody can do every goal.
    faults[agents[0]] = _avoid(agents[0], "job", importance=0.5)
    rates = {agent: rng.choice([0.6, 0.9, 1.0]) for agent in agents} | {agents[0]: 0.25}

    def risk(agent: str, goal: Goal, now: Moment) -> float:
        faulty = faults[agent].applies(goal.name, goal.values, now.history)
        return rates[agent] if faulty else background

    def goals(rng: Random) -> list[Goal]:
        return [Goal("job", {n: one.sample(rng) for n, one in domains.items()}) for _ in range(10)]

    return Scenario(30, _team(agents, ["job"], domains), goals, risk, list(faults.values()))


SCENARIOS: dict[str, Callable[[Random], Scenario]] = {
    "conference": conference,
    "information": information,
    "ied": ied,
    "ied-2": ied_2,
    "drift": drift,
    "recovery": recovery,
    "noise": noise,
    "threshold": threshold,
    "large": large,
    "causes": causes,
}
_TINTS = {"tint": Domain(choices=("red", "green", "blue"))}  # a parameter that explains nothing


def _changing(rates: dict[str, tuple[float, float]]) -> Scenario:
    """Each agent has one failure rate for the first 200 runs, and another from then on."""
    kinds = [Goal("job", {"tint": tint}) for tint in _TINTS["tint"].choices]
    best = min(rates, key=lambda agent: rates[agent][0])
    return Scenario(
        400,
        _team(list(rates), ["job"], _TINTS),
        lambda rng: rng.choices(kinds, k=10),
        lambda agent, goal, now: rates[agent][now.run >= 200],
        [_avoid(agent, "job") for agent in rates if agent != best],
    )


@cache
def _built_in(name: str, source: str) -> tuple[TeamView, SimpleNamespace]:
    loaded = load_team(name)
    team = TeamView.of(loaded.team_spec, (spec.declaration for spec in loaded.agents.values()))
    return team, SimpleNamespace(**run_path(str(BUILT_IN / source)))


def _team(agents: list[str], classes: list[str], domains: dict[str, Domain]) -> TeamView:
    candidates = tuple(Candidate(agent, "worker") for agent in agents)
    return TeamView({name: dict(domains) for name in classes}, dict.fromkeys(classes, candidates))


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}-{number}" for number in range(1, count + 1)]


def _avoid(agent: str, goal: str, *when: Condition, importance: float = 1.0) -> Policy:
    return Policy("guidance", agent, goal=goal, when=when, importance=importance)

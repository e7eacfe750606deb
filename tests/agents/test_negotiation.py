"""The negotiated search by itself, in memory."""

import csv
from collections import Counter
from random import Random

import msgspec
import pytest
from memory_team import MemoryTeam, drive
from team_files import make_team

from lteam.agents.call_history import CallHistory
from lteam.agents.mediator.search import Search
from lteam.agents.negotiation.agent.bounded_domain import BoundedDomain
from lteam.agents.negotiation.agent.turn import pick_role, take_turn
from lteam.agents.negotiation.mediator.bound_exchange import BoundExchange
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.log.notes import Bound, Concession, Move, Note
from lteam.protocol.problem.declarations import Declaration
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.search.advice import Rating
from lteam.protocol.search.negotiation import Turn


@pytest.fixture(scope="module")
def steam():
    return load_team("steam-condenser")


def negotiate(team, requirements=None, without=(), **options):
    return MemoryTeam(team).solve(requirements, without=("revision", *without), **options)


def notes(episode, kind):
    return [note for note in episode.notes if isinstance(note, kind)]


def reference(steam, name):
    with steam.path.with_name(name).open() as file:
        rows = list(csv.DictReader(file))
    return [
        ({name: float(row[name]) for name in steam.team_spec.requirements}, row) for row in rows
    ]


def pair(folder, parameters, maker, user, code):
    """A team of two: `maker` and `user` are the rest of their tables."""
    toml = f"""name = "pair"\n[parameters]\n{parameters}
[agents.maker]\nmodel = "m.py:maker"\n{maker}\n[agents.user]\nmodel = "m.py:user"\n{user}"""
    return make_team(folder, toml, {"m.py": code})


def turn_of(team, part, turn):
    memory = MemoryTeam(team)
    history = CallHistory(memory.specs[part].declaration, memory.specs[part].catalogs)
    proposal = drive(
        take_turn(history, turn), lambda points: list(map(memory.models[part], points))
    )
    return proposal, history


def test_every_reference_problem_is_solved_near_its_optimum_and_never_below(steam):
    gaps = []
    for requirements, row in reference(steam, "steam-optima.csv"):
        ending = negotiate(steam, requirements, ("roles", "relaxation")).ending
        assert ending.status == "solved", row["id"]
        gaps.append(ending.design.cost / float(row["optimum_cost"]) - 1)
    assert min(gaps) > -1e-5
    assert sum(gaps) / len(gaps) < 0.1


def test_feasible_edge_cases_are_solved_with_no_limit_relaxed(steam):
    for requirements, row in reference(steam, "steam-edge-cases.csv"):
        if row["feasible"] == "1":
            ending = negotiate(steam, requirements).ending
            assert (ending.status, ending.design.steps) == ("solved", 0), row["id"]


def test_one_seed_gives_one_story_and_it_survives_the_wire(steam):
    first, again, other = (negotiate(steam, seed=seed).notes for seed in (1, 1, 2))
    assert first == again != other
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(first), type=list[Note]) == first


def test_a_part_is_told_only_of_names_that_it_knows(steam, monkeypatch):
    ask, heard = Search.ask, Counter()

    def watched(search, tasks):
        for part, turn in tasks.items():
            if isinstance(turn, Turn):
                own = search.wiring.parts[part]
                bounded = [bound.parameter for bound in turn.bounds + turn.remedies]
                names = {*turn.requirements, *(turn.design or ()), *turn.shared, *bounded}
                assert names <= {*own.inputs, *own.outputs}
                heard.update(bounded)
        return ask(search, tasks)

    monkeypatch.setattr(Search, "ask", watched)
    negotiate(steam, {"required_capacity": 1900})
    assert heard


def test_hand_coded_roles_are_kept_to(steam):
    moves = notes(negotiate(steam, without=("roles",)), Move)
    assert {move.part for move in moves if move.role == "initiate"} == {"pump", "heat-exchanger"}
    assert {move.role for move in moves if move.part == "frequency-critic"} == {"critique"}


def test_a_rejected_design_is_reopened_under_the_objectors_bound(steam):
    episode = negotiate(steam, without=("roles",))
    moves = notes(episode, Move)
    branches = [move for move in moves if move.kept]
    assert branches
    for branch in branches:
        objectors = {m.part for m in moves if m.design == branch.parent and m.objections}
        [bound] = [bound for bound in notes(episode, Bound) if bound.design == branch.design]
        assert bound.part in objectors
        assert branch.part not in branch.kept


def test_parts_hold_out_against_the_first_design_and_then_lower_their_thresholds(steam):
    episode = negotiate(steam, without=("roles",))
    accepted = [move for move in notes(episode, Move) if move.state == "accepted"]
    assert {objection.limit for objection in accepted[0].objections} == {"quality threshold"}
    assert {concession.limit for concession in notes(episode, Concession)} == {""}
    assert episode.ending.design.score == min(move.score for move in accepted)


PLAYER = Declaration("a", "a", roles=("initiate", "extend"), default_roles=("initiate", "extend"))
RATINGS = (
    Rating("a", "001", "initiate", 2, 0.5, 0, 0, 1),
    Rating("a", "001", "extend", 1, 0.5, 0, 1, 1),
)


@pytest.mark.parametrize(
    ("turn", "role"),
    [
        (Turn(may_initiate=True), "initiate"),
        (Turn(design={}, may_initiate=True), "extend"),
        (Turn(design={}, may_initiate=True, picking="best", ratings=RATINGS), "extend"),
        (Turn(may_initiate=True, picking="best", ratings=RATINGS), None),
        (Turn({}, {}, True, "best", RATINGS, potential=False), "initiate"),
        (Turn({}, {}, False, "best", RATINGS, potential=False), "extend"),
    ],
)
def test_an_agent_picks_its_own_role(turn, role):
    assert pick_role(PLAYER, turn, Random(0)) == role


def test_while_learning_roles_are_played_in_proportion_to_their_worth():
    rng, turn = Random(0), Turn({}, {}, True, "proportional", RATINGS)
    played = Counter(pick_role(PLAYER, turn, rng) for _ in range(2000))
    assert played["initiate"] / 2000 == pytest.approx(1 / 2.5, abs=0.04)


SUPPLY = """
    def maker(size):
        return {"cost": size, "power": 10 * size}

    def user(power, gear):
        return {"cost": gear, "speed": power * gear}
"""


def supply_team(folder, user):
    parameters = """size = { range = [1, 20], integer = true }
gear = { choices = [1, 2] }
power = { range = [1, 500], supply = "at_least" }"""
    return pair(folder, parameters, 'outputs = ["power"]\nroles = ["extend"]', user, SUPPLY)


def test_an_assumption_is_as_loose_as_can_be_and_gives_way_to_the_produced_value(tmp_path):
    episode = negotiate(supply_team(tmp_path, "limits.speed = { min = 75 }"))
    first = notes(episode, Move)[0]
    assert (first.part, first.role) == ("user", "initiate")
    assert 75 <= first.values["power"] < 110
    values = episode.ending.design.values
    assert values["power"] == 10 * values["size"]


def test_a_producer_that_cannot_meet_an_assumption_says_what_it_can(tmp_path):
    turn = Turn(design={"power": 450.0}, shared=("power",))
    proposal, _ = turn_of(supply_team(tmp_path, ""), "maker", turn)
    assert [objection.limit for objection in proposal.objections] == ["assumed power"]
    assert proposal.bounds == (Bound("maker", "power", "max", 200.0),)


def test_soft_limits_give_way_a_step_at_a_time_and_no_further_than_needed(tmp_path):
    team = supply_team(tmp_path, "limits.speed = { min = 500, relax = [450, 390, 100] }")
    episode = negotiate(team)
    assert [c.bound for c in notes(episode, Concession) if c.limit] == [450, 390]
    assert (episode.ending.status, episode.ending.design.steps) == ("solved", 2)


def test_with_no_design_to_find_it_ends_with_the_nearest(tmp_path):
    team = supply_team(tmp_path, "limits.speed = { min = 500, relax = [390] }")
    episode = negotiate(team, without=("relaxation",))
    assert episode.ending.status == "not_found"
    assert episode.ending.design.values == {"size": 20, "gear": 2, "power": 200}
    assert not [c for c in notes(episode, Concession) if c.limit]


HEAT = """
    def maker(heat):
        return {"cost": 1000 - heat}

    def user(heat):
        return {"cost": 0, "stress": heat}
"""


def heat_team(folder, user):
    return pair(folder, 'heat = { range = [0, 200], unit = "degC" }', "", user, HEAT)


def test_a_limit_on_a_shared_input_is_declared_in_the_teams_units(tmp_path):
    team = heat_team(tmp_path, 'units = { heat = "degF" }\nlimits.heat = { max = 122 }')
    proposal, _ = turn_of(team, "user", Turn(design={"heat": 120.0}, shared=("heat",)))
    [bound] = proposal.bounds
    assert (bound.sense, bound.value, bound.declared) == ("max", pytest.approx(50), True)


def test_a_limit_on_a_result_gives_only_an_inferred_bound(tmp_path):
    team = heat_team(tmp_path, "limits.stress = { max = 100 }")
    proposal, _ = turn_of(team, "user", Turn(design={"heat": 120.0}, shared=("heat",)))
    [bound] = proposal.bounds
    assert (bound.sense, bound.value, bound.declared) == ("max", pytest.approx(100, abs=2), False)


@pytest.mark.parametrize("declared", [True, False])
def test_only_a_declared_bound_prunes(tmp_path, declared):
    turn = Turn(may_initiate=True, bounds=(Bound("user", "heat", "max", 50, declared),))
    proposal, history = turn_of(heat_team(tmp_path, ""), "maker", turn)
    assert 40 < proposal.point[0] <= 50
    assert (max(history.calls)[0] <= 50) == declared


@pytest.mark.parametrize("seed", range(5))
def test_open_designs_are_finished_before_the_end(tmp_path, seed):
    episode = negotiate(heat_team(tmp_path, "limits.heat = { max = 150 }"), seed=seed)
    moves = notes(episode, Move)
    ended = {move.design for move in moves if move.state != "partial"}
    assert ended == {move.design for move in moves}


def test_an_inferred_bound_is_withdrawn_once_its_author_accepts_a_value_beyond_it(tmp_path):
    search = Search(negotiate(heat_team(tmp_path, "")).brief)
    exchange, bound = BoundExchange(search), Bound("user", "heat", "max", 50)
    assert exchange.post([bound])
    assert not exchange.post([bound])
    exchange.accepted_by("maker", {"heat": 70})
    assert exchange.known_to("maker", ["heat"]) == (bound,)
    exchange.accepted_by("user", {"heat": 70})
    assert exchange.known_to("maker", ["heat"]) == ()
    assert [note.withdrawn for note in search.notes] == [False, True]
    assert not exchange.post([bound])


def test_stagnation_withdraws_inferred_bounds_but_never_declared_ones(tmp_path):
    exchange = BoundExchange(Search(negotiate(heat_team(tmp_path, "")).brief))
    declared = Bound("user", "heat", "min", 10, declared=True)
    exchange.post([declared, Bound("user", "heat", "max", 50)])
    for _ in range(20):
        exchange.withdraw_some()
    assert exchange.known_to("maker", ["heat"]) == (declared,)


def test_loops_and_equalities_are_closed(tmp_path):
    code = """
        def maker(x, back):
            return {"cost": x, "forth": x + 1.5 * back}

        def user(forth, y):
            return {"cost": y, "back": 2 * forth - 9 * y, "product": forth * y}
    """
    parameters = "x = { range = [1, 9] }\ny = { range = [1, 9] }\nback = { range = [0, 20] }"
    user = 'outputs = ["back"]\nlimits.product = { equal = 30 }'
    ending = negotiate(pair(tmp_path, parameters, 'outputs = ["forth"]', user, code)).ending
    x, y, forth, back = (ending.design.values[name] for name in ("x", "y", "forth", "back"))
    assert ending.status == "solved"
    assert forth == x + 1.5 * back
    assert (2 * forth - 9 * y, forth * y) == pytest.approx((back, 30), rel=1e-6)


def test_an_output_can_be_the_objective(tmp_path):
    toml = """
        name = "fast"
        maximize = "speed"
        parameters.gear = { range = [1, 40], integer = true }
        [agents.box]
        model = "m.py:box"
        outputs = ["speed"]
        limits.wear = { max = 30 }
    """
    code = 'def box(gear):\n    return {"cost": gear, "speed": 2 * gear, "wear": gear}'
    assert negotiate(make_team(tmp_path, toml, {"m.py": code})).ending.design.values["gear"] == 30


def test_a_model_that_fails_on_most_points_is_worked_around(tmp_path):
    code = """
        def maker(heat):
            return {"cost": -heat}

        def user(heat):
            assert heat <= 60
            return {"cost": 0}
    """
    ending = negotiate(pair(tmp_path, "heat = { range = [0, 200] }", "", "", code)).ending
    assert ending.status == "solved"
    assert ending.design.values["heat"] <= 60


def test_the_limit_on_calls_is_never_passed(steam):
    assert negotiate(steam, max_calls=300).ending.calls <= 300


def test_a_catalogue_of_ten_thousand_rows_takes_few_calls(tmp_path):
    rng = Random(0)
    sizes = [(rng.uniform(1, 100), rng.uniform(1, 1.5)) for _ in range(10_000)]
    rows = [f"r{n},{size},{size * markup}" for n, (size, markup) in enumerate(sizes)]
    toml = """
        name = "shelf"
        parameters.item = { catalog = "items.csv" }
        [agents.buyer]
        model = "m.py:buy"
        limits.size = { min = 50 }
    """
    code = 'def buy(item):\n    return {"cost": item["price"], "size": item["size"]}'
    files = {"m.py": code, "items.csv": "\n".join(["id,size,price", *rows])}
    ending = negotiate(make_team(tmp_path, toml, files)).ending
    assert ending.design.cost < 55
    assert ending.calls < 500


def chain(folder, length):
    lines = ['name = "chain"', "[parameters]"]
    lines += [f"s{n} = {{ range = [1, 30], integer = true }}" for n in range(length)]
    code = ""
    for n in range(length):
        lines += [f"[agents.a{n}]", f'model = "m.py:a{n}"', f'outputs = ["w{n}"]']
        lines.append("limits.stress = { max = 1 }")
        load = f"w{n - 1}" if n else "5"
        code += f"def a{n}(s{n}{f', {load}' if n else ''}):\n"
        code += f'    return {{"cost": s{n}, "w{n}": 5 + s{n} / 2, "stress": {load} / s{n}}}\n'
    return make_team(folder, "\n".join(lines), {"m.py": code})


def test_the_calls_of_each_part_stay_few_in_a_team_of_seventy(tmp_path):
    ending = negotiate(chain(tmp_path, 70)).ending
    assert ending.status == "solved"
    assert ending.calls < 70 * 50


@pytest.mark.parametrize(
    "domain",
    [Domain(0, 1e9, 0.5), Domain(-3, 3), Domain(1e-3, 1e3), Domain(choices=(8, 1, 2.5))],
)
def test_samples_stay_inside_the_domain_and_its_bounds(domain):
    rng = Random(0)
    bounded = BoundedDomain(domain, [Bound("a", "x", "min", 1.2), Bound("b", "x", "max", 1e6)])
    seen = {bounded.sample(rng) for _ in range(200)}
    assert len(seen) > 1
    assert all(domain.holds(value) and 1.2 <= value <= 1e6 for value in seen)


def test_bounds_that_leave_no_value_prune_nothing():
    bounds = [Bound("a", "x", "min", 3), Bound("b", "x", "max", 7)]
    bounded = BoundedDomain(Domain(choices=(8, 1, 2.5)), bounds)
    assert (bounded.low, bounded.high) == (1, 8)


POSTS = "name,reach,price\nshort,2,0.1\nmiddle,4,0.2\nlong,8,0.3\n"
SHELF = """
def maker(depth, load, factor):
    return {"cost": depth, "sag": load * factor / depth**2}

def user(depth):
    return {"cost": 0}
"""


def shelf_team(folder, depth=""):
    """No model reads `post`."""
    toml = f"""rules = ["depth <= post.reach"]
[requirements]
load = {{ range = [1, 100], default = 25 }}
[cases]
light = {{ factor = 0.5 }}
heavy = {{ factor = 1.0 }}
[parameters]
depth = {{ range = [1, 100] {depth} }}
post = {{ catalog = "posts.csv", cost = "price" }}
[agents.user]
model = "m.py:user"
roles = ["critique"]
limits.depth = {{ max = 9 }}
[agents.maker]
model = "m.py:maker"
limits.sag = {{ max = 1 }}"""
    return make_team(folder, toml, {"m.py": SHELF, "posts.csv": POSTS})


@pytest.mark.parametrize("seed", range(4))
def test_cases_rules_and_critics_do_not_keep_a_part_from_choosing(tmp_path, seed):
    episode = negotiate(shelf_team(tmp_path), index=seed)
    assert episode.ending.status == "solved" and episode.ending.design.cost < 6
    assert any(move.role == "initiate" for move in notes(episode, Move))


def test_a_parts_first_call_has_the_defaults(tmp_path):
    team = shelf_team(tmp_path, depth=", default = 42.5")
    given = {"load": 25, "factor[light]": 0.5, "factor[heavy]": 1.0}
    _, history = turn_of(team, "maker", Turn(given, may_initiate=True))
    assert next(iter(history.calls))[0] == 42.5

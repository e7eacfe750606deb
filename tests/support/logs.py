"""Logs written by hand, so that what is said of them does not depend on the search."""

from itertools import count

from msgspec.structs import replace

from lteam.protocol.goals.assignments import Abandoned, Assigned, Event, Outcome
from lteam.protocol.goals.classes import GoalClass, Role
from lteam.protocol.goals.policies import Policy
from lteam.protocol.log import records as r
from lteam.protocol.log.frames import FILE_HEADER, Packer, file_of
from lteam.protocol.log.notes import Best, Bound, Concession, Move, Objection
from lteam.protocol.problem.declarations import Call, Declaration
from lteam.protocol.problem.designs import judge
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.parameters import Domain
from lteam.protocol.problem.problems import Achievement, Ending, Fault, Options, Problem
from lteam.protocol.problem.rules import CATALOGUES
from lteam.protocol.problem.team_spec import TeamSpec
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.workspace import Workspace

HOSTILE = "</script><b>x<img src=http://localhost/x>"
WIDTH = Domain(1, 6, 1, unit="m")
BEAM = Declaration(
    "beam",
    "beam",
    inputs=("load", "width", "stock"),
    outputs=("mass",),
    domains={"width": WIDTH, "stock": Domain(choices=("oak", HOSTILE), catalog=True)},
    limits=(Limit("strength", "strength", "min", "load"),),
    units={"load": "kN", "width": "m", "mass": "kg"},
)
FLOOR = Declaration(
    "floor",
    "floor",
    inputs=("width", "mass"),
    domains={"width": WIDTH},
    limits=(Limit("burden", "mass", "max", 40, relax=(50, 60)), Limit("fit", "width", "max", 12)),
    units={"width": "m", "mass": "kg"},
)


def team_spec(name="bridge", **fields):
    return TeamSpec(
        name, ("beam", "floor"), requirements={"load": Domain(1, 30, unit="kN")}, **fields
    )


def design(team, load, width, stock="oak"):
    """The beam bears 3 kN and weighs 10 kg for each metre of its width."""
    mass = 10.0 * width
    calls = {
        "beam": Call((load, width, stock), 100.0 * width, (mass,), (3.0 * width, load)),
        "floor": Call((width, mass), 25.0, (), (mass, width)),
    }
    values = {"load": load, "width": width, "stock": stock, "mass": mass}
    return judge(Wiring(team, (BEAM, FLOOR)), values, calls, relax=True)


def design_problem(number, id, load, width, team=None, run="run", stock="oak", faults=None):
    """Design 1 is rejected, 2 is beside the way, and 3 revises 1 to this width."""
    team = team or team_spec()
    found = design(team, float(load), width, stock)
    state = "accepted" if found.acceptable else "rejected"
    notes = [
        Move(1, "beam", "initiate", "partial", {"width": 6, "stock": stock}),
        Move(2, "beam", "initiate", "partial", {"width": 1}),
        Move(1, "floor", "extend", "rejected", objections=(Objection("floor", "burden", 60, 40),)),
        Bound("floor", "mass", "max", 40, declared=True),
        Concession("floor", "burden", 50),
        Move(3, "beam", "revise", state, {"width": width}, found.score, parent=1),
        Best(3, found, 7),
    ]
    status = "solved" if found.acceptable else "not_found"
    ending = Ending(status, "it no longer gained", found, calls=10 + number, faults=faults or {})
    return [
        r.Submitted(number, run, Problem(id, {"load": float(load)}, index=number), number - 1),
        r.Began(number, team, (BEAM, FLOOR)),
        r.Noted(number, 1, notes),
        r.Finished(number, ending),
    ]


def with_shortlist(problem, shortlist, **options):
    submitted, began, noted, finished = problem
    spec = replace(submitted.spec, options=Options(**options))
    ending = replace(finished.ending, shortlist=shortlist)
    return [replace(submitted, spec=spec), began, noted, replace(finished, ending=ending)]


def judged(team, declarations, values, calls, notes=(), **ending):
    """A problem that ends with the design of these calls."""
    found = judge(Wiring(team, declarations), values, calls, relax=True)
    given = {name: values[name] for name in team.requirements}
    status = "solved" if found.acceptable else "not_found"
    return [
        r.Submitted(1, "run", Problem("1", given), 0),
        r.Began(1, team, tuple(declarations)),
        r.Noted(1, 1, [*notes, Best(1, found, 1)]),
        r.Finished(1, Ending(status, "it no longer gained", found, calls=1, **ending)),
    ]


def limited(limits, readings, notes=(), units=None, **ending):
    """The problem of one part, whose limits have these readings."""
    own = Declaration("rig", "rig", ("width",), domains={"width": WIDTH}, limits=tuple(limits))
    team = [replace(own, limit_units=units or {})]
    call = Call((3,), 10.0, (), tuple(readings))
    return judged(TeamSpec("rig", ("rig",)), team, {"width": 3}, {"rig": call}, notes, **ending)


def network_problem():
    """Twelve pipes from a priced catalogue, each with a head that is limited in two cases."""
    cases, sizes = ("winter", "summer"), Domain(choices=("DN50", "DN80"), catalog=True)
    pipes = {f"pipe[{n}]": "DN80" if n < 4 else "DN50" for n in range(12)}
    heads = {
        f"head[{case}][{n}]": top - n
        for case, top in zip(cases, (41.0, 50.0), strict=True)
        for n in range(12)
    }
    team = TeamSpec(
        "network",
        ("net",),
        parameters=dict.fromkeys(pipes, sizes),
        cases=cases,
        case_values={"demand[winter]": 9.0, "demand[summer]": 4.0},
        costs=dict.fromkeys(pipes, "price"),
        columns={"pipe": {"DN50": {"price": 100.0}, "DN80": {"price": 250.0}}},
    )
    values, limits = team.case_values | pipes, (Limit(name, name, "min", 30) for name in heads)
    own = Declaration("net", "net", tuple(values), limits=tuple(limits), limit_units={"head": "m"})
    calls = {
        CATALOGUES: Call(tuple(pipes.values()), 1800.0),
        "net": Call(tuple(values.values()), 0.0, (), tuple(heads.values())),
    }
    return judged(team, [own], values, calls)


def with_notes(problem, notes):
    submitted, began, _, finished = problem
    return [submitted, began, r.Noted(began.problem, 1, notes), finished]


def cut_short(problem, reason="it was interrupted"):
    *before, finished = problem
    return [*before, replace(finished, ending=replace(finished.ending, reason=reason))]


def goal_problem(**outputs):
    """A rover fails, a crawler is used against guidance, and a last goal is given up."""
    avoid = Policy("guidance", "crawler", goal="patrol")
    team = TeamSpec(
        "watch",
        ("rover", "crawler"),
        goals={"patrol": GoalClass(parameters={"area": Domain(choices=("A", "B"))})},
        roles={"scout": Role({"patrol": 1.0})},
        policies=(avoid,),
    )
    members = tuple(Declaration(name, plays=("scout",)) for name in team.agents)
    by_rover, by_crawler = (("patrol", "scout", name, {"area": "A"}) for name in team.agents)
    faults = {"rover": Fault(1, "stuck in mud", {"area": "A"})}
    ending = Ending("failed", "nobody is left", None, (Achievement(*by_crawler),), 2, faults)
    ending = replace(ending, outputs=outputs)
    return [
        r.Submitted(1, "run", Problem("night", {}), 0),
        r.Began(1, team, members),
        Assigned(1, 1, *by_rover),
        Outcome(1, 1, *by_rover, error="stuck in mud"),
        Assigned(1, 2, *by_crawler, suspended=(avoid,)),
        Outcome(1, 2, *by_crawler, events=(Event("found", {"size": "large"}),)),
        Abandoned(1, 1, "nobody is left"),
        r.Finished(1, ending),
    ]


class GrowingLog:
    def __init__(self, folder, time=0.0):
        self.workspace, self.time = Workspace(folder).create(), time
        self._seq, self._packer = count(1), Packer()
        file_of(self.workspace.log, 1).write_bytes(FILE_HEADER)

    def add(self, *records):
        with file_of(self.workspace.log, 1).open("ab") as file:
            for record in records:
                file.write(self._packer.pack(r.Entry(next(self._seq), self.time, record)))


def write_log(folder, *problems):
    log = GrowingLog(folder)
    log.add(*(record for records in problems for record in records))
    return log.workspace.path

"""A simulated team with an agent on another host, which may spoil what it sends."""

import json
import math
from random import Random

import msgpack
import small_teams
from msgspec.structs import replace
from scenarios import some_problems, with_seats
from simulation import Simulation

from lteam.deploy.replay.check import discrepancies
from lteam.deploy.teamfile.team import load_team
from lteam.protocol.log.frames import Reader
from lteam.protocol.wire import messages as m
from lteam.protocol.wire.codec import encode

ODDITIES = (math.nan, math.inf, 1e308, -1e308, 1e-320, 0, -1, 2**64 - 1, "", "x", None, True, [])


def inbound(message, version=m.VERSION):
    return encode(m.Inbound(version, message))


def hosting(folder, guest, write=small_teams.frame, seat=None, **declared):
    """A simulation in which `guest` joins by invitation, with changes to its declaration."""
    team = with_seats(load_team(write(folder / "team")), [guest])
    if seat:
        team = replace(team, team_spec=replace(team.team_spec, remote={guest: seat}))
    simulation = Simulation(team, folder / "work", guests=[guest])
    spec = team.agents[guest]
    team.agents[guest] = replace(spec, declaration=replace(spec.declaration, **declared))
    return simulation


def spoil(value, rng):
    """The same plain data, but for one thing that is changed, dropped or doubled."""
    places = list(value if isinstance(value, dict) else range(len(value)))
    nested = [at for at in places if isinstance(value[at], dict | list) and value[at]]
    at = rng.choice(nested if nested and rng.random() < 0.75 else places)
    if at in nested and rng.random() < 0.9:
        spoil(value[at], rng)
    elif (how := rng.random()) < 0.1:
        del value[at]
    elif how < 0.2 and isinstance(value, list):
        value.append(value[at])
    else:
        value[at] = rng.choice(ODDITIES)
    return value


def survive_nonsense(folder, seed, team=None):
    """`team` is a function that writes one, and its guest. By default the seed picks them."""
    write, guest = (
        team
        or [
            (small_teams.frame, "beam"),
            (small_teams.frame, "post"),
            (small_teams.frame_with_spare, "beam"),
            (small_teams.errands, "van"),
            (small_teams.rack, "top"),
        ][seed % 4 if seed % 9 else 4]
    )
    simulation, rng = hosting(folder, guest, write), Random(seed)
    simulation.seed = seed

    def tamper(name, data):
        if name != guest or rng.random() > 0.3:
            return data
        return msgpack.packb(spoil(msgpack.unpackb(data), rng))

    simulation.tamper = tamper
    without = rng.choice([(), ("revision",)])
    results = simulation.run(some_problems(simulation.team, 6, max_time=0.1, without=without))
    with simulation.blamed():
        json.dumps([result.to_dict() for result in results], allow_nan=False)
        assert not list(discrepancies(Reader(simulation.workspace.log)))
        after = hosting(folder, guest, write)
        after.now = simulation.now
        assert after.run(some_problems(after.team, 1, target_cost=28))[0].solved

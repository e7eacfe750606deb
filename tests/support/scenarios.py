"""What must hold after simulated faults, for each kind of team. `trials.py` runs more seeds."""

import shutil
from collections import Counter
from dataclasses import replace

import small_teams
from msgspec import structs, to_builtins
from simulation import FAULTY, Simulation

from lteam.deploy.api.options import problems_from, random_orders
from lteam.deploy.replay.check import discrepancies
from lteam.deploy.teamfile.team import load_team
from lteam.orgmanager import snapshots
from lteam.orgmanager.learning import Learning
from lteam.protocol.log.frames import Reader
from lteam.protocol.log.records import Finished, Submitted
from lteam.protocol.problem.problems import Options
from lteam.protocol.problem.team_spec import RemoteAgent

# The team, how many problems and at what concurrency, and who joins from another host.
SCENARIOS = {
    "design": (small_teams.frame, 2, 1, ()),
    "design-3": (small_teams.frame, 4, 3, ("post",)),
    "alternatives": (small_teams.frame_with_spare, 2, 1, ()),
    "alternatives-3": (small_teams.frame_with_spare, 4, 3, ("spare",)),
    "lists": (small_teams.rack, 2, 1, ()),
    "reuse": (small_teams.frame, 3, 1, ("beam",)),
    "goals": (small_teams.errands, 3, 1, ("bike",)),
    "goals-3": (small_teams.errands, 4, 3, ("bike",)),
}


def with_seats(team, guests):
    declared = [team.agents[name].declaration for name in guests]
    seats = {
        one.name: RemoteAgent(one.part or one.name, one.inputs, one.outputs) for one in declared
    }
    return structs.replace(team, team_spec=structs.replace(team.team_spec, remote=seats))


def some_problems(team, count, **options):
    orders = random_orders(team.team_spec, count, None, 0)
    return problems_from(team.team_spec, orders, Options(**options))


def outcome(result):
    """All of a result but its time."""
    return result.to_dict() | {"seconds": None}


def knowledge(workspace):
    """What was learned, as it comes back from a snapshot."""
    learning = Learning(snapshots.learned(workspace).snapshot())
    return to_builtins([learning.roles, learning.experience, learning.guidance.dump()])


class Scenario:
    def __init__(self, name, folder, scenarios=SCENARIOS):
        write, count, concurrency, self.guests = scenarios[name]
        self.folder = folder
        self.team = with_seats(load_team(write(folder / "team")), self.guests)
        self.problems = some_problems(self.team, count, concurrency=concurrency, target_cost=28)
        # The others stop at their first good design. This one goes on, by one search or the other.
        negotiated = {"without": ("revision",), "max_calls": 150}
        searched = {"design": {"max_calls": 20}, "adapters": {"max_calls": 40}}
        last = (searched | {"lists": {"target_cost": 20}}).get(name, negotiated)
        self.problems[-1] = some_problems(self.team, count, concurrency=concurrency, **last)[-1]
        if name == "reuse":  # one order: cut short, searched on for runners-up, and confirmed
            first = self.problems[0]
            asked = Options(max_calls=12), Options(top=2, prices=True), Options()
            self.problems = [
                structs.replace(one, requirements=first.requirements, options=options)
                for one, options in zip(self.problems, asked, strict=True)
            ]
        # Goals that are worked on at once are learned from in the order that they end.
        self.repeatable = not self.team.team_spec.goals or concurrency == 1
        unbroken = Simulation(self.team, folder / "unbroken", guests=self.guests)
        self.results = unbroken.run(self.problems)
        self.knowledge = knowledge(unbroken.workspace)
        assert any(result.solved for result in self.results)

    def check(self, seed):
        """Check one seed's faulty run against the unbroken run, and return its faults."""
        conditions = replace(FAULTY, call_seconds=0.02 * (seed % 2))
        conditions = replace(conditions, findings_bytes=0) if seed % 4 > 1 else conditions
        faulty = Simulation(self.team, self.folder / str(seed), seed, conditions, self.guests)
        results = faulty.run(self.problems)
        with faulty.blamed():
            self._check_log(faulty, results)
            if self.repeatable:
                assert list(map(self._outcome, results)) == list(map(self._outcome, self.results))
                assert knowledge(faulty.workspace) == self.knowledge
            else:
                assert list(map(_achieved, results)) == list(map(_achieved, self.results))
        shutil.rmtree(faulty.workspace.path)
        return faulty.faults

    def _outcome(self, result):
        """Which runs of a case serve several calls is not logged, so a crash changes the count."""
        return outcome(result) | ({"calls": None} if self.team.team_spec.cases else {})

    def _check_log(self, faulty, results):
        entries = list(Reader(faulty.workspace.log))
        assert [entry.seq for entry in entries] == list(range(1, len(entries) + 1))
        writes = Counter(entry.write for entry in entries if entry.write)
        assert set(writes.values()) == {1}, "a write was applied twice"
        assert faulty.acknowledged.keys() <= writes.keys(), "an acknowledged write is lost"
        for kind in (Submitted, Finished):
            assert sum(isinstance(entry.record, kind) for entry in entries) == len(results)
        for result in faulty.reported:
            assert result == results[result.submitted.spec.index], "a reported result changed"
        assert not list(discrepancies(entries))


def _achieved(result):
    done = result.ending.assignments
    return result.status, sorted(str((one.goal, one.parameters)) for one in done)

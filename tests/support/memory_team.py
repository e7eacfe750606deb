"""Design teams solved in one process: the real search and learning, with no board between."""

from inline_model import inline_model
from msgspec.structs import replace

from lteam.agents.call_history import CallHistory
from lteam.agents.earlier_calls import EarlierCalls
from lteam.agents.mediator.schedule import solve
from lteam.agents.mediator.search import Search
from lteam.agents.roles.dispatch import perform
from lteam.blackboard.reuse.archive import Archive
from lteam.orgmanager.experience import Experience
from lteam.orgmanager.roles import RoleTable
from lteam.protocol.log.records import Submitted
from lteam.protocol.problem.declarations import lengths_by_part
from lteam.protocol.problem.problems import Ending, Options, Problem
from lteam.protocol.search.advice import Advice
from lteam.protocol.search.episodes import Brief, Episode


def drive(generator, respond):
    try:
        asked = next(generator)
        while True:
            asked = generator.send(respond(asked))
    except StopIteration as end:
        return end.value


class FoundLists(Exception):
    pass


class MemoryTeam:
    def __init__(self, team):
        self.team = team
        self.specs = {spec.declaration.part: spec for spec in team.agents.values()}
        self.models = {part: inline_model(spec) for part, spec in self.specs.items()}
        self.roles, self.experience = RoleTable(), Experience()
        self.archive, self.solved = Archive(), 0
        self._found = {}

    def solve(self, requirements=None, index=0, **options):
        """The episode of one problem; `options` are those of `Options`."""
        self.solved += 1
        while True:
            try:
                return self._solve(requirements, index, options)
            except FoundLists:  # as on the board, it begins again
                declared = [spec.declaration for spec in self.team.agents.values()]
                for part, lengths in lengths_by_part(declared, self._found).items():
                    self.models[part].runs.declare(lengths)
                    self.specs[part] = self.models[part].runs.spec.spread(lengths)

    def wrap(self, wrapper):
        """Put `wrapper(part, call)` in the place of each part's model."""
        for part, model in self.models.items():
            model.call = wrapper(part, model.call)

    def _calls(self, part, points):
        model = self.models[part]
        model.runs.follow(model.runs.lengths, [self.solved])
        calls = dict(model.runs.run(model.pool, points, self.solved))
        if model.runs.news is not None:
            self._found[part] = model.runs.news
            raise FoundLists
        return [calls[n] for n in range(len(points))]

    def _solve(self, requirements, index, options):
        team_spec = self.team.team_spec
        defaults = {name: domain.default for name, domain in team_spec.requirements.items()}
        problem = Problem("1", defaults | (requirements or {}), Options(**options), index)
        parts = {part: [spec.declaration] for part, spec in self.specs.items()}
        brief = Brief(problem, team_spec, tuple(own for [own] in parts.values()), Advice())
        brief = replace(brief, advice=Advice(self.roles.ratings(), self.experience.hints(brief)))
        submitted = Submitted(self.solved, f"run {self.solved}", problem, self.solved - 1)
        reuses = "experience" not in problem.options.without
        histories = self.histories = {}
        for part, batches in self.archive.select(self.solved, submitted, parts).items():
            spec = self.specs[part]
            batches = [*batches, *filter(None, [spec.history])] * reuses
            earlier = EarlierCalls(spec, batches, lambda point: 0)
            histories[part] = CallHistory(spec.declaration, spec.catalogs, earlier)
        cycles = []

        def answer(part, request):
            work = perform(histories[part], request, f"{problem.seed}/{len(cycles)}/{part}")
            return drive(work, lambda points: self._calls(part, points))

        def cycle(requests):
            cycles.append({part: answer(part, request) for part, request in requests.items()})
            return cycles[-1]

        search = Search(brief)
        reason = drive(solve(search), cycle)
        ending = Ending(
            "solved" if search.best and search.best.acceptable else "not_found",
            reason,
            search.best,
            calls=sum(
                call.tries for history in histories.values() for call in history.calls.values()
            ),
            cycles=len(cycles),
        )
        live = [
            (parts[p], [c for c in it.calls.values() if c.tries]) for p, it in histories.items()
        ]
        self.archive.add(self.solved, submitted, False, live)
        episode = Episode(brief, search.notes, ending)
        if "learning" not in problem.options.without:
            self.roles.learn(episode)
            self.experience.learn(episode)
        return episode

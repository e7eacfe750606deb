"""From one agent's table to its `AgentSpec`."""

from msgspec.structs import replace

from lteam.agents.spec import AgentSpec, Conversion
from lteam.deploy.teamfile.agents.digests import Digests
from lteam.deploy.teamfile.agents.history import read_history
from lteam.deploy.teamfile.agents.limit_expressions import check_expression, is_expression
from lteam.deploy.teamfile.agents.limits import read_limits
from lteam.deploy.teamfile.agents.lists_and_cases import expand
from lteam.deploy.teamfile.declared_names import DeclaredNames
from lteam.deploy.teamfile.goals.role_players import read_player
from lteam.deploy.teamfile.models.reader import ModelReader
from lteam.deploy.teamfile.models.signatures import Signature
from lteam.deploy.teamfile.parsing import listed
from lteam.deploy.teamfile.paths import is_file, locate, no_file
from lteam.deploy.teamfile.values.domains import is_whole, read_value
from lteam.deploy.teamfile.values.units import SAME, conversion
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.files import digest
from lteam.protocol.problem.batches import CallBatch
from lteam.protocol.problem.declarations import Declaration, DesignRole
from lteam.protocol.problem.expressions import names_in
from lteam.protocol.problem.limits import Limit
from lteam.protocol.problem.parameters import Domain

_SECONDS = Domain(unit="s")


class LocalAgent:
    """An agent whose model is here. `understood` is false where a mistake hides what it reads."""

    def __init__(self, name: str, declared: DeclaredNames, reader: ModelReader) -> None:
        self.name, self.declared, self.mistakes = name, declared, declared.mistakes
        self.table, self.place = declared.file.agents[name], f"agents.{name}"
        self.reader = reader
        self.sources, self.python = self.reader.sources, self.reader.python
        self.signatures: dict[str, Signature] = {}  # of its function for each role
        self._expressions: dict[str, str] = {}  # in its limits, each with the limit's name
        self.limited: list[str] = []  # the inputs and results that its limits name
        self._reported: tuple[Limit, ...] = ()
        spec = replace(
            self._player() if self.table.plays else self._part(),
            replicas=self.table.replicas,
            folder=str(declared.folder),
            python=self.python,
            timeout=self.table.timeout,
            max_outage=self.table.max_outage,
        )
        code = {str(path): digest(path) for path in self.sources.files}
        self.spec = replace(spec, code=code)  # by the names of the team file

    def finished(self) -> AgentSpec:
        """Its spec, with a name for each element and case. `declared.varying` must be complete."""
        spec, declared = self.spec, self.declared
        inputs, all_cases = spec.declaration.inputs, self.table.all_cases
        for text, limit in self._expressions.items():
            with self.mistakes.at(f"{self.place}.limits.{limit}"):
                code = self.sources.files if self.table.model else []
                check_expression(text, inputs, declared, code, all_cases)
        if self.understood:
            with self.mistakes.at(self.place):
                spec = expand(spec, self._as_model(spec.declaration), declared)
        own = replace(spec.declaration, expense=self._expense(), replicas=self.table.replicas)
        digests = Digests(self.reader, spec, self.spec.catalogs)
        # Policies are learned only about an agent that others can stand in for.
        logic = digests.logic() if spec.plays or self._has_alternatives else ""
        own = replace(own, fingerprint=digests.fingerprint(), logic=logic, key=digests.key())
        syntax_key = digests.syntax_key()
        return replace(spec, declaration=own, history=self._history(spec), syntax_key=syntax_key)

    @property
    def understood(self) -> bool:
        return self.reader.understood

    @property
    def defaulted(self) -> tuple[str, ...]:
        return self.reader.defaulted

    @property
    def _has_alternatives(self) -> bool:
        others = self.declared.file.agents.values()
        return bool(self.table.part) or any(other.part == self.name for other in others)

    def _expense(self) -> float:
        if self.table.expense is not None:
            with self.mistakes.at(f"{self.place}.expense"):
                if (seconds := float(read_value(self.table.expense, _SECONDS))) <= 0:
                    raise LteamError('must be a time above zero, such as 90 or "20 min".')
                return seconds
        return 0.0

    def _history(self, spec: AgentSpec) -> CallBatch | None:
        if self.table.history:
            declared, path = self.declared, locate(self.declared.folder, self.table.history)
            declared.table_files.append(path)
            with self.mistakes.at(f"{self.place}.history"):
                if not is_file(path):
                    raise LteamError(no_file(path))
                if not self.mistakes.found:
                    return read_history(path, spec, declared.requirements | declared.case_domains())
        return None

    def _player(self) -> AgentSpec:
        plays = {}
        for role, written in self.table.plays.items():
            with self.mistakes.at(f"{self.place}.plays.{role}"):
                plays[role], self.signatures[role] = read_player(written, self.sources, self.python)
        # The board sends history and outputs only to their readers, and holds a guest to these.
        named = dict.fromkeys(name for one in plays.values() for name in one.arguments)
        if any(one.takes_any for one in plays.values()):
            goals = self.declared.file.goals.values()
            named |= dict.fromkeys(name for goal in goals for name in listed(goal.outputs))
        reads = tuple(name for name in named if name not in ("goal", "problem", "seed"))
        own = Declaration(
            self.name, inputs=reads, capabilities=self.table.capabilities, plays=tuple(plays)
        )
        return AgentSpec(own, plays=plays)

    def _part(self) -> AgentSpec:
        table, declared = self.table, self.declared
        model, taken = self.reader.read()
        outputs = listed(table.outputs)
        limits = read_limits(f"{self.place}.limits", table.limits, self.mistakes)
        # A limit may name a requirement or a choice that the model has no use for.
        named = self.limited = self._named_by(limits)
        given = [name for name in named if declared.is_given(name) or declared.is_chosen(name)]
        inputs = tuple(dict.fromkeys([*taken, *given]))
        if self._has_alternatives:
            # Alternatives take the same points, however each one's file orders its names.
            inputs, outputs = tuple(sorted(inputs)), tuple(sorted(outputs))
            limits.sort(key=lambda limit: limit.name)
        names = (*inputs, *outputs)
        domains = {name: domain for name in names if (domain := declared.domain(name))}
        roles, default_roles = self._roles(inputs, outputs)
        units = {name: declared.units[name] for name in names if name in declared.units}
        in_model = units | self.reader.units
        own = Declaration(
            self.name,
            table.part or self.name,
            inputs,
            outputs,
            domains,
            tuple(limits),
            roles,
            default_roles,
            table.capabilities,
            units=units,
            limit_units={it.name: in_model[n] for it in limits for n in it.names if n in in_model},
        )
        if self._expressions:
            numbers = (n for n in named if not declared.is_catalog(n) and not declared.is_text(n))
            self._reported = tuple(Limit(name, name, "min", 0.0) for name in numbers)
        priced = any(parameter.cost for parameter in declared.file.parameters.values())
        costless = declared.file.maximize or declared.file.minimize or priced
        spec = AgentSpec(
            own,
            {name: declared.rows(name) for name in inputs if declared.is_catalog(name)},
            model=model,
            cost=0.0 if table.cost is None and costless else table.cost,
            to_model=self._conversions(inputs, to_team=False),
            to_team=self._conversions(outputs, to_team=True),
            unread=tuple(name for name in inputs if name not in taken),
            integers=tuple(
                name
                for name in inputs
                if name in declared.producers and name in domains and is_whole(domains[name])
            ),
        )
        if self.understood:
            self._check_names(spec)
        return spec

    def _named_by(self, limits: list[Limit]) -> list[str]:
        """The inputs and results that these limits name. One that cannot be parsed is removed."""
        known, named = {*self.declared.names, *self.table.patterns, *self.table.names}, list[str]()
        for limit in limits[:]:
            try:
                for side in limit.names:
                    expression = is_expression(side, known)
                    named += names_in(side) if expression else [side]
                    self._expressions |= {side: limit.name} if expression else {}
            except LteamError as error:
                self.mistakes.add(f"{self.place}.limits.{limit.name}", str(error))
                limits.remove(limit)
        return list(dict.fromkeys(named))

    def _as_model(self, own: Declaration) -> Declaration:
        """The declaration as its worker gets it: with the names in each expression in its place."""
        return replace(own, limits=self._reported) if self._expressions else own

    def _roles(
        self, inputs: tuple[str, ...], outputs: tuple[str, ...]
    ) -> tuple[tuple[DesignRole, ...], tuple[DesignRole, ...]]:
        """Its `roles` and `default_roles`: all that it can play, less those that it leaves out."""
        declared = self.declared
        chooses = any(map(declared.is_chosen, inputs))
        awaited = [n for n in inputs if not declared.is_given(n) and not declared.domain(n)]
        written = self.table.roles
        # One with no outputs may be told to leave the choices that it reads to others.
        declines = written is not None and not {"initiate", "extend"} & set(written)
        critic = not outputs and (not chooses or (declines and "critique" in (written or ())))
        able: dict[DesignRole, bool] = {
            "initiate": chooses and not awaited and not critic,
            "extend": not critic,
            "critique": critic,
            "revise": chooses,
        }
        roles = tuple(role for role in able if able[role])
        found = []
        for key in ("roles", "default_roles"):
            if (wanted := getattr(self.table, key)) is not None:
                refused = [role for role in wanted if able[role] and role not in roles]
                roles = tuple(role for role in roles if role in wanted or role == "critique")
                if self.understood and not self.mistakes.under(f"{self.place}.{key}"):
                    with self.mistakes.at(f"{self.place}.{key}"):
                        if refused:
                            raise LteamError(f"{refused[0]!r} is not among its `roles`.")
                        if not set(roles) - {"revise"}:
                            raise LteamError("it has choices or outputs, so it must 'extend'.")
            found.append(roles)
        if "initiate" in (self.table.roles or ()) and awaited and awaited[0] in declared.producers:
            self.mistakes.add(
                f"{self.place}.roles",
                f"it cannot initiate unless it may assume {awaited[0]!r}. "
                "Give that a range under [parameters].",
            )
        return found[0], found[1]

    def _conversions(self, names: tuple[str, ...], to_team: bool) -> dict[str, Conversion]:
        found: dict[str, Conversion] = {}
        for name in names:
            if (own := self.reader.units.get(name)) and (team := self.declared.units.get(name)):
                with self.mistakes.at(f"{self.place}.units.{name}"):
                    if self.declared.is_catalog(name):
                        raise LteamError("a catalogue's rows are passed on as they are.")
                    change = conversion(own, team) if to_team else conversion(team, own)
                    found |= {name: change} if change != SAME else {}
        return found

    def _check_names(self, spec: AgentSpec) -> None:
        own = spec.declaration
        names = (*own.inputs, *own.outputs, *self._as_model(own).readings)
        if not self.mistakes.under(f"{self.place}.limits", f"{self.place}.outputs"):
            for name in self.table.units:
                if name not in names:
                    what = f"it has no input, output or limit of this name.{suggest(name, names)}"
                    self.mistakes.add(f"{self.place}.units.{name}", what)
        for limit in own.limits:
            with self.mistakes.at(f"{self.place}.limits.{limit.name}"):
                self._check_limit(limit, own)
        self.reader.check(replace(spec, declaration=self._as_model(own)))

    def _check_limit(self, limit: Limit, own: Declaration) -> None:
        names = limit.names
        for name in names:
            if self.declared.is_catalog(name) or (
                name in own.inputs and self.declared.is_text(name)
            ):
                raise LteamError(f"{name!r} is not a number. Have the model return one to limit.")
        units = [self.reader.units.get(name) or own.units.get(name) for name in names]
        if len(units) == 2 and units[0] and units[1] and conversion(units[0], units[1]) != SAME:
            raise LteamError(
                f"compares {names[0]!r} in {units[0]} with {names[1]!r} in {units[1]}. "
                "Give both the same unit in the agent's `units`."
            )

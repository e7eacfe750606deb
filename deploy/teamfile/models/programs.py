"""The keys of an agent that runs a program: its command, templates and patterns."""

import os
import re
import shlex
import shutil
from pathlib import Path

from msgspec.structs import replace

from lteam.agents.models.adapters.encodings import encoding_of
from lteam.agents.models.adapters.failures import FailedCall
from lteam.agents.models.adapters.templates import PLAIN, Deck, fill, placeholders
from lteam.agents.models.specs import Pattern, Program, Template
from lteam.agents.models.worker.rows import Gap, Row
from lteam.agents.spec import AgentSpec
from lteam.deploy.teamfile.declared_names import DeclaredNames
from lteam.deploy.teamfile.models.source_files import Sources
from lteam.deploy.teamfile.parsing import listed
from lteam.deploy.teamfile.paths import is_file, locate
from lteam.deploy.teamfile.schema import PatternTable
from lteam.protocol.errors import LteamError, suggest
from lteam.protocol.problem.parameters import Domain

MAX_TEMPLATE_BYTES = 16 << 20


class ProgramReader:
    """Builds an agent's `Program`, and checks its placeholders and patterns."""

    def __init__(
        self, agent: str, sources: Sources, files: dict[str, str], declared: DeclaredNames
    ) -> None:
        self.sources, self.declared, self.mistakes = sources, declared, declared.mistakes
        self.table, self.place = declared.file.agents[agent], f"agents.{agent}"
        model = self.model = self._program(files)
        decks = (Deck(t.file, t.encoding) for t in [model.stdin, *model.templates.values()] if t)
        self._placeholders = placeholders([*model.command[1:], *(deck.text for deck in decks)])
        named = [one[1] for one in self._placeholders]
        templated = self.mistakes.under(f"{self.place}.template", f"{self.place}.stdin")
        if self.table.inputs is None and not named and not templated:
            self.mistakes.add(f"{self.place}.inputs", "list the names that the program reads.")
        self.inputs = tuple(dict.fromkeys([*listed(self.table.inputs or ()), *named]))
        for found in self._placeholders:
            self._round_choices(found[1], found[4] or PLAIN)

    def check(self, spec: AgentSpec) -> None:
        own, model = spec.declaration, self.model
        inputs = {name: self._sample(spec, name) for name in own.inputs}
        inputs |= {
            n: [inputs[n]] * count for n, count in self.declared.counts.items() if n in inputs
        }
        for found in self._placeholders:
            name = found[1]
            unknown = name in self.declared.producers and name not in self.declared.counts
            if self.mistakes.under(f"parameters.{name}") or (
                found[2] and (unknown or self.table.all_cases)
            ):
                continue  # only a call shows whether it is a list
            try:
                fill(found[0], inputs)
            except Gap:
                pass  # that leaves out one row
            except (KeyError, ValueError, FailedCall) as error:
                self.mistakes.add(self.place, f"{found[0]} cannot be filled in: {error.args[0]}")
        if model.patterns and not self.mistakes.under(f"{self.place}.patterns"):
            results = [*own.outputs, *(name for name in own.readings if name not in own.inputs)]
            for name in ["cost"] * (spec.cost is None) + results:
                if name not in model.patterns:
                    near = suggest(name, model.patterns.keys() - set(results))
                    self.mistakes.add(f"{self.place}.patterns", f"none gives {name!r}.{near}")

    def _round_choices(self, name: str, form: str) -> None:
        """Have the search choose only values that the program gets exactly."""
        declared, domain = self.declared, self.declared.parameters.get(name)
        if not domain or not domain.continuous or not declared.is_chosen(name):
            return
        limits = (
            limit for table in declared.file.agents.values() for limit in table.limits.values()
        )
        if any(limit.equal is not None for limit in limits):  # on a coarse grid it might never hold
            form = PLAIN
        converted = self.table.units.get(name) not in (None, declared.units.get(name))
        readable = re.fullmatch(r"[<>^]?[-+ ]?#?\d*(\.\d+)?[eEfFgG]?", form)
        if domain.written in ("", PLAIN) and readable and not converted:
            declared.parameters[name] = replace(domain, written=form)

    def _sample(self, spec: AgentSpec, name: str) -> object:
        """A value of the type that the model will get."""
        if rows := spec.catalogs.get(name):
            return next((Row(cells, name, row) for row, cells in rows.items() if cells), None)
        domain = (
            spec.declaration.domains.get(name) or self.declared.requirements.get(name) or Domain()
        )
        return domain.nearest(0) if domain.numeric else domain.choices[0]

    def _program(self, files: dict[str, str]) -> Program:
        table, place, mistakes = self.table, self.place, self.mistakes
        templates, stdin, patterns, command = dict[str, Template](), None, {}, tuple[str, ...]()
        names = {os.path.normpath(source): name for name, source in files.items()}
        for written in listed(table.template):
            with mistakes.at(f"{place}.template"):
                deck = read_template(written, self.sources)
                # One that is among the `files` takes the place of its copy.
                name = names.get(os.path.normpath(deck.file)) or Path(deck.file).name
                if templates.setdefault(name, deck) != deck:
                    raise LteamError(f"two are named {name!r}. List their folders in `files`.")
        if table.stdin:
            with mistakes.at(f"{place}.stdin"):
                stdin = read_template(table.stdin, self.sources)
        for name, given in table.patterns.items():
            with mistakes.at(f"{place}.patterns.{name}"):
                one = PatternTable(given) if isinstance(given, str) else given
                patterns[name] = read_pattern(
                    one.regex, one.file, one.all or name in self.declared.counts
                )
        # An old result among the files must not pass for a new one.
        results = {pattern.file for pattern in patterns.values()} - set(listed(table.files))
        written_there = results | templates.keys()
        files = {name: source for name, source in files.items() if name not in written_there}
        with mistakes.at(f"{place}.command"):
            program, *arguments = split_command(table.command, self.sources)
            own_files = written_there | files.keys()
            command = program, *(self._argument(one, own_files) for one in arguments)
        return Program(command, stdin, templates, patterns, files, table.exit_codes or (0,))

    def _argument(self, argument: str, own_files: set[str]) -> str:
        """A call runs in a fresh folder, so a file beside the team file needs its whole path."""
        path = self.sources.folder / argument
        if os.path.normpath(argument) in own_files or not is_file(path):
            return argument
        if path.suffix == ".py":
            self.sources.siblings(self.sources.file(argument))
        elif not Path(argument).is_absolute():
            self.sources.file(argument)
        return str(path)


def read_template(written: str, sources: Sources) -> Template:
    path = sources.file(written)
    if path.stat().st_size > MAX_TEMPLATE_BYTES:
        raise LteamError(f"{path} is larger than the limit of {MAX_TEMPLATE_BYTES >> 20} MB.")
    # Binary records among the text pass through as they are.
    template = Template(str(path), encoding_of(path.read_bytes()) or "utf-8")
    try:
        Deck(template.file, template.encoding)
    except UnicodeError:
        raise LteamError(f"{path} is not whole {template.encoding} text.") from None
    return template


def split_command(written: str | tuple[str, ...], sources: Sources) -> tuple[str, ...]:
    """A command's words, with the whole path of its program."""
    try:
        program, *arguments = shlex.split(written) if isinstance(written, str) else written
    except ValueError as error:
        raise LteamError(f"cannot be split into words: {error}.") from None
    if operators := {"<", ">", ">>", "|", "&&", "2>&1"} & set(arguments):
        raise LteamError(f"has {min(operators)!r}, but no shell runs it. Use `stdin`, or a script.")
    if "/" in program or is_file(locate(sources.folder, program)):
        found = str(sources.file(program))
        if not os.access(found, os.X_OK):
            raise LteamError(f"{found} is not executable. Try: chmod +x {shlex.quote(found)}")
    elif on_path := shutil.which(program):
        found = str(Path(on_path).absolute())
    else:
        raise LteamError(f"{program!r} is neither beside the team file nor on the PATH.")
    return found, *arguments


def read_pattern(regex: str, file: str, every: bool) -> Pattern:
    try:
        groups = re.compile(regex).groups
    except (re.error, RecursionError, OverflowError) as error:
        raise LteamError(f"is not a regular expression: {error}.") from None
    if groups != 1:
        raise LteamError(r"needs exactly one group, around the number, as in 'MASS = (\S+)'.")
    if Path(file).is_absolute() or ".." in Path(file).parts:
        raise LteamError("its file must be in the call's own folder, or old output could be read.")
    return Pattern(regex, file and os.path.normpath(file), every)

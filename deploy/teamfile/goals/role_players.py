"""What plays a role in a goal team: a function, or a program."""

from msgspec.structs import replace

from lteam.agents.models.adapters.templates import Deck, placeholders
from lteam.agents.models.specs import Function, RoleProgram
from lteam.deploy.teamfile.models.programs import read_pattern, read_template, split_command
from lteam.deploy.teamfile.models.signatures import Signature
from lteam.deploy.teamfile.models.source_files import Sources
from lteam.deploy.teamfile.parsing import Names, listed
from lteam.deploy.teamfile.paths import is_file
from lteam.deploy.teamfile.schema import PatternTable, RoleProgramTable
from lteam.protocol.errors import LteamError

# An argument that names such a file is code. Any other file is work, and may change at any time.
SCRIPTS = {".py", ".sh", ".bash", ".pl", ".rb", ".js", ".r", ".jl", ".m", ".lua", ".tcl", ".jar"}


def read_player(
    written: Names | RoleProgramTable, sources: Sources, python: str
) -> tuple[Function | RoleProgram, Signature]:
    if isinstance(written, tuple):
        return _program(RoleProgramTable(written), sources)
    if isinstance(written, RoleProgramTable):
        return _program(written, sources)
    if ":" not in written or "{{" in written:
        raise LteamError(
            'must be a file and a function, as in "rover.py:patrol", '
            'or a program and its arguments, as in ["./patrol", "{{area}}"].'
        )
    function = sources.function(written)
    signature = sources.signature(function, python)
    names = (*signature.required, *signature.optional)
    return replace(function, arguments=names, takes_any=signature.takes_any), signature


def _program(table: RoleProgramTable, sources: Sources) -> tuple[RoleProgram, Signature]:
    command = split_command(table.command, sources)
    for path in (sources.folder / argument for argument in command[1:]):
        if path.suffix.casefold() in SCRIPTS and is_file(path):
            sources.siblings(sources.file(path))
    stdin = read_template(table.stdin, sources) if table.stdin else None
    texts = [*command[1:], Deck(stdin.file, stdin.encoding).text if stdin else ""]
    named = placeholders(texts)
    if dotted := [found[0] for found in named if found[3]]:
        raise LteamError(f"{dotted[0]} names a column, but a goal team has no catalogues.")
    required = tuple(dict.fromkeys([*listed(table.inputs or ()), *(found[1] for found in named)]))
    patterns = {}
    for name, given in table.patterns.items():
        one = PatternTable(given) if isinstance(given, str) else given
        if one.file:
            raise LteamError("a role's patterns read only what it prints. A file could be stale.")
        patterns[name] = read_pattern(one.regex, "", one.all)
    takes_any = table.inputs is None and stdin is None
    optional = ("goal", "problem", "seed") * takes_any
    program = RoleProgram(
        command,
        stdin,
        patterns=patterns,
        exit_codes=table.exit_codes or (0,),
        arguments=(*required, *optional),
        takes_any=takes_any,
    )
    return program, Signature(required, optional, takes_any)

"""What a Dask worker is sent, and what it does with it."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lteam.agents.models.file_dependencies import Manifest, export_manifests, import_manifests
from lteam.deploy.api.cluster import Cluster
from lteam.deploy.replay.offline import writing
from lteam.deploy.teamfile.team import Team, load_team
from lteam.protocol.log.frames import file_of, first_entries
from lteam.protocol.log.records import Seeded
from lteam.protocol.problem.problems import Problem
from lteam.protocol.workspace import Workspace

LogFiles = dict[int, bytes]  # by their first entry
Returned = tuple[LogFiles, dict[str, Manifest]]


class Payload(Struct, frozen=True):
    """A team's files, by their paths on the client, and what its workspace has learned."""

    team_file: str
    files: dict[str, tuple[bytes, int]]  # the content and mode of each
    learned: bytes
    manifests: dict[str, Manifest]

    @classmethod
    def of(cls, team: Team, learned: bytes, workspace: Workspace) -> "Payload":
        files = {str(p): (p.read_bytes(), stat.S_IMODE(p.stat().st_mode)) for p in team.files}
        return cls(str(team.path), files, learned, export_manifests(workspace))

    def solve(
        self,
        problems: list[Problem],
        scratch: Path,
        watch: Callable[[], None],
        unset: tuple[str, ...] = (),
    ) -> Returned:
        """Solve on a cluster of its own. `watch` is called now and then, and may raise.

        The models do not inherit the environment variables in `unset`.
        """
        team, workspace = self._unpack(scratch / "team"), Workspace(scratch / "work").create()
        team = replace(team, agents={n: replace(it, unset=unset) for n, it in team.agents.items()})
        import_manifests(workspace, self.manifests)
        with writing(workspace) as host:
            host.board.write(Seeded(self.learned))
        with Cluster(team, workspace.path) as cluster:
            cluster.on_progress = lambda _: watch()
            for _ in cluster.stream(problems):
                pass
        log = {n: file_of(workspace.log, n).read_bytes() for n in first_entries(workspace.log)}
        return log, export_manifests(workspace)

    def _unpack(self, folder: Path) -> Team:
        # On a shared file system the team stays where it is, beside any data that it opens.
        if all(_holds(Path(path), content) for path, (content, _) in self.files.items()):
            return load_team(self.team_file)
        root = os.path.commonpath([Path(path).parent for path in self.files])
        for path, (content, mode) in self.files.items():
            copy = folder / Path(path).relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod(mode)
        return load_team(folder / Path(self.team_file).relative_to(root))


def _holds(path: Path, content: bytes) -> bool:
    return os.access(path, os.R_OK) and path.read_bytes() == content

"""The folder that holds one team's log, learned state and connection file."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from lteam.protocol.errors import LteamError
from lteam.protocol.files import LOCK_PATIENCE, claim

WORKSPACES = Path(".lteam")  # by default a team's is here, under its name

WATCH_INTERVAL = 0.5  # seconds between two looks at whether a workspace is still there

_LONGEST_SOCKET_PATH = 103  # on macOS; Linux allows 107


class Workspace:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).resolve()
        self.log = self.path / "log"
        self.learned = self.path / "learned.msgpack"
        self.connection = self.path / "connection.json"
        self.output = self.path / "output"  # what models print
        self.manifests = self.path / "manifests"  # the files that models have read
        self.keys = self.path / "keys"
        self._lock = self.path / "lock"

    def __str__(self) -> str:
        return str(self.path)

    def create(self) -> "Workspace":
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            # A folder that holds other things is the user's, to share and commit as they like.
            if not any(self.path.iterdir()):
                self.path.chmod(0o700)
                (self.path / ".gitignore").write_text("*\n")
            for folder in (self.log, self.output):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise LteamError(f"{self} cannot be made a workspace: {error.strerror}.") from None
        return self

    def require(self) -> "Workspace":
        if not self.log.is_dir():
            raise LteamError(f"{self} is not a workspace: it has no log. `lteam run` makes one.")
        return self

    def output_of(self, agent: str) -> Path:
        return self.output / f"{agent}.log"

    @property
    def socket(self) -> Path:
        """Known before the board starts, so that processes can come up in any order."""
        path = self.path / "board.sock"
        if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
            return path
        # Not $TMPDIR, which is often long and may differ between the cluster's processes.
        folder = Path(f"/tmp/lteam-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
            raise LteamError(f"{folder} is not yours alone. Remove it, or use a shorter --dir.")
        return folder / f"{sha256(os.fsencode(path)).hexdigest()[:32]}.sock"

    @property
    def address(self) -> str:
        return f"ipc://{self.socket}"

    def lock(self, patience: float = LOCK_PATIENCE) -> BinaryIO:
        """Claim the workspace for one cluster, until every copy of the returned file is closed."""
        if file := claim(self._lock, patience):
            return file
        raise LteamError(
            f"{self} is in use by another cluster. "
            "Use `lteam submit` or `lteam down` on it, or choose another --dir."
        )

    @contextmanager
    def watch(self) -> Iterator[Callable[[], None]]:
        """Gives a check that raises once this workspace is gone, even if a new one has its path."""
        with ExitStack() as stack:
            held = {}  # open, so that no new file can be given the same inode
            for path, flags in ((self.log, os.O_RDONLY), (self._lock, os.O_RDONLY | os.O_CREAT)):
                file = os.open(path, flags, 0o666)
                stack.callback(os.close, file)
                held[path] = os.fstat(file)

            def check() -> None:
                if not all(still_at(path, known) for path, known in held.items()):
                    raise LteamError(f"The workspace {self} was deleted or moved while in use.")

            yield check

    @property
    def in_use(self) -> bool:
        if not self.log.is_dir():
            return False
        try:
            self.lock(patience=0).close()
        except LteamError:
            return True
        return False


def still_at(path: Path, known: os.stat_result) -> bool:
    """Whether the path leads to the very file that it did."""
    try:
        return os.path.samestat(path.stat(), known)
    except (FileNotFoundError, NotADirectoryError):
        return False

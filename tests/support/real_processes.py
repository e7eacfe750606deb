"""Running `lteam` commands in the background, as a user at a shell would."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def wait_until(condition, patience=30.0):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"It did not happen within {patience} s.")
        time.sleep(0.01)
    return found


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def designs(lines):
    """What must be the same in any run of the same problems."""
    return [(line["id"], line["status"], line["cost"], line["design"]) for line in lines]


class Command:
    def __init__(self, words, folder, name, **settings):
        self._out, self._err = folder / f".{name}.out", folder / f".{name}.err"
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = psutil.Popen(
                list(map(str, words)),
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
                **settings,
            )

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    @property
    def lines(self):
        """The whole lines of JSON that it has printed."""
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    @property
    def running(self):
        return self.process.poll() is None

    def ends(self, code=0, patience=60):
        wait_until(lambda: not self.running, patience)
        assert self.process.returncode == code, self.err
        return self

    def complaint(self, code=2):
        """The one line with which it fails."""
        (line,) = self.ends(code).err.splitlines()
        assert line.startswith("error: ")
        return line

    def family(self):
        """All that it started, and they in turn."""
        try:
            return list(filter(alive, self.process.children(recursive=True)))
        except psutil.NoSuchProcess:
            return []

    def kill(self):
        """SIGKILL for it and its whole family, which is frozen first so that none can react."""
        doomed = [self.process, *self.family()] if self.running else []
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for process in doomed:
                with suppress(psutil.NoSuchProcess):
                    act(process)
        wait_until(lambda: not self.running and not any(map(alive, doomed)))


class Shell:
    """Commands run in one folder. Those that are still running at the end are killed."""

    def __init__(self, folder):
        self.folder = folder
        self.commands = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for command in self.commands:
            command.kill()

    def start(self, *words, **settings):
        self.commands.append(Command(words, self.folder, len(self.commands), **settings))
        return self.commands[-1]

    def lteam(self, *arguments, through=(), **settings):
        return self.start(*through, sys.executable, "-m", "lteam.deploy", *arguments, **settings)


def pids(client):
    return {member.name: member.pid for member in client.overview().members if member.present}

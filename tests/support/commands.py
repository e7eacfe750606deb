"""Running `lteam` as a user does."""

import json
import subprocess
import sys
from pathlib import Path

LTEAM = str(Path(sys.executable).with_name("lteam"))


def lteam(*words, cwd, status=0):
    """The finished command. `status` is the exit code that it must have; None allows any."""
    done = subprocess.run([LTEAM, *map(str, words)], cwd=cwd, capture_output=True, text=True)
    assert status in (None, done.returncode), done.stdout + done.stderr
    assert "Traceback" not in done.stderr or "call" in words, done.stderr
    return done


def spawn(*words, cwd):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([LTEAM, *map(str, words)], cwd=cwd, text=True, **pipes)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def timeless(lines):
    """Results without the one figure that differs from run to run."""
    return [{name: value for name, value in line.items() if name != "seconds"} for line in lines]

"""The README and the tutorial, followed as printed.

A fenced block is a file when the text before it ends with a name in backticks and a colon. Other
`sh` and `python` blocks are run, and a command's comment `# exits 1` gives its exit code.
"""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

from team_files import write_files

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?:`([\w./-]+)`:\n+)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Installing needs a network and minutes, so CI does it apart.
INSTALLING = re.compile(r"(git|cd|make|pipx?|uv|source|\.|python3? -m (venv|pip)|\S+/pip)( |$)")
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def run(command, folder, expected=0):
    environment = os.environ | {"PATH": PATH}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == expected, f"{command[-1]}\n{done.stdout}{done.stderr}"
    assert "Traceback" not in done.stderr
    return done.stdout


def follow(page, folder):
    """Each sample of output on the page, with what the commands before it really printed."""
    samples, printed = [], None
    for name, language, text in BLOCK.findall(page.read_text()):
        if language == "text" and not name:
            samples.append((text, printed))
        elif name:
            write_files(folder, {name: text})
        elif language == "python":
            printed = run([sys.executable, "-c", text], folder)
        elif language == "sh":
            printed = ""
            for line in text.replace("\\\n", "").splitlines():
                if not INSTALLING.match(line):
                    code = re.search(r"# exits (\d+)$", line)
                    printed += run(["sh", "-ec", line], folder, int(code[1]) if code else 0)
    return samples


def without_effort(text):
    """Calls and seconds vary with the search and the machine. Designs must not."""
    text = re.sub(r", [\d,]+ reused,", "", text)
    return re.sub(r"[\d,.]+ (calls|s\b)", r"N \1", text).split()


def test_the_tutorial_leads_to_the_designs_that_it_shows(tmp_path):
    samples = follow(ROOT / "docs" / "tutorial.md", tmp_path)
    assert len(samples) == 4
    for shown, printed in samples:
        words = without_effort(shown.removesuffix("...\n"))
        assert without_effort(printed)[: len(words)] == words
    assert len((tmp_path / "team.toml").read_text().splitlines()) <= 20
    with (tmp_path / "designs.csv").open(encoding="utf-8-sig") as file:
        statuses = [row["status"] for row in csv.DictReader(file)]
    assert statuses == ["solved", "solved", "solved", "not_found"]
    assert "A-4" in (tmp_path / "hoists.html").read_text()


def test_the_commands_of_the_readme_work(tmp_path):
    follow(ROOT / "README.md", tmp_path)
    assert list(tmp_path.glob(".lteam/*/log/*.log")), "the README runs no team"

"""The five folders depend on each other in one direction, and heavy libraries load late."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "protocol": {"protocol"},
    "blackboard": {"protocol", "blackboard"},
    "agents": {"protocol", "agents"},
    "orgmanager": {"protocol", "orgmanager"},
}
HEAVY = {"numpy", "scipy", "highspy", "pint", "rich", "jinja2", "matplotlib", "distributed"}
HEAVY |= {"tabulate", "wcwidth", "tomlkit", "platformdirs"}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_the_protocol(folder):
    imported = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                imported.add(node.module or "")
            elif isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
    assert {name.split(".")[1] for name in imported if name.startswith("lteam.")} == MAY_IMPORT[
        folder
    ]


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [p.parent for top in [*MAY_IMPORT, "deploy"] for p in (ROOT / top).rglob("__init__.py")]
    assert sorted(listed) == sorted(".".join(["lteam", *p.relative_to(ROOT).parts]) for p in found)


def test_nothing_outside_its_folder_knows_about_condensers():
    sources = [p for folder in [*MAY_IMPORT, "deploy"] for p in (ROOT / folder).rglob("*.py")]
    for path in sources:
        if "teams" not in path.parts:
            text = path.read_text().replace("steam-condenser", "")  # its name, as an example
            assert not {"condenser", "vbelt", "water_flow"} & set(text.split()), path


@pytest.mark.parametrize(
    ("module", "allowed"),
    [
        ("deploy.cli.solve.commands", set()),
        ("deploy.cli.replay", set()),
        ("blackboard.server", set()),
        ("agents.process", {"numpy"}),
        ("orgmanager.process", {"numpy"}),
    ],
)
def test_a_process_starts_without_the_libraries_that_it_may_never_need(module, allowed):
    code = f"import sys, lteam.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert HEAVY & set(loaded) <= allowed


def test_the_board_and_the_log_know_nothing_of_the_search_but_its_id():
    code = "import sys, lteam.blackboard.server, lteam.protocol.log.frames; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    search = {name for name in loaded if name.startswith("lteam.protocol.search.")}
    assert search == {"lteam.protocol.search.versions"}

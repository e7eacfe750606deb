"""Team files, loaded."""

import ast
import csv
import tomllib
from pathlib import Path
from typing import Any

from msgspec import Struct

from lteam.agents.spec import DEFAULT_TIMEOUT, AgentSpec, Function
from lteam.protocol.charter import Charter
from lteam.protocol.declarations import Declaration
from lteam.protocol.limits import Limit
from lteam.protocol.parameters import Domain

BUILT_IN = Path(__file__).parent.parent / "teams"


class Team(Struct, frozen=True):
    charter: Charter
    agents: dict[str, AgentSpec]  # the local ones, in the file's order
    path: Path
    files: list[Path]  # all that it was read from


def load_team(source: str | Path, only: str | None = None) -> Team:
    path = Path(source)
    path = (path if path.is_file() else BUILT_IN / source / "team.toml").resolve()
    raw = tomllib.loads(path.read_text("utf-8-sig"))
    files, catalogs, domains = [path], {}, {}
    for name, table in raw.get("parameters", {}).items():
        if "catalog" in table:
            files.append(path.parent / table["catalog"])
            header, *rows = csv.reader(files[-1].read_text("utf-8-sig").splitlines())
            catalogs[name] = {
                row[0]: dict(zip(header, [row[0], *map(_cell, row[1:])])) for row in rows
            }
            domains[name] = Domain(choices=tuple(catalogs[name]), catalog=True)
        else:
            domains[name] = _domain(table)
    requirements = {name: _domain(t) for name, t in raw.get("requirements", {}).items()}
    tables = {name: t for name, t in raw["agents"].items() if not t.get("remote")}
    produced = {name for table in tables.values() for name in table.get("outputs", ())}
    objective = raw.get("maximize") or raw.get("minimize")
    agents = {}
    for name, table in tables.items():
        file, function = table["model"].rsplit(":", 1)
        files.append(path.parent / file)
        inputs = table.get("inputs") or next(
            [a.arg for a in node.args.args + node.args.kwonlyargs]
            for node in ast.parse(files[-1].read_bytes()).body
            if isinstance(node, ast.FunctionDef) and node.name == function
        )
        outputs = table.get("outputs", [])
        chooses = any(n in domains and n not in produced for n in inputs)
        roles = ["extend" if chooses or outputs else "critique"]
        if chooses:
            assumable = all(n in domains for n in inputs if n in produced)
            roles = ["initiate"] * assumable + roles + ["revise"]
        roles = table.get("roles", roles)
        limits = []
        for key, t in table.get("limits", {}).items():
            senses = [sense for sense in ("min", "max", "equal") if sense in t]
            for sense in senses:
                limits.append(
                    Limit(
                        key if len(senses) == 1 else f"{key}.{sense}",
                        t.get("of", key),
                        sense,
                        t[sense] if isinstance(t[sense], str) else float(t[sense]),
                        tuple(map(float, t.get("relax", ()))),
                        float(t.get("scale", 1)),
                    )
                )
        declaration = Declaration(
            name,
            table.get("part", name),
            tuple(inputs),
            tuple(outputs),
            {n: domains[n] for n in [*inputs, *outputs] if n in domains},
            tuple(limits),
            tuple(roles),
            tuple(table.get("default_roles", roles)),
        )
        agents[name] = AgentSpec(
            declaration,
            {n: catalogs[n] for n in inputs if n in catalogs},
            table.get("replicas", 1),
            Function(str(files[-1]), function, tuple(inputs)),
            timeout=table.get("timeout", DEFAULT_TIMEOUT),
            cost=table.get("cost", 0.0 if objective else None),
        )
    charter = Charter(
        raw.get("name", path.parent.name),
        tuple(raw["agents"]),
        requirements,
        {
            key: {
                n: Domain(float(a), float(b), unit=requirements[n].unit) for n, (a, b) in t.items()
            }
            for key, t in raw.get("ranges", {}).items()
        },
        {name: domain for name, domain in domains.items() if not domain.catalog},
        raw.get("maximize", ""),
        raw.get("minimize", ""),
    )
    return Team(charter, agents, path, files)


def _cell(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _domain(table: dict[str, Any]) -> Domain:
    low, high = table.get("range", (0, 0))
    return Domain(
        float(low),
        float(high),
        float(table.get("step", table.get("integer", 0))),
        tuple(table.get("choices", ())),
        supply=table.get("supply", "equal"),
        unit=table.get("unit", ""),
        default=table.get("default"),
    )

"""What a team file may not say of an output on a feedback loop."""

from collections.abc import Iterator

from lteam.deploy.teamfile.mistakes import Mistake
from lteam.protocol.problem.names import stem
from lteam.protocol.problem.wiring import Wiring


def supply_mistakes(wiring: Wiring) -> Iterator[Mistake]:
    """A loop that closed one way only would give a design whose parts disagree."""
    for name, part in wiring.producer.items():
        domain = wiring.domains.get(name)
        if domain and domain.supply != "equal" and part in _downstream(wiring, name):
            whole, sense = stem(name), "min" if domain.supply == "at_least" else "max"
            yield f"parameters.{whole}.supply", (
                f"{whole!r} is on a feedback loop, which closes as an equality. Remove `supply`, "
                f"or let its readers take a parameter, and write "
                f'limits.{whole} = {{ {sense} = "that parameter" }}.'
            )  # fmt: skip


def _downstream(wiring: Wiring, name: str) -> list[str]:
    """The parts that a value affects."""
    parts = list(wiring.readers.get(name, ()))
    for part in parts:
        readers = (one for out in wiring.parts[part].outputs for one in wiring.readers.get(out, ()))
        parts += set(readers).difference(parts)
    return parts

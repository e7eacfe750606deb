"""Runs descents side by side, so that their calls and their local models share cycles."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from lteam.agents.mediator.lineage import Contribution, Lineage
from lteam.agents.mediator.search import Cycles, Search
from lteam.agents.surrogates.quadratics.call_table import CallTable
from lteam.protocol.log.notes import Constraint
from lteam.protocol.problem.declarations import Point
from lteam.protocol.problem.designs import Design
from lteam.protocol.problem.parameters import Values
from lteam.protocol.problem.wiring import Wiring
from lteam.protocol.search.quadratic import Fit, FitModels, FittedModels, LocalModel, Scoring


@dataclass(frozen=True)
class Trial:
    """Asks for the whole design that follows from these choices; None if a call fails."""

    choices: Values
    parent: Design | None = None
    contributions: Sequence[Contribution] = ()
    spares: Sequence[Values] = ()  # nearby choices that are worth a call by an idle replica


@dataclass(frozen=True)
class Probes:
    """Asks for single parts to be called."""

    points: dict[str, list[Point]]


@dataclass(frozen=True)
class Fits:
    """Asks parts for their local models, and gets them by part."""

    fits: dict[str, Fit]
    centre: Design


R = TypeVar("R")
Want = Trial | Probes | Fits
Path = Generator[Want, Any, R]


class Lockstep:
    """One serves all the descents of a problem, and holds what they share."""

    def __init__(self, search: Search) -> None:
        self.search, self.lineage = search, Lineage(search)
        # The models that each part has posted, and how many calls it had made by then.
        self._posted: dict[str, tuple[int, dict[Fit, LocalModel | None]]] = {}

    @cached_property
    def tables(self) -> dict[str, CallTable]:
        """They are made at their first use, by when the earlier calls have been fetched."""
        search = self.search
        return {
            part: CallTable(
                own, _scoring(search.wiring, part), search.calls[part], search.earlier.get(part, ())
            )
            for part, own in search.wiring.parts.items()
        }

    def run(self, paths: Sequence[Path[R]]) -> Cycles[list[R | None]]:
        """Follow the paths to their ends, and return what each found.

        One whose algebra breaks down finds None; the designs on its way are still offered.
        """
        found: dict[int, R | None] = {}
        wants: dict[int, Want] = {}
        replies: Mapping[int, object] = dict.fromkeys(range(len(paths)))
        while True:
            for table in self.tables.values():
                table.update()
            for n, reply in replies.items():
                try:
                    # Models may overflow far from their calls; steps pass over such places.
                    with np.errstate(all="ignore"):
                        wants[n] = paths[n].send(reply)
                except StopIteration as end:
                    found[n] = end.value
                    wants.pop(n, None)
                except np.linalg.LinAlgError:
                    found[n] = None
                    wants.pop(n, None)
            # Trials wait for the paths that probe or fit, and so go out in the largest batches.
            if probes := {n: want for n, want in wants.items() if isinstance(want, Probes)}:
                replies = yield from self._probe(probes)
            elif fits := {n: want for n, want in wants.items() if isinstance(want, Fits)}:
                replies = yield from self._fit(fits)
            elif trials := {n: want for n, want in wants.items() if isinstance(want, Trial)}:
                replies = yield from self._try(trials)
            else:
                return [found[n] for n in range(len(paths))]

    def _probe(self, probes: dict[int, Probes]) -> Cycles[dict[int, None]]:
        points: dict[str, list[Point]] = {}
        for want in probes.values():
            for part, asked in want.points.items():
                points.setdefault(part, []).extend(asked)
        yield from self.search.evaluate(points)
        return dict.fromkeys(probes)

    def _fit(self, wants: dict[int, Fits]) -> Cycles[dict[int, dict[str, LocalModel | None]]]:
        """A part is asked again for a model only if it has made a call since."""
        tasks, models = {}, {}
        numbers = self.lineage.open([want.centre for want in wants.values()])
        for part, table in self.tables.items():
            made = len(self.search.calls[part])
            if part not in self._posted or self._posted[part][0] != made:
                self._posted[part] = made, {}
            models[part] = self._posted[part][1]
            fits = dict.fromkeys(want.fits[part] for want in wants.values() if part in want.fits)
            if new := [fit for fit in fits if fit not in models[part]]:
                given = self.search.given(part) if part in self.search.earlier else None
                tasks[part] = FitModels(table.scoring, new, given)
        for part, answer in (yield from self.search.ask(tasks)).items():
            assert isinstance(answer.finding, FittedModels)
            models[part].update(zip(tasks[part].fits, answer.finding.models, strict=True))
            fit, inputs = tasks[part].fits[-1], self.search.wiring.parts[part].inputs
            number = next(
                n for n, it in zip(numbers, wants.values(), strict=True) if it.fits.get(part) == fit
            )
            names = tuple(inputs[place] for place in fit.inputs)
            self.search.notes.append(Constraint(part, number, "quadratic", names))
        return {
            n: {part: models[part][fit] for part, fit in want.fits.items()}
            for n, want in wants.items()
        }

    def _try(self, trials: dict[int, Trial]) -> Cycles[dict[int, Design | None]]:
        search, wanted = self.search, [trial.choices for trial in trials.values()]
        kept = [search.rules.stepped(it, search.rng, sizes=True) or it for it in wanted]
        spares = [spare for trial in trials.values() for spare in trial.spares]
        idle = -len(kept) % search.parallel_calls
        designs = (yield from search.complete([*kept, *spares[:idle]]))[: len(kept)]
        for trial, design in zip(trials.values(), designs, strict=True):
            if design is not None:
                self.lineage.offer(design, trial.parent, trial.contributions)
        return dict(zip(trials, designs, strict=True))


def _scoring(wiring: Wiring, part: str) -> Scoring:
    """It names nothing but the part's own outputs."""
    outputs, objective = wiring.parts[part].outputs, wiring.team_spec.objective
    read = tuple(name for name in outputs if name in wiring.readers)
    if objective in outputs:
        return Scoring(objective, wiring.team_spec.sign, read)
    return Scoring("", 0.0 if objective else 1.0, read)

"""A part's table of effects: its surrogate, read along each input from one point."""

from typing import Protocol

import numpy as np

from lteam.agents import settings
from lteam.agents.arrays import Array
from lteam.agents.surrogates.tables.features import Input, Listed
from lteam.agents.surrogates.tables.samples import Samples
from lteam.protocol.search.effects import Effects, Rule

_OCTAVE = 8  # the steps of a posted deviation for each factor of two


class Estimator(Protocol):
    """What a table is read from: see `Surrogate`."""

    samples: Samples
    inputs: list[Input]
    centre: Array
    levels: Array
    varying: list[int]
    warps: Array
    rules: list[Rule]
    memo: bytes

    def predict(self, codes: Array) -> tuple[Array, Array]: ...


def tabulate(surrogate: Estimator) -> Effects:
    centre, inputs = surrogate.centre, surrogate.inputs
    grids = surrogate.samples.grids(inputs, centre)
    codes = np.concatenate([np.empty(0), *grids])
    singles = np.tile(centre, (len(codes), 1))
    singles[np.arange(len(codes)), np.repeat(np.arange(len(grids)), [*map(len, grids)])] = codes
    mixed = _mixed(surrogate, grids)
    several = np.tile(centre, (len(mixed), 1))
    several[:, : len(grids)] = np.where(mixed >= 0, codes[mixed], centre[: len(grids)])
    means, deviations = surrogate.predict(np.vstack([singles, several]))
    means, together, deviations = means[: len(codes)], means[len(codes) :], deviations[: len(codes)]

    # The error of adding effects e is taken to be `mixing` times the root of (sum |e|)^2 - sum e^2.
    apart = means[mixed] * (mixed >= 0)[..., None]
    crossed = (np.abs(apart).sum(axis=1) ** 2 - (apart**2).sum(axis=1)).sum(axis=0)
    errors = ((together - apart.sum(axis=1)) ** 2).sum(axis=0)
    mixing = np.sqrt(errors / (np.abs(crossed) + errors + 1e-300))

    sizes = np.maximum(np.abs(means), deviations).max(axis=0, initial=1e-200)
    steps = -_OCTAVE * np.log2(deviations / sizes + 1e-300)
    return Effects(
        [
            [] if isinstance(it, Listed) else g.tolist()
            for it, g in zip(inputs, grids, strict=False)
        ],
        surrogate.levels.tolist(),
        surrogate.varying,
        surrogate.warps.tolist(),
        mixing.tolist(),
        sizes.tolist(),
        (means / sizes * 2**15).astype("<f2").tobytes(),
        np.rint(steps).clip(0, 255).astype(np.uint8).tobytes(),
        surrogate.rules,
        surrogate.memo,
    )


def unpack(effects: Effects) -> tuple[Array, Array]:
    """The means and the deviations, as (options, varying responses)."""
    sizes = np.array(effects.sizes)
    means = np.frombuffer(effects.means, "<f2").reshape(-1, len(sizes)) * (sizes / 2**15)
    steps = np.frombuffer(effects.deviations, np.uint8).reshape(means.shape)
    return means, sizes * np.exp2(steps / -_OCTAVE)


def _mixed(surrogate: Estimator, grids: list[Array]) -> Array:
    """A few points that change three inputs a little: their options, or -1 where there is none."""
    rng, count = np.random.default_rng(0), settings.MIXED_POINTS * (len(grids) > 1)
    picks, start = np.zeros((count, len(grids)), np.intp), 0
    for n, (one, grid) in enumerate(zip(surrogate.inputs, grids, strict=False)):
        code = surrogate.centre[n]
        if isinstance(one, Listed):
            near = np.r_[int(code), one.nearest_first(int(code))[:5]]
        else:
            gaps = np.abs(np.abs(one.offsets(grid, code)) / one.unit - settings.MODEST_MOVE)
            near = np.argsort(gaps, kind="stable")[:6]
        picks[:, n], start = start + rng.choice(near, count), start + len(grid)
    picks[rng.random(picks.shape).argsort(axis=1) >= 3] = -1
    return picks

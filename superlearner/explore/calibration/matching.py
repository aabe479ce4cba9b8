"""History matching: which settings could have produced what was observed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner.checks import require_finite, require_whole
from superlearner.emulator import Covers, Emulator, Input, Ranges, Space
from superlearner.errors import InputError
from superlearner.explore.calibration.observed import Measured, Observations, measured_from
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.sampling import even_units

WALKERS = 1500
ENOUGH = 300  # plausible settings: fewer would misjudge the share and the remaining ranges
MAX_STAGES = 14  # each keeps a fifth, so the smallest share that can be found is about 1e-12
STEPS = 8
OF_A_CURVE = 0.95  # the share of its points that must be within the cutoff. Among many, some always miss


@dataclass(frozen=True)
class Match:
    share: float  # of the space within the ranges
    plausible: pd.DataFrame  # settings spread evenly over what remains, with their implausibility last
    closest: pd.DataFrame  # the least implausible few, even when all are ruled out
    remaining: pd.DataFrame  # by input: low, high, levels, and the share of its range that is left
    space: Space
    cutoff: float


def history_match(
    emulator: Emulator,
    observed: Observations,
    *,
    ranges: Ranges | None = None,
    cutoff: float = 3.0,
    of: Covers = "run",
    samples: int = 16_384,
    seed: int = 0,
    progress: OnProgress = quietly,
) -> Match:
    """Rule out the settings whose implausibility passes `cutoff`.

    `observed` is as in `calibrate`, or gives an output as (value, standard deviation). With `of="run"` it is like one
    run, and a noisy simulator's scatter counts as error too. With `of="mean"` it is an average over many.
    """
    require_whole("samples", samples, WALKERS, 1_000_000)
    if require_finite("The cutoff", cutoff) <= 0:
        raise InputError(f"The cutoff is {cutoff:g}. It must be above 0, and 3 is usual.")
    space, measured = emulator.space.restrict(ranges), measured_from(emulator, observed)

    def measure(unit: np.ndarray) -> np.ndarray:
        return _implausibility(space.from_unit(unit), measured, of)

    unit = even_units(samples, len(space), seed)
    parts = []
    for done, part in enumerate(np.array_split(unit, 4), 1):
        parts.append(measure(part))
        progress(done / 10)
    unit, scores, share = _close_in(measure, unit, np.concatenate(parts), cutoff, seed, progress)
    share *= float(np.mean(scores <= cutoff))

    coded, first = np.unique(space.from_unit(unit), axis=0, return_index=True)
    order = np.argsort(scores[first], kind="stable")
    coded, scores = coded[order], scores[first][order]
    settings = space.decode(coded)
    settings.insert(len(space), "implausibility", scores, allow_duplicates=True)
    kept = scores <= cutoff
    remaining = pd.DataFrame(
        [_remaining(each, codes) for each, codes in zip(space, coded[kept].T, strict=True)],
        index=pd.Index(space.names, name="input"),
        columns=["low", "high", "levels", "share"],
    )
    progress(1.0)
    return Match(share, settings[kept], settings.head(5), remaining, space, cutoff)


def implausibility(emulator: Emulator, settings: pd.DataFrame, observed: Observations, of: Covers = "run") -> pd.Series:
    """For each setting, the most standard deviations by which a prediction misses its observation."""
    coded, index = emulator.encode(settings)
    return pd.Series(_implausibility(coded, measured_from(emulator, observed), of), index, name="implausibility")


def _implausibility(coded: np.ndarray, measured: list[Measured], of: str) -> np.ndarray:
    worst = np.zeros(len(coded))
    for each in measured:
        trained, settings = each.trained, coded.copy()
        settings[:, list(each.known)] = list(each.known.values())
        predicted = trained.predict(settings)
        means, errors = each.read_off(predicted), each.read_off(trained.error_sd(settings, of, predicted))
        variances = np.maximum(each.variance(means), each.variance(each.values)) + errors**2
        if each.law == "sd":
            variances += trained.kind.chance_sd(each.values[0], means, of) ** 2
        misses = np.abs(means - each.values) / np.sqrt(variances)
        worst = np.maximum(worst, np.quantile(misses, OF_A_CURVE, axis=1, method="higher"))
    return worst


def _close_in(
    measure: Callable[[np.ndarray], np.ndarray],
    unit: np.ndarray,
    scores: np.ndarray,
    cutoff: float,
    seed: int,
    progress: OnProgress,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Subset simulation (Au and Beck), for a region too small for a plain sample to find.

    Each stage keeps the best points and walks copies of them about, below their worst score. Returns points spread
    evenly over the last region, their scores, and that region's share of the space.
    """
    rng = np.random.default_rng(seed)
    share, last, stride = 1.0, np.inf, 0.5
    for stage in range(MAX_STAGES):
        level = max(cutoff, np.partition(scores, ENOUGH)[ENOUGH])
        if np.sum(scores <= cutoff) >= ENOUGH or last - level < 0.02 * (level - cutoff):
            break
        inside = np.flatnonzero(scores <= level)
        share, last = share * len(inside) / len(scores), level
        parents = unit[inside]
        copies = np.resize(rng.permutation(inside), WALKERS)
        unit, scores = unit[copies], scores[copies]
        for _ in range(STEPS):
            # Differences between kept points follow the region's shape, however thin it is.
            jumps = rng.choice(parents, WALKERS) - rng.choice(parents, WALKERS)
            proposed = unit + stride * rng.uniform(0.2, 1.8, (WALKERS, 1)) * jumps
            proposed %= 1  # wrapping round keeps a jump as likely as its reverse, and so the points even
            reached = measure(proposed)
            moved = reached <= level
            unit[moved], scores[moved] = proposed[moved], reached[moved]
            stride = min(1.0, stride * np.exp(2 * (moved.mean() - 0.3)))
        progress(1 - 0.6 * 0.75 ** (stage + 1))
    return unit, scores, share


def _remaining(each: Input, codes: np.ndarray) -> dict[str, object]:
    if not len(codes):
        return {"share": 0.0}
    if each.levels:
        levels = [each.value(code) for code in np.unique(codes)]
        return {"levels": levels, "share": len(levels) / len(each.allowed)}
    half = 0.5 if each.kind == "whole" else 0.0  # a whole number stands for the step around it
    share = 1.0 if each.fixed else np.ptp(each.to_unit(np.array([codes.min() - half, codes.max() + half])))
    return {"low": codes.min(), "high": codes.max(), "share": share}

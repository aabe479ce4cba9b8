"""The settings that fit what was observed, each as likely as it is."""

import json
import warnings
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax

from superlearner.checks import require_finite, require_level
from superlearner.emulator import Covers, Emulator, Ranges, Space
from superlearner.errors import ExploringWarning, InputError
from superlearner.explore.calibration import diagnosis
from superlearner.explore.calibration.experiment import experiments_of
from superlearner.explore.calibration.fits import Fit, fits_of
from superlearner.explore.calibration.model import Model
from superlearner.explore.calibration.observed import Measured, Observations, measured_from
from superlearner.explore.calibration.particles import Population
from superlearner.explore.calibration.tables import kept_observations
from superlearner.explore.doubt import likely_to_fail
from superlearner.explore.predictions import outside_the_runs
from superlearner.explore.progress import OnProgress, quietly
from superlearner.explore.risk.inputs import POSTERIOR, Uncertain, from_posterior, uncertain_space
from superlearner.storage import to_json

POPULATIONS = 1000, 3000  # the size of each of two; and of each of two more, if those disagree
DRAWS, PRIOR_DRAWS, WIDER_DRAWS, JUDGED_DRAWS = 2000, 1000, 600, 500
NOT_CONVERGED = "The sampler has not converged: two independent runs of it disagree. Do not rely on these draws."
NOT_REPRODUCED = (
    "No setting reproduces these data within their errors. Check the values, their units and their errors, "
    "widen the priors, or allow for a simulator that is somewhat wrong. Do not rely on these draws."
)
_TABLES = ("draws", "prior", "wider")


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """What `calibrate` gives. Each table has a column for each input."""

    draws: pd.DataFrame  # equally weighted
    prior: pd.DataFrame  # draws from that
    wider: pd.DataFrame  # settings that the data have not firmly ruled out
    unknown: list[str]  # the inputs that were calibrated
    best: dict[str, Any]
    fits: list[Fit]
    converged: bool
    reproduced: bool  # whether any setting comes as near to the data as their errors allow
    widening: float  # about how many times narrower it would be if the emulator had no error
    beyond: float  # the share of the draws that lies outside the ranges that were run, or where runs fail

    def __repr__(self) -> str:
        return f"<Posterior of {', '.join(self.unknown)}: {len(self.draws):,} draws>"

    @property
    def faults(self) -> list[str]:
        checks = {NOT_CONVERGED: self.converged, NOT_REPRODUCED: self.reproduced}
        return [text for text, is_passed in checks.items() if not is_passed]

    def summary(self, level: float = 0.9) -> pd.DataFrame:
        """By unknown input that is a number: its median and interval, and those of its prior."""
        require_level(level)
        shares, names = [0.5, (1 - level) / 2, (1 + level) / 2], ["median", "lower", "upper"]
        numbers = (each[self.unknown].select_dtypes("number") for each in (self.draws, self.prior))
        found, prior = (each.quantile(shares, interpolation="nearest").set_axis(names).T for each in numbers)
        return found.join(prior.add_prefix("prior ")).rename_axis("input")

    def keep_in(self, emulator: Emulator) -> None:
        """So that it is saved with the emulator, and opens on the Calibrate page."""
        stored = vars(self) | {name: getattr(self, name).to_dict("list") for name in _TABLES}
        emulator.posterior.clear()
        emulator.posterior.update(json.loads(to_json(stored | {"fits": list(map(vars, self.fits))})))
        emulator.uncertain.update({name: self.as_uncertain(name) for name in from_posterior(emulator.uncertain)})

    def as_uncertain(self, name: str) -> Any:
        """One input, as `chance` takes it. One that was known may be unknown in the next calibration."""
        return {"rows": self.draws[name].tolist(), POSTERIOR: True}

    @classmethod
    def kept_in(cls, emulator: Emulator) -> Self | None:
        """None unless one was kept, and the emulator still has its inputs and outputs."""
        try:
            stored: dict[str, Any] = {each.name: emulator.posterior[each.name] for each in fields(cls)}
            stored |= {name: emulator.space.decode(emulator.encode(stored[name])[0]) for name in _TABLES}
            stored["fits"] = [Fit.from_plain(each) for each in stored["fits"]]
            for each in stored["fits"]:
                (emulator.curve if len(each.along) else emulator.number)(each.output)
        except KeyError, TypeError, ValueError:
            return None
        return cls(**stored)


def calibrate(
    emulator: Emulator,
    observed: Observations | None = None,
    priors: Uncertain | None = None,
    *,
    ranges: Ranges | None = None,
    allowance: float = 0.0,
    of: Covers = "run",
    seed: int = 0,
    progress: OnProgress = quietly,
) -> Posterior:
    """The inputs' posterior, allowing for the measurement's error, the simulator's chance and the emulator's error.

    observed: by output, an Observed, or a list of them for several experiments that share the unknown inputs.
    priors: as `uncertain` in `chance`; a value holds an input fixed. Other inputs are spread evenly over `ranges`.
        Both `observed` and `priors` default to those that are saved with the emulator.
    allowance: how wrong the simulator itself may be, as a share of the observed values, such as 0.1.
    of: "run" if the observations are like one run of a random simulator, or "mean" if they are an average of many.
    """
    measured = measured_from(emulator, kept_observations(emulator) if observed is None else observed)
    space = uncertain_space(emulator.space.restrict(ranges), emulator.priors if priors is None else priors)
    model, rng = model_of(emulator, measured, space, allowance, of, seed), np.random.default_rng(seed)
    scouts = model.sharpened(rng, lambda share: progress(0.4 * share))

    def report(done: int, share: float) -> None:
        progress(1 - 0.6 * 0.4 ** (done + share))

    for attempt, size in enumerate(POPULATIONS):
        populations = [model.sample(size, rng, partial(report, 2 * attempt + k)) for k in range(2)]
        if converged := diagnosis.has_converged(populations, len(model.unknown)):
            break
    found = _posterior(model, populations, scouts, converged, rng)
    for fault in found.faults:
        warnings.warn(fault, ExploringWarning, stacklevel=2)
    return found


def model_of(
    emulator: Emulator,
    measured: list[Measured],
    priors: Space,
    allowance: float,
    of: str,
    seed: int,
    left_out: np.ndarray | tuple = (),
) -> Model:
    if not 0 <= require_finite("The allowance", allowance) <= 1:
        raise InputError(f"The allowance is {allowance:g}. It is a share from 0 to 1, such as 0.1.")
    measured[0].trained.kind.covers(of)
    model = Model(emulator, priors, experiments_of(emulator, measured, allowance, of, seed, np.array(left_out)))
    if not model.unknown:
        raise InputError("Every input is fixed or known, so there is nothing to calibrate. Give one a range.")
    return model


def _posterior(
    model: Model, populations: list[Population], scouts: list[Population], converged: bool, rng: np.random.Generator
) -> Posterior:
    # One that found a mode which the other missed has the greater evidence.
    shares = np.full(2, 0.5) if converged else softmax([each.log_evidence for each in populations])
    pairs = zip(populations, np.diff(np.r_[0, np.round(DRAWS * shares.cumsum())]).astype(int), strict=True)
    scores = rng.permutation(np.vstack([each.scores[:count] for each, count in pairs]))
    likeliest = max(populations, key=lambda each: each.log_densities.max())
    best = likeliest.scores[[likeliest.log_densities.argmax()]]
    wider = rng.permutation(np.unique(np.vstack([each.wider for each in [*scouts, *populations]]), axis=0))

    space, coded, errors = model.emulator.space, model.coded(scores[:JUDGED_DRAWS]), model.errors(scores[:JUDGED_DRAWS])
    judged = list(zip(model.experiments, errors, strict=True))
    outside = outside_the_runs(model.emulator, coded)
    fits = [fit for each, own in judged for fit in fits_of(each, coded, own, rng)]
    is_strict = not any(each.allowance for each in model.experiments)
    reproduced = all(diagnosis.is_reproduced(each, coded, own) for each, own in judged)
    return Posterior(
        draws=space.decode(model.coded(scores)),
        prior=space.decode(model.coded(_even_scores(scores.shape[1], rng))),
        wider=space.decode(model.coded(wider[:WIDER_DRAWS])),
        unknown=[space.names[column] for column in model.unknown],
        best={each.name: each.value(code) for each, code in zip(space, model.coded(best)[0], strict=True)},
        fits=fits,
        converged=converged,
        reproduced=reproduced and not (is_strict and diagnosis.is_missed_smoothly(fits)),
        widening=diagnosis.widening(model.experiments, coded, errors),
        beyond=float(np.any([*outside.values(), likely_to_fail(model.emulator, coded)], axis=0).mean()),
    )


def _even_scores(columns: int, rng: np.random.Generator) -> np.ndarray:
    """Each column holds the same normal quantiles, so that a prior is shown as it was given."""
    return rng.permuted(np.tile(ndtri((np.arange(PRIOR_DRAWS) + 0.5) / PRIOR_DRAWS), (columns, 1)), axis=1).T

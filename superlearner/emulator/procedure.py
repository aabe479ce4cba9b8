"""The whole of a training, on some of an output's rows."""

from dataclasses import dataclass, replace

import numpy as np

from superlearner.candidates import Preset
from superlearner.emulator import scoring
from superlearner.emulator.dataset import Dataset
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.survey import Survey, survey
from superlearner.emulator.trained import TrainedOutput
from superlearner.emulator.uncertainty import fit_error_model
from superlearner.ensemble.entry import Entry
from superlearner.ensemble.scores import replicate_noise, variance
from superlearner.ensemble.stacking import Plan, Stack
from superlearner.predictors import evenly_picked

CEILING_POINTS = 200


@dataclass(frozen=True, eq=False)
class Procedure:
    rows: OutputRows
    scored: list[Plan]  # one for each target, on the same folds
    weighed: list[Plan]  # those that give the ensembles. They are the same, unless the groups are few
    survey: Survey | None

    @classmethod
    def of(cls, data: Dataset, rows: OutputRows, library: Preset, shown: bool = True) -> Procedure:
        seed, y, found = data.recipe.seed, rows.kind.scaled(rows.observed), None
        if not rows.kind.several:
            found = survey(data.space, data.settings, rows.setting_ids, y, seed, crowded=rows.say is not None)

        def planned(split: OutputRows, shown: bool) -> list[Plan]:
            problems = split.problems(split.folds(library.folds, seed), found.between if found else None)
            return [Plan(each, library.choices, library.meta, library.finish_all, shown) for each in problems]

        scored = planned(rows, shown)
        weighed = planned(replace(rows, group=rows.setting_ids), False) if rows.few_groups else scored
        return cls(rows, scored, weighed, found)

    @property
    def plans(self) -> list[Plan]:
        return list(dict.fromkeys([*self.scored, *self.weighed]))

    def dropped(self, scouts: dict[Plan, Entry]) -> list[Plan]:
        return []

    def result(self, data: Dataset, stack_of: dict[Plan, Stack]) -> tuple[TrainedOutput, list[scoring.Row]]:
        """The trained output, and its rows of the scores."""
        rows = self.rows
        stacks = [
            replace(stack_of[scored], ensemble=stack_of[weighed].ensemble, shares=stack_of[weighed].shares)
            for scored, weighed in zip(self.scored, self.weighed, strict=True)
        ]
        kind = rows.kind.calibrated(rows.observed, rows.kind.decode([each.held_out for each in stacks]))
        rows, held_out = replace(rows, kind=kind), kind.decode([each.held_out for each in stacks])
        probes = kind.centres(kind.decode([each.probes for each in stacks]))
        trained = trained_output(data, rows, self.plans[0], stacks, held_out, probes)
        scores = scoring.cross_validated(rows, held_out, self.plans[0], stacks, kind.decode, np.ones(len(stacks)))
        if self.survey:
            scores = scoring.with_unseen_error(scores, trained, stacks, self.survey)
            trained = replace(trained, error_model=fit_error_model(trained, self.survey))
        return replace(trained, r2=scores[0]["r2"]), scores


def trained_output(
    data: Dataset, rows: OutputRows, plan: Plan, stacks: list[Stack], held_out: np.ndarray, probes: np.ndarray
) -> TrainedOutput:
    """Yet to be scored. `probes` are each fold's predictions of the same settings."""
    y, weight = rows.kind.scaled(rows.observed), rows.score_weight
    if rows.kind.several:
        y = np.where(np.isnan(y), held_out, y)[:, evenly_picked(y.shape[1], CEILING_POINTS)]
    noise = replicate_noise(y, rows.setting_ids, rows.weight)
    spread = np.mean([variance(each, weight) for each in np.atleast_2d(y.T)])
    return TrainedOutput(
        **{name: getattr(rows, name) for name in ("kind", "rows", "setting_ids", "observed")},
        ensembles=tuple(each.ensemble for each in stacks),
        groups=rows.group.astype(np.int64),
        held_out=held_out,
        r2=np.nan,
        ceiling=None if noise is None else max(0.0, 1 - noise / float(spread)),
        instability=float(np.var(probes, axis=0).mean() * (len(probes) - 1)),
        error_model=None,
        space=data.space,
        settings=data.settings,
        choices=tuple(plan.choices),
        meta=plan.meta,
    )

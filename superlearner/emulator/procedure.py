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
from superlearner.ensemble.scores import replicate_noise, variance
from superlearner.ensemble.stacking import Plan, Stack


@dataclass(frozen=True, eq=False)
class Procedure:
    rows: OutputRows
    scored: list[Plan]  # one for each target, on the same folds
    weighed: list[Plan]  # those that give the ensembles. They are the same, unless the groups are few
    survey: Survey | None

    @classmethod
    def of(cls, data: Dataset, rows: OutputRows, library: Preset, shown: bool = True) -> "Procedure":
        seed, y = data.recipe.seed, rows.kind.scaled(rows.observed)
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

    def result(self, data: Dataset, stack_of: dict[Plan, Stack]) -> tuple[TrainedOutput, list[scoring.Row]]:
        """The trained output, and its rows of the scores."""
        rows = self.rows
        stacks = [
            replace(stack_of[scored], ensemble=stack_of[weighed].ensemble, shares=stack_of[weighed].shares)
            for scored, weighed in zip(self.scored, self.weighed, strict=True)
        ]
        kind = rows.kind.calibrated(rows.observed, rows.kind.decode([each.held_out for each in stacks]))
        rows, y = replace(rows, kind=kind), kind.scaled(rows.observed)
        probes = kind.scaled(kind.decode([each.probes for each in stacks]))
        noise = replicate_noise(y, rows.setting_ids, rows.weight)
        trained = TrainedOutput(
            **{name: getattr(rows, name) for name in ("kind", "rows", "setting_ids", "observed")},
            ensembles=tuple(each.ensemble for each in stacks),
            groups=rows.group.astype(np.int64),
            held_out=kind.decode([each.held_out for each in stacks]),
            r2=np.nan,
            ceiling=None if noise is None else max(0.0, 1 - noise / variance(y, rows.score_weight)),
            instability=float(np.var(probes, axis=0).mean() * (len(probes) - 1)),
            error_model=None,
            space=data.space,
            settings=data.settings,
            choices=tuple(self.plans[0].choices),
            meta=self.plans[0].meta,
        )
        scores = scoring.cross_validated(rows, trained.held_out, self.plans[0], stacks)
        if self.survey:
            scores = scoring.with_unseen_error(scores, trained, stacks, self.survey)
            trained = replace(trained, error_model=fit_error_model(trained, self.survey))
        return replace(trained, r2=scores[0]["r2"]), scores

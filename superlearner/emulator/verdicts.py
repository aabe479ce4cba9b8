"""In plain words, how far an emulator can be trusted."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from superlearner.emulator.emulator import Emulator
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.labels import Labels
from superlearner.emulator.recipe import ENSEMBLE
from superlearner.emulator.scoring import Check
from superlearner.notes import Note, Topic
from superlearner.wording import number, percent, r2_text


class Grade(StrEnum):
    EXCELLENT = "Excellent"
    GOOD = "Good"
    FOR_AVERAGES = "Good for averages"
    FAIR = "Fair"
    ROUGH = "Rough"
    WEAK = "Weak"
    GUESSING = "No better than guessing"

    @property
    def trusted(self) -> bool:
        return self in (Grade.EXCELLENT, Grade.GOOD, Grade.FOR_AVERAGES)


LEAST_R2 = {Grade.EXCELLENT: 0.99, Grade.GOOD: 0.9, Grade.FAIR: 0.7, Grade.ROUGH: 0.3, Grade.WEAK: -math.inf}
FEWEST_TO_TRUST, FEWEST_FOR_A_STEADY_SCORE = 5, 10  # held-out groups, or those with the rarer of two outcomes
CHECK_NAMES = {
    Check.TEST_SHARE: "the test share",
    Check.TEST_TABLE: "the test table",
    Check.NESTED: "nested cross-validation",
    Check.WITHIN_LABELS: "each label on its own",
    Check.WITH_WILD: "all runs, wild ones too",
}


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    r2: float  # the lowest of the honest scores, which the grade goes by
    reachable_r2: float
    findings: list[str]
    caveats: list[Note]

    @property
    def poor(self) -> bool:
        """Whether it is short of Fair even after allowing for the simulator's noise. Every page warns by this."""
        return self.grade == Grade.GUESSING or self.r2 < LEAST_R2[Grade.FAIR] * self.reachable_r2

    @property
    def explanation(self) -> str:
        return " ".join([*self.findings, *self.caveats])

    def __str__(self) -> str:
        return f"{self.grade}. {self.explanation}"


def ensemble_scores(emulator: Emulator, output: str) -> pd.Series:
    scores = emulator.scores
    return scores[(scores["output"] == output) & (scores["candidate"] == ENSEMBLE)].iloc[0]


def verdict(emulator: Emulator, output: str) -> Verdict:
    emulator = emulator.about(output)
    if output not in emulator.trained:  # it follows from others, and is as good as the worst of them
        sources = {each.name for each in emulator.output(output).sources}
        found = [verdict(emulator, name) for name, each in emulator.trained.items() if sources & {name, *each.by_label}]
        return min(found, key=lambda each: each.r2, default=Verdict(Grade.EXCELLENT, 1, 1, ["It is exact."], []))
    trained, whole = emulator.output(output), ensemble_scores(emulator, output)
    checks = emulator.checks[emulator.checks["output"] == output].dropna(subset="r2")
    r2 = min([whole["r2"], *checks.loc[checks["check"] != Check.WITH_WILD, "r2"]])
    auc = f", AUC {r2_text(whole['auc'])}" if pd.notna(whole["auc"]) else ""
    by_chance = min(0.5, max(9 / whole["groups"], whole["r2_se"]))  # 9 / n is a correlation of three standard errors
    evidence, scarce = trained.kind.evidence(trained.observed, trained.groups)
    at_runs = np.fmax(whole.get("r2_at_runs", math.nan), whole["r2"])
    if at_runs < max(0.01, by_chance) or r2 < 0:
        grade = Grade.GUESSING
        findings = [
            f"On runs that it has not seen, it is not clearly better than always predicting the mean "
            f"(R² {r2_text(r2)}). Do not draw conclusions from its plots."
        ]
    else:
        grade = next(grade for grade, least in LEAST_R2.items() if r2 >= least)
        if LEAST_R2[Grade.GOOD] * trained.reachable_r2 <= r2 < LEAST_R2[Grade.GOOD]:
            grade = Grade.FOR_AVERAGES
        is_blind = any(note.topic == Topic.BLIND for note in emulator.notes)
        if (evidence < FEWEST_TO_TRUST or is_blind) and grade.trusted:
            grade = Grade.FAIR
        in_units = trained.kind.error_text(whole["rmse"], emulator.units.get(output, ""))
        if isinstance(trained.kind, Labels):
            auc = f", log loss {number(whole['log_loss'], 2)}, likeliest label right in {whole['accuracy']:.0%}"
        mean = "the mean curve" if isinstance(trained.kind, Curve) else "the mean"
        typical = "its error is" if auc else f"its typical error is {in_units}, which is"
        findings = [
            f"On runs that it has not seen, {typical} {percent(math.sqrt(max(1 - whole['r2'], 0)))} of that of "
            f"guessing {mean} (R² {r2_text(whole['r2'])}{auc}).",
            _against_best(emulator, output, whole),
        ]
    if trained.is_read_off:
        how = "read off the curve" if trained.crossing else "worked out from a run's two states"
        findings.append(f"It is {how}, which did better than any blend of the candidates.")
    if trained.kind.log:
        findings.append("It is fitted and scored on a log scale.")
    if at_runs - whole["r2"] > max(1e-4, 0.2 * (1 - whole["r2"])):
        findings.append(f"That allows for settings between the runs. At their own values, R² is {r2_text(at_runs)}.")
    findings += [f"In {CHECK_NAMES[row.check]}, R² is {r2_text(row.r2)}." for row in checks.itertuples()]
    if trained.ceiling is not None and trained.ceiling < 0.9995:
        digits = 2 if trained.reachable_r2 == 1 and trained.ceiling < 0.99 else 3
        limit = f"no emulator can pass an R² of about {max(trained.ceiling, at_runs):.{digits}f}"
        ending = ": this one predicts their average well, but not a single run." if grade == Grade.FOR_AVERAGES else "."
        findings.append(f"Runs at the same setting differ, so {limit}{ending}")
    caveats = [note for note in emulator.shown_notes if note.caveat and note.output in (None, output)]
    if evidence < FEWEST_FOR_A_STEADY_SCORE:
        caveats.append(Note(f"The score rests on only {scarce}, so it could be far off.", Topic.SPLIT, output, True))
    if (share := emulator.recipe.trial_share) < 1:
        caveats.append(Note(f"This was a quick trial on {share:.0%} of the rows.", Topic.ROWS, output, True))
    return Verdict(grade, r2, trained.reachable_r2, findings, caveats)


def _against_best(emulator: Emulator, output: str, whole: pd.Series) -> str:
    scores = emulator.scores
    singles = scores[(scores["output"] == output) & (scores["candidate"] != ENSEMBLE) & (scores["status"] == "ok")]
    singles = singles[singles["candidate"].isin([each.name for each in emulator.output(output).choices])]
    best = singles.loc[singles["rmse"].idxmin()]
    change = whole["rmse"] / best["rmse"] - 1 if best["rmse"] else 0.0
    if abs(change) < 0.01 or whole["r2"] > 1 - 1e-12:
        return f"That is level with the best single candidate, {best['label']}."
    way = "more" if change > 0 else "less"
    return f"That is {abs(change):.0%} {way} error than the best single candidate, {best['label']}."

"""How an emulator was made, as a paragraph for a paper."""

from collections import defaultdict

import pandas as pd

from superlearner.candidates import LIBRARY, Choice, Shape, subsample_rows
from superlearner.emulator import Curve, Emulator, Labels, TrainedOutput, ensemble_scores
from superlearner.ensemble.meta import META_LEARNERS, meta_learner
from superlearner.ensemble.stopping import FIRST_FOLDS
from superlearner.notes import Topic
from superlearner.report.digests import outdated, table_hash
from superlearner.report.settings import distribution_text
from superlearner.wording import between, counted, joined, plural

IN_METHODS = (Topic.ROWS, Topic.FAILURES, Topic.GAPS, Topic.SPLIT, Topic.BLIND, Topic.TEST)
EARLIER = "This came from an earlier training than the one that is described above."


def methods_text(emulator: Emulator) -> str:
    """A paragraph on the training, and one on each analysis behind the findings."""
    stale, numbers_of = outdated(emulator), defaultdict(list)
    for position, finding in enumerate(emulator.shown_findings, 1):
        if finding.id in stale:
            numbers_of[f"{finding.method} {EARLIER}".strip()].append(position)
        elif finding.method:
            numbers_of[finding.method].append(position)
    analyses = [f"{plural(len(each), 'Finding')} {joined(each, None)}. {method}" for method, each in numbers_of.items()]
    return "\n\n".join([methods_paragraph(emulator), *analyses])


def methods_paragraph(emulator: Emulator) -> str:
    recipe = emulator.recipe
    sentences = [
        f"A super learner (cross-validated stacking) was trained as an emulator of {joined(emulator.outputs, None)} "
        f"from {joined(emulator.inputs, None)}, "
        f"on {len(emulator.used_rows):,} of the table's {counted(len(emulator.frame), emulator.row_word)}."
    ]
    if recipe.trial_share < 1:
        sentences.append(f"This was a quick trial on {recipe.trial_share:.0%} of the rows.")
    procedures: dict[str, list[str]] = {}
    for name, trained in emulator.trained.items():
        procedures.setdefault(_procedure(emulator, trained), []).append(name)
    for procedure, outputs in procedures.items():
        sentences.append(f"For {joined(outputs, None) if len(procedures) > 1 else 'each output'}, {procedure}")
    sentences.append("Scaling and tuning were learned inside each fold.")
    if recipe.group:
        sentences.append(f"Rows with the same {recipe.group} were grouped.")
    for name, values in recipe.keep.items():
        if kept := between(*values) if isinstance(values, tuple) else f"among {joined(values, None)}":
            sentences.append(f"Only rows with {name} {kept} were used.")
    if recipe.weight:
        sentences.append(f"Rows were weighted by {recipe.weight}.")
    sentences += [note for note in emulator.notes if note.topic in IN_METHODS]
    if (emulator.scores["status"] == "partial").any():
        sentences.append(f"Candidates that were far behind after {FIRST_FOLDS} folds were stopped and given no weight.")
    if (emulator.scores["status"] == "failed").any():
        sentences.append("Candidates that could not be fitted to an output were left out of its ensemble.")
    sentences.append(
        "The ensemble was scored by cross-validating the meta-learner on the same folds, "
        "and the candidates that it uses were then refitted on all rows."
    )
    if recipe.test_share:
        sentences.append(f"The whole procedure was also scored on a held-out {recipe.test_share:.0%} of the rows.")
    if emulator.test_frame is not None:
        sentences.append(f"The emulator was also scored on a separate table of {len(emulator.test_frame):,} rows.")
    if recipe.nested:
        sentences.append("The whole procedure was also scored by nested cross-validation.")
    if random := [name for name, each in emulator.trained.items() if each.distribution]:
        sentences.append(
            f"The distribution of a run of {joined(random, None)} was learned by blending mixture density networks "
            "under the cross-validated quantile loss, and gives the intervals for one run."
        )
    if split := [name for name, each in emulator.trained.items() if each.state]:
        sentences.append(
            f"Runs of {joined(split, None)} end in one of two states. The state's probability was learned by a super "
            "learner of its own, and the runs of each state were modelled apart."
        )
    if formulas := [name if name == text else f"{name} = {text}" for name, text in emulator.formulas.items()]:
        sentences.append(f"Formulas were {joined(formulas, None)}.")
    if emulator.limits:
        drawn = [f"{name} {distribution_text(given)}" for name, given in emulator.uncertain.items()]
        sentences.append(f"Chances were drawn with {joined([*drawn, 'any other input even over its range'], None)}.")
    versions = ", ".join(f"{name} {version}" for name, version in emulator.versions.items())
    sentences.append(
        f"Intervals are conformal, from the out-of-fold residuals. The seed was {recipe.seed}. Software: {versions}. "
        f"The table's SHA-256 is {table_hash(emulator.table)}."
    )
    return " ".join(sentences)


def _procedure(emulator: Emulator, trained: TrainedOutput) -> str:
    shape, loss = Shape(len(set(trained.setting_ids.tolist())), sum(trained.space.widths())), trained.kind.loss
    candidates = joined((_described(choice, shape) for choice in trained.choices), None)
    meta = _described(trained.meta) if isinstance(trained.meta, Choice) else f"'{trained.meta}'"
    if trained.meta in META_LEARNERS:
        meta += f" ({meta_learner(trained.meta).description})"
    folds = f"{ensemble_scores(emulator, trained.name)['folds']} shuffled{', stratified' if loss.stratified else ''}"
    held = f" Predictions were held to {limits}." if (limits := between(*trained.kind.limits)) else ""
    if isinstance(trained.kind, Curve):
        ways = joined((f"{each.label.lower()} ({each.weight:.0%})" for each in trained.kind.members), None)
        held += (
            f" Whole curves of {len(trained.kind.axis):,} points were held out. In each fold {len(trained.kind.tried)} "
            f"representations were learned and their scores stacked, and the rebuilt curves were blended: {ways}."
        )
    if trained.crossing:
        held += f" The time was read off the emulated {trained.crossing.curve.name} instead, which did better."
    elif trained.is_read_off:
        held += " The mean of each of a run's two states, weighted by its chance, was used instead, which did better."
    if isinstance(trained.kind, Labels):
        held += " Each label was learned against the rest, and the probabilities were rescaled to sum to one."
    if trained.kind.log:
        held += " Its logarithm was fitted and scored, and predictions were rescaled to be right on average."
    if pd.notna(ensemble_scores(emulator, trained.name).get("r2_at_runs")):
        held += " The scores and intervals include the error between the runs, as Gaussian processes estimate it."
    return (
        f"the candidates were {candidates}, cross-validated on the same {folds} folds with {loss.name} as the loss, "
        f"and the meta-learner was {meta}.{held}"
    )


def _described(choice: Choice, shape: Shape | None = None) -> str:
    chosen = choice.settings | {"scaler": choice.scaler}
    details = [f"{name} {value}" for name, value in chosen.items() if value is not None]
    if shape and choice.key in LIBRARY and (rows := subsample_rows(choice, shape)):
        details.append(f"on a random {rows:,} settings")
    return f"{choice.label} ({', '.join(details)})" if details else choice.label

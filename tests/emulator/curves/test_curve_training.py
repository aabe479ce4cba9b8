"""Curves, against the simulators that made them."""

import numpy as np
import pandas as pd
import pytest
import true_curves as true
from generated_tables import grid

import superlearner as sl
from superlearner.charts.curves import examples_chart
from superlearner.emulator import Grade, verdict
from superlearner.emulator.curves.ways import Sample, represented, ways_for
from superlearner.report.live.page import live_html
from superlearner.report.page import report_html
from superlearner.report.script import training_script
from superlearner.tables import RunCurves, Summary

QUICK = {"preset": "quick", "n_jobs": 1}
DESIGN, NEW = true.settings(true.bump, 60), true.settings(true.bump, 200, seed=1)
WIDE, TRUTH = true.wide(true.bump, DESIGN), true.truth(true.bump, NEW)


@pytest.fixture(scope="module")
def emulator():
    return sl.train(WIDE, ["y", "peak of y", "time of peak of y"], **QUICK)


def covered(emulator, design, truth):
    lower, upper = (each.to_numpy() for each in emulator.bands(design))
    return np.mean((lower <= truth.to_numpy() + 1e-9) & (truth.to_numpy() <= upper + 1e-9))


@pytest.mark.parametrize("function", [true.bump, true.growth, true.two_lines, true.wave, true.predator_and_prey])
def test_a_feature_that_moves_is_followed(function):
    emulator, new = (
        sl.train(true.wide(function, true.settings(function, 70)), "y", **QUICK),
        true.settings(function, 100, 1),
    )
    truth = true.truth(function, new)
    error = true.error(emulator.curves(new, "y"), truth)
    assert error < 0.4 * np.sqrt(1 - emulator.output().kind.tried["Plain components"])
    assert emulator.output().r2 < 1 - (error / 2) ** 2
    assert 0.82 < covered(emulator, new, truth) < 0.985


def test_no_representation_is_shaped_by_the_runs_that_are_held_out():
    curves, learning = (
        true.truth(true.predator_and_prey, true.settings(true.predator_and_prey, 30)).to_numpy(),
        np.arange(30) < 24,
    )
    along, others = np.linspace(0, 1, 150), np.where(learning[:, None], curves, 3 * curves[:, ::-1])
    assert len(ways_for(curves)) == 6
    for way in ways_for(curves):
        (one, scores), (other, same) = (represented(way, Sample.of(along, each), learning) for each in (curves, others))
        np.testing.assert_allclose(other.curves(same[:24], along), one.curves(scores[:24], along), atol=1e-6)


def test_noise_has_no_skill():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 40)) + np.arange(40)).add_prefix("y_")
    emulator = sl.train(DESIGN.join(noise), "y", **QUICK)
    assert emulator.output().r2 < 0.01 and verdict(emulator, "y").grade == Grade.GUESSING


def test_what_never_falls_or_goes_negative_stays_so_even_beyond_the_runs():
    emulator = sl.train(true.wide(true.growth, DESIGN), "y", **QUICK)
    for curves in (emulator.curves(2 * NEW - 0.5), *emulator.bands(2 * NEW - 0.5)):
        assert curves.min(axis=None) >= 0 and np.diff(curves).min() >= -1e-12


def test_the_long_form_gives_the_same_emulator_unless_its_axis_is_an_input(emulator):
    table = true.long(true.bump, DESIGN)
    long = sl.train(table, "y", **QUICK)
    assert long.inputs == list(DESIGN) and long.curves(NEW).columns.tolist() == list(range(60))
    np.testing.assert_allclose(long.curves(NEW), emulator.curves(NEW), atol=1e-6)
    np.testing.assert_allclose(long.predict(NEW.assign(day=30))["y"], long.curves(NEW)[30])
    plain = sl.train(table[table["day"] % 5 == 0], "y", [*DESIGN, "day"], candidates=["linear"], n_jobs=1)
    assert not plain.curve_outputs and "axis" not in training_script(plain)
    assert "axis=False" in training_script(sl.train(table, "y", list(DESIGN), ["linear"], axis=False, n_jobs=1))


def test_gaps_early_ends_and_failed_runs():
    rng, curves = np.random.default_rng(0), true.truth(true.bump, DESIGN)
    curves = curves.mask(rng.random(curves.shape) < 0.1).mask(np.arange(60) > rng.integers(50, 70, (60, 1)))
    curves[DESIGN["x2"] > 0.85] = np.nan
    emulator = sl.train(DESIGN.join(curves.add_prefix("y_")), "y", **QUICK)
    assert true.error(emulator.curves(NEW), TRUTH) < 0.08
    assert emulator.knows_failures


def test_replicates_are_held_out_together_and_a_peak_is_taken_run_by_run():
    rng, design = np.random.default_rng(0), pd.concat([DESIGN[:30]] * 4, ignore_index=True)
    curves = true.truth(true.bump, design.assign(x1=design["x1"] + rng.normal(0, 0.12, 120)))
    emulator = sl.train(design.join(curves.add_prefix("y_")), ["y", "peak of y"], **QUICK)
    assert len(np.unique(emulator.output().groups)) == 30 and emulator.output().ceiling < 0.9
    np.testing.assert_allclose(emulator.predict(NEW)["peak of y"], 10 + 90 * NEW["x0"], rtol=0.03)
    assert (
        0.85 < covered(emulator, NEW, true.truth(true.bump, NEW.assign(x1=NEW["x1"] + rng.normal(0, 0.12, 200)))) < 0.97
    )


def test_a_grid_with_a_label_is_right_between_its_levels():
    levels = np.linspace(0.01, 0.99, 4)
    table = true.wide(true.bump, grid(x0=levels, x1=levels, x2=[0, 1])).assign(
        x2=lambda runs: np.array(["thin", "fat"])[runs["x2"]]
    )
    emulator, new = sl.train(table, "y", n_jobs=1), NEW.assign(x2=1)
    assert (
        true.error(emulator.curves(new.assign(x2="fat")), true.truth(true.bump, new)) ** 2 < 1.15 - emulator.output().r2
    )
    assert covered(emulator, new.assign(x2="fat"), true.truth(true.bump, new)) > 0.8


def test_an_oscillation_that_is_well_aligned_keeps_its_score_on_a_grid():
    levels = np.linspace(0.01, 0.99, 3)
    emulator = sl.train(true.wide(true.van_der_pol, grid(x0=levels, x1=levels, x2=levels)), "y", **QUICK)
    true_r2 = 1 - true.error(emulator.curves(NEW[:50]), true.truth(true.van_der_pol, NEW[:50])) ** 2
    assert 0.7 < emulator.output().r2 < true_r2


def test_a_first_crossing_that_few_runs_reach_is_read_off_the_curve(tmp_path):
    name = "time until y reaches 80"
    sl.train(WIDE, ["y", name], test_share=0.25, **QUICK).save(tmp_path / "crossing.emulator")
    emulator = sl.load(tmp_path / "crossing.emulator")
    truth = Summary.named(name).of_runs(RunCurves(emulator.curve()[1].axis, TRUTH.to_numpy())).clip(max=59)
    assert np.mean(np.abs(emulator.predict(NEW)[name] - truth) < 0.5) > 0.97
    assert emulator.checks.set_index("output").loc[name, "r2"] > 0.9
    lower, upper = emulator.interval({"x0": 70 / 90, "x1": 0.5, "x2": 0.5})  # its peak is the level itself
    assert lower[name][0] < 31 and upper[name][0] == 59
    assert "read off the curve" in str(verdict(emulator, name)) and name in live_html(emulator)


def test_a_held_out_run_is_called_by_its_id():
    table = WIDE.assign(run=np.arange(len(WIDE))[::-1] + 500)
    emulator = sl.train(table, "y", list(DESIGN), ["linear"], n_jobs=1)
    chart = examples_chart(emulator, "y")
    shown = int(chart.figure.layout.annotations[-1].text.rpartition(" ")[2])
    assert list(chart.numbers["worst simulator"]) == list(table[table["run"] == shown].filter(like="y_").iloc[0])


def test_the_ticked_candidates_apply_and_other_scores_are_on_whole_curves():
    test = true.long(true.bump, NEW).query("day % 2 == 1").rename(columns={"day": "axis"})
    emulator = sl.train(
        WIDE, "y", None, ["mean", "polynomial"], "best", axis="axis", test=test, test_share=0.3, n_jobs=1
    )
    assert {name for each in emulator.output().ensembles for name in each.members} <= {"mean", "polynomial"}
    checks = emulator.checks.set_index("check")["r2"]
    assert checks["test share"] > 0.9
    assert checks["test table"] == pytest.approx(1 - true.error(emulator.curves(NEW), TRUTH) ** 2, abs=2e-3)


def test_a_second_training_fits_only_what_is_new(emulator):
    reports = []
    sl.train(WIDE, "y", progress=reports.append, **QUICK)
    assert reports[-1].done > 100 and reports[-1].fitted == 0


def test_summaries_are_ordinary_outputs(emulator):
    assert sl.sobol(emulator, "time of peak of y")["total"].round(2).tolist() == [0, 1, 0]
    best = sl.optimise(emulator, maximise="peak of y", count=1)
    assert best["x0"][0] > 0.98 and best["peak of y"][0] == pytest.approx(10 + 90 * best["x0"][0], rel=0.02)
    with pytest.raises(sl.InputError, match="'peak of y'"):
        sl.pdp_ice(emulator, "x0", "y")


def test_a_fan_and_indices_along_the_axis(emulator):
    found = sl.fan(emulator, "x1", "y", at={"x0": 0.5, "x2": 0.5})
    assert true.error(found.values, true.truth(true.bump, grid(x0=[0.5], x1=found.grid, x2=[0.5]))) < 0.02
    indices, box = sl.sobol_along(emulator, "y"), {name: (each.min(), each.max()) for name, each in DESIGN.items()}
    by_day = {day: sl.sobol(lambda x, day=day: true.bump(x.to_numpy().T, day), ranges=box) for day in (10, 30)}
    for day, expected in by_day.items():
        np.testing.assert_allclose(indices.total[day], expected["total"], atol=0.08)
    overall = np.average(indices.first, axis=1, weights=indices.variance)
    np.testing.assert_allclose(sl.sobol(emulator, "y")["first"], overall, atol=0.01)


def test_the_file_the_report_and_new_runs_carry_curves(emulator, tmp_path):
    emulator.scenarios = {"late": {"x1": 0.9}}
    emulator.save(tmp_path / "curves.emulator")
    loaded = sl.load(tmp_path / "curves.emulator")
    pd.testing.assert_frame_equal(loaded.table, WIDE)
    pd.testing.assert_frame_equal(loaded.interval(NEW)[1], emulator.interval(NEW)[1])
    assert all(f'download="{name}.csv"' in report_html(loaded) for name in ("held-out runs", "scenarios"))
    batch = sl.propose_runs(loaded, 12)
    assert list(batch) == list(WIDE)
    check = sl.check_runs(loaded, true.wide(true.bump, batch[list(DESIGN)]))
    assert check.scores["runs"].tolist() == [12] * 3 and check.scores["r2"].min() > 0.98


def test_runs_that_crashed_early_do_not_spoil_the_curve_or_its_peak():
    table = true.wide(true.bump, DESIGN)
    table.loc[::5, "y_12":] = -999
    emulator = sl.train(table, ["y", "peak of y", "time until y reaches 12"], list(DESIGN), **QUICK)
    assert true.error(emulator.curves(NEW, "y"), TRUTH.to_numpy()) < 0.02
    assert emulator.predict(NEW)["peak of y"].to_numpy() == pytest.approx(TRUTH.max(axis=1), rel=0.05)
    assert emulator.title("time until y reaches 12").endswith("(59 if never)")


def test_where_the_runs_had_stopped_the_band_opens_and_the_verdict_says_so():
    table = true.long(true.bump, DESIGN)
    early = table[table["day"] < 15 + 30 * table["x1"] + 1.8 * (4 + 4 * table["x2"])]
    emulator = sl.train(early, ["y", "y at 50"], **QUICK)
    lower, upper = (each.to_numpy() for each in emulator.bands(NEW))
    stopped = TRUTH.columns.to_numpy() > (20 + 30 * NEW[["x1"]].to_numpy() + 1.8 * (4 + 4 * NEW[["x2"]].to_numpy()))
    truth = TRUTH.to_numpy()[:, : lower.shape[1]]
    assert ((lower <= truth) & (truth <= upper))[stopped[:, : lower.shape[1]]].mean() > 0.9
    assert true.error(emulator.curves(NEW, "y"), truth) < 0.04
    assert "stops early" in " ".join(note for note in emulator.notes if note.caveat)
    assert emulator.predict(NEW)["y at 50"].min() >= 0

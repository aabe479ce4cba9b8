"""Posteriors against exact ones, worked out on a grid or in closed form."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import true_posteriors as true
from scipy.stats import binom, ks_2samp, linregress, lognorm, norm, poisson

import superlearner as sl
from superlearner import Observed
from superlearner.charts.calibration import fit_chart, marginals_figure, summary_table
from superlearner.cli import main
from superlearner.emulator import to_archive
from superlearner.errors import ExploringWarning
from superlearner.explore.calibration import diagnosis
from superlearner.explore.calibration.particles import Start, sample
from superlearner.explore.calibration.readings import limit_reading, readings
from superlearner.explore.calibration.tables import observation_table, observations_in
from superlearner.ui.sections.question import posterior_doubts

QUICK = {"preset": "quick", "n_jobs": 1}
GRID = np.linspace(0, 1, 2001)
HOURS = np.array([0.5, 1, 2, 2.5, 3.5, 5])
LEVELS = true.drug(pd.DataFrame({"dose": [6], "volume": [2], "rate": [0.3]}), HOURS)[0]


@pytest.fixture(scope="module")
def toy():
    design = sl.first_design({"a": (0.0, 1.0), "n": range(1, 7), "soil": ["clay", "loam", "sand"]}, 150)
    a, bonus = design["a"], design["soil"].map({"clay": 0, "loam": 10, "sand": 20})
    results = {"mean": 1 + 12 * a**2, "share": 0.01 + 0.2 * a, "bowl": (a - 0.4) ** 2, "sum": design["n"] + bonus}
    return sl.train(design.assign(**results, slope=a * design["n"]), [*results, "slope"], list(design), **QUICK)


@pytest.fixture(scope="module")
def drug():
    return true.drug_emulator()


@pytest.mark.parametrize(
    ("name", "observed", "likelihood"),
    [
        ("mean", Observed(4, sd=0.5), norm.pdf(4, 1 + 12 * GRID**2, 0.5)),
        ("mean", Observed([3, 5], relative=0.4), norm.pdf(np.log([[3], [5]]), np.log(1 + 12 * GRID**2), 0.4).prod(0)),
        ("mean", Observed(0, counts=True), poisson.pmf(0, 1 + 12 * GRID**2)),
        ("share", Observed(2, trials=50), binom.pmf(2, 50, 0.01 + 0.2 * GRID)),
        ("bowl", (0.04, 0.005), norm.pdf(0.04, (GRID - 0.4) ** 2, 0.005)),
    ],
)
def test_each_way_of_measuring_gives_the_exact_posterior(toy, name, observed, likelihood):
    found = sl.calibrate(toy, {name: observed}, {"a": (0, 1)})
    exact = np.random.default_rng(0).choice(GRID, 20_000, p=likelihood / likelihood.sum())
    assert len(found.draws) >= 1500 and ks_2samp(found.draws["a"], exact).statistic < 0.05
    assert found.converged and found.reproduced and not limit_reading(found)
    said = " ".join(readings(found))
    assert ("Two separate values of a fit" in said) == (name == "bowl") == ("narrow a to" not in said)


def test_whole_numbers_labels_and_a_prior(toy):
    found = sl.calibrate(toy, {"sum": (13.5, 0.5), "share": (0.11, 0.02)}, {"a": norm(0.3, 0.1)})
    assert set(found.draws["soil"]) == {"loam"} and found.draws["n"].eq(3).mean() == pytest.approx(0.49, abs=0.06)
    assert (found.draws["a"].mean(), found.draws["a"].std()) == pytest.approx((0.4, 0.1 / 2**0.5), abs=0.01)
    assert summary_table(toy, found).set_index("Input").iloc[:, 0]["soil"] == "loam 100%"


def test_experiments_share_their_unknowns(toy):
    found = sl.calibrate(toy, {"slope": [Observed(y, sd=0.1, known={"n": n}) for n, y in ((2, 1.0), (4, 2.4))]})
    assert (found.draws["a"].mean(), found.draws["a"].std()) == pytest.approx((11.6 / 20, 0.1 / 20**0.5), abs=0.004)
    assert "n" not in found.unknown and set(sl.propose_runs(toy, 10, posterior=found)["n"]) == {2, 4}


def test_an_errors_size_is_estimated_and_the_curve_is_forecast(drug):
    hours = np.linspace(0, 5, 60)
    truth = true.drug(pd.DataFrame({"dose": [6], "volume": [2], "rate": [0.3]}), np.r_[hours, 10])[0]
    values = truth[:-1] + np.random.default_rng(1).normal(0, 0.1, 60)
    values[5:9] = np.nan
    found = sl.calibrate(drug, {"level": Observed(values, hours)})
    (fit,), said = found.fits, " ".join(readings(found))
    assert fit.estimated[0] < np.nanstd(values - truth[:-1]) < fit.estimated[2] < 0.13
    assert fit.band[0, -1] < truth[-1] < fit.band[2, -1] < 1.25 * truth[-1]
    assert "Only the ratio of dose and volume is known: 3.0" in said and "next to nothing about idle" in said
    assert "ends at 0.1" in fit_chart(drug, found).reading and len(marginals_figure(drug, found).data) == 8


def test_data_that_no_setting_gives_are_called_so_unless_that_is_allowed_for(drug):
    observed = {"level": Observed(LEVELS * (1 + 0.1 * np.sin(HOURS)), HOURS, relative=0.005)}
    with pytest.warns(ExploringWarning, match="No setting reproduces"):
        assert not sl.calibrate(drug, observed).reproduced
    rate = sl.calibrate(drug, observed, allowance=0.1).summary().loc["rate"]
    assert rate["lower"] < 0.3 < rate["upper"]


def test_chance_along_a_curve_widens_the_posterior():
    """Each run is shifted as a whole, so fifty points say no more of `a` than one does."""
    rng, design = np.random.default_rng(0), sl.first_design({"a": (0.0, 10.0)}, 200)
    curves = design.to_numpy() + rng.normal(0, 0.5, (200, 1)) + rng.normal(0, 0.1, (200, 50))
    emulator = sl.train(design.join(pd.DataFrame(curves).add_prefix("y_")), "y", ["a"], **QUICK)
    observed = {"y": Observed(5 + rng.normal(0, 0.1, 50), sd=0.05)}
    found = sl.calibrate(emulator, observed)
    assert 0.42 < found.draws["a"].std() < 0.75 and found.reproduced
    assert sl.calibrate(emulator, observed, of="mean").draws["a"].std() < 0.2
    assert sl.check_calibration(emulator, observed, runs=12).loc["a", "held"] >= 0.75


def test_further_runs_sharpen_a_posterior_that_the_emulator_limits():
    values, exact = true.observed_predators(2)
    observed = {"prey": Observed(values[:10], true.TIMES, relative=0.1)}
    observed["predators"] = Observed(values[10:], true.TIMES, relative=0.1)
    table, limits = true.predators(true.drawn_from(true.PREDATOR_PRIORS, 160)), []
    for _ in range(2):
        emulator = sl.train(table, list(observed), list(exact), ["linear"], folds=2, n_jobs=1)
        limits.append(limit_reading(found := sl.calibrate(emulator, observed, true.PREDATOR_PRIORS)))
        table = pd.concat([table, true.predators(sl.propose_runs(emulator, 160, posterior=found))])
    assert limits[0] and not limits[1]
    assert ((found.draws.mean() - exact.mean()) / exact.std()).abs().max() < 0.7
    assert (found.draws.std() / exact.std()).between(0.7, 1.5).all()


def test_the_sampler_keeps_each_modes_share_and_disagreement_is_seen():
    def log_likelihood(scores):
        return np.logaddexp(*(norm.logpdf(scores, centre, sd).sum(axis=1) for centre, sd in ((-1, 0.3), (1, 0.02))))

    rng, start = np.random.default_rng(0), Start(np.ones(3), 0.1 * np.eye(3))
    one, other = (sample(log_likelihood, start, 1500, rng, lambda _: None) for _ in range(2))
    masses = norm.pdf(1, 0, np.hypot(1, [0.3, 0.02])) ** 3
    assert np.mean(one.scores[:, 0] > 0.5) == pytest.approx(masses[1] / masses.sum(), abs=0.06)
    assert diagnosis.has_converged([one, other], 3)
    assert not diagnosis.has_converged([one, replace(other, scores=other.scores[other.scores[:, 0] < 0])], 3)


def test_it_is_seeded_and_saved(drug):
    emulator, observed = sl.load(io.BytesIO(to_archive(drug).to_bytes())), {"level": Observed(LEVELS, HOURS, sd=0.1)}
    sl.calibrate(emulator, observed, seed=3).keep_in(emulator)
    opened = sl.Posterior.kept_in(sl.load(io.BytesIO(to_archive(emulator).to_bytes())))
    assert opened.draws.equals(sl.calibrate(drug, observed, seed=3).draws) and sl.Posterior.kept_in(drug) is None


def test_history_matching_takes_the_same_observations(drug):
    left = sl.history_match(drug, {"level": Observed(LEVELS, HOURS, relative=0.02)}, samples=2048).remaining
    assert 0.2 < left.loc["rate", "low"] < 0.29 and 0.31 < left.loc["rate", "high"] < 0.4


def test_a_file_may_be_long_or_wide_and_hold_several_experiments(drug):
    long = pd.DataFrame({"Dose": [4, 4, 8, 8], "when": [1, 2, 1, 2], "level": [2, None, 4, 3], "sd": [1, 1, 2, 3]})
    low, high = observations_in(drug, observation_table(drug, long), {"level": {"sd": 9}})["level"]
    assert (low.known, list(low.values), list(high.at), list(high.sd)) == ({"dose": 4}, [2], [1, 2], [2, 3])
    wide = observation_table(drug, pd.DataFrame({"dose": [4], "level_1": [3], "level_2": [2], "level_4": [1]}))
    assert wide.dropna().to_numpy().tolist() == [[4, 1, 3], [4, 2, 2], [4, 4, 1]]


def test_inputs_that_are_drawn_from_the_posterior_follow_a_new_one_and_carry_its_faults(toy):
    emulator = replace(toy, uncertain={}, posterior={})
    emulator.uncertain |= {"a": sl.calibrate(toy, {"mean": (2, 0.1)}).as_uncertain("a"), "n": 3}
    sl.calibrate(toy, {"mean": (10, 0.1)}).keep_in(emulator)
    assert sl.chance(emulator, {"mean": (9, None)}).probability > 0.99 and emulator.uncertain["n"] == 3
    assert sl.chance(emulator, {"mean": (12.5, None)}).upper >= 3 / 2000  # so few draws cannot rule it out
    sl.calibrate(toy, {"slope": (2, 0.1)}, {"a": 0.5}).keep_in(emulator)
    assert sl.chance(emulator, {"mean": (3.9, 4.1)}).probability > 0.99
    sl.calibrate(toy, {"mean": (10, 0.1)}).keep_in(emulator)
    assert sl.chance(emulator, {"mean": (9, None)}).probability > 0.99
    with pytest.warns(ExploringWarning):
        sl.calibrate(toy, {"mean": (1000, 0.1)}).keep_in(emulator)
    assert "No setting reproduces" in " ".join(posterior_doubts(emulator))


def test_an_error_in_per_cent_is_drawn_as_it_is_meant(toy):
    dots = fit_chart(toy, sl.calibrate(toy, {"mean": Observed(4, relative=0.8)})).figure.data[-1]
    ends = 4 - dots.error_y.arrayminus[0], 4 + dots.error_y.array[0]
    assert ends == pytest.approx(lognorm(0.8, scale=4).interval(0.9))


def test_the_command_fails_where_its_draws_cannot_be_relied_on(drug, tmp_path, capsys):
    drug.save(path := tmp_path / "drug.emulator")
    pd.DataFrame({"hours": HOURS, "level": LEVELS[::-1]}).to_csv(tmp_path / "seen.csv", index=False)
    assert main(["calibrate", str(path), str(tmp_path / "seen.csv"), "--relative=0.02"]) == 3
    assert "No setting reproduces" in capsys.readouterr().err


def test_the_command(drug, tmp_path, capsys):
    drug.save(path := tmp_path / "drug.emulator")
    pd.DataFrame({"hours": HOURS, "level": LEVELS}).to_csv(tmp_path / "seen.csv", index=False)
    words = ["calibrate", str(path), str(tmp_path / "seen.csv"), "--relative=0.02", "--prior", "volume", "2", "--keep"]
    assert main(words) == 0
    draws = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert draws[["dose", "volume", "rate"]].median().to_numpy() == pytest.approx([6, 2, 0.3], rel=0.02)
    assert sl.calibrate(sl.load(path)).draws.to_numpy() == pytest.approx(draws.to_numpy())


@pytest.mark.parametrize(
    ("observed", "words"),
    [
        (Observed([1, 2], [1, 99], sd=1), "no value at '99'"),
        (Observed([1, 2], sd=1), "Give a place along"),
        (Observed([1, 2], [1, 2]), "can be estimated only from 5"),
        (Observed([1, "x"], [1, 2], sd=1), "is 'x'"),
        (Observed([1, 2], [1, 2], sd=[1, 2, 3]), "2 values, but 3"),
        (Observed([1, 0], [1, 2], relative=0.1), "above zero"),
        (Observed([1, 2.5], [1, 2], counts=True), "no count"),
        (Observed([1, 2], [1, 2], trials=10), "a share from 0 to 1"),
        (Observed([1, 2], [1, 2], sd=1, counts=True), "Choose one"),
        (Observed([1], [1], sd=1, known={"dose": 4, "volume": 2, "rate": 0.2, "idle": 0}), "nothing to calibrate"),
    ],
)
def test_a_mistake_is_named(drug, observed, words):
    with pytest.raises(sl.InputError, match=words):
        sl.calibrate(drug, {"level": observed})


def test_one_error_is_estimated_from_experiments_of_one_value_each(toy):
    counts = np.resize(range(1, 7), 12)
    values = 0.5 * counts + np.random.default_rng(0).normal(0, 0.2, 12)
    found = sl.calibrate(toy, {"slope": [Observed(y, known={"n": n}) for n, y in zip(counts, values, strict=True)]})
    exact = linregress(np.r_[counts, -counts], np.r_[values, -values])  # through the origin
    assert found.draws["a"].mean() == pytest.approx(exact.slope, abs=0.005)
    assert found.fits[0].estimated[1] == pytest.approx(np.std(values - exact.slope * counts, ddof=1), rel=0.15)

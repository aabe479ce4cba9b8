from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.utils.estimator_checks import check_estimator

from superlearner import GaussianProcess, InputError
from superlearner.candidates.gp.likelihood import Likelihood
from superlearner.candidates.gp.posterior import Posterior
from superlearner.candidates.gp.warps import InputWarp

THEIRS = {
    "squared_exponential": RBF,
    "matern52": lambda scales: Matern(scales, nu=2.5),
    "matern32": lambda scales: Matern(scales, nu=1.5),
}


def runs(count, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    unit = rng.random((count, 3))
    y = 40 + 10 * (np.sin(4 * unit[:, 0]) + unit[:, 1] * unit[:, 2] + noise * rng.normal(size=count))
    return unit * [1, 100, 0.01] + [0.5, -20, 0], y


def reference(ours, X, y, scales=None):
    signal = ConstantKernel(1, "fixed") + THEIRS[ours.kernel](ours.length_scales_ if scales is None else scales)
    kernel = ConstantKernel(ours.variance_) * (signal + WhiteKernel(ours.noise_ / ours.variance_))
    return GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(X, y - y.mean())


@pytest.mark.parametrize("kernel", THEIRS)
def test_likelihood_gradient_mean_and_sd_equal_scikit_learns(kernel):
    (X, y), new = runs(80), runs(30, seed=1)[0]
    ours = GaussianProcess(kernel).fit(X, y)
    theirs = reference(ours, X, y)
    value, gradient = ours.log_marginal_likelihood(eval_gradient=True)
    their_value, their_gradient = theirs.log_marginal_likelihood(theirs.kernel_.theta, eval_gradient=True)
    assert value == pytest.approx(their_value, abs=1e-5)
    assert np.abs(gradient).max() > 0.01  # the prior keeps it off zero, so the comparison below means something
    np.testing.assert_allclose(gradient * [-1, -1, -1, 1], their_gradient[1:], atol=1e-5)
    assert their_gradient[0] == pytest.approx(0, abs=1e-5)  # our variance is the best one

    (mean, sd), (their_mean, their_sd) = ours.predict(new, True), theirs.predict(new, True)
    np.testing.assert_allclose(mean, their_mean + y.mean(), atol=1e-6)
    np.testing.assert_allclose(sd**2 + ours.noise_, their_sd**2, rtol=1e-5)


def test_tuning_reaches_the_likelihood_that_scikit_learn_does():
    X, y = runs(120)
    ours = GaussianProcess().fit(X, y)
    start = reference(ours, X, y, scales=X.std(axis=0)).kernel_
    theirs = GaussianProcessRegressor(start, alpha=0).fit(X, y - y.mean())
    assert ours.log_marginal_likelihood() > theirs.log_marginal_likelihood_value_ - 1
    assert np.sqrt(ours.noise_) == pytest.approx(0.5, rel=0.25)


def test_weights_divide_the_noise():
    X, y = runs(50)
    weight = np.random.default_rng(2).uniform(0.2, 5, 50)
    ours = GaussianProcess("squared_exponential").fit(X, y, weight)
    covariance = ours.variance_ * (1 + RBF(ours.length_scales_)(X)) + np.diag(ours.noise_ * weight.mean() / weight)
    expected = multivariate_normal(np.full(50, np.average(y, weights=weight)), covariance).logpdf(y)
    assert ours.log_marginal_likelihood() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kernel", ["multiscale", "matern52"])
@pytest.mark.parametrize("known_noise", [False, True])
def test_every_parameters_gradient_equals_finite_differences(kernel, known_noise):
    ours = GaussianProcess(kernel, components=2, directions=2, warps="flexible", effort=0.1).fit(*runs(60))
    data = replace(ours._process.data, known_noise=known_noise)
    theta = data.parameters.start + np.random.default_rng(0).normal(0, 0.2, len(ours.theta_))
    halves = np.split(np.arange(60), [25])
    steps = 1e-5 * np.eye(len(theta))
    expected = [
        (Likelihood(data, theta + step, halves).loss - Likelihood(data, theta - step, halves).loss) / 2e-5
        for step in steps
    ]
    np.testing.assert_allclose(Likelihood(data, theta, halves).derivatives()[0], expected, rtol=1e-5, atol=1e-5)


def test_the_average_information_follows_its_equation_on_scikit_learns_derivatives():
    ours = GaussianProcess().fit(*runs(60))
    data, kernel = ours._process.data, Matern(ours.length_scales_, nu=2.5) + WhiteKernel(ours.noise_ / ours.variance_)
    covariance, slopes = kernel(data.X, eval_gradient=True)
    inverse = np.linalg.inv(1 + covariance)
    alpha = inverse @ data.y
    variance, variates = data.y @ alpha / 60, np.einsum("ijp,j->ip", slopes, alpha) * [-1, -1, -1, 1]
    quadratic = alpha @ variates / variance
    expected = (variates.T @ inverse @ variates / variance - np.outer(quadratic, quadratic) / 60) / 2
    np.testing.assert_allclose(Likelihood(data, ours.theta_, [np.arange(60)]).derivatives()[1], expected, rtol=1e-5)


def test_a_constant_output_has_no_variance_or_length_scales():
    ours = GaussianProcess().fit(runs(10)[0], np.ones(10))
    assert ours.variance_ == ours.noise_ == 0 and np.isinf(ours.length_scales_).all()


def test_the_saved_spline_follows_the_tuned_warp():
    rng = np.random.default_rng(0)
    X = np.column_stack([10 ** rng.uniform(-6, 2, 90), rng.normal(size=90), rng.uniform(3, 4, 90)])
    inputs = GaussianProcess(effort=0.1).fit(X, X[:, 1])._process.data.input_warp
    parameters = rng.normal(0, 0.2, (3, 3))
    np.testing.assert_allclose(inputs.form(parameters).apply(X), inputs.apply(inputs.logs(X), parameters)[0], atol=2e-3)


def test_left_out_predictions_equal_refits_without_the_row():
    ours = GaussianProcess("squared_exponential").fit(*runs(40))
    data = ours._process.data
    covariance = 1 + RBF(ours.length_scales_)(data.X) + np.eye(40) * ours.noise_ / ours.variance_
    expected = []
    for row in range(35, 40):
        others = np.arange(40) != row
        expected.append(covariance[row, others] @ np.linalg.solve(covariance[others][:, others], data.y[others]))
    np.testing.assert_allclose(Posterior(data, ours.theta_, 40).left_out(5), expected, atol=1e-6)


def test_inducing_points_come_close_to_the_exact_solution():
    (X, y), new = runs(700), runs(100, seed=1)[0]
    exact = GaussianProcess("squared_exponential", effort=0.5).fit(X, y)
    induced = GaussianProcess("squared_exponential", effort=0.5, centres=80).fit(X, y)
    assert exact._process.posterior.exact and not induced._process.posterior.exact
    (mean, sd), (near_mean, near_sd) = exact.predict(new, True), induced.predict(new, True)
    assert np.abs(mean - near_mean).max() < 0.3 * sd.mean()
    np.testing.assert_allclose(near_sd, sd, rtol=0.2)
    assert induced._process.posterior.loss == pytest.approx(exact._process.posterior.loss, abs=1)
    np.testing.assert_allclose(
        induced._process.posterior.left_out(50), exact._process.posterior.left_out(50), atol=0.005
    )


def test_the_noise_goes_very_low_without_noise():
    (X, y), (new, truth) = runs(200, noise=0), runs(200, noise=0, seed=1)
    assert np.std(GaussianProcess("squared_exponential").fit(X, y).predict(new) - truth) < 1e-4 * truth.std()


def test_warps_and_directions_each_cut_the_error_where_they_fit():
    X = np.random.default_rng(0).uniform(0.05, 1, (700, 6))
    power_law, ridge = X.prod(axis=1) ** 0.5 / X[:, 0], np.tanh(3 * (X @ [1, -1, 1, -1, 0.5, -0.5]))

    def error(y, **options):
        return np.std(GaussianProcess("multiscale", **options).fit(X[:150], y[:150]).predict(X[150:]) - y[150:])

    assert error(power_law, warps="power") < error(power_law) / 5
    assert error(ridge, directions=2) < error(ridge) / 5


def test_no_power_makes_a_cliff_below_the_lowest_run():
    X = np.random.default_rng(0).uniform(0.001, 1, (200, 1))
    warp = InputWarp(X, np.zeros(1), "power", X[:, 0]).form(np.array([[-10.0]]))
    zero, lowest, highest = warp.apply(np.array([[0], [X.min()], [X.max()]]))[:, 0]
    assert lowest - zero < 0.5 * (highest - lowest)


def test_an_input_may_span_seventy_powers_of_ten():
    unit = np.random.default_rng(0).random((200, 2))
    X, y = np.column_stack([10 ** (72 * unit[:, 0] - 12), unit[:, 1]]), np.sin(4 * unit[:, 0]) + unit[:, 1]
    assert np.median(np.abs(GaussianProcess(warps="power").fit(X[:100], y[:100]).predict(X[100:]) - y[100:])) < 0.01


def test_a_few_awkward_runs_outside_the_tuning_sample_do_not_swing_the_surface():
    X = np.random.default_rng(0).random((1400, 4))
    y = np.sin(3 * X).prod(axis=1)
    ours = GaussianProcess(effort=0.5).fit(X[:900], y[:900])
    unseen = (X[:, None] == ours._process.data.X[-3:]).all(axis=2).any(axis=1)
    ours.fit(X[:900], (y + 2 * unseen)[:900])
    assert np.std(ours.predict(X[900:]) - y[900:]) < 0.08


def test_it_is_a_scikit_learn_estimator():
    noise_not_copies = "a weight divides a row's noise, and does not repeat the row"
    check_estimator(
        GaussianProcess(effort=0.3),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": noise_not_copies},
        on_skip=None,
    )


def test_an_unknown_kernel_is_named():
    with pytest.raises(InputError, match=r"kernel.*'rbf'.*matern52"):
        GaussianProcess("rbf").fit(*runs(10))

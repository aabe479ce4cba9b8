"""Gaussian processes: warps, parameters and priors, the likelihood, its optimiser, and the fitted model."""

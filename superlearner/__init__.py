"""Train a super learner on simulator runs and explore it as an emulator."""

# Each is loaded on first use, so that a worker loads only what it needs.
lazy from superlearner.candidates.choice import Choice
lazy from superlearner.emulator.emulator import Emulator, load
lazy from superlearner.emulator.training import train
lazy from superlearner.errors import InputError
lazy from superlearner.estimators.gaussian_process import GaussianProcess
lazy from superlearner.estimators.glm import GLMSL, EmpiricalMeanSL, StepwiseSL
lazy from superlearner.estimators.super_learner import SuperLearner
lazy from superlearner.explore.calibration.matching import history_match, implausibility
lazy from superlearner.explore.calibration.observed import Observed
lazy from superlearner.explore.calibration.posterior import Posterior, calibrate
lazy from superlearner.explore.calibration.self_check import check_calibration
lazy from superlearner.explore.effects import ale, pdp_ice
lazy from superlearner.explore.fans import fan
lazy from superlearner.explore.maps import effect_map
lazy from superlearner.explore.predictions import predict_settings
lazy from superlearner.explore.risk.differences import scenario_differences
lazy from superlearner.explore.risk.outlook import chance
lazy from superlearner.explore.risk.spread import spread
lazy from superlearner.explore.search.design import first_design
lazy from superlearner.explore.search.learning import learning_curve
lazy from superlearner.explore.search.new_runs import check_runs
lazy from superlearner.explore.search.next_runs import propose_runs
lazy from superlearner.explore.search.optimum import optimise, trade_off
lazy from superlearner.explore.sensitivity.screening import morris, pawn, permutation_importance
lazy from superlearner.explore.sensitivity.sobol import interactions, sobol, sobol_along
lazy from superlearner.explore.what_if import compare_scenarios, nearest_runs, what_if
lazy from superlearner.report.live.page import export
lazy from superlearner.tables import read_table

__all__ = [
    "GLMSL",
    "Choice",
    "EmpiricalMeanSL",
    "Emulator",
    "GaussianProcess",
    "InputError",
    "Observed",
    "Posterior",
    "StepwiseSL",
    "SuperLearner",
    "ale",
    "calibrate",
    "chance",
    "check_calibration",
    "check_runs",
    "compare_scenarios",
    "effect_map",
    "export",
    "fan",
    "first_design",
    "history_match",
    "implausibility",
    "interactions",
    "learning_curve",
    "load",
    "morris",
    "nearest_runs",
    "optimise",
    "pawn",
    "pdp_ice",
    "permutation_importance",
    "predict_settings",
    "propose_runs",
    "read_table",
    "scenario_differences",
    "sobol",
    "sobol_along",
    "spread",
    "trade_off",
    "train",
    "what_if",
]

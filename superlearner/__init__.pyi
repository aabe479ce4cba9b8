from .candidates.choice import Choice as Choice
from .emulator.emulator import Emulator as Emulator, load as load
from .emulator.training import train as train
from .errors import InputError as InputError
from .estimators.gaussian_process import GaussianProcess as GaussianProcess
from .estimators.glm import GLMSL as GLMSL, EmpiricalMeanSL as EmpiricalMeanSL, StepwiseSL as StepwiseSL
from .estimators.super_learner import SuperLearner as SuperLearner
from .explore.calibration.matching import history_match as history_match, implausibility as implausibility
from .explore.calibration.observed import Observed as Observed
from .explore.calibration.posterior import Posterior as Posterior, calibrate as calibrate
from .explore.calibration.self_check import check_calibration as check_calibration
from .explore.effects import ale as ale, pdp_ice as pdp_ice
from .explore.fans import fan as fan
from .explore.maps import effect_map as effect_map
from .explore.predictions import predict_settings as predict_settings
from .explore.risk.differences import scenario_differences as scenario_differences
from .explore.risk.outlook import chance as chance
from .explore.risk.spread import spread as spread
from .explore.search.design import first_design as first_design
from .explore.search.learning import learning_curve as learning_curve
from .explore.search.new_runs import check_runs as check_runs
from .explore.search.next_runs import propose_runs as propose_runs
from .explore.search.optimum import optimise as optimise, trade_off as trade_off
from .explore.sensitivity.screening import (
    morris as morris,
    pawn as pawn,
    permutation_importance as permutation_importance,
)
from .explore.sensitivity.sobol import interactions as interactions, sobol as sobol, sobol_along as sobol_along
from .explore.what_if import compare_scenarios as compare_scenarios, nearest_runs as nearest_runs, what_if as what_if
from .report.live.page import export as export
from .tables import read_table as read_table

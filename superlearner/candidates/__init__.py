"""The library of candidates, and how each is fitted."""

from superlearner.candidates.choice import Choice, expected_seconds, features_used, subsample_rows, unavailable
from superlearner.candidates.fitting import fit_candidate, one_thread, scaled_task
from superlearner.candidates.library import LIBRARY
from superlearner.candidates.losses import LOG_LOSS, SQUARED_ERROR, LogLoss, Loss
from superlearner.candidates.presets import PRESETS, Preset, for_failures, for_states, preset
from superlearner.candidates.records import Hyperparameter, Shape

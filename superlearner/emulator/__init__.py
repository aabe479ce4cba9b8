"""An emulator: outputs by name, input ranges, intervals, and the .emulator file."""

from superlearner.emulator.chance.distribution import Distribution
from superlearner.emulator.chance.endings import chance_of_yes
from superlearner.emulator.chance.joint import error_fields
from superlearner.emulator.chance.runs import NewRuns, layers_of, sources_of
from superlearner.emulator.dataset import describe_input, first_kind, log_scales, prepare
from superlearner.emulator.emulator import Covers, Emulator, column_title, load
from superlearner.emulator.file import (
    STUDIES,
    frame_from_array,
    frame_to_array,
    frame_to_parquet,
    is_emulator,
    to_archive,
)
from superlearner.emulator.findings import Finding, pack_findings, unpack_findings
from superlearner.emulator.neighbourhood import IDLE_SHARE, emphasis_of, place
from superlearner.emulator.outputs import kind_of
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.labels import Labels
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.outputs.yes_no import YesNo
from superlearner.emulator.recipe import ENSEMBLE, MAX_FOLDS, MAX_SEED, Recipe
from superlearner.emulator.refits import members_of, refitted
from superlearner.emulator.rows import OutputRows
from superlearner.emulator.scoring import SecondTable, count_repeats
from superlearner.emulator.space import Input, Ranges, Space
from superlearner.emulator.trained import TrainedOutput
from superlearner.emulator.training import train_by, with_evident_axis
from superlearner.emulator.usable import (
    MIN_ROWS,
    failures,
    has_value,
    observed_in,
    runs_of,
    usable_rows,
    without_failures,
)
from superlearner.emulator.verdicts import CHECK_NAMES, LEAST_R2, Grade, ensemble_scores, verdict
from superlearner.emulator.will_run import WILL_RUN, is_risky_choice, may_fail

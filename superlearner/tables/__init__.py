"""Read files into a Table, and say what its columns and rows are."""

from superlearner.tables.combine import append_runs
from superlearner.tables.curves.axis import UNNAMED, Axis, RunCurves, gist
from superlearner.tables.curves.long import evident_axis
from superlearner.tables.curves.runs import Runs, as_runs
from superlearner.tables.curves.summaries import SUMMARIES, Summary
from superlearner.tables.describe import describe_table
from superlearner.tables.export import to_csv
from superlearner.tables.failures import Failure, failed_runs, find_failures
from superlearner.tables.formats.workbook import sheet_names
from superlearner.tables.layout.melted import find_melted
from superlearner.tables.names import names_runs, names_time, words_of
from superlearner.tables.reader import READING_OPTIONS, read_table
from superlearner.tables.roles.proposal import MOST_OUTPUT_LABELS, ROLES, RolesError, default_inputs, propose_roles
from superlearner.tables.rows import as_numbers, require_columns, rows_within, setting_ids, smoothness
from superlearner.tables.runs import constant_within, one_at_a_time, run_columns, without_copies
from superlearner.tables.table import AmbiguityError, Table, Upload
from superlearner.tables.values.columns import column_kind, tidy_frame
from superlearner.tables.values.labels import match_levels
from superlearner.tables.values.numerals import typed_number, typed_numbers

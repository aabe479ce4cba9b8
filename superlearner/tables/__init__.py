"""File -> Table; column kinds and roles; replicates."""

from superlearner.tables.columns import column_kind, tidy_frame
from superlearner.tables.export import to_csv
from superlearner.tables.reader import read_table
from superlearner.tables.roles import default_inputs, propose_roles
from superlearner.tables.rows import setting_ids
from superlearner.tables.table import AmbiguityError, Table, Upload

__all__ = [
    "AmbiguityError",
    "Table",
    "Upload",
    "column_kind",
    "default_inputs",
    "propose_roles",
    "read_table",
    "setting_ids",
    "tidy_frame",
    "to_csv",
]

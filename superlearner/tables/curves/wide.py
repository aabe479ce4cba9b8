"""Curves with a column for each point: cases_0, cases_1 and so on, or numbers or dates as names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from superlearner.errors import InputError
from superlearner.tables.curves.axis import FEWEST_POINTS, UNNAMED, Axis, RunCurves, require_size
from superlearner.tables.curves.names import NAMELESS, curves_in
from superlearner.tables.failures import failed_runs
from superlearner.tables.roles.spread import even_columns
from superlearner.tables.rows import require_columns
from superlearner.wording import quoted

FEWEST_UNASKED, MANY_POINTS = 5, 20
_OF_INPUTS = re.compile(r"x|i|in|input|p|par|param|parameter|theta|var|factor|feature", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Family:
    """Columns that differ only in the place along an axis that their names give."""

    columns: list[str]
    axis: Axis  # in the order of the columns, which is rising

    def curves(self, name: str, frame: pd.DataFrame, axis_name: str | None) -> RunCurves:
        require_size(name, len(frame), len(self.columns))
        points = frame[self.columns]
        if words := [column for column, kind in points.dtypes.items() if not is_numeric_dtype(kind)]:
            raise InputError(f"{quoted(words[0])} is part of the curve {quoted(name)}, but does not hold numbers.")
        # A setting that had a column of the axis's name would be read as asking for the curve at that place.
        own = f"{self.axis.name} axis" if self.axis.name in frame else self.axis.name
        axis = replace(self.axis, name=axis_name or own)
        return RunCurves(axis, np.ascontiguousarray(points.to_numpy(dtype=float, na_value=np.nan)))


def find_families(columns: Iterable[str]) -> dict[str, Family]:
    """By the name that their columns share, which is NAMELESS if there is none."""
    return {name: Family(*found) for name, found in curves_in(columns).items()}


def family_called(name: str, families: dict[str, Family]) -> str | None:
    """The stem that a curve's name stands for: 'cases' may be that of cases_day_1, or of columns that have no stem."""
    longer = [stem for stem in families if re.fullmatch(rf"{re.escape(name)}([\W_]+[^\W_]{{1,5}})?( [(\[].*)?", stem)]
    stems = [name, *(longer if len(longer) == 1 else []), NAMELESS]
    return next((stem for stem in stems if stem in families), None)


def family_between(frame: pd.DataFrame, name: str, ends: Sequence[str]) -> Family:
    """The columns from one to another, as the user grouped them. Where their names give no axis, they are counted."""
    require_columns(frame, ends)
    first, last = sorted(map(frame.columns.get_loc, ends))
    columns = list(frame.columns[first : last + 1])
    if len(columns) < FEWEST_POINTS:
        raise InputError(f"The curve {quoted(name)} has {len(columns)} columns, and needs at least {FEWEST_POINTS}.")
    whole = [family for family in find_families(columns).values() if len(family.columns) == len(columns)]
    return whole[0] if whole else Family(columns, Axis(UNNAMED, np.arange(1.0, len(columns) + 1)))


def looks_like_a_curve(stem: str, family: Family, frame: pd.DataFrame) -> bool:
    """Numbered inputs are independent, and numbered results differ in size. A curve's neighbouring points are alike."""
    if len(family.columns) < FEWEST_UNASKED or list(frame.columns[:-1]) == family.columns:  # inputs, and one result
        return False
    starts = np.unique(np.linspace(0, len(family.columns) - 2, 30).astype(int))
    here, beside = (frame[[family.columns[start + step] for start in starts]].iloc[:2000] for step in (0, 1))
    if not all(map(is_numeric_dtype, [*here.dtypes, *beside.dtypes])):
        return False
    here, beside = _tamed(here), _tamed(beside).set_axis(here.columns, axis=1)
    varying = here.columns[(here.std() > 0) & (beside.std() > 0)]
    if varying.empty:
        return False
    here, beside = here[varying], beside[varying]
    with np.errstate(all="ignore"):
        together, alike = here.corrwith(beside).median(), np.log(here.std() / beside.std()).abs().median() < 1
    if together > 0.5 and alike:
        return True
    # Noise can drown that out. Many such columns after the settings are still no design.
    may_be_inputs = _OF_INPUTS.fullmatch(stem) or frame.columns.get_loc(family.columns[0]) == 0
    return len(family.columns) >= MANY_POINTS and not may_be_inputs and len(even_columns(here)) < len(varying) / 4


def _tamed(points: pd.DataFrame) -> pd.DataFrame:
    """Without the codes, such as -999, that would swamp how alike the points are."""
    points = points.astype(float)
    code = failed_runs(pd.DataFrame({"points": points.to_numpy().ravel()}), ["points"])
    return points.mask(points == code.value) if code else points

"""The inputs of an emulator, their ranges, and the coding of settings as numbers.

A *coded* matrix has a float column per input: the value itself, or for labels and true/false the level's index.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from superlearner.errors import InputError
from superlearner.tables import match_levels, tidy_frame
from superlearner.tables.values.spellings import GAPS

# By input name: a (low, high) pair, a list of allowed levels, or one value that fixes the input.
Ranges = Mapping[str, Any]
FEW_LEVELS = 12


def spans_decades(values: np.ndarray) -> bool:
    """Whether runs crowd into the bottom of a wide positive range, which is what calls for a log scale."""
    values = values[np.isfinite(values)]
    return bool(0 < 100 * values.min() <= values.max() and np.mean(values < values.max() / 10) > 0.45)


def _roundest(end: float, room: float) -> float:
    """The number with the fewest digits from `end` to `end + room`."""
    top, outwards = math.ceil(math.log10(abs(end) + abs(room))), math.ceil if room > 0 else math.floor
    steps = (factor * 10.0**power for power in range(top, top - 17, -1) for factor in (1, 0.5))
    rounded = (float(f"{outwards(round(end / step, 9)) * step:.15g}") for step in steps)
    return next((each for each in rounded if 0 <= (each - end) / room <= 1), end)


@dataclass(frozen=True)
class Input:
    name: str
    kind: str  # "number", "whole", "flag" or "category"
    low: float
    high: float
    levels: tuple[Any, ...] = ()  # the value behind each code of a flag or category
    allowed: tuple[int, ...] = ()  # the codes that the current ranges leave
    run_at: tuple[float, ...] = ()  # the values of a number that was run at only a few
    log: bool = False  # its scale wherever it is drawn, swept, sampled or measured along

    @classmethod
    def from_values(cls, name: str, values: pd.Series, kind: str) -> Input:
        present = values.dropna()
        if kind in ("flag", "category"):
            return cls.of_levels(name, (False, True) if kind == "flag" else sorted(set(map(str, present.unique()))))
        numbers = present.to_numpy(dtype=float)
        distinct = pd.unique(numbers[np.isfinite(numbers)])
        run_at = tuple(np.sort(distinct).tolist()) if len(distinct) <= FEW_LEVELS else ()
        return cls(name, kind, float(distinct.min()), float(distinct.max()), run_at=run_at, log=spans_decades(numbers))

    @classmethod
    def of_levels(cls, name: str, levels: Sequence[Any]) -> Input:
        kind = "flag" if all(isinstance(level, bool) for level in levels) else "category"
        return cls(name, kind, 0, len(levels) - 1, tuple(levels), tuple(range(len(levels))))

    @property
    def fixed(self) -> bool:
        return self.low == self.high

    def skips_values(self, count: int) -> bool:
        """Whether it can be set between the `count` values that it was run at."""
        return self.kind == "number" or (self.kind == "whole" and count <= 0.9 * (self.high - self.low + 1))

    def code(self, value: Any) -> float:
        if np.isnan(code := float(self.encode(pd.Series([value]))[0])):
            raise InputError(f"'{self.name}' is '{value}'. It needs a finite value.")
        return code

    def value(self, code: float) -> Any:
        """The plain Python value behind one code."""
        if self.levels:
            return self.levels[int(code)]
        return int(code) if self.kind == "whole" and float(code).is_integer() else float(code)

    def encode(self, values: pd.Series, strict: bool = True) -> np.ndarray:
        """Codes for a column, with NaN for its gaps and, unless `strict`, for values that it cannot take."""
        if self.levels:
            coded = match_levels(values, self.levels)
            expected = "one of " + ", ".join(map(str, self.levels[:FEW_LEVELS]))
        else:
            coded = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
            expected = "a number"
        unknown = np.flatnonzero(np.isnan(coded) & values.notna().to_numpy())
        if len(unknown) and not self.levels:  # such as '60%', which training read as a number
            tidied = tidy_frame(values.to_frame("value")).frame["value"]
            if pd.api.types.is_numeric_dtype(tidied):
                coded = tidied.to_numpy(dtype=float, na_value=np.nan)
        for row in unknown[np.isnan(coded[unknown])]:
            if strict and str(values.iloc[row]).strip() not in GAPS:
                where = f" in row {row + 1}" if len(values) > 1 else ""
                raise InputError(f"'{self.name}' is '{values.iloc[row]}'{where}. It must be {expected}.")
        return np.where(np.isinf(coded), np.nan, coded)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        if self.levels:
            return np.array(self.levels, dtype=bool if self.kind == "flag" else object)[codes.astype(int)]
        whole = self.kind == "whole" and np.all(np.abs(codes) < 2**53) and np.all(codes == np.round(codes))
        return codes.astype(np.int64) if whole else codes

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        """Spread numbers from 0 to 1 evenly over the allowed values."""
        if self.levels:
            count = len(self.allowed)
            return np.array(self.allowed, dtype=float)[np.minimum(unit * count, count - 1).astype(int)]
        high = self.high + 1 if self.kind == "whole" else self.high
        spread = self.low * (high / self.low) ** unit if self.log else self.low + unit * (high - self.low)
        return np.clip(np.floor(spread) if self.kind == "whole" else spread, self.low, self.high)

    def to_unit(self, codes: np.ndarray) -> np.ndarray:
        """Undoes `from_unit`. A value outside the range moves to the nearest one inside."""
        if self.levels:
            return ((np.searchsorted(self.allowed, codes) + 0.5) / len(self.allowed)).clip(0, 1)
        if self.kind == "whole":
            return replace(self, high=self.high + 1).position(codes + 0.5).clip(0, 1)
        return self.position(codes).clip(0, 1)

    def position(self, codes: Any) -> np.ndarray:
        """How far along its scale each code lies: 0 at the low end of the range, and 1 at the high end."""
        if not self.log:
            return np.subtract(codes, self.low) / (self.high - self.low or 1)
        ratio = self.high / self.low
        return np.log(np.maximum(codes / np.float64(self.low), 1 / ratio)) / np.log(ratio)  # zero is a range below

    def on_scale(self, log: bool) -> Input:
        if log and (self.levels or self.low <= 0):
            raise InputError(f"'{self.name}' needs a range above zero for log spacing.")
        return replace(self, log=log and not self.fixed)

    def spanning(self, low: float, high: float) -> Input:
        return replace(self, low=low, high=high, log=self.log and 0 < low < high)

    def rounded(self) -> Input:
        """With each end moved out to the round number that the runs were probably drawn up to: 0.5 for 0.501."""
        if self.kind != "number" or self.run_at or self.fixed:
            return self
        low_room, high_room = (end * 0.15 if self.log else (self.high - self.low) / 25 for end in (self.low, self.high))
        return replace(self, low=_roundest(self.low, -low_room), high=_roundest(self.high, high_room))

    def is_passed_by(self, other: Input) -> bool:
        """Whether another range reaches past this one, which is that of the runs."""
        return not self.rounded().contains(np.array([other.low, other.high])).all()

    def overlap(self, other: Input) -> tuple[float, float]:
        """Its ends are the wrong way round if the two ranges do not meet."""
        return max(self.low, other.low), min(self.high, other.high)

    def contains(self, codes: np.ndarray) -> np.ndarray:
        return np.isin(codes, self.allowed) if self.levels else (codes >= self.low) & (codes <= self.high)

    def restrict(self, wanted: Any) -> Input:
        values = list(wanted) if isinstance(wanted, list | tuple | set | np.ndarray) else [wanted]
        if self.levels:
            allowed = tuple(sorted({int(self.code(value)) for value in values}))
            if not allowed:
                raise InputError(f"The range of '{self.name}' allows no level. Choose at least one.")
            return replace(self, allowed=allowed, low=allowed[0], high=allowed[-1])
        if len(values) not in (1, 2):
            raise InputError(f"The range of '{self.name}' must be a (low, high) pair or one value.")
        low = self.low if values[0] is None else self.code(values[0])
        high = self.high if values[-1] is None else self.code(values[-1])
        if not low <= high:
            raise InputError(f"The range of '{self.name}' runs from {low:g} to {high:g}. Give the lower end first.")
        if self.kind == "whole":
            low, high = float(math.ceil(low)), float(math.floor(high))
            if low > high:
                raise InputError(f"'{self.name}' is a whole number, but its range holds none. Widen the range.")
        return self.spanning(low, high)


@dataclass(frozen=True)
class Space:
    inputs: tuple[Input, ...]

    def __iter__(self) -> Iterator[Input]:
        return iter(self.inputs)

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, name: str) -> Input:
        return self.inputs[self.index(name)]

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.inputs]

    def index(self, name: str) -> int:
        if name not in self.names:
            raise InputError(f"'{name}' is not an input. The inputs are: {', '.join(map(str, self.names))}.")
        return self.names.index(name)

    def restrict(self, ranges: Ranges | None = None, log: Iterable[str] | None = None) -> Space:
        """The space within `ranges`. If `log` is given, exactly the inputs that it names are on a log scale."""
        inputs = list(self.inputs)
        for name, wanted in (ranges or {}).items():
            inputs[self.index(name)] = self[name].restrict(wanted)
        if log is not None:
            chosen = {self.index(str(name)) for name in ([log] if isinstance(log, str) else log)}
            inputs = [each.on_scale(column in chosen) for column, each in enumerate(inputs)]
        return Space(tuple(inputs))

    def stored_ranges(self, ranges: Ranges) -> dict[str, Any]:
        """Checked, and with their pairs as tuples again, which JSON makes lists."""
        self.restrict(ranges)
        pairs = {name: tuple(ends) for name, ends in ranges.items() if isinstance(ends, list) and not self[name].levels}
        return {**ranges, **pairs}

    def encode(self, frame: pd.DataFrame, strict: bool = True) -> np.ndarray:
        missing = [f"'{name}'" for name in self.names if name not in frame.columns]
        if missing:
            raise InputError(f"The table has no column {', '.join(missing)}. The emulator needs every input by name.")
        repeated = [name for name in frame.columns[frame.columns.duplicated()] if name in self.names]
        if repeated:
            raise InputError(f"The table has two columns called '{repeated[0]}'. Remove or rename one.")
        return np.column_stack([each.encode(frame[each.name], strict) for each in self])

    def decode(self, coded: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({each.name: each.decode(coded[:, j]) for j, each in enumerate(self)})

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        return np.column_stack([each.from_unit(unit[:, j]) for j, each in enumerate(self)])

    def to_unit(self, coded: np.ndarray) -> np.ndarray:
        return np.column_stack([each.to_unit(coded[:, j]) for j, each in enumerate(self)])

    def widths(self) -> list[int]:
        """Feature columns per input: one, or one a level for three or more labels."""
        return [len(each.levels) if len(each.levels) > 2 else 1 for each in self]

    def features(self, coded: np.ndarray) -> np.ndarray:
        """The matrix that candidates see."""
        widths = self.widths()
        if max(widths) == 1:
            return coded
        return np.hstack(
            [coded[:, [j]] == np.arange(width) if width > 1 else coded[:, [j]] for j, width in enumerate(widths)],
            dtype=float,
        )

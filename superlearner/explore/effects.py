"""What one input does: partial dependence (PDP), its individual traces (ICE) and accumulated local effects (ALE)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from superlearner.checks import require_whole
from superlearner.emulator import Emulator, Input, Space, TrainedOutput
from superlearner.explore.doubt import FAILING_TRACES, error_band, failing_along
from superlearner.explore.sampling import (
    MAX_POINTS,
    MAX_TRACES,
    Others,
    background,
    grid_of,
    pick,
    require_room,
    runs_in_ranges,
    through_the_runs,
)
from superlearner.explore.subject import AnyRanges, Explored, Rows, Subject, subject_of

RUG_MARKS = 200


@dataclass(frozen=True)
class Effect:
    """The average effect of one input on one output."""

    input: Input
    output: str
    grid: np.ndarray  # coded
    mean: np.ndarray
    rug: np.ndarray  # the input's codes in a sample of the runs that the ranges leave
    covered: Input  # the range that was run

    def within_runs(self) -> Self:
        """Without the part that lies beyond the runs, unless that is all of it."""
        kept = self.covered.contains(self.grid)
        return replace(self, grid=self.grid[kept], mean=self.mean[kept]) if kept.any() else self

    @property
    def x(self) -> np.ndarray:
        return self.input.decode(self.grid)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"input": self.input.name, "value": self.x, "ale": self.mean, "output": self.output})


@dataclass(frozen=True)
class Curves(Effect):
    """An effect with the traces that it is the mean of."""

    ice: np.ndarray  # traces x points
    space: Space
    rows: np.ndarray  # each trace's coded setting
    members: dict[str, np.ndarray]  # the PDP of each candidate that carries weight, if asked for
    on_runs: np.ndarray  # which traces have all the other inputs within the ranges that were run
    error: np.ndarray | None  # an emulator's bounds on the mean: a row of lower ones and a row of upper ones
    failing: np.ndarray  # at each point, the share of the traces on which a run is likely to fail
    log: bool  # whether the output is drawn on a log scale
    is_centred: bool = False

    def within_runs(self) -> Self:
        points, traces = (kept if kept.any() else ~kept for kept in (self.covered.contains(self.grid), self.on_runs))
        ice = self.ice[traces][:, points]
        inner = replace(self, grid=self.grid[points], mean=ice.mean(axis=0), ice=ice, rows=self.rows[traces])
        return replace(inner, members={}, error=None, failing=self.failing[points])

    @property
    def pdp(self) -> np.ndarray:
        return self.mean

    @property
    def settings(self) -> pd.DataFrame:
        """The other inputs' values on each trace."""
        return self.space.decode(self.rows).drop(columns=self.input.name)

    def setting(self, trace: int, point: int) -> dict[str, Any]:
        """Every input's value at one point of one trace."""
        values = {each.name: each.value(code) for each, code in zip(self.space, self.rows[trace], strict=True)}
        return values | {self.input.name: self.input.value(self.grid[point])}

    def centred(self) -> Curves:
        """Every curve as the change from its first point, which makes interactions show as a fan."""
        members = {label: curve - curve[0] for label, curve in self.members.items()}
        mean, ice = self.mean - self.mean[0], self.ice - self.ice[:, :1]
        error = None if self.error is None else self.error - self.mean[0]
        return replace(self, mean=mean, ice=ice, members=members, error=error, log=False, is_centred=True)

    def percentiles(self, percents: Sequence[float]) -> np.ndarray:
        return np.percentile(self.ice, percents, axis=0)

    def to_frame(self) -> pd.DataFrame:
        """A row for each grid point: the PDP, the traces' percentiles, its bounds, the candidates' PDPs, the traces."""
        percents = (5, 25, 75, 95)
        columns = {"input": self.input.name, "value": self.x, "pdp": self.pdp, "output": self.output}
        columns |= {f"percentile_{each}": row for each, row in zip(percents, self.percentiles(percents), strict=True)}
        columns |= {} if self.error is None else {"pdp_lower": self.error[0], "pdp_upper": self.error[1]}
        columns |= {f"pdp of {label}": curve for label, curve in self.members.items()}
        traces = pd.DataFrame(self.ice.T, columns=[f"trace_{trace + 1}" for trace in range(len(self.ice))])
        return pd.concat([pd.DataFrame(columns), traces], axis=1)


def pdp_ice(
    model: Explored,
    input: str | int,
    output: Hashable | None = None,
    traces: int = 500,
    points: int = 50,
    *,
    ranges: AnyRanges | None = None,
    data: Rows | None = None,
    others: Others | None = None,
    step: float | None = None,
    grid: Sequence[Any] | None = None,
    log: bool | None = None,
    centred: bool = False,
    candidates: bool = False,
    seed: int = 0,
) -> Curves:
    """Sweep `input` across its range, once for each of `traces` settings of the other inputs.

    `model` is an emulator, or any fitted model or function together with `ranges` or `data`. The other inputs are
    drawn evenly from their ranges (`others="even"`) or taken from the rows that the ranges leave (`"rows"`, the
    default with `data` and where an emulator's inputs depend on each other). The sweep visits `points` values, or
    one every `step`, or those listed in `grid` that lie within the range. `log` overrules the input's own scale.
    """
    subject = subject_of(model, output, ranges, data)
    subject.warn_if_dependent()
    column = subject.space.index(str(input))
    swept = subject.space.inputs[column]
    swept = swept if log is None else swept.on_scale(log)
    codes = grid_of(swept, points, step, grid)
    if step is None and grid is None:
        codes = through_the_runs(codes, swept, subject.whole_space.inputs[column])
    require_room(traces, max(len(codes), len(subject.space)))
    rows = background(subject, traces, others, seed)
    ice = subject.model.sweep(rows, column, codes)
    chosen = subject.members if candidates else {}
    members = {label: member.sweep(rows, column, codes).mean(axis=0) for label, member in chosen.items()}
    rug = _rug(subject, column, seed)
    covered = [each.rounded() for each in subject.whole_space]
    on_runs = np.all([each.contains(rows[:, j]) | (j == column) for j, each in enumerate(covered)], axis=0)
    effect = Effect(swept, subject.output, codes, ice.mean(axis=0), rug, covered[column])
    error = None
    if isinstance(model, Emulator) and isinstance(subject.model, TrainedOutput):
        error = error_band(model, subject.model, column, codes, effect.mean)
    failing = failing_along(model, rows[:FAILING_TRACES], column, codes).mean(axis=0)
    traced: dict[str, Any] = {"ice": ice, "space": subject.space, "rows": rows, "members": members, "on_runs": on_runs}
    curves = Curves(**vars(effect), **traced, error=error, failing=failing, log=subject.log)
    return curves.centred() if centred else curves


def ale(
    model: Explored,
    input: str | int,
    output: Hashable | None = None,
    bins: int = 20,
    *,
    ranges: AnyRanges | None = None,
    data: Rows | None = None,
    rows: int = 2000,
    seed: int = 0,
) -> Effect:
    """Accumulated local effects of `input`, with an average of zero over the runs.

    Each run is moved only across its own quantile bin, so the model is never asked about a combination far from
    those that were run, as it is by a PDP when inputs are correlated. Labels are stepped through in their listed order.
    """
    require_whole("bins", bins, 1, MAX_POINTS)
    require_whole("rows", rows, 1, MAX_TRACES)
    subject = subject_of(model, output, ranges, data)
    column = subject.space.index(str(input))
    swept = subject.space.inputs[column]
    runs = runs_in_ranges(subject, rows, seed)
    runs = runs[~np.isnan(runs[:, column])]
    values = runs[:, column]
    edges = np.unique(values)
    if len(edges) > bins + 1 and not swept.levels:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, bins + 1), method="inverted_cdf"))
    effect = np.concatenate([[0], np.cumsum(_local_steps(subject, runs, column, edges))])
    effect -= np.interp(values, edges, effect).mean()
    return Effect(swept, subject.output, edges, effect, _rug(subject, column, seed), swept)


def _local_steps(subject: Subject, runs: np.ndarray, column: int, edges: np.ndarray) -> np.ndarray:
    """The mean change across each bin. A run on an edge belongs to both of the bins that meet there."""
    if len(edges) == 1:
        return np.empty(0)
    run, bin_ = np.nonzero((runs[:, [column]] >= edges[:-1]) & (runs[:, [column]] <= edges[1:]))
    ends = np.stack([runs[run], runs[run]])
    ends[:, :, column] = edges[bin_], edges[bin_ + 1]
    start, end = subject.model.predict(ends.reshape(-1, runs.shape[1])).reshape(2, -1)
    return np.bincount(bin_, end - start) / np.bincount(bin_)


def _rug(subject: Subject, column: int, seed: int) -> np.ndarray:
    return np.unique(subject.runs[pick(subject.inside(subject.runs), RUG_MARKS, seed), column])

"""Many lines over the same x, perhaps coloured by an input."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from superlearner.charts.axes import Titles, shortened, translucent, value_text
from superlearner.charts.style import PALETTE
from superlearner.emulator import Input

# Viridis without its ends, which vanish on a dark or a light page.
LOW_TO_HIGH = ["#6a3d9a", "#4a5fb0", "#2f86a6", "#21a585", "#5ec962", "#b5cf2b", "#f0b400"]
Trace = dict[str, Any]


@dataclass(frozen=True)
class Lines:
    x: np.ndarray
    y: np.ndarray  # a row for each line
    ink: float = 3.6  # the opacity, times the root of their number

    @property
    def opacity(self) -> float:
        return float(np.clip(self.ink / np.sqrt(len(self.y)), 0.03, 0.85))

    def plain(self) -> list[Trace]:
        return [self._bundle(np.arange(len(self.y)), translucent(PALETTE[0], self.opacity))]

    def coloured(self, by: Input, codes: np.ndarray, title: Titles, keyed: bool = True) -> list[Trace]:
        opacity = min(2 * self.opacity, 0.9)
        if by.levels or by.fixed:
            traces = []
            for code, colour in zip(np.unique(codes), cycle([PALETTE[0], *PALETTE[2:]])):
                name = f"{shortened(title(by.name), 20)}: {shortened(value_text(by, code), 20)}"
                key = {"x": [None], "y": [None], "mode": "lines", "line": {"color": colour, "width": 3}, "name": name}
                bundle = self._bundle(np.flatnonzero(codes == code), translucent(colour, opacity))
                traces += [bundle | {"legendgroup": str(code)}, key | {"legendgroup": str(code)}]
            return traces
        shade = shades(by, codes)
        traces = [
            self._bundle(np.flatnonzero(shade == each), translucent(LOW_TO_HIGH[each], opacity))
            for each in np.unique(shade)
        ]
        bar = {"title": {"text": shortened(title(by.name), 45), "side": "right"}, "thickness": 10, "outlinewidth": 0}
        bar |= {"tickvals": [0, 1], "ticktext": [value_text(by, by.low), value_text(by, by.high)]}
        scale = {"colorscale": LOW_TO_HIGH, "cmin": 0, "cmax": 1, "color": [0], "colorbar": bar}
        unseen = {"x": [None], "y": [None], "mode": "markers", "marker": scale, "showlegend": False}
        return [*traces, unseen] if keyed else traces

    def _bundle(self, rows: np.ndarray, colour: str) -> Trace:
        """Many lines as one trace with gaps. The dashboard recognises it by `meta`, and paints it on a canvas."""
        x = np.tile(np.append(self.x, np.nan), len(rows))
        y = np.column_stack([self.y[rows], np.full(len(rows), np.nan)]).ravel()
        line = {"color": colour, "width": 1 if len(self.y) > 100 else 1.5}
        quiet = {"hoverinfo": "skip", "showlegend": False}
        return {"x": x, "y": y, "mode": "lines", "line": line, "meta": {"bundle": rows.tolist()}} | quiet


def shades(by: Input, codes: np.ndarray) -> np.ndarray:
    """Positions in LOW_TO_HIGH."""
    return np.rint(by.position(codes).clip(0, 1) * (len(LOW_TO_HIGH) - 1)).astype(int)


def line(x: np.ndarray, y: np.ndarray, name: str, colour: str, width: float = 2.5, **style: Any) -> Trace:
    """`name` must be safe for Plotly."""
    look = {
        "line": {"color": colour, "width": width} | style,
        "hovertemplate": "%{y:.4g}<extra>%{fullData.name}</extra>",
    }
    return {"x": x, "y": y, "mode": "lines", "name": name} | look


def band(x: np.ndarray, lower: np.ndarray, upper: np.ndarray, name: str, colour: str) -> Trace:
    outline = {"x": np.r_[x, x[::-1]], "y": np.r_[lower, upper[::-1]], "mode": "none"}
    return outline | {"fill": "toself", "fillcolor": colour, "name": name, "hoverinfo": "skip"}

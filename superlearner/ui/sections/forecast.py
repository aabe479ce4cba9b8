"""The What if page's curves, over a slider for each input."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from superlearner.charts.axes import Span
from superlearner.charts.curves import forecast_figure, forecast_reading
from superlearner.emulator import Emulator
from superlearner.explore.what_if import complete_setting, forecast, slider_span, warnings_at
from superlearner.report.findings import Origin
from superlearner.ui import session
from superlearner.ui.live.component import Frame, slider
from superlearner.ui.sections.profiler import move_setting, moved_to
from superlearner.ui.widgets import input_errors, show_chart
from superlearner.wording import joined
from superlearner.workspace import remembered


@input_errors()
def show_forecast(emulator: Emulator, outputs: list[str], inputs: list[str], fit: bool, **options: Any) -> None:
    """`fit` scales each panel to its curves, and not to the runs."""
    ranges, pinned = options.pop("ranges"), [_pinned(emulator, name) for name in outputs]
    now, space = complete_setting(emulator, session.tab().view.setting, ranges), emulator.space.restrict(ranges)
    spans = [None if fit else _span(emulator, name) for name in outputs]
    codes = {name: space[name].code(now[name]) for name in inputs}
    sliders = [slider_span(emulator, space[name], code) for name, code in codes.items()]

    def frame_at(setting: dict[str, Any]) -> Frame:
        forecasts = [forecast(emulator, setting, name, **options) for name in outputs]
        warnings = warnings_at(emulator, setting, ranges)
        reading = " ".join(warnings) or forecast_reading(forecasts[0], emulator.title)
        return Frame(forecast_figure(forecasts, pinned, spans, emulator.title), reading, bool(warnings))

    frame = frame_at(now)
    origin = Origin(
        emulator,
        f"{joined(map(emulator.title, outputs))} at one setting",
        "forecast",
        {"output": outputs, "setting": now, **options},
        outputs=outputs,
        cautions=[frame.note] if frame.warns else [],
        shows_runs=emulator.neighbourhood.dependent,
    )
    show_chart(
        frame.figure,
        lambda: pd.concat([forecast(emulator, now, name, **options).to_frame() for name in outputs]),
        "forecast",
        frame.note,
        emulator.title(outputs[0]),
        origin=origin,
        warns=frame.warns,
        on_event=partial(move_setting, sliders, session.tab().project),
        follow=lambda moves: frame_at(now | moved_to(sliders, moves)),
        sliders=[slider(each, codes[each.name], emulator.title(each.name)) for each in sliders],
    )


def _pinned(emulator: Emulator, output: str) -> dict[str, np.ndarray]:
    def predict() -> dict[str, np.ndarray]:
        settings = {name: complete_setting(emulator, each) for name, each in emulator.scenarios.items()}
        return {name: forecast(emulator, setting, output).predicted for name, setting in settings.items()}

    return remembered(emulator, ("pinned", output, repr(emulator.scenarios)), predict)


def _span(emulator: Emulator, output: str) -> Span:
    """That of all but the most extreme runs, which would flatten the others."""

    def find() -> Span:
        observed = emulator.output(output).observed
        return np.quantile(np.nanmin(observed, axis=1), 0.15), np.quantile(np.nanmax(observed, axis=1), 0.85)

    return remembered(emulator, ("span", output), find)

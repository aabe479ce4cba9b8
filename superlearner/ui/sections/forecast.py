"""The What if page's curves, over a slider for each input."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from superlearner.charts.axes import Span
from superlearner.charts.curves import forecast_figure, forecast_reading
from superlearner.emulator import Emulator
from superlearner.explore.what_if import complete_setting, forecast, slider_span, warnings_at
from superlearner.ui import session
from superlearner.ui.live.component import slider
from superlearner.ui.sections.profiler import move_setting
from superlearner.ui.widgets import input_errors, show_chart
from superlearner.workspace import remembered


@st.fragment
def show_forecast(emulator: Emulator, outputs: list[str], inputs: list[str], fit: bool, **options: Any) -> None:
    """Only this reruns during a drag. `fit` scales each panel to its curves, and not to the runs."""
    with input_errors():
        view, ranges = session.tab().view, options.pop("ranges")
        setting = complete_setting(emulator, view.setting, ranges)
        forecasts = [forecast(emulator, setting, name, **options) for name in outputs]
        pinned = [_pinned(emulator, name) for name in outputs]
        figure = forecast_figure(
            forecasts, pinned, [None if fit else _span(emulator, name) for name in outputs], emulator.title
        )
        space, warnings = emulator.space.restrict(ranges), warnings_at(emulator, setting, ranges)
        codes = {name: space[name].code(setting[name]) for name in inputs}
        spans = [slider_span(emulator, space[name], code) for name, code in codes.items()]
        show_chart(
            figure,
            lambda: pd.concat([each.to_frame() for each in forecasts]),
            "forecast",
            " ".join(warnings) or forecast_reading(forecasts[0], emulator.title),
            emulator.title(outputs[0]),
            warns=bool(warnings),
            on_event=partial(move_setting, spans),
            sliders=[slider(each, codes[each.name], emulator.title(each.name)) for each in spans],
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

"""What if: what happens at these settings?"""

from itertools import count
from typing import Any

import pandas as pd
import streamlit as st

from superlearner.charts import risk
from superlearner.charts.what_if import COVERS, intervals_note, scenarios_figure, scenarios_reading, scenarios_table
from superlearner.explore.predictions import WARNING, predict_settings
from superlearner.explore.risk.differences import scenario_differences
from superlearner.explore.what_if import compare_scenarios, complete_setting, nearest_runs, warnings_at
from superlearner.report.findings import Origin
from superlearner.ui import session, upload
from superlearner.ui.sections.forecast import show_forecast
from superlearner.ui.sections.formulas import formula_menu
from superlearner.ui.sections.limits import axis_titles
from superlearner.ui.sections.profiler import show_profiler
from superlearner.ui.sections.ranges import SHOWN_FIRST, range_controls
from superlearner.ui.sections.summaries import summary_menu
from superlearner.ui.session import kept, kept_among, widget_key
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import (
    PREVIEW_COLUMNS,
    PREVIEW_ROWS,
    add_button,
    column_titles,
    download_csv,
    input_errors,
    page_header,
    require_emulator,
    show_chart,
)
from superlearner.workspace import SITE, remembered

FIRST_OUTPUTS, MOST_CURVES = 3, 4
DRAWS = 20_000


page_header("What if", "What happens at these settings?")
emulator = require_emulator()
tab = session.tab()
view = tab.view


def choose(label: str, names: list[str], first: int) -> list[str]:
    """One that has just been added, such as a curve's peak, joins those on show."""
    key, controls = f"shown-{label}", view.controls
    chosen = [name for name in controls.get(key, names[:first]) if name in names]
    added = [name for name in names if name not in [*controls.get(f"offered-{label}", names), *chosen]]
    if len(added) == 1:
        chosen = controls[key] = chosen + added
    controls[f"offered-{label}"] = names
    with st.popover(label):
        tie = kept(key, chosen, lambda picked: controls.update({key: picked}))
        st.multiselect(f"{label} shown", names, format_func=column_titles(emulator), width=420, **tie)
    return chosen or names[:first]


def pin() -> None:
    name = st.session_state[widget_key("scenario-name")].strip()
    if not view.pin(name, complete_setting(emulator, view.setting, view.ranges)):
        st.session_state[widget_key("name-taken")] = name
    tab.save()


def ask_about_name(name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"There is already a scenario called {markdown_safe(name)}, at another setting.")
        replace, both, cancel = (st.button(label) for label in ("Replace it", "Keep both", "Cancel"))
    if replace or both or cancel:
        del st.session_state[widget_key("name-taken")]
        spare = next(each for copy in count(2) if (each := f"{name} {copy}") not in view.scenarios)
        if not cancel:
            view.scenarios[name if replace else spare] = complete_setting(emulator, view.setting, view.ranges)
        tab.save()
        st.rerun()


def scenario_buttons() -> None:
    """Each loads its scenario into the sliders. Pills would send back a choice that a slider has since undone."""
    setting = complete_setting(emulator, view.setting, view.ranges)
    with st.container(horizontal=True, gap="xsmall", key="scenarios"):
        for name, pinned in view.scenarios.items():
            kind: Any = "primary" if pinned == setting else "secondary"
            st.button(markdown_safe(name), widget_key(f"load-{name}"), on_click=load, args=[name], type=kind)


def load(name: str) -> None:
    view.setting.update(view.scenarios.get(name, {}))
    tab.save()


def reset() -> None:
    view.setting.clear()
    tab.save()


def remove(name: str) -> None:
    view.scenarios.pop(name, None)
    tab.save()


def show_distributions(outputs: list[str]) -> None:
    st.subheader("One run at this setting", anchor=False)
    setting = complete_setting(emulator, view.setting, view.ranges)
    for position, (name, column) in enumerate(zip(outputs, st.columns(len(outputs)), strict=True), 1):
        runs = emulator.sample(setting, name, DRAWS)[0]
        figure = risk.histogram_figure(runs, risk.limit_span(emulator, name, runs, []))
        with column:
            st.markdown(f"**{markdown_safe(emulator.title(name))}**")
            numbers, reading = risk.quantiles_table(runs, name), risk.distribution_reading(runs)
            origin = Origin(
                emulator,
                f"One run of {emulator.title(name)} at one setting",
                "sample",
                {"setting": setting, "output": name, "draws": DRAWS},
                cautions=warnings_at(emulator, setting, view.ranges),
                shows_runs=emulator.neighbourhood.dependent,
            )
            chart = figure, numbers, f"distribution-{position}", reading, emulator.title(name)
            show_chart(*chart, origin=origin, for_export=axis_titles(emulator, name))


def scenario_warnings(comparison: pd.DataFrame) -> list[str]:
    return [f"{name}: {warning}" for name, warning in comparison[WARNING].items() if warning]


def show_differences(outputs: list[str], level: float, cautions: list[str]) -> None:
    names = list(view.scenarios)
    baseline = st.selectbox("Compared with", names, width=260, **kept_among("baseline", names))
    key = "differences", repr([view.scenarios, baseline, outputs, level])
    found = remembered(
        emulator, key, lambda: scenario_differences(emulator, None, baseline, outputs=outputs, level=level)
    )
    st.dataframe(table := risk.differences_table(found, emulator.title), hide_index=True)
    origin = Origin(
        emulator,
        f"How the scenarios differ from {baseline}",
        "scenario_differences",
        {"scenarios": view.scenarios, "baseline": baseline, "outputs": outputs, "level": level},
        outputs=outputs,
        cautions=cautions,
        lead=f"Each scenario's mean less that of {baseline}, with a {level:.0%} interval.",
        table=table,
        shows_runs=False,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        download_csv(found, "differences")
        add_button(origin, found, "differences")


@input_errors()
def show_scenarios(outputs: list[str], options: dict[str, Any]) -> None:
    st.subheader("Scenarios", anchor=False)
    comparison = compare_scenarios(emulator, view.scenarios, **options)
    table, cautions = scenarios_table(emulator, comparison), scenario_warnings(comparison)
    if outputs:
        reading = scenarios_reading(comparison, outputs[0], emulator.title)
        figure = scenarios_figure(comparison, outputs[:4], emulator.title, emulator.log_outputs)
        origin = Origin(
            emulator,
            "The scenarios side by side",
            "compare_scenarios",
            {"scenarios": view.scenarios, **options},
            outputs=outputs,
            cautions=cautions,
            table=table.reset_index(names="", allow_duplicates=True),
            shows_runs=False,
        )
        show_chart(figure, comparison.reset_index(), "scenarios", reading, origin=origin)
    st.dataframe(table, column_config={"_index": st.column_config.Column(width=240)})
    st.caption(intervals_note(options["level"], options["of"]))
    if outputs and len(view.scenarios) > 1:
        show_differences(outputs, options["level"], cautions)
    with st.container(horizontal=True):
        name = st.selectbox("Scenario", list(view.scenarios), label_visibility="collapsed", width=260)
        st.button("Remove", on_click=remove, args=[name], icon=":material/delete:", type="tertiary")


def show_table_of_settings(options: dict[str, Any]) -> None:
    st.subheader("Predict a table of settings", anchor=False)
    table = upload.second_table("A row for each setting, and a column for each input", "settings")
    if table is None:
        return
    predicted = predict_settings(emulator, table.frame, **options)
    doubtful = (predicted[WARNING] != "").sum()
    intervals = intervals_note(options["level"], options["of"])
    st.caption(f"{len(predicted):,} settings, {doubtful:,} of them with a warning. {intervals}")
    st.dataframe(predicted.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS], hide_index=True)
    download_csv(predicted, "predictions", "Download the predictions", type="primary")


with st.container(horizontal=True, vertical_alignment="center"):
    chosen = choose("Outputs", emulator.curves_and_numbers, FIRST_OUTPUTS + len(emulator.curve_outputs[:2]))
    curves = [name for name in chosen if name in emulator.curve_outputs][:MOST_CURVES]
    outputs = [name for name in chosen if name in emulator.numbers]
    inputs = choose("Inputs", emulator.by_importance(), SHOWN_FIRST)
    with st.popover("Ranges"):
        ranges = range_controls(emulator)
    with st.popover("Intervals"):
        level = st.select_slider("Level", [0.5, 0.8, 0.9, 0.95, 0.99], 0.9, "{:.0%}".format, **kept("level"))
        captions = ["Includes the simulator's own noise.", "Of many runs. Approximate; always used for a probability."]
        of = st.radio("Intervals cover", list(COVERS), format_func=COVERS.get, captions=captions, **kept("interval-of"))
        fit = st.toggle("Scale the rows to their curves, not to the runs", **kept("fit-curves"))
    summary_menu(emulator.curve_outputs)
    formula_menu(emulator)
    st.button("Reset", on_click=reset, icon=":material/restart_alt:", type="tertiary")
    if view.scenarios:
        scenario_buttons()
    else:
        st.space("stretch")
    with st.form(widget_key("pin"), clear_on_submit=True, border=False, width=250), st.container(horizontal=True):
        key = widget_key("scenario-name")
        st.text_input("Scenario name", placeholder="Name a scenario", label_visibility="collapsed", key=key)
        st.form_submit_button("Pin", on_click=pin, icon=":material/push_pin:")

with st.container() if (taken := st.session_state.get(widget_key("name-taken"))) else st.empty():
    if taken:
        ask_about_name(taken)

options: dict[str, Any] = {"ranges": ranges, "level": level, "of": of}
if curves:
    show_forecast(emulator, curves, inputs, fit, **options)
if outputs:
    show_profiler(emulator, outputs, inputs, fit, **options)
if hidden := len(emulator.inputs) - len(inputs):
    st.caption(f"{hidden} more inputs are held where they were last set, or at typical values. Add them under Inputs.")

if random := [name for name in outputs if emulator.output(name).distribution]:
    show_distributions(random[:FIRST_OUTPUTS])
if view.scenarios:
    show_scenarios(outputs, options)
if emulator.shows_runs:
    st.subheader("Nearest real runs", anchor=False)
    st.caption("The runs nearest to this setting. A distance of 1 is the width of one input's range.")
    nearest = nearest_runs(emulator, complete_setting(emulator, view.setting, ranges))
    st.dataframe(nearest, column_config={name: emulator.title(name) for name in nearest.columns})
if not SITE.view_only:
    with input_errors():
        show_table_of_settings(options)

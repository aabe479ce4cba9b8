"""The Search page's first tab: reach a goal."""

from typing import Any

import pandas as pd
import streamlit as st

from superlearner.charts.risk import chance_text
from superlearner.charts.search import front_figure, goal_reading, robustness_reading, settings_figure, settings_table
from superlearner.emulator import Emulator
from superlearner.explore.predictions import WARNING
from superlearner.explore.risk.limits import Requirements
from superlearner.explore.search.goal import HOLDS, MEETS, Aim, Goal
from superlearner.explore.search.optimum import plain_answer, reach
from superlearner.report.findings import Origin
from superlearner.ui.sections import search_controls as shared
from superlearner.ui.sections.formulas import formula_menu
from superlearner.ui.sections.search_controls import COLUMNS, number_box, output_span, search
from superlearner.ui.sections.summaries import summary_menu
from superlearner.ui.session import kept
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import (
    column_titles,
    input_errors,
    open_in_what_if,
    pick_column,
    pick_columns,
    segments,
    show_chart,
)
from superlearner.wording import joined, plural

DIRECTIONS = {"maximise": "Maximise", "minimise": "Minimise", "target": "Target"}
AS_IN_OPTIMISE = ["minimise", "maximise", "target"]  # the order of the aims, so that a script finds the same settings
WRAPPED_SETTINGS = 5


def show_goal(emulator: Emulator) -> None:
    controls, results = st.columns(COLUMNS, gap="medium")
    with controls, st.container(gap="xsmall"):
        aims = [_aim(emulator, "first", [])]
        if st.toggle("Trade off against a second aim", **kept("two-aims")):
            aims.append(_aim(emulator, "second", [aims[0].name]))
        require = _requirements(emulator)
        meaning = "The whole interval for the mean must meet the limits, and not just the prediction."
        cautious = st.toggle("Cautious", True, help=meaning, disabled=not require, **kept("cautious"))
        varying = _variation(emulator)
        summary_menu(emulator.curve_outputs)
        formula_menu(emulator)
        ranges = shared.where_to_search(emulator)
        with st.expander("More options"):
            meaning = "Prefer settings that are not far from the runs."
            usual = emulator.neighbourhood.dependent
            near_runs = st.toggle("Stay near the runs", usual, help=meaning, **kept("near-runs"))
            level = st.select_slider("Intervals", [0.8, 0.9, 0.95, 0.99], 0.9, "{:.0%}".format, **kept("goal-level"))
            seed = shared.seed_box()
    with results, input_errors():
        aims.sort(key=lambda aim: AS_IN_OPTIMISE.index(aim.direction))
        goal = Goal(tuple(aims), require, cautious and bool(require), level, near_runs, **varying)
        found = search("Searching…", reach, emulator, goal, ranges, seed=seed)
        plain = None
        if goal.is_robust and require:
            plain = search("Searching without variation…", plain_answer, emulator, goal, ranges, seed=seed)
        _show_settings(emulator, goal, found, plain, _as_arguments(goal) | {"ranges": ranges, "seed": seed})


def goal_keywords(emulator: Emulator) -> dict[str, Any]:
    """The same first aim, limits and variation, as `propose_runs` takes them."""
    aim = _aim(emulator, "first", [])
    if aim.direction == "target":
        return {"output": aim.name, "threshold": aim.target}
    return {aim.direction: aim.name, "require": _requirements(emulator), **_variation(emulator)}


def _variation(emulator: Emulator) -> dict[str, Any]:
    if not st.toggle("Allow for variation", **kept("robust")):
        return {}
    names = emulator.by_importance()
    meaning = "They vary as on the Risk page, or else anywhere in their ranges."
    free = pick_columns(emulator, "Beyond my control", names, "uncontrolled", placeholder="No inputs", help=meaning)
    space = emulator.space.restrict(emulator.ranges)
    whole = {each.name: [each.value(code) for code in each.allowed or (each.low, each.high)] for each in space}
    numbers = [name for name in names if not space[name].levels]
    tolerances = {}
    for name in pick_columns(emulator, "With a tolerance", numbers, "toleranced", placeholder="No inputs"):
        width, label = space[name].high - space[name].low, f"{markdown_safe(emulator.title(name))}, give or take"
        if space[name].log:  # a share of the whole width would swamp its small values
            width = (space[name].low * space[name].high) ** 0.5 / 2
        meaning = "One standard deviation, in the input's own units."
        tolerances[name] = number_box(label, f"tolerance-{name}", width / 50, width / 10, help=meaning)
    shares = [0.9, 0.95, 0.99, 0.999]
    reliability = st.select_slider("Limits must hold in", shares, 0.99, chance_text, **kept("reliability"))
    uncertain = {name: emulator.uncertain.get(name, whole[name]) for name in free}
    return {"tolerances": tolerances, "uncertain": uncertain, "reliability": reliability}


def _aim(emulator: Emulator, which: str, taken: list[str]) -> Aim:
    ordered = [name for name in emulator.by_importance() if emulator.space[name].kind != "category"]
    ordered.sort(key=lambda name: emulator.space[name].kind == "flag")
    names = [*ordered, *emulator.numbers] if taken else [*emulator.numbers, *ordered]
    start = next((position for position, name in enumerate(names) if name not in taken), 0)
    label, usual = f"Direction of the {which} aim", "minimise" if taken else "maximise"
    way = segments(label, list(DIRECTIONS), f"{which}-direction", usual, format_func=DIRECTIONS.get, width="stretch")
    name = pick_column(emulator, f"The {which} aim", names, f"{which}-aim", index=start, label_visibility="collapsed")
    if way != "target":
        return Aim(name, way)
    if name in emulator.numbers:
        middle, width = output_span(emulator, name)
    else:
        each = emulator.space[name]
        middle, width = (each.low + each.high) / 2, each.high - each.low
    return Aim(name, way, number_box("Target", f"{which}-target-{name}", middle, width))


def _requirements(emulator: Emulator) -> Requirements:
    limited = pick_columns(emulator, "Limits on", emulator.numbers, "limited", placeholder="No outputs")
    require = {}
    for name in limited:
        width = output_span(emulator, name)[1]
        if len(limited) > 1:
            st.caption(markdown_safe(emulator.title(name)))
        with st.container(horizontal=True, wrap=False):
            low = number_box("At least", f"least-{name}", None, width, placeholder="any")
            high = number_box("At most", f"most-{name}", None, width, placeholder="any")
        if low is not None or high is not None:
            require[name] = (low, high)
    return require


def _as_arguments(goal: Goal) -> dict[str, Any]:
    """Those of `optimise`."""
    named = {way: [aim.name for aim in goal.aims if aim.direction == way] for way in ("minimise", "maximise")}
    arguments = named | {"target": {aim.name: aim.target for aim in goal.aims if aim.direction == "target"}}
    return arguments | {name: value for name, value in vars(goal).items() if name != "aims"}


def _settings_table(
    emulator: Emulator, names: list[str], found: pd.DataFrame, plain: pd.DataFrame | None
) -> pd.DataFrame:
    table = settings_table(found, names, column_titles(emulator))
    if plain is None:
        return table
    beside = settings_table(plain, names, column_titles(emulator))
    table.insert(0, "Plain answer", beside.iloc[:, 0].to_numpy())
    holds = [chance_text(share) for share in [plain[HOLDS].iloc[0], *found[HOLDS]]]
    return pd.concat([pd.DataFrame([holds], ["Limits hold in"], table.columns), table])


def _show_settings(
    emulator: Emulator, goal: Goal, found: pd.DataFrame, plain: pd.DataFrame | None, arguments: dict[str, Any]
) -> None:
    outputs = [name for name in goal.names if name in emulator.numbers]
    reading = goal_reading(found, goal, emulator.title)
    if found[MEETS].any():
        st.markdown(f"**{markdown_safe(reading)}**")
    else:
        st.warning(markdown_safe(reading), icon=":material/block:")
    robustness = "" if plain is None else robustness_reading(plain, found, goal, emulator.title)
    if robustness:
        st.info(markdown_safe(robustness))
    shared.warn_if_poor(emulator, outputs)

    flags = []
    for warning, rows in found[found[WARNING] != ""].groupby(WARNING, sort=False):
        numbers = ", ".join(str(position + 1) for position in rows.index)
        flags.append(f"{plural(len(rows), 'Setting')} {numbers}: {warning}")
    order = dict.fromkeys([*goal.names, *emulator.by_importance(outputs), *emulator.numbers])
    table = _settings_table(emulator, list(order), found, plain)
    origin = Origin(
        emulator,
        f"The best settings for {joined(emulator.title(aim.name) for aim in goal.aims)}",
        "optimise",
        arguments,
        outputs=outputs,
        cautions=flags if found[MEETS].any() else [reading, *flags],
        lead=f"{reading} {robustness}".strip(),
        table=(table if len(found) <= WRAPPED_SETTINGS else table.T).reset_index(names="", allow_duplicates=True),
        shows_runs=False,
        found=[found] if plain is None else [found, plain],
    )

    bars = f"Outputs come with {goal.level:.0%} intervals for the mean."
    if emulator.knows_failures:
        bars += " Settings at which a run may fail were passed over, however good."
    if len(goal.aims) == 2 and len(found) > 1 and found[MEETS].any():
        log = [*emulator.log_outputs, *(each.name for each in emulator.space if each.log)]
        show_chart(front_figure(found, goal, emulator.title, log), found, "trade-off", bars, origin=origin)
    else:
        figure = settings_figure(found, goal, outputs[:3] or emulator.numbers[:1], emulator.title, emulator.log_outputs)
        show_chart(figure, found, "best settings", bars, origin=origin)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("Open in What if:", width="content")
        for position, setting in enumerate(found[emulator.inputs].to_dict("records")):
            label = f"Setting {position + 1}" if len(found) <= 5 else str(position + 1)
            if st.button(label, key=f"open-setting-{position}"):
                open_in_what_if(setting)
    for flag in flags:
        st.warning(markdown_safe(flag), icon=":material/flag:")
    if len(found) <= WRAPPED_SETTINGS:  # a plain table wraps its cells, where the grid would hide some columns
        st.table(table.map(markdown_safe).rename(index=markdown_safe), border="horizontal")
    else:  # left to itself the grid sizes a column by its typical cell, and cuts the intervals off
        wide = st.column_config.Column(width=max(80, int(20 + 6 * table.map(len).to_numpy().max())))
        st.dataframe(table, height="content", column_config=dict.fromkeys(table.columns, wide))

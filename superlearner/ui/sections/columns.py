"""The Data page's controls for what each column and row is used for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from superlearner.emulator import Curve, Emulator, Number, failures, first_kind, kind_of, log_scales, usable_rows
from superlearner.ensemble.fits import Limits
from superlearner.errors import InputError
from superlearner.tables import ROLES, column_kind
from superlearner.ui import session
from superlearner.ui.session import kept, kept_grid
from superlearner.ui.text import markdown_safe
from superlearner.wording import counted, joined
from superlearner.workspace import SITE, Project, remembered

KIND_NAMES = {"whole": "whole number", "flag": "true/false", "category": "labels", "text": "free text"}
MOST_LISTED_VALUES = 30


def role_picker(project: Project, role: str, label: str, advice: str) -> None:
    before = list(project.draft.columns(role))

    def change(chosen: list[str]) -> None:
        for column in set(chosen) ^ set(before):
            project.draft.set_role(column, role if column in chosen else "ignored", project.table)

    offered = [name for name in project.runs.frame if role == "output" or name not in project.runs.results]
    st.multiselect(label, offered, help=advice, wrap=True, **kept(f"{role}s", before, change))


def roles_editor(project: Project) -> None:
    draft, view, proposed = project.draft, project.view, project.draft.proposals(project.table)
    names = proposed["column"].tolist()
    roles = [draft.role_of(name) for name in names]
    shown = {
        "Column": names,
        "Kind": proposed["kind"].replace(KIND_NAMES).mask(proposed["column"].isin(project.runs.curves), "curve"),
        "Role": roles,
        "Proposed": proposed["role"].str.capitalize() + ". " + proposed["reason"],
        "Label on plots": [view.labels.get(name, "") for name in names],
        "Unit": [view.units.get(name, "") for name in names],
    }

    def change(edited: pd.DataFrame) -> None:
        for name, before, role in zip(names, roles, edited["Role"], strict=True):
            try:
                if role != before:
                    draft.set_role(name, role, project.table)
            except InputError as error:
                session.tab().notice = str(error)
        texts = edited.set_index("Column")[["Label on plots", "Unit"]].fillna("").map(str.strip)
        labels, units = (column[column != ""].to_dict() for _, column in texts.items())
        project.relabel({name: label for name, label in view.labels.items() if name not in names} | labels, units)

    role = st.column_config.SelectboxColumn(options=ROLES, required=True, help="Double-click a cell to change it.")
    _grid("roles", pd.DataFrame(shown), change, disabled=["Column", "Kind", "Proposed"], column_config={"Role": role})


def limits_editor(project: Project) -> None:
    draft, frame = project.draft, project.runs.frame
    recipe = replace(draft.data_recipe, limits={})

    def natural() -> dict[str, Limits]:
        rows = usable_rows(frame, recipe, [])[0]
        curves = {name: Curve.of_runs(name, each, None) for name, each in project.runs.curves.items()}
        kinds = [curves.get(name) or first_kind(project.runs, rows[name], recipe) for name in recipe.outputs]
        return {kind.name: kind.limits for kind in kinds if isinstance(kind, Number)}

    proposed = remembered(project.table, ("limits", repr(recipe)), natural)
    if not proposed:
        st.caption("A probability always stays between 0 and 1. There is no other output to limit.")
        return
    st.caption(
        "Predictions never leave these limits. 0, 1 and 100 are proposed where runs sit on them, and 0 for counts."
    )
    limits = {name: draft.recipe.limits.get(name, pair) for name, pair in proposed.items()}
    shown = pd.DataFrame(limits.values(), columns=["Lowest possible", "Highest possible"], dtype=float)
    shown.insert(0, "Output", list(limits))

    def change(edited: pd.DataFrame) -> None:
        typed = {name: tuple(None if pd.isna(end) else end for end in ends) for name, *ends in edited.to_numpy()}
        draft.change(limits={name: pair for name, pair in typed.items() if pair != proposed[name]})

    _grid("limits", shown, change, disabled=["Output"], placeholder="no limit")


def proposed_scales(project: Project) -> dict[str, bool]:
    table, recipe = project.table, replace(project.draft.data_recipe, log={}, limits={})
    return remembered(table, ("scales", repr(recipe)), lambda: log_scales(table.frame, project.runs, recipe))


def scales_editor(project: Project) -> None:
    draft = project.draft

    def change(chosen: list[str]) -> None:
        draft.change(log={name: name in chosen for name, log in proposed.items() if log != (name in chosen)})

    proposed = dict.fromkeys(draft.recipe.log, False) | proposed_scales(project)
    if proposed:
        now = [name for name, log in (proposed | draft.recipe.log).items() if log]
        advice = "Proposed where a positive output spans decades, and its errors are in proportion to its size."
        label = "Fit, score and draw on a log scale"
        st.multiselect(label, list(proposed), help=advice, placeholder="No output", **kept("log-outputs", now, change))


def check_limits(project: Project) -> None:
    """Raises an InputError if the runs break a limit that was typed."""
    if (recipe := project.draft.data_recipe).limits:
        rows = remembered(project.table, ("usable", repr(recipe)), lambda: usable_rows(project.runs.frame, recipe, []))
        for name, limits in recipe.limits.items():
            kind_of(name, rows[0][name], limits)


def idle_inputs_offer(emulator: Emulator) -> None:
    project, idle = session.project(), emulator.idle_inputs
    if SITE.view_only or project.out_of_date or project.training or not 0 < len(idle) < len(emulator.inputs):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        names = markdown_safe(joined(map(emulator.title, idle), 3))
        st.caption(f"No output takes any notice of {names}.", width="content")
        if st.button("Drop the idle inputs and retrain", type="tertiary", icon=":material/filter_alt:"):
            for name in idle:
                project.draft.set_role(name, "ignored", project.table)
            project.train()
            st.rerun()


def roles_question(project: Project) -> None:
    """Nothing is trained until this is answered."""
    draft, reasons = project.draft, project.draft.proposals(project.table).set_index("column")["reason"]
    if not draft.in_doubt:
        return
    with st.container(border=True):
        st.markdown(
            ":orange[:material/help:] **Did you set any of these before the runs?** If not, they are results. "
            "A result that is used as an input gives a falsely good emulator."
        )
        with st.container(height=190 if len(draft.in_doubt) > 5 else "content", border=False, gap=None):
            set_before = [
                name
                for name in draft.in_doubt
                if st.checkbox(f"{markdown_safe(name)}: :gray[{markdown_safe(reasons[name])}]", **kept(f"set-{name}"))
            ]
        if st.button("I set the ticked ones" if set_before else "No, they are all results", type="primary"):
            draft.confirm_roles(set_before, project.table)
            project.save()
            st.rerun()


def failed_runs_notice(project: Project) -> None:
    recipe, table = replace(project.draft.data_recipe, keep_failed=False), project.table
    found = remembered(table, ("failed", repr(recipe)), lambda: failures(project.runs.frame, recipe))
    if not found:
        return

    def keep(them: bool) -> None:
        project.draft.change(keep_failed=them, failed_value=None)
        project.save()

    evidence = markdown_safe("; ".join(f"in {counted(each.rows.sum(), 'row')} {each.evidence}" for each in found[:3]))
    with st.container(horizontal=True, vertical_alignment="center"):
        if project.draft.recipe.keep_failed:
            st.warning(f"Runs that seem to have failed are trained on: {evidence}.")
            st.button("Leave them out", on_click=keep, args=[False], type="primary")
        else:
            st.info(f"Failed runs are left out: {evidence}.")
            st.button("Put them back", on_click=keep, args=[True])


def filter_editor(project: Project) -> None:
    draft, table, runs = project.draft, project.table, project.runs
    keep = draft.recipe.keep

    def choose(columns: list[str]) -> None:
        draft.change(keep={name: keep.get(name, _values(project, name) or (None, None)) for name in columns})

    def set_values(column: str, values: Any) -> None:
        draft.change(keep=draft.recipe.keep | {column: values})

    def set_end(column: str, end: int, value: float | None) -> None:
        low, high = draft.recipe.keep[column]
        set_values(column, (low, value) if end else (value, high))

    usable = draft.proposals(table).query("kind not in ('empty', 'text', 'date')")["column"].tolist()
    options = [*dict.fromkeys([*(name for name in usable if name not in runs.curves), *keep])]
    st.multiselect("Keep only some rows, by the value of", options, **kept("filter", list(keep), choose))
    for column, values in keep.items():
        label = markdown_safe(column)
        if isinstance(values, list):
            offered = list(dict.fromkeys([*_values(project, column), *values]))
            st.multiselect(label, offered, **kept(f"filter-values-{column}", values, partial(set_values, column)))
            continue
        with st.container(horizontal=True):
            for end, words in enumerate(("at least", "at most")):
                tie = kept(f"filter-{end}-{column}", values[end], partial(set_end, column, end))
                st.number_input(f"{label} {words}", value=None, format="%g", **tie)


def _values(project: Project, column: str) -> list[Any]:
    """The values to pick from, or none for a number that has too many."""

    def find() -> list[Any]:
        values = (project.runs.frame if column in project.runs.frame else project.table.frame)[column].dropna()
        distinct = values.unique().tolist()
        return sorted(distinct) if len(distinct) <= MOST_LISTED_VALUES or column_kind(values) == "category" else []

    return remembered(project.table, ("values", column), find)


def _grid(name: str, shown: pd.DataFrame, change: Callable[[pd.DataFrame], None], **options: Any) -> None:
    kept_grid(name, shown, change, height=min(38 + 33 * len(shown), 900), row_height=33, **options)

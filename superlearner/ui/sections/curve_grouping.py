"""The Data page's controls for which columns or rows make up a curve."""

from typing import Any

import streamlit as st

from superlearner.errors import InputError
from superlearner.tables import Axis, column_kind
from superlearner.ui import session
from superlearner.ui.session import kept, widget_key
from superlearner.ui.text import markdown_safe
from superlearner.wording import quoted
from superlearner.workspace import Project

NO_AXIS = "Nothing: each row is a run"
MOST_LONG_COLUMNS, MOST_SPLIT = 200, 300


def curves_editor(project: Project) -> None:
    table, draft, runs = project.table, project.draft, project.runs

    def regroup(**folding: Any) -> None:
        try:
            draft.regroup(table, **folding)
        except InputError as error:
            session.tab().notice = str(error)
        project.save()

    for name, curves in runs.curves.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            first, last = curves.axis.texts(curves.axis.values[[0, -1]])
            about = f"{len(curves.axis):,} points, from {first} to {last}"
            st.markdown(f"**{markdown_safe(name)}** &nbsp; :gray[{markdown_safe(about)}]", width="content")
            can_split = 0 < len(runs.columns.get(name, ())) <= MOST_SPLIT
            if can_split and st.button("These are separate outputs", widget_key(f"split-{name}"), type="tertiary"):
                draft.split(name, table)
                project.save()
                st.rerun()
    for axis in {each.axis.name: each.axis for each in runs.curves.values()}.values():
        _axis_label(project, axis)
    columns = list(table.frame.columns)
    if len(columns) <= MOST_LONG_COLUMNS:
        axes = [name for name in columns if column_kind(table.frame[name]) in ("number", "whole", "date")]
        now = draft.recipe.axis if draft.recipe.axis in axes else NO_AXIS
        tie = kept("axis", now, lambda name: regroup(axis=None if name == NO_AXIS else name, curves={}))
        st.selectbox("Each run has a row for each value of", [NO_AXIS, *axes], width=420, **tie)
    if draft.recipe.axis in columns:
        return
    with st.form(widget_key("curve"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        ends = [st.selectbox(label, columns, None) for label in ("Make a curve of the columns from", "to")]
        name = st.text_input("called", "curve").strip()
        if st.form_submit_button("Make the curve") and all(ends) and name:
            regroup(curves=draft.recipe.curves | {name: ends})
            st.rerun()


def _axis_label(project: Project, axis: Axis) -> None:
    def relabel(text: str) -> None:
        project.relabel(project.view.labels | {axis.name: text.strip()}, project.view.units)

    tie = kept(f"axis-label-{axis.name}", project.view.labels.get(axis.name, ""), relabel)
    st.text_input(markdown_safe(f"Label on plots for {quoted(axis.name)}"), placeholder="such as Day", width=420, **tie)

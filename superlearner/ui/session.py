"""From the browser that is being served to its tab, and the one way in which a control keeps its value."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from superlearner.errors import InputError
from superlearner.ui.server.gate import VISITOR_COOKIE, is_owner
from superlearner.workspace import SITE, Project, Tab, visitor_with

# The browser's tab remembers its table. A new session starts on the one opened last, and is told if that is another.
_REMEMBER = """export default ({ data: { table, fresh }, setTriggerValue }) => {
  const before = sessionStorage.superlearnerTable
  if (fresh && before && before !== table) setTriggerValue("before", before)
  sessionStorage.superlearnerTable = table
}"""


def tab() -> Tab:
    # A browser that refuses cookies is a visitor for as long as its tab is open.
    cookies = dict(st.context.cookies)
    token = cookies.get(VISITOR_COOKIE) or st.session_state.setdefault(VISITOR_COOKIE, secrets.token_hex(16))
    visitor = visitor_with(token, is_owner(cookies, SITE))
    if "tab" not in st.session_state:
        st.session_state["tab"] = Tab(visitor)
    return st.session_state["tab"]


def remember_table() -> None:
    current, fresh = tab(), "remembered" not in st.session_state
    st.session_state["remembered"] = True
    st.components.v2.component("remember_table", js=_REMEMBER)(
        key="remember-table",
        data={"table": current.stored_as, "fresh": fresh},
        on_before_change=lambda: current.go_back_to(st.session_state["remember-table"]["before"]),
    )


def begin_page(path: str) -> None:
    """Notes which controls the browser already has. One that it has yet to draw must be sent its value."""
    state = st.session_state
    state["controls-before"] = state.get("controls-now", set()) if state.get("page-before") == path else set()
    state["controls-now"], state["page-before"] = set(), path


def project() -> Project:
    """For the parts of a page that are only drawn once a table is open."""
    if (opened := tab().project) is None:  # another tab has just deleted it
        st.rerun()
    return opened


def widget_key(name: str) -> str:
    opened = tab().project
    return f"{opened.id}-{name}" if opened else name


def changed(drawn_for: Project | None, change: Callable[[], object]) -> bool:
    """Makes and saves a change that a page asked for, unless that page no longer shows what is open."""
    current = tab()
    if current.project is not drawn_for:
        current.notice = "This page was out of date, so that change was not made. It now shows what is open."
        return False
    if current.project:
        current.project.catch_up()
    try:
        change()
    except InputError as error:
        current.notice = str(error)
    current.save()
    return True


def kept(
    name: str, value: Any = None, change: Callable[[Any], object] | None = None, redraw: str | None = None
) -> dict[str, Any]:
    """Keywords for a widget whose value lives in the project, and so outlasts a page switch, a reload and a restart.

    The view holds it under `name`, and until then it follows `value`. With `change`, which writes it to the draft or
    to a typed part of the view, it always follows `value`. With `redraw`, a change reruns only that fragment.
    """
    key, controls, drawn_for = widget_key(name), tab().view.controls, tab().project
    shown = value if change else controls.get(name, value)
    drawn = st.session_state.setdefault("controls-now", set())
    is_new = key not in drawn and key not in st.session_state.get("controls-before", ())
    drawn.add(key)
    # Setting it needlessly would discard what is being typed.
    if (change or name in controls or value is not None) and (is_new or st.session_state.get(key, ...) != shown):
        st.session_state[key] = shown

    store = change or (lambda value: tab().view.controls.update({name: value}))

    def on_change() -> None:
        if changed(drawn_for, lambda: store(st.session_state[key])) and redraw:
            st.rerun(redraw)

    return {"key": key, "on_change": on_change, "persist_state": "session"}


def kept_among(name: str, options: Sequence[Any]) -> dict[str, Any]:
    """The same for a choice that is not always on offer. The first option stands in, and the choice is remembered."""
    controls = tab().view.controls
    chosen = controls[name] if controls.get(name) in options else options[0]
    return kept(name, chosen, lambda value: tab().view.controls.update({name: value}))


def kept_grid(name: str, frame: pd.DataFrame, change: Callable[[pd.DataFrame], object], **options: Any) -> None:
    """The same for a table that can be edited. Streamlit cannot set its value, so it is replaced when that differs."""
    key = widget_key(name)
    start, showing, count = st.session_state.get(key, (frame, frame, 0))
    if f"{key}-{count}" not in st.session_state or not frame.equals(showing):
        start, showing, count = frame, frame, count + 1
    edited = st.data_editor(start, key=f"{key}-{count}", hide_index=True, **options).reset_index(drop=True)
    st.session_state[key] = start, edited, count
    if not edited.equals(showing):
        change(edited)
        tab().save()
        st.rerun()

"""Getting a table or a saved emulator into the workspace."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from superlearner.errors import InputError
from superlearner.tables import Table, sheet_names
from superlearner.ui import session, upload
from superlearner.ui.session import widget_key
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import input_errors
from superlearner.workspace import DELETED, Reading, State, Tab, remembered

RECENT_SHOWN = 5
_HEADERS = {"Found automatically": None, "The first line of the table": True, "There are none": False}
_DECIMALS = {"Found automatically": None, "Point, as in 3.14": ".", "Comma, as in 3,14": ","}


def uploader(label: str) -> None:
    upload.uploader(label, "opening", Reading([], takes_emulator=True))


def open_chosen_files(name: str = "opening") -> None:
    """Until reading them succeeds, whatever was open stays open."""
    if (reading := upload.received(name)) and not isinstance(reading.result, InputError):
        upload.forget(name)
        with input_errors(), st.spinner("Reading…"):
            session.tab().open(reading.result, reading.source, reading.continues)
            session.tab().reading = reading if isinstance(reading.result, Table) else None
            st.rerun()


def reading_options(reading: Reading, table: Table) -> None:
    again = replace(reading, continues=True)
    upload.uploader("Add a file: more runs, or the outputs of these runs", "adding", again)
    open_chosen_files("adding")
    with st.form(widget_key("reading"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        options, header = dict(reading.options), reading.options.get("header")
        if len(sheets := remembered(table, "sheets", lambda: _sheets(reading))) > 1:
            chosen = options.get("sheet") or []
            chosen = [chosen] if isinstance(chosen, str) else chosen
            options["sheet"] = st.multiselect("Sheets", sheets, [each for each in chosen if each in sheets]) or None
        by_line = not isinstance(header, bool | None)
        options["header"] = _pick("Column names", _HEADERS, None if by_line else header)
        options["header"] = st.number_input("…or their line", 1, None, header if by_line else None) or options["header"]
        options["decimal"] = _pick("Decimal mark", _DECIMALS, options.get("decimal"))
        options["encoding"] = st.text_input("Text encoding", options.get("encoding"), placeholder="automatic") or None
        if st.form_submit_button("Read again"):
            given = {name: value for name, value in options.items() if value is not None}
            upload.ask_to_read("adding", replace(again, options=given))
            st.rerun()


def _sheets(reading: Reading) -> list[str]:
    """Of each workbook that has a choice of them."""
    by_file = [sheets for sheets in map(sheet_names, reading.files) if len(sheets) > 1]
    return list(dict.fromkeys(sheet for sheets in by_file for sheet in sheets))


def _pick(label: str, choices: dict[str, Any], current: Any) -> Any:
    return choices[st.selectbox(label, list(choices), list(choices.values()).index(current))]


def recent_work() -> None:
    """A deleted table keeps its row, so that a second click cannot land on the one beneath."""
    tab = session.tab()
    visitor, deleted = tab.visitor, tab.visitor.recently_deleted()
    states, faults = visitor.recent()
    deleted_states, deleted_faults = visitor.recent(DELETED)
    states, faults = states | deleted_states, faults | deleted_faults
    paths = [*sorted(states, key=lambda path: -states[path].changed), *sorted(faults)]
    others = [path for path in paths if path.name != tab.stored_as]
    if not others:
        return
    st.subheader("Recent work", anchor=False)
    with st.container(height=300 if len(others) > RECENT_SHOWN else "content", border=False, gap="small"):
        for path in others[:50]:
            name = markdown_safe(states[path].name) if path in states else "the damaged work"
            with st.container(horizontal=True, vertical_alignment="center"), input_errors():
                if path in deleted:
                    st.markdown(f":gray[Deleted {name}. It leaves the disk within an hour.]", width="stretch")
                    st.button("Undo", f"undo-{path.name}", on_click=visitor.undelete, args=[path])
                    continue
                if path in states:
                    st.markdown(f"**{name}** &nbsp; :gray[{_about(states[path])}]", width="stretch")
                else:
                    st.warning(markdown_safe(faults[path]), width="stretch")
                if st.button("Reopen" if path in states else "Open what is intact", f"open-{path.name}"):
                    _reopen(tab, path)
                with st.popover("Delete", type="tertiary", key=f"ask-{path.name}"):
                    st.button(f"Delete {name}", f"delete-{path.name}", on_click=visitor.delete, args=[path])


def _about(state: State) -> str:
    when = time.strftime("%d %b %Y, %H:%M", time.localtime(state.changed))
    return f"{state.rows:,} rows · {'trained' if state.trained_table_id else 'not trained'} · {when}"


def _reopen(tab: Tab, path: Path) -> None:
    try:
        tab.reopen(path)
    except InputError as error:
        tab.salvage(path)
        tab.notice = f"{error} {tab.notice}"
    st.rerun()

"""The Share page's list of findings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from superlearner.emulator import Emulator, Finding
from superlearner.report.digests import OUT_OF_DATE, outdated
from superlearner.report.figures import safe_figure
from superlearner.ui import session
from superlearner.ui.live.component import stored_chart
from superlearner.ui.session import kept, widget_key
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import file_stem, input_errors, names_in
from superlearner.wording import counted
from superlearner.workspace import SITE
from superlearner.workspace.view import View

LONGEST_CAPTION = 4000


def show_findings(emulator: Emulator) -> None:
    view, stale = session.project().view, outdated(emulator)
    findings = list(view.findings)  # as they are now, since another tab may change them
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Findings, for the report", anchor=False, width="stretch")
        is_brief = len(findings) > 1 and st.toggle("Titles only", help="For reordering.", **kept("titles-only"))
        if view.removed:
            _removed_menu([each for _, each in view.removed])
    if not findings:
        st.caption("Press **Add to report** under any chart. It is then kept here, and comes first in the report.")
    if SITE.view_only:
        _view_only_note()
    for position, finding in enumerate(findings):
        with st.container(border=True, key=f"finding-{finding.id}"):
            _heading(finding, position, len(findings), finding.id in stale)
            if not is_brief:
                _body(emulator, finding, finding.id in stale)


def _change(change: Callable[..., None], *arguments: Any) -> None:
    """`change` is a method of View."""
    with input_errors(), session.project().changing_findings() as view:
        change(view, *arguments)


def _removed_menu(removed: list[Finding]) -> None:
    undo: dict[str, Any] = {"on_click": _change, "icon": ":material/undo:", "type": "tertiary"}
    latest, *earlier = removed
    st.button(f"Put back: {markdown_safe(latest.title)}", "put-back", args=[View.add_finding, latest], **undo)
    if earlier:
        with st.popover(f"{len(earlier)} more removed", type="tertiary"):
            for each in earlier:
                st.button(markdown_safe(each.title), f"put-back-{each.id}", args=[View.add_finding, each], **undo)


def _view_only_note() -> None:
    note = "Your changes are yours alone, and are not stored. Download the report to keep them."
    if isinstance(SITE.opened, Emulator) and (hidden := len(SITE.opened.findings) - len(SITE.opened.shown_findings)):
        note += f" Left out, because the runs could be read from them: {counted(hidden, 'finding')} of the owner's."
    st.caption(note)


def _heading(finding: Finding, position: int, count: int, is_stale: bool) -> None:
    def button(label: str, icon: str, *change: Any, disabled: bool = False) -> None:
        look: dict[str, Any] = {"icon": f":material/{icon}:", "type": "tertiary", "disabled": disabled}
        st.button(label, widget_key(f"{label}-{finding.id}"), on_click=_change, args=change, **look)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{position + 1}\\. {markdown_safe(finding.title)}**", width="stretch")
        if is_stale:
            st.badge("Out of date", icon=":material/update:", color="orange")
        button("Up", "arrow_upward", View.move_finding, finding.id, -1, disabled=position == 0)
        button("Down", "arrow_downward", View.move_finding, finding.id, 1, disabled=position == count - 1)
        button("Remove", "delete", View.remove_finding, finding.id)


def _body(emulator: Emulator, finding: Finding, is_stale: bool) -> None:
    shown, words = st.columns([1.5, 1], gap="medium") if finding.figure or finding.table else [st.container()] * 2
    with shown, input_errors():
        if finding.figure:
            key = f"stored-{finding.id}"
            stored_chart(safe_figure(finding.figure), key, file_stem(finding.name), names_in(emulator))
        if finding.table:
            headings = {str(column): heading or " " for column, heading in enumerate(finding.table[0])}
            st.dataframe(
                pd.DataFrame(finding.table[1:], columns=list(headings)), hide_index=True, column_config=headings
            )
    with words:
        if is_stale:
            st.warning(f"{OUT_OF_DATE} Add it again from its page, and remove this one.", icon=":material/update:")
        tie = kept(f"caption-{finding.id}", finding.caption, partial(_change, View.set_caption, finding.id))
        st.text_area("Caption", height="content", max_chars=max(LONGEST_CAPTION, len(finding.caption)), **tie)
        for caution in finding.cautions:
            st.markdown(f":orange[:material/warning: {markdown_safe(caution)}]")
        lines = [f"**{markdown_safe(label)}:** {markdown_safe(text)}" for label, text in finding.settings]
        if finding.shows_runs and not SITE.view_only:
            lines.append("It shows runs, so a view-only visitor does not get it.")
        if lines:
            st.caption("  \n".join(lines))

"""The Share page's offer of the live file."""

from functools import partial
from typing import Any

import streamlit as st

from superlearner.emulator import Emulator
from superlearner.report.live.contents import Contents
from superlearner.report.live.page import live_html, usual_title
from superlearner.report.live.privacy import revealed
from superlearner.ui.session import kept
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import file_stem, option_titles
from superlearner.workspace import SITE, remembered


def show_live_file(emulator: Emulator) -> None:
    if SITE.view_only:  # the file reveals the runs, and would let a visitor take the emulator away
        return
    offered, left_out = emulator.explorable, list[str]()
    if emulator.formulas:
        key = "live formulas", repr(emulator.formulas)
        offered, left_out = remembered(emulator, key, lambda: Contents(emulator).chosen(None))
    with st.container(border=True):
        st.subheader("Send a live file", anchor=False)
        st.markdown(
            "One web page with sliders, effects and a box for pasted rows. It predicts offline, with nothing "
            "installed: e-mail it, put it on a website, or show it in a meeting."
        )
        choices, sending = st.columns(2, gap="medium")
    with choices:
        titles = option_titles(offered, lambda name: emulator.about(name).title(name))
        look: dict[str, Any] = {"format_func": titles, "placeholder": "All of them"}
        outputs = st.multiselect("Outputs in the file", offered, **look, **kept("live-outputs")) or offered
        # They are sent while they are typed. If leaving a box sent them, that rerun would lose a click on the button.
        title = st.text_input("Title of the file", placeholder=usual_title(emulator), live=True, **kept("live-title"))
        hint = "What it is for, and whom to ask"
        note = st.text_input("Note under the title", placeholder=hint, live=True, **kept("live-note"))
    with sending:
        st.warning("\n\n".join(map(markdown_safe, revealed(emulator, outputs))), icon=":material/visibility:")
        for reason in left_out:
            st.caption(markdown_safe(reason))
        content = partial(live_html, emulator, outputs, title, note)
        name = f"{file_stem(title or emulator.name.rsplit('.', 1)[0])}-live.html"
        st.download_button("Download the live file", content, name, on_click="ignore", icon=":material/download:")

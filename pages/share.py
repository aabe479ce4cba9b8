"""How do I keep this, or show it to others?"""

import os
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from superlearner.emulator import Emulator, frame_to_parquet, to_archive
from superlearner.report.methods import methods_text
from superlearner.report.page import report_html
from superlearner.report.script import tables_for_script, training_script
from superlearner.ui import session
from superlearner.ui.sections.findings import show_findings
from superlearner.ui.sections.live_file import show_live_file
from superlearner.ui.widgets import file_stem, page_header, require_emulator
from superlearner.wording import counted
from superlearner.workspace import SITE, remembered

COMMAND = os.environ.get("SUPERLEARNER_COMMAND", "superlearner")  # ./run sets it

visitor = session.tab().visitor


def download(what: str, content: Any, name: str, **look: Any) -> None:
    st.download_button(f"Download {what}", content, name, on_click="ignore", icon=":material/download:", **look)


def saved(emulator: Emulator) -> bytes:
    """Without a formula that a retraining has broken, which would stop every prediction from the file."""
    sound = {name: text for name, text in emulator.formulas.items() if name in emulator.numbers}
    return to_archive(replace(emulator, formulas=sound)).to_bytes()


def stored_work() -> None:
    with st.expander("What is stored on this machine", icon=":material/hard_drive:"):
        count, size = len(visitor.recent()[0]), visitor.bytes_on_disk()
        st.markdown(
            f"Your {counted(count, 'table')}, with their emulators, and the cache of finished fits take "
            f"{size / 1e6:,.1f} MB. Only the account that runs this dashboard can read them. "
            "Old fits leave the cache when it passes 1 GB; nothing else is deleted unless you ask."
        )
        with st.container(horizontal=True):
            st.button("Clear the cache", on_click=visitor.clear_cache, help="Nothing is lost, but repeats take longer.")
            with st.popover("Delete all my work"):
                st.markdown("This deletes all your tables and emulators from the disk at once, with no undo.")
                st.button("Delete everything", type="primary", on_click=visitor.delete_everything)


page_header("Share", "How do I keep this, or show it to others?")
body = st.container()
if not SITE.view_only:
    stored_work()
with body:
    emulator = require_emulator()
    stem = file_stem(emulator.name.rsplit(".", 1)[0])
    report, keep, lab = st.columns(3, border=True)

with report:
    st.subheader("Publish a report", anchor=False)
    st.markdown("One web page that works offline and prints to PDF: your findings, the verdict, effects and methods.")
    download("the report", partial(report_html, emulator), f"{stem}.html", type="primary")
    st.caption("It takes a few seconds for each output.")
with keep:
    st.subheader("Keep the emulator", anchor=False)
    st.markdown("One file with the table, scores, scenarios and findings. It opens on the Data page, ready to use.")
    download("the emulator", partial(saved, emulator), f"{stem}.emulator", disabled=SITE.view_only)
    st.caption("Ask its owner for the file." if SITE.view_only else "Whoever has the file has your table too.")
with lab:
    st.subheader("Show it to the lab", anchor=False)
    if SITE.key:
        st.markdown("This dashboard is shared. Anyone with the link that it printed gets a workspace of their own.")
    else:
        st.markdown("Start the downloaded file like this. It prints a private link for colleagues to explore it.")
        st.code(f"{COMMAND} {stem}.emulator --share --view-only", None, wrap_lines=True)

with body:
    show_live_file(emulator)
    show_findings(emulator)
    st.subheader("Methods, for your paper", anchor=False)
    key = "methods", *(each.id for each in emulator.findings)
    st.code(remembered(emulator, key, lambda: methods_text(emulator)), None, wrap_lines=True)
    with st.expander("Show the code", icon=":material/code:"):
        script = training_script(emulator)
        st.code(script, "python", wrap_lines=True)
        with st.container(horizontal=True):
            download("the script", script, "retrain.py")
            for name, frame in tables_for_script(emulator).items():
                if not SITE.view_only:
                    download(name, partial(frame_to_parquet, frame), name)

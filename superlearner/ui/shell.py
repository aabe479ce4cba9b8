"""The frame round every page."""

import streamlit as st

from superlearner.ui import session
from superlearner.ui.navigation import pages
from superlearner.ui.widgets import input_errors

# Drawn here, since Streamlit would fetch a named icon from Google.
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="none" stroke-linecap="round">
<path d="M1 11C6 11 6 2 15 2M1 15C9 15 9 10 15 10" stroke="#2b8acb" stroke-width="1.2"/>
<path d="M1 13C8 13 7 6 15 6" stroke="#e4691f" stroke-width="2.2"/></svg>"""
STYLE = """<style>
.st-key-remember-table { display: none; }
/* On a phone the ranges lie above the charts, and must not push them out of view. */
@media (max-width: 640px) { .st-key-ranges, div:has(> .st-key-ranges) { max-height: 170px; } }
</style>"""

st.set_page_config(page_icon=ICON, layout="wide")
page = st.navigation(pages(), position="top")
st.set_page_config(page_title=f"{page.title} · Superlearner")
st.html(STYLE)
if project := session.tab().project:
    project.catch_up()
session.remember_table()
session.begin_page(page.url_path)
with input_errors():
    page.run()

"""The frame round every page."""

import streamlit as st

from superlearner.ui.navigation import pages
from superlearner.ui.widgets import input_errors

st.set_page_config(page_icon=":material/stacked_line_chart:", layout="wide")
page = st.navigation(pages(), position="top")
st.set_page_config(page_title=f"{page.title} · Superlearner")
with input_errors():
    page.run()

import streamlit as st

from superlearner.ui.server import SHELL, app_options

app = st.App(SHELL, **app_options())

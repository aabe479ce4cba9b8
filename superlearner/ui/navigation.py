"""The pages, by their URL paths."""

from pathlib import Path
from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from superlearner.workspace import ROOT, SITE

_PAGES = {
    "data": ("Data", "table"),
    "train": ("Train", "model_training"),
    "scores": ("Scores", "verified"),
    "effects": ("Effects", "show_chart"),
    "what-if": ("What if", "tune"),
    "sensitivity": ("Sensitivity", "bar_chart"),
    "risk": ("Risk", "percent"),
    "calibrate": ("Calibrate", "center_focus_strong"),
    "search": ("Search", "target"),
    "share": ("Share", "share"),
}


def pages() -> list[StreamlitPage]:
    shown = [path for path in _PAGES if not (SITE.view_only and path in ("data", "train"))]
    # Streamlit's default page has no path of its own, so a hidden one leads on to the first.
    home = st.Page(lambda: go_to(shown[0]), title="Home", url_path="home", default=True, visibility="hidden")
    return [home, *map(_page, shown)]


def _page(path: str) -> StreamlitPage:
    return st.Page(page_file(path), title=_PAGES[path][0], icon=f":material/{_PAGES[path][1]}:", url_path=path)


def page_file(path: str) -> Path:
    return ROOT / "pages" / f"{path.replace('-', '_')}.py"


def go_to(path: str) -> NoReturn:
    st.switch_page(page_file(path))

"""The range of each input, shared by every page."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from superlearner.emulator import Emulator, Input, Ranges
from superlearner.errors import InputError
from superlearner.explore.sampling import slider_stops
from superlearner.ui import session
from superlearner.ui.session import kept, widget_key
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import column_titles

SHOWN_FIRST = 8
MOST_PILLS = 6


def for_each_input(names: list[str], show: Callable[[str], None], key: str) -> None:
    """All but the first few are in an expander, and are drawn only while it is open."""
    for name in names[:SHOWN_FIRST]:
        show(name)
    if rest := names[SHOWN_FIRST:]:
        with st.expander(f"{len(rest)} more", key=widget_key(f"more-{key}"), on_change="rerun") as more:
            for name in rest if more.open else ():
                show(name)


def range_controls(emulator: Emulator, redraw: str | None = None) -> Ranges:
    """A slider or level picker for each input, the most important first. Returns the ranges that are narrowed.

    With `redraw`, moving one reruns only the fragment of that key, which must read the ranges from the view.
    """
    ranges = session.tab().view.ranges
    names = emulator.by_importance()
    narrowed = emulator.space.restrict(ranges)
    for_each_input(names, lambda name: _control(emulator, narrowed[name], redraw), "ranges")
    _typed_range(emulator, [name for name in names if not emulator.space[name].levels])
    st.button("Reset ranges", on_click=_reset, icon=":material/restart_alt:", type="tertiary")
    return dict(ranges)


def range_column(emulator: Emulator, redraw: str | None = None) -> Ranges:
    """The range controls in a box that scrolls, so that the chart beside them stays in view."""
    with st.container(height=488, gap="xsmall", key="ranges"):
        st.caption("Ranges, shared by all pages")
        return range_controls(emulator, redraw)


def _control(emulator: Emulator, narrow: Input, redraw: str | None) -> None:
    whole = emulator.space[narrow.name]
    if whole.fixed:
        return
    # The widgets get text for options: Streamlit takes numbers as small as 1e-12 to be equal.
    if whole.levels:
        codes = {str(level): float(code) for code, level in enumerate(whole.levels)}
        shown: Any = [text for text, code in codes.items() if code in narrow.allowed]
    else:
        # The slider ends on round numbers, which stand for the ends of what was run.
        outer = whole.rounded()
        ends = {whole.low: outer.low, whole.high: outer.high}
        low, high = (ends.get(end, end) for end in (narrow.low, narrow.high))
        texts = _distinct_texts(np.union1d(slider_stops(outer), [*whole.run_at, low, high]).tolist())
        codes, shown = {text: stop for stop, text in texts.items()}, (texts[low], texts[high])

    def store(picked: Any) -> None:
        values = [whole.value(codes[text]) for text in picked or codes]
        values = values if whole.levels else sorted(values)
        session.tab().view.narrow(whole, values if whole.levels else tuple(values))

    label = markdown_safe(emulator.title(whole.name))
    if len(whole.levels) > MOST_PILLS and len(shown) == len(codes):
        shown = []  # an empty box stands for all of them
    tie = kept(f"range-{whole.name}", shown, store, None if whole.levels else redraw)
    if not whole.levels:
        st.select_slider(label, list(codes), shown, **tie)
    elif len(codes) <= MOST_PILLS:
        st.pills(label, list(codes), selection_mode="multi", default=shown, format_func=markdown_safe, **tie)
    else:
        st.multiselect(label, list(codes), shown, placeholder="All", **tie)


def _distinct_texts(stops: list[float]) -> dict[float, str]:
    """Each stop in as few digits as tell them all apart."""
    digits = next(digits for digits in range(4, 18) if len({f"{stop:.{digits}g}" for stop in stops}) == len(stops))
    return {stop: f"{float(f'{stop:.{digits}g}'):.{max(digits, 7)}g}" for stop in stops}


def _typed_range(emulator: Emulator, names: list[str]) -> None:
    if not names:
        return
    with st.expander("Type a range"), st.form(widget_key("typed-range"), border=False):
        keys = [widget_key(f"typed-{part}") for part in ("input", "from", "to")]
        st.selectbox("Input", names, format_func=column_titles(emulator), key=keys[0])
        for label, key in zip(("From", "To"), keys[1:], strict=True):
            st.number_input(label, value=None, format="%g", placeholder="as run", key=key)

        def apply() -> None:
            name, *ends = (st.session_state[key] for key in keys)
            try:
                typed = emulator.space[name].restrict(ends)
                session.tab().view.narrow(emulator.space[name], (typed.value(typed.low), typed.value(typed.high)))
                session.tab().save()
            except InputError as error:
                st.toast(markdown_safe(str(error)), icon=":material/error:")

        st.form_submit_button("Apply", on_click=apply)


def _reset() -> None:
    session.tab().view.ranges.clear()
    session.tab().save()

"""How each input is distributed. These are the Risk page's controls, and those for a calibration's priors."""

from collections.abc import Collection
from functools import partial
from typing import Any, Literal

import numpy as np
import streamlit as st

from superlearner.emulator import Emulator, Input
from superlearner.explore.risk.inputs import from_posterior, uncertain_space
from superlearner.explore.what_if import complete_setting
from superlearner.ui import session, upload
from superlearner.ui.sections.ranges import for_each_input
from superlearner.ui.session import kept
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import input_errors
from superlearner.wording import counted, joined, number
from superlearner.workspace import SITE

RANGE, FIXED, ABOUT, SKEWED, ROWS = "Anywhere in a range", "Fixed", "About, give or take", "Skewed", "Rows from a file"
MOST_ROWS = 4000
Purpose = Literal["uncertain", "priors"]
BOXES = {
    "about": ("About", None),
    "sd": ("Give or take", "One standard deviation: two draws in three lie this near."),
    "median": ("Middle value", None),
    "factor": ("Within a factor of", "95% of draws lie between the middle value divided and multiplied by this."),
}


def uncertain_controls(emulator: Emulator, purpose: Purpose = "uncertain", known: Collection[str] = ()) -> None:
    """`purpose` is the part of the view that they set. The `known` inputs get none."""
    view = session.tab().view
    names = [name for name in emulator.by_importance() if not (emulator.space[name].fixed or name in known)]
    space, typical = emulator.space.restrict(view.ranges), complete_setting(emulator, view.setting, view.ranges)
    for_each_input(names, lambda name: _control(emulator, space[name], typical[name], purpose), purpose)
    if not SITE.view_only:
        with st.expander(ROWS), input_errors():
            _rows_from_a_file(emulator, purpose)


def _control(emulator: Emulator, each: Input, typical: Any, purpose: Purpose) -> None:
    name = each.name
    given, label = _stored(purpose).get(name), markdown_safe(emulator.title(name))

    def store(value: Any) -> None:
        _stored(purpose).pop(name, None)
        if value is not None:
            _stored(purpose)[name] = value

    if each.levels and not isinstance(given, dict):
        chosen = [each.levels[code] for code in each.restrict(given).allowed] if given is not None else []
        tie = kept(f"{purpose}-levels-{name}", chosen, lambda levels: store(levels or None))
        st.multiselect(label, each.levels, placeholder="Any, equally often", **tie)
        return
    starts: dict[str, Any] = {RANGE: None}
    if not each.levels:
        width = min(each.high - each.low, 3 * typical) if each.log else each.high - each.low
        starts |= {FIXED: typical, ABOUT: {"about": typical, "sd": float(f"{width / 10:.1g}")}}
        starts |= {SKEWED: {"median": typical, "factor": 1.5}} if typical > 0 else {}
    way = _way_of(given)
    tie = kept(f"{purpose}-way-{name}", way, lambda way: store(starts[way]))
    shown_as = {ROWS: "From the posterior"} if from_posterior({name: given}) else {}
    st.selectbox(label, list(starts | {way: None}), format_func=lambda way: shown_as.get(way, way), **tie)
    if shown_as and isinstance(given, dict) and not each.levels:
        st.caption(" to ".join(dict.fromkeys(map(number, np.quantile(given["rows"], [0.05, 0.95])))))
    box = partial(_box, f"{purpose}-{name}")
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        if way == FIXED:
            box("Value", given, store)
        elif way == RANGE:
            low, high = given or (each.rounded().low, each.rounded().high)
            box("From", low, lambda value: store([value, high]))
            box("To", high, lambda value: store([low, value]))
        elif isinstance(given, dict) and way != ROWS:
            for key, value in given.items():
                box(BOXES[key][0], value, lambda new, key=key: store(given | {key: new}), BOXES[key][1])


def _stored(purpose: Purpose) -> dict[str, Any]:
    return getattr(session.tab().view, purpose)


def _way_of(given: Any) -> str:
    if isinstance(given, dict):
        return ABOUT if "about" in given else SKEWED if "median" in given else ROWS
    return RANGE if given is None or isinstance(given, list | tuple) else FIXED


def _box(key: str, label: str, value: Any, store: Any, meaning: str | None = None) -> None:
    tie = kept(f"{label}-{key}", None if value is None else float(value), store)
    st.number_input(label, format="%.7g", help=meaning, **tie)


def _rows_from_a_file(emulator: Emulator, purpose: Purpose) -> None:
    st.caption("Each row is one draw, so the inputs in it keep their correlations.")
    if (table := upload.second_table("A column for each uncertain input", f"{purpose}-rows")) is None:
        return
    rows = table.frame if len(table.frame) <= MOST_ROWS else table.frame.sample(MOST_ROWS, random_state=0)
    uncertain_space(emulator.space, rows)  # so that a fault is told before anything is replaced
    tab, names = session.tab(), [name for name in emulator.inputs if name in rows]
    for name in [name for name, given in _stored(purpose).items() if _way_of(given) == ROWS]:
        del _stored(purpose)[name]
    for each in (emulator.space[name] for name in names):
        _stored(purpose)[each.name] = {"rows": each.decode(each.encode(rows[each.name])).tolist()}
    tab.notice = f"{joined(map(emulator.title, names))} will be drawn from {counted(len(rows), 'row')} of that file."
    upload.forget(f"{purpose}-rows")
    tab.save()
    st.rerun()

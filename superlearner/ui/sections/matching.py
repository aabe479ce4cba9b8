"""The Calibrate page's second tab: history matching."""

from typing import Any

import streamlit as st

from superlearner.charts.calibration import match_reading, remaining_text
from superlearner.charts.pairs import pairs_figure
from superlearner.emulator import Emulator, Space
from superlearner.explore.calibration.matching import Match, history_match
from superlearner.explore.calibration.tables import kept_observations
from superlearner.report.findings import Origin
from superlearner.ui.sections import search_controls as shared
from superlearner.ui.sections.observations import known_inputs
from superlearner.ui.sections.pairs import pick_paired
from superlearner.ui.sections.search_controls import search
from superlearner.ui.session import kept
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import download_csv, show_chart
from superlearner.wording import percent

FIRST_PAIRED = 3


def match_controls(emulator: Emulator) -> dict[str, Any]:
    ranges = shared.where_to_search(emulator)
    with st.expander("More options"):
        meaning = "A setting is ruled out when it misses an observation by more standard deviations than this."
        cutoff = st.number_input("Cutoff", 1.0, 10.0, 3.0, 0.5, "%g", help=meaning, **kept("cutoff"))
        seed = shared.seed_box()
    return {"ranges": ranges, "cutoff": cutoff, "of": emulator.observations.get("of", "run"), "seed": seed}


def show_match(emulator: Emulator, options: dict[str, Any]) -> None:
    if not (observed := kept_observations(emulator)):
        st.info("Type what you observed, and this will rule out the settings that could not have produced it.")
        return
    match = search("Ruling out settings…", history_match, emulator, observed, **options)
    if match.plausible.empty:
        st.warning(markdown_safe(match_reading(match, emulator.title)), icon=":material/block:")
        st.caption("The closest settings")
        titles = {name: emulator.title(name) for name in emulator.inputs}
        st.dataframe(match.closest, hide_index=True, column_config=titles)
    else:
        arguments, title = {"observed": observed, **options}, "The settings that remain plausible"
        origin = Origin(emulator, title, "history_match", arguments, outputs=list(observed), shows_runs=False)
        _show_region(emulator, match, list(observed), origin)
    shared.warn_if_poor(emulator, list(observed))
    if emulator.neighbourhood.dependent:
        st.caption("The inputs depend on each other in the table, so some plausible settings may never occur.")


def _show_region(emulator: Emulator, match: Match, outputs: list[str], origin: Origin) -> None:
    given = [*known_inputs(emulator), *(each.name for each in match.space if each.fixed)]
    ordered = [name for name in emulator.by_importance(outputs) if name not in given] or emulator.inputs
    chart, side = st.columns([1.45, 1])
    with side:
        st.metric("Space that remains plausible", percent(match.share))
        with st.container(height=250 if len(ordered) > 8 else "content", border=False, gap=None):
            for name in ordered:
                left = remaining_text(match, match.space[name])
                st.markdown(f":gray[{markdown_safe(emulator.title(name))}:] {markdown_safe(left)}")
        label = f"Download {len(match.plausible):,} plausible settings"
        download_csv(match.plausible, "plausible settings", label, type="primary")
    with chart:
        figure = st.container()
        chosen = pick_paired(emulator, ordered[:FIRST_PAIRED], "pairs")
        with figure:
            space = Space(tuple(match.space[name] for name in chosen))
            pairs = pairs_figure(space, match.plausible.iloc[:, :-1], emulator.title)
            show_chart(pairs, match.plausible, "plausible region", match_reading(match, emulator.title), origin=origin)

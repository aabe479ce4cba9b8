"""The Search page's second tab: match observations."""

import streamlit as st

from superlearner.charts.search import match_reading, pairs_figure, remaining_text
from superlearner.emulator import Emulator
from superlearner.explore.search.matching import Match, Observations, history_match
from superlearner.ui.sections import search_controls as shared
from superlearner.ui.sections.search_controls import COLUMNS, number_box, output_span, search
from superlearner.ui.session import kept
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import download_csv, input_errors, pick_columns, show_chart
from superlearner.wording import percent

OBSERVED_AS = {"run": "One run or outcome", "mean": "An average over many"}
FIRST_PAIRS, MOST_PAIRS = 3, 6


def show_match(emulator: Emulator) -> None:
    controls, results = st.columns(COLUMNS, gap="medium")
    with controls, st.container(gap="xsmall"):
        observed, of = observation_controls(emulator)
        ranges = shared.where_to_search(emulator)
        with st.expander("More options"):
            meaning = "A setting is ruled out when it misses an observation by more standard deviations than this."
            cutoff = st.number_input("Cutoff", 1.0, 10.0, 3.0, 0.5, "%g", help=meaning, **kept("cutoff"))
            seed = shared.seed_box()
    with results, input_errors():
        if not observed:
            st.info("Type what you observed, and this will show the settings that could have produced it.")
            return
        options = {"ranges": ranges, "cutoff": cutoff, "of": of, "seed": seed}
        match = search("Ruling out settings…", history_match, emulator, observed, **options)
        if match.plausible.empty:
            st.warning(markdown_safe(match_reading(match, emulator.title)), icon=":material/block:")
            st.caption("The closest settings")
            titles = {name: emulator.title(name) for name in emulator.inputs}
            st.dataframe(match.closest, hide_index=True, column_config=titles)
        else:
            _show_region(emulator, match, list(observed))
        shared.warn_if_poor(emulator, list(observed))
        if emulator.neighbourhood.dependent:
            st.caption("The inputs depend on each other in the table, so some plausible settings may never occur.")


def observation_controls(emulator: Emulator) -> tuple[Observations, str]:
    """What was observed, and whether it is like one run or a mean."""
    names = pick_columns(emulator, "Observed outputs", emulator.numbers, "observed", default=emulator.numbers[:1])
    observed = {}
    for name in names:
        width = output_span(emulator, name)[1]
        if len(names) > 1:
            st.caption(markdown_safe(emulator.title(name)))
        with st.container(gap="xsmall"):
            value = number_box("Observed", f"seen-{name}", None, width, placeholder="your value")
            meaning = "One standard deviation of the observation's error. For a 95% interval, a quarter of its width."
            error = number_box("Uncertainty", f"error-{name}", width / 50, width / 10, min_value=0.0, help=meaning)
        if value is not None:
            observed[name] = (value, error)
    if not any(emulator.output(name).noisy for name in names):
        return observed, "run"
    meaning = "The simulator is noisy. Its scatter counts as error for one run, but not for an average."
    of = st.radio("What was observed", list(OBSERVED_AS), format_func=OBSERVED_AS.get, help=meaning, **kept("seen-of"))
    return observed, of


def _show_region(emulator: Emulator, match: Match, outputs: list[str]) -> None:
    ordered = [name for name in emulator.by_importance(outputs) if not match.space[name].fixed] or emulator.inputs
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
        look = {"max_selections": MOST_PAIRS, "placeholder": "Those that matter most"}
        chosen = pick_columns(emulator, "Inputs in the plot", emulator.inputs, "pairs", **look)
        with figure:
            pairs = pairs_figure(match, chosen or ordered[:FIRST_PAIRS], emulator.title)
            show_chart(pairs, match.plausible, "plausible region", match_reading(match, emulator.title))

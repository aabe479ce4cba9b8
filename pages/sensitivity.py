"""Sensitivity: which inputs matter?"""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from superlearner.charts import sensitivity as charts
from superlearner.charts.curves import sobol_along_chart
from superlearner.explore.predictions import cut_to_the_runs
from superlearner.explore.risk.inputs import from_rows, uncertain_space
from superlearner.explore.sensitivity.screening import morris, pawn, permutation_importance
from superlearner.explore.sensitivity.sobol import (
    NEGLIGIBLE,
    UNTIED,
    Influence,
    cautions,
    interactions,
    sobol,
    sobol_along,
)
from superlearner.report.findings import Origin
from superlearner.ui import session
from superlearner.ui.sections.columns import idle_inputs_offer
from superlearner.ui.sections.effect_map import open_map
from superlearner.ui.sections.ranges import SHOWN_FIRST, range_column
from superlearner.ui.sections.summaries import summary_menu
from superlearner.ui.session import kept, kept_among
from superlearner.ui.status import result_of
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import (
    download_csv,
    input_errors,
    page_header,
    pick_columns,
    pick_explorable,
    require_emulator,
    segments,
    show_chart,
)
from superlearner.workspace import SITE, remembered

FIRST_BARS, PAIRS_SHOWN = 10, 4
METHODS: dict[str, tuple[Callable[..., pd.DataFrame], Callable[..., Any], Callable[..., str]]] = {
    "Sobol indices": (sobol, charts.sobol_figure, charts.sobol_reading),
    "Morris": (morris, charts.morris_figure, charts.morris_reading),
    "Permutation": (permutation_importance, charts.permutation_figure, charts.permutation_reading),
    "Runs only (PAWN)": (pawn, charts.pawn_figure, charts.pawn_reading),
}
TITLES = dict(zip(METHODS, ["Sobol indices", "Morris effects", "Permutation importance", "PAWN indices"], strict=True))
EXPLANATIONS = {
    "Sobol indices": "Sampled from the emulator over the ranges.",
    "Morris": "One input is moved at a time, from many starting points in the ranges.",
    "Permutation": f"Each input is shuffled among held-out runs that the ranges leave. {charts.SAMPLING_ONLY}",
    "Runs only (PAWN)": "A check that needs no emulator. An input that is correlated with an important one scores too.",
}

page_header("Sensitivity", "Which inputs matter?")
whole = require_emulator()
controls, results = st.columns([1, 4.1], gap="medium")
with controls:
    emulator, output = pick_explorable(whole)
    chosen = range_column(emulator)
    ranges = cut_to_the_runs(emulator, chosen)


def calculate(method: Callable[..., Any], **options: Any) -> Any:
    with st.spinner("Varying the inputs…", show_time=True):
        key = (method.__name__, output, repr(ranges), repr(options))
        return remembered(emulator, key, lambda: method(emulator, output, ranges=ranges, **options))


def origin_of(analysis: str, title: str, options: dict[str, Any], doubts: list[str]) -> Origin:
    arguments = {"output": output, "ranges": ranges, **options}
    return Origin(
        emulator, f"{title} for {emulator.title(output)}", analysis, arguments, cautions=doubts, shows_runs=False
    )


def show_pairs(indices: pd.DataFrame, log: list[str], uncertain: Any) -> None:
    # A pair's share cannot exceed either input's total index.
    active = indices[~indices["verdict"].isin([Influence.NEGLIGIBLE, Influence.FIXED])]
    st.markdown("**Strongest pairs**")
    pairs = calculate(
        interactions,
        among=list(active.nlargest(SHOWN_FIRST, "total").index),
        log=log,
        uncertain=uncertain,
        samples=256 if is_curve else 1024,
    )
    st.caption(markdown_safe(charts.pairs_reading(pairs, emulator.title)))
    for position, pair in pairs[pairs["share"] >= NEGLIGIBLE / 10].head(PAIRS_SHOWN).iterrows():
        names = " × ".join(markdown_safe(emulator.title(pair[side])) for side in ("input", "partner"))
        label = f"**{pair['share']:.1%}** {names}"
        if st.button(
            label, key=f"pair-{position}", help="Open their map", width="stretch", wrap=True, disabled=is_curve
        ):
            open_map(pair["input"], pair["partner"])
    download_csv(pairs, f"pairs {emulator.title(output)}")


with results, input_errors():
    with st.container(horizontal=True, vertical_alignment="center"):
        can_refit = output in emulator.explorable and not SITE.view_only
        offered = [name for name in METHODS if can_refit or name != "Permutation"]
        offered = offered[:1] if emulator.output(output).kind.several else offered
        name = st.selectbox("Method", offered, label_visibility="collapsed", width=200, **kept_among("method", offered))
        method, figure_of, reading_of = METHODS[name]
        with st.popover("Sampling", icon=":material/tune:", disabled=method not in (sobol, morris)):
            space = emulator.space.restrict(ranges)
            positive = [each.name for each in space if not each.levels and each.low > 0]
            usual = [each.name for each in space if each.log]
            log = pick_columns(emulator, "Draw log-uniformly", positive, "log", default=usual, width=320)
            thorough = st.toggle("More samples: narrower intervals, but slower", **kept("thorough"))
        uncertain = None
        if method is sobol and emulator.uncertain and st.toggle("Inputs as on Risk", **kept("as-on-risk")):
            uncertain = emulator.uncertain
        everything = len(emulator.inputs) > FIRST_BARS and st.toggle("All inputs", **kept("all-bars"))
        if is_curve := output in emulator.curve_outputs:
            first = segments("Index", ["With interactions", "On its own"], "along-index") == "On its own"
        summary_menu([output] if is_curve else whole.curve_outputs)

    sampling: dict[Any, dict[str, Any]] = {
        sobol: {"log": log, "uncertain": uncertain, "samples": 2**16 if thorough else None},
        morris: {"log": log, "trajectories": 1000 if thorough else 200},
    }
    doubts = cautions(emulator, output, ranges) if method is not pawn else []
    if ranges != chosen:
        doubts.append("The parts of the ranges that lie beyond the runs are left out.")
    if len(from_rows(uncertain_space(space, uncertain))) > 1:
        doubts.append(UNTIED)
    if doubts:
        st.markdown(f":orange[:material/warning: {markdown_safe(' '.join(doubts))}]")
    along = calculate(sobol_along, **sampling[sobol]) if is_curve else None
    if along:
        origin = origin_of("sobol_along", "Sobol indices along the curve", sampling[sobol], doubts)
        show_chart(*sobol_along_chart(along, emulator.title, first), about=emulator.title(output), origin=origin)
        st.markdown("**Over the whole curve**")
    chart, side = st.columns([2.9, 1]) if method is sobol else (st.container(), None)
    with chart:
        if method is permutation_importance:
            job = session.project().refitting(method, emulator, output=output, ranges=ranges)
            if (table := result_of(job, "Refitting without each quarter of the runs…")) is None:
                st.stop()
        else:
            table = along.overall if along else calculate(method, **sampling.get(method, {}))
        figure = figure_of(table, emulator.title, None if everything else FIRST_BARS)
        reading = reading_of(table, output, emulator.title)
        analysis = "sobol_overall" if along else method.__name__
        origin = origin_of(analysis, TITLES[name], sampling.get(method, {}), doubts)
        show_chart(figure, table.reset_index(), method.__name__, reading, emulator.title(output), origin=origin)
    note = charts.sampling_note(space.restrict(log=log), emulator.title, method is sobol) if method in sampling else ""
    st.caption(markdown_safe(f"{EXPLANATIONS[name]} {note}"))
    idle_inputs_offer(whole)
    if side:
        with side:
            show_pairs(table, log, uncertain)

"""Typing a formula, which then serves wherever an output does."""

import re

import streamlit as st

from superlearner.emulator import Emulator
from superlearner.errors import InputError
from superlearner.ui import session
from superlearner.ui.sections.search_controls import number_box, output_span
from superlearner.ui.session import kept, widget_key
from superlearner.ui.text import markdown_safe
from superlearner.ui.widgets import input_errors

STATISTICS = ["The mean", "A quantile", "The chance of passing a level"]
NAMED = re.compile(r"(?P<name>[^<>=!`]+)=(?!=)(?P<text>.*)", re.DOTALL)


def formula_menu(emulator: Emulator) -> None:
    project = session.project()
    with st.popover("Formulas", icon=":material/calculate:", key=widget_key("formulas")), input_errors():
        for name, text in emulator.formulas.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(markdown_safe(name if name == text else f"{name} = {text}"))
                if st.button("Remove", widget_key(f"remove-formula-{name}"), type="tertiary"):
                    project.set_formula(name, None)
                    st.rerun()
            if fault := emulator.formula_book.fault_in(name):
                st.warning(markdown_safe(fault))
        with st.form(widget_key("formula"), border=False, width=420):
            typed = st.text_input("A formula", placeholder="eggs = ren * res, or peak > 300").strip()
            st.caption(markdown_safe(f"Use any of: {', '.join([*emulator.numbers, *emulator.inputs][:30])}."))
            if st.form_submit_button("Add the formula"):
                project.set_formula(*_name_and_text(emulator, typed))
                st.rerun()


def statistic_of(emulator: Emulator, output: str) -> str:
    """For a random output, a choice of its mean, a quantile or the chance of passing a level, as a formula."""
    trained = emulator.output(output)
    if output not in emulator.trained or not trained.distribution or "`" in output:
        return output
    name = output if output.isidentifier() else f"`{output}`"
    way = st.selectbox("Plot", STATISTICS, label_visibility="collapsed", **kept("statistic"))
    if way == STATISTICS[1]:
        share = st.number_input("Share of runs below, in %", 0.1, 99.9, 90.0, 5.0, "%g", **kept("quantile"))
        return f"quantile({name}, {share / 100:.6g})"
    if way == STATISTICS[2]:
        return f"{name} > {number_box('Level', f'passing-{output}', *output_span(emulator, output)):.10g}"
    return output


def _name_and_text(emulator: Emulator, typed: str) -> tuple[str, str]:
    if not (found := NAMED.fullmatch(typed)):
        return typed, typed
    if (name := found["name"].strip()) in [*emulator.inputs, *emulator.outputs]:
        raise InputError(f"'{name}' is a column already. Give the formula a name of its own, or compare with ==.")
    return name, found["text"].strip()

"""Findings for tests that need some, and do not care how a page makes them."""

from superlearner import pdp_ice
from superlearner.charts.effects import effect_figure
from superlearner.report.findings import Origin, Shown


def finding_of(emulator, input, seen="", **about):
    arguments = {"input": input, "output": emulator.outputs[0], "traces": 5, "points": 4}
    effect = pdp_ice(emulator, **arguments)
    about = {"outputs": emulator.outputs[:1], "shows_runs": False} | about
    origin = Origin(emulator, f"On {input}", "pdp_ice", arguments, **about)
    return Shown(origin, "effect", effect.to_frame, "It rises.", effect_figure(effect)).finding(seen)

"""One record for each analysis that a finding can come from: how the script repeats it, and what the methods say."""

from typing import NamedTuple


class Analysis(NamedTuple):
    # Python, in which `{all}` is every argument by keyword, `{name}` the value of one, and `{emulator}` the one asked.
    code: str
    # Python that turns the result, which is `{}`, into a table.
    numbers: str
    # With `{name}` for an argument in words. report/settings.py adds a sentence for each further choice.
    method: str
    # Whether it spreads inputs evenly, each on its own scale, so that those on a log scale must be named.
    goes_by_scales: bool = False


_AS_FRAME, _INDEXED = "{}.to_frame()", "{}.reset_index()"
_SOBOL = (
    "First-order and total Sobol indices of {output} were estimated from the emulator by quasi-Monte Carlo sampling, "
    "with 95% intervals for the sampling's error and the emulator's."
)
_CALIBRATE = "calibrate({emulator}, {all})"
_POSTERIOR = (
    "The inputs' posterior was drawn by sequential Monte Carlo with tempering, allowing for the measurement's error, "
    "the simulator's chance and the emulator's error. Independent runs of the sampler were compared to check that it "
    "had converged. An input with no stated prior was spread evenly over its range."
)

ANALYSES = {
    "pdp_ice": Analysis(
        "pdp_ice({emulator}, {all})",
        _AS_FRAME,
        "The partial dependence of {output} on {input} is the mean of {traces} individual conditional expectation "
        "curves of the emulator.",
        goes_by_scales=True,
    ),
    "ale": Analysis(
        "ale({emulator}, {all})",
        _AS_FRAME,
        "Accumulated local effects of {input} on {output} were worked out from the emulator, in quantile bins of the "
        "runs.",
    ),
    "fan": Analysis(
        "fan({emulator}, {all})", _AS_FRAME, "{output} was predicted across the range of {input}.", goes_by_scales=True
    ),
    "effect_map": Analysis(
        "effect_map({emulator}, {all})",
        _AS_FRAME,
        "{output} was predicted over a grid of {x} and {y}.",
        goes_by_scales=True,
    ),
    "what_if": Analysis(
        "what_if({emulator}, {all})",
        _AS_FRAME,
        "Predictions of {outputs} were made at one setting, and along each input with the others held there.",
    ),
    "forecast": Analysis(
        "(emulator.curves({setting}, {output}), *emulator.bands({setting}, {output}, {level}, {of}))",
        "pd.concat({}).set_axis(['predicted', 'lower', 'upper']).T.reset_index()",
        "Whole curves of {output} were predicted at one setting, with an interval at each point.",
    ),
    "sample": Analysis(
        "emulator.sample({setting}, {output}, {draws})[0]",
        "pd.Series({}).quantile([step / 200 for step in range(1, 200)]).reset_index()",
        "At one setting, {draws} runs of {output} were drawn with the simulator's chance and the emulator's error.",
    ),
    "compare_scenarios": Analysis(
        "compare_scenarios({emulator}, {all})", _INDEXED, "The outputs were predicted in each scenario."
    ),
    "scenario_differences": Analysis(
        "scenario_differences({emulator}, {all})",
        "{}",
        "The mean of {outputs} in each scenario was compared with that in {baseline}, allowing for the part of the "
        "emulator's error that two settings share.",
    ),
    "sobol": Analysis("sobol({emulator}, {all})", _INDEXED, _SOBOL),
    "sobol_along": Analysis(
        "sobol_along({emulator}, {all})",
        _AS_FRAME,
        "Sobol indices of {output} were estimated at each point along its axis, by quasi-Monte Carlo sampling.",
    ),
    "sobol_overall": Analysis(
        "sobol_along({emulator}, {all})",
        "{}.overall.reset_index()",
        f"{_SOBOL} They are shares of the variance summed over the curve's points.",
    ),
    "morris": Analysis(
        "morris({emulator}, {all})",
        _INDEXED,
        "Morris's elementary effects on {output} were estimated from {trajectories} trajectories of the emulator.",
    ),
    "permutation_importance": Analysis(
        "permutation_importance({emulator}, {all})",
        _INDEXED,
        "The importance of each input to {output} is the fall in R² when it is shuffled among held-out runs, with the "
        "ensemble refitted without each quarter of the runs in turn.",
    ),
    "pawn": Analysis(
        "pawn({emulator}, {all})", _INDEXED, "PAWN indices of {output} were worked out from the runs, with no emulator."
    ),
    "chance": Analysis(
        "chance({emulator}, {all})",
        "pd.DataFrame([vars({})])",
        "The chance of this event in a new run was estimated: {limits}. The inputs and the simulator's chance were "
        "drawn by quasi-Monte Carlo sampling, and the 90% interval covers the emulator's error and the sampling's. An "
        "input with no stated distribution was spread evenly over its range.",
        goes_by_scales=True,
    ),
    "posterior_fit": Analysis(
        _CALIBRATE,
        "pd.concat([pd.DataFrame(fit.band.T, columns=['lower', 'median', 'upper']) for fit in {}.fits])",
        _POSTERIOR,
        goes_by_scales=True,
    ),
    "posterior_summary": Analysis(_CALIBRATE, "{}.summary().reset_index()", _POSTERIOR, goes_by_scales=True),
    "posterior_draws": Analysis(_CALIBRATE, "{}.draws", _POSTERIOR, goes_by_scales=True),
    "history_match": Analysis(
        "history_match({emulator}, {all})",
        "{}.plausible",
        "History matching ruled out the settings whose implausibility was above {cutoff}.",
        goes_by_scales=True,
    ),
    "optimise": Analysis(
        "optimise({emulator}, {all})",
        "{}",
        "The emulator was searched by differential evolution, and the best settings were sharpened by local search.",
    ),
    "propose_runs": Analysis(
        "propose_runs({emulator}, {all})",
        "{}",
        "A batch of {count} further runs was chosen, in the gaps between runs and where errors are largest.",
    ),
    "learning_curve": Analysis(
        "learning_curve({emulator}, {all})",
        "{}.points",
        "The candidates for {output} were refitted on fewer runs and scored on those left out, for a learning curve.",
    ),
    "first_design": Analysis("first_design({all})", "{}", "A design of {count} runs was drawn as a {method}."),
}

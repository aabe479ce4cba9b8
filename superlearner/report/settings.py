"""The arguments of an analysis in words: as a list beneath its finding, and as sentences for the methods text."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from superlearner.charts.axes import Titles
from superlearner.charts.risk import chance_text, limit_text
from superlearner.charts.what_if import COVERS
from superlearner.emulator import Emulator
from superlearner.explore.risk.inputs import POSTERIOR
from superlearner.explore.search.design import METHODS
from superlearner.report.analyses import ANALYSES
from superlearner.wording import between, counted, joined, number, quoted

Words = Callable[[Any, Titles], str]
OTHERS = {"even": "drawn evenly from their ranges", "rows": "taken from the table's rows"}
OBSERVED_AS = {"run": "one run of the simulator", "mean": "an average of many runs"}


class Argument(NamedTuple):
    label: str  # empty where the finding's title or axes already say it
    words: Words
    sentence: str = ""  # for the methods, where the analysis's own does not hold it


def distribution_text(given: object) -> str:
    match given:
        case dict() if POSTERIOR in given:
            return "from the calibration's posterior"
        case {"rows": rows}:
            return f"from {counted(len(rows), 'row')} of a table"
        case {"about": mean, "sd": sd}:
            return f"normal (mean {mean:g}, standard deviation {sd:g})"
        case {"median": median, "factor": factor}:
            return f"log-normal (median {median:g}, 95% within a factor of {factor:g})"
        case list() | tuple():
            return f"even over ({', '.join(map(str, given))})"
    return f"at {_value(given)}"


def _value(value: Any) -> str:
    return number(value, 6) if isinstance(value, int | float) and not isinstance(value, bool) else str(value)


def _range(wanted: Any) -> str:
    if not isinstance(wanted, list):
        return f"at {_value(wanted)}"
    if any(isinstance(each, str | bool) for each in wanted):
        return " or ".join(map(str, wanted))
    return f"from {' to '.join(map(_value, wanted))}"


def _plain(words: Callable[[Any], str]) -> Words:
    return lambda value, _: words(value)


def _names(names: str | list[str], title: Titles) -> str:
    return joined(map(title, [names] if isinstance(names, str) else names), None)


def _by_column(words: Callable[[Any], str]) -> Words:
    """For a dict by column. A column with nothing to say is left out."""
    return lambda given, title: "; ".join(
        f"{title(name)} {text}" for name, value in given.items() if (text := words(value))
    )


def _scenarios(scenarios: dict[str, dict[str, Any]], title: Titles) -> str:
    """Each with the inputs in which they differ. The others are told once."""
    first = next(iter(scenarios.values()), {})
    same = {name: value for name, value in first.items() if all(each.get(name) == value for each in scenarios.values())}
    told = []
    for name, setting in scenarios.items():
        own = _SETTING({key: value for key, value in setting.items() if key not in same}, title)
        told.append(f"{quoted(name)} ({own})" if own else quoted(name))
    return joined(told, None) + (f", with {_SETTING(same, title)}" if same else "")


def _measured(experiments: list[dict[str, Any]]) -> str:
    values, first = [value for each in experiments for value in each["values"]], experiments[0]
    what = f"= {_value(values[0])}" if len(values) == 1 else f"with {counted(len(values), 'value')}"
    if len(experiments) > 1:
        what += f" from {len(experiments)} experiments"
    laws = {"sd": "normal error, standard deviation", "relative": "log-normal error, relative size"}
    for law, words in (laws | {"trials": "binomial, trials"}).items():
        if (size := first.get(law)) is not None:
            size = "given with each" if isinstance(size, list) else "estimated" if size == "estimate" else _value(size)
            return f"{what} ({words} {size})"
    return f"{what} (Poisson counts)"


_NUMBER, _SHARE, _YES = _plain(_value), _plain(chance_text), _plain(lambda _: "yes")
_SETTING, _DISTRIBUTIONS = _by_column(lambda value: f"= {_value(value)}"), _by_column(distribution_text)
_HELD = Argument("Held fixed", _SETTING, "Inputs were held fixed: {}.")

# In the order in which they are told.
ARGUMENTS = {
    **dict.fromkeys(["input", "inputs", "output", "outputs", "x", "y"], Argument("", _names)),
    "minimise": Argument("Minimised", _names, "The aim was to minimise {}."),
    "maximise": Argument("Maximised", _names, "The aim was to maximise {}."),
    "target": Argument("Target", _SETTING, "The target was {}."),
    "threshold": Argument("Threshold", _NUMBER, "They were aimed at the contour at {}."),
    "require": Argument("Limits", _by_column(lambda ends: between(*ends)), "The limits were {}."),
    "limits": Argument("Event", _plain("; ".join), "They were aimed at the chance of this event: {}."),
    "cautious": Argument("The whole interval must meet the limits", _YES, "The whole interval had to meet them."),
    "reliability": Argument("Limits must hold in", _SHARE, "Any limits had to hold in {} of runs."),
    "tolerances": Argument("Tolerances", _SETTING, "Tolerances, as standard deviations, were {}."),
    "near_runs": Argument("Stay near the runs", _YES, "Settings near the runs were preferred."),
    "observed": Argument("Observed", _by_column(_measured), "The observations were {}."),
    "observed_as": Argument("Taken as", _plain(OBSERVED_AS.__getitem__), "They were taken as {}."),
    "posterior": Argument("Aimed at the posterior", _YES, "They were aimed at the calibration's posterior."),
    "priors": Argument("Priors", _DISTRIBUTIONS, "The priors were {}."),
    "allowance": Argument("Allowance", _SHARE, "The simulator itself was allowed to be wrong by {}."),
    "uncertain": Argument("Uncertain inputs", _DISTRIBUTIONS, "The uncertain inputs were {}."),
    "setting": Argument("Setting", _SETTING, "The setting was {}."),
    "at": _HELD,
    "fixed": _HELD,
    "scenarios": Argument("Scenarios", _scenarios, "The scenarios were {}."),
    "baseline": Argument("Compared with", _plain(quoted)),
    "others": Argument("Other inputs", _plain(OTHERS.__getitem__), "The other inputs were {}."),
    "traces": Argument("Traces", _NUMBER),
    "centred": Argument("Centred", _YES, "The curves were centred."),
    "ranges": Argument("Ranges", _by_column(_range), "The ranges were {}."),
    "log": Argument("Drawn log-uniformly", _names, "Draws of {} were log-uniform."),
    "on_log": Argument("On a log scale", _names, "A log scale was used for {}."),
    "level": Argument("Intervals", _SHARE, "Intervals are {}."),
    "of": Argument("They cover", _plain(COVERS.__getitem__), "They cover {} (for a probability, always the mean)."),
    "count": Argument("Runs", _NUMBER),
    "method": Argument("Design", _plain(METHODS.__getitem__)),
    "cutoff": Argument("Cutoff", _NUMBER),
    "trajectories": Argument("Trajectories", _NUMBER),
    "samples": Argument("Samples", _NUMBER, "The base sample had {} points."),
    "draws": Argument("Draws", _plain("{:,}".format)),
    "seed": Argument("Seed", _NUMBER, "The seed was {}."),
}


def settings_list(words: Mapping[str, str]) -> list[list[str]]:
    return [[ARGUMENTS[name].label, text] for name, text in words.items() if ARGUMENTS[name].label]


def method_text(analysis: str, words: Mapping[str, str]) -> str:
    opening = ANALYSES[analysis].method
    further = [ARGUMENTS[name].sentence.format(text) for name, text in words.items() if f"{{{name}}}" not in opening]
    return " ".join(filter(None, [opening.format(**words), *further]))


def in_words(analysis: str, arguments: Mapping[str, Any], emulator: Emulator | None) -> dict[str, str]:
    """By argument, without the choices that were left empty or turned off."""
    given = {name: value for name, value in arguments.items() if value is not None and value is not False}
    if given.get("log") is True:  # the spacing of a grid, which its axis shows
        del given["log"]
    if not given.get("allowance"):
        given.pop("allowance", None)
    if "observed" in given:
        given["observed_as"] = given.pop("of", "run")
    if emulator and analysis and ANALYSES[analysis].goes_by_scales:
        given["on_log"] = [each.name for each in emulator.space.restrict(given.get("ranges")) if each.log]
    title = emulator.title if emulator else str
    if emulator and "limits" in given:  # as the Risk page says them, which depends on the kind of output
        given["limits"] = [limit_text(emulator, *each) for each in given["limits"].items() if between(*each[1])]
    words = {name: each.words(given[name], title) for name, each in ARGUMENTS.items() if name in given}
    return {name: text for name, text in words.items() if text}

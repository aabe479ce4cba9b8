"""Ready-made sets of candidates that suit a table's size."""

from dataclasses import dataclass

from superlearner.candidates.choice import Choice
from superlearner.candidates.records import Shape, Value
from superlearner.errors import InputError

PRESETS = {"recommended": "Recommended", "quick": "Quick", "pgsit": "pgSIT recipe"}


@dataclass(frozen=True)
class Preset:
    choices: tuple[Choice, ...]
    meta: str | Choice
    folds: int
    finish_all: bool = False  # no candidate is stopped early, however hopeless


def preset(name: str, shape: Shape) -> Preset:
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose from: {', '.join(PRESETS)}.")
    return {"recommended": _recommended, "quick": _quick, "pgsit": _pgsit}[name](shape)


def _suited(*offers: tuple[Choice, bool]) -> tuple[Choice, ...]:
    return Choice("mean"), Choice("linear"), *(choice for choice, suits in offers if suits)


def _recommended(shape: Shape) -> Preset:
    """Gaussian processes lead on small tables, networks on large ones, and trees where the output has steps."""
    if shape.is_curve:
        # The rotated process can swing between the levels of a grid, where no fold of a curve would catch it.
        rotated = shape.rows < 400 and not shape.on_levels
        choices = _suited((Choice("gp_light"), True), (Choice("gp_rotated", {"effort": 0.7}), rotated))
        return Preset(choices, "convex", 5 if shape.rows < 400 else 3 if shape.rows < 2000 else 2)
    rows, small, huge = shape.rows, shape.rows < 1000, shape.rows >= 100_000
    from_logs: dict[str, Value] = {"warps": "log", "effort": 0.8}
    choices = _suited(
        (Choice("lightgbm", {"trees": 150, "learning_rate": 0.12, "leaves": 63} if huge else {}), rows >= 200),
        # On a small table long tuning overfits, and fits from different starts err in different ways.
        (Choice("gp", {"effort": 0.5} if small else {}), True),
        (Choice("gp_rotated"), not huge),
        (Choice("gp_light", {} if shape.on_levels else from_logs), small or (shape.on_levels and not huge)),
        (Choice("gp_plain"), rows < 2000),
        (Choice("deep_network", {"effort": 0.65} if huge else {}), rows >= 2000),
    )
    return Preset(choices, "convex", 10 if rows < 200 else 5 if rows < 2500 else 2 if huge else 3)


def for_failures(shape: Shape) -> Preset:
    """What learns where runs fail, whichever candidates the results have."""
    choices = _suited((Choice("lightgbm"), shape.rows >= 1000), (Choice("gp_light"), shape.rows < 10_000))
    return Preset(choices, "convex", 5 if shape.rows < 2000 else 2)


def for_states(shape: Shape) -> Preset:
    """What learns which of two states a random run ends in."""
    process = Choice("gp_light", {"effort": 0.3, "directions": 0})
    choices = _suited((Choice("lightgbm"), shape.rows >= 2500), (process, shape.rows < 10_000))
    return Preset(choices, "convex", 4 if shape.rows < 2000 else 2)


def _quick(shape: Shape) -> Preset:
    choices = _suited(
        (Choice("gp_light"), shape.rows < 10_000),
        (Choice("deep_network", {"members": 1, "effort": 0.4 if shape.rows < 100_000 else 0.3}), shape.rows >= 4000),
    )
    return Preset(choices, "convex", 3 if shape.rows < 2000 else 2)


def _pgsit(shape: Shape) -> Preset:
    choices = (
        Choice("sgd", scaler="minmax"),
        Choice("bayesian_ridge", scaler="minmax"),
        Choice("tanh_network", {"layers": (10, 10, 10, 10), "alpha": 2.75e-4}, "minmax"),
        Choice("svr", scaler="standard"),
        Choice("lightgbm", scaler="standard"),
        Choice("xgboost", scaler="standard"),
        Choice("relu_network", {"layers": (10, 20, 10), "alpha": 2.75e-4}, "standard"),
    )
    return Preset(choices, Choice("relu_network", {"layers": (3, 3)}), 5 if shape.rows < 5000 else 2, finish_all=True)

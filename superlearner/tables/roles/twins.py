"""Results that are mostly chance follow no input. They show by how they go with the output."""

import numpy as np
import pandas as pd

from superlearner.tables.roles.dependence import added_share
from superlearner.tables.roles.spread import CLEARLY_EVEN, chance_if_equal, evenness, is_stepped
from superlearner.tables.rows import as_numbers, setting_ids
from superlearner.tables.values.columns import column_kind
from superlearner.wording import quoted

FEW_ROWS, MOST_CLASSES, FEWEST_IDLE = 30, 10, 2
CHANCE, SMALL_CHANCE = 1e-2, 1e-3
USUAL_SHARE = 0.75  # of the runs
SOME_SHARE, MOSTLY, NEAR_COPY, SAME = 0.2, 0.6, 0.85, 0.98


def twins(numbers: pd.DataFrame, columns: list[str], even: list[str], output: str, order: list[str]) -> dict[str, str]:
    """Those of `columns` that seem to be the output in another form. `order` is that of the table."""
    shares = {name: added_share(numbers, output, [], [name], CHANCE) for name in columns}
    copies = [name for name in columns if shares[name] > NEAR_COPY]
    others = [name for name in columns if name not in copies]
    # An input that decides the output is nearly a copy of it too, but the other inputs do not predict that one.
    found = [name for name in copies if added_share(numbers, name, [], others, SMALL_CHANCE)]
    found += _unlike_the_inputs(numbers, shares, even, output, order)
    return dict.fromkeys(found, f"It goes with {quoted(output)} more closely than the other columns do.")


def restating(columns: pd.DataFrame, traits: pd.DataFrame) -> dict[str, str]:
    """Columns that are a trait of a curve, such as its peak. An input that sets that trait would look chosen."""
    numbers = pd.DataFrame({name: as_numbers(values) for name, values in columns.items()})
    ranks, copies = traits.loc[:, traits.nunique() > 2].rank(), {}
    for name in numbers.columns[numbers.nunique() > 2] if ranks.size else ():
        with np.errstate(all="ignore"):
            alike = ranks.corrwith(numbers[name].rank()).abs().fillna(0)
        if alike.max() > SAME:
            copies[name] = f"It rises and falls with {alike.idxmax()}."
    # Replicates are no further evidence of how the columns are spread.
    numbers = numbers.drop_duplicates()
    # An input predicts the results beside it too, so only numbers that look chosen may speak against it.
    others = [name for name in numbers if name not in copies and column_kind(columns[name]) in ("number", "whole")]
    others = [name for name in others if evenness(numbers[name].to_numpy()) > 0]
    return {
        name: reason
        for name, reason in copies.items()
        if evenness(numbers[name].to_numpy()) < 0 or added_share(numbers, name, [], others, CHANCE)
    }


def classes(numbers: pd.DataFrame, columns: list[str], output: str) -> dict[str, str]:
    """Flags and labels that cut the output's values into ranges.

    A strong input does so too. But it leaves gaps, its values are used about equally, and the others act at each.
    """
    found = []
    for name in (name for name in columns if 1 < numbers[name].nunique() <= min(MOST_CLASSES, len(numbers) / 5)):
        ranges = numbers[output].groupby(numbers[name]).agg(["min", "max", "size"]).sort_values("min")
        gaps = ranges["min"].to_numpy()[1:] - ranges["max"].to_numpy()[:-1]
        spacing = ((ranges["max"] - ranges["min"]) / ranges["size"]).to_numpy()
        sizes, are_apart = ranges["size"].to_numpy(), (gaps > 0).all()
        touching = sizes.min() > 2 and (gaps < 2 * (spacing[1:] + spacing[:-1])).all()
        if are_apart and (touching or _is_unequal(sizes) or _has_a_dead_class(numbers, name, columns, output)):
            found.append(name)
    # In a grid, the other inputs recur with each of an input's values.
    found = [name for name in found if setting_ids(numbers[columns].drop(columns=name)).max() >= len(numbers) / 2]
    return dict.fromkeys(found, f"It only says which range {quoted(output)} is in.")


def rare_outcomes(frame: pd.DataFrame, columns: list[str]) -> dict[str, str]:
    """Labels that are one word in nearly every run, as a solver's report is. A design shares them out."""
    found = {}
    for name in (name for name in columns if column_kind(frame[name]) == "category"):
        counts = frame[name].value_counts()
        if (
            0 < len(counts) <= MOST_CLASSES
            and counts.max() >= USUAL_SHARE * counts.sum()
            and _is_unequal(counts[counts > 0].to_numpy())
        ):
            found[name] = f"It is {quoted(counts.idxmax())} in nearly every run, and may say how each one ended."
    return found


def _is_unequal(sizes: np.ndarray) -> bool:
    return len(sizes) > 1 and chance_if_equal(sizes) < SMALL_CHANCE


def _has_a_dead_class(numbers: pd.DataFrame, name: str, columns: list[str], output: str) -> bool:
    """Whether the other columns explain the output at one of its values and not at another, as where runs died out."""
    others = [other for other in columns if other != name]
    classes = [rows for _, rows in numbers.groupby(name) if len(rows) >= FEW_ROWS / 2]
    shares = [added_share(rows, output, [], others, CHANCE) for rows in classes]
    return bool(shares) and min(shares) == 0 and max(shares) > MOSTLY


def _unlike_the_inputs(
    numbers: pd.DataFrame, shares: dict[str, float], even: list[str], output: str, order: list[str]
) -> list[str]:
    grid = [name for name in even if is_stepped(numbers[name])]
    chosen = grid if len(grid) == len(shares) - 1 else even
    rest = [name for name in shares if name not in chosen]
    # Only a near copy of the output stands out, unless it is clearly spread in another way than the others.
    unlike = [name for name in rest if evenness(numbers[name].to_numpy()) < -CLEARLY_EVEN]
    unlike = unlike if len(chosen) >= len(rest) else []
    found = [name for name in rest if shares[name] > (SOME_SHARE if name in unlike else NEAR_COPY)]
    if len(numbers) < FEW_ROWS:  # too few to show a weak input's effect, so a twin must also stand beside the output
        found = [name for name in found if abs(order.index(name) - order.index(output)) == 1]
    others = chosen or [name for name in shares if name not in found]
    # A result that the output is worked out from leaves most inputs nothing to add, though one or two may enter again.
    if len(rest) == 1 and found == rest and shares[rest[0]] > NEAR_COPY and len(others) >= FEWEST_IDLE:
        adding = [name for name in others if added_share(numbers, output, found, [name], CHANCE)]
        if len(others) - len(adding) >= max(FEWEST_IDLE, 2 * len(adding)):
            return found
    return found if found and others and not added_share(numbers, output, found, others, CHANCE) else []

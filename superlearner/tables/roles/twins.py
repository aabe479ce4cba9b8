"""Results that are mostly chance follow no input. They show by how they go with the output."""

import pandas as pd

from superlearner.tables.roles.dependence import added_share
from superlearner.tables.roles.spread import CLEARLY_EVEN, evenness, is_stepped
from superlearner.tables.rows import setting_ids
from superlearner.wording import quoted

FEW_ROWS, MOST_CLASSES, FEWEST_IDLE = 30, 10, 2
CHANCE, SMALL_CHANCE = 1e-2, 1e-3
SOME_SHARE, NEAR_COPY = 0.2, 0.85


def twins(numbers: pd.DataFrame, columns: list[str], even: list[str], output: str, order: list[str]) -> dict[str, str]:
    """Those of `columns` that seem to be the output in another form. `order` is that of the table."""
    shares = {name: added_share(numbers, output, [], [name], CHANCE) for name in columns}
    copies = [name for name in columns if shares[name] > NEAR_COPY]
    others = [name for name in columns if name not in copies]
    # An input that decides the output is nearly a copy of it too, but the other inputs do not predict that one.
    found = [name for name in copies if added_share(numbers, name, [], others, SMALL_CHANCE)]
    found += _unlike_the_inputs(numbers, shares, even, output, order)
    return dict.fromkeys(found, f"It goes with {quoted(output)} more closely than the other columns do.")


def classes(numbers: pd.DataFrame, columns: list[str], output: str) -> dict[str, str]:
    """Flags and labels that cut the output's values into ranges which touch. A strong input leaves gaps."""
    found = []
    for name in (name for name in columns if 1 < numbers[name].nunique() <= min(MOST_CLASSES, len(numbers) / 5)):
        ranges = numbers[output].groupby(numbers[name]).agg(["min", "max", "size"]).sort_values("min")
        gaps = ranges["min"].to_numpy()[1:] - ranges["max"].to_numpy()[:-1]
        spacing = ((ranges["max"] - ranges["min"]) / ranges["size"]).to_numpy()
        touching = (gaps > 0) & (gaps < 2 * (spacing[1:] + spacing[:-1]))
        if ranges["size"].min() > 2 and touching.all():
            found.append(name)
    # In a grid, the other inputs recur with each of an input's values.
    found = [name for name in found if setting_ids(numbers[columns].drop(columns=name)).max() >= len(numbers) / 2]
    return dict.fromkeys(found, f"It only says which range {quoted(output)} is in.")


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

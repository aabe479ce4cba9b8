"""Tables of each kind that can flatter a score, from known functions, with new runs to judge the score by.

Each kind takes a random generator, and gives the table and the new runs. The output is "y", and the inputs are the
other columns of the new runs.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import norm, qmc

NEW = 1000


def drawn(rng, rows, names="ab"):
    return pd.DataFrame(rng.random((rows, len(names))), columns=list(names))


def grid(**levels):
    return pd.DataFrame(product(*levels.values()), columns=list(levels))


def smooth(runs):
    return np.sin(3 * runs["a"]) + runs["a"] * runs["b"]


def luck(rng, runs):
    """A result that is mostly the run's own: no setting tells much about it."""
    return smooth(runs) + rng.normal(size=len(runs))


def along(rng, design, axes):
    """Each run has a row for each row of `axes`, over which its result changes smoothly."""
    slope = rng.choice([0, 0.5, 3])

    def result(runs):
        return runs["own"] + slope * runs[axes.columns[0]] / axes.iloc[:, 0].max() + rng.normal(0, 0.02, len(runs))

    table, new = design.assign(own=luck(rng, design)).merge(axes, how="cross"), drawn(rng, NEW, list(design))
    new = new.assign(own=luck(rng, new)).join(axes.sample(NEW, replace=True, random_state=0).reset_index(drop=True))
    return table.assign(y=result).drop(columns="own"), new.assign(y=result).drop(columns="own")


def steps_of_drawn_runs(rng):
    return along(rng, drawn(rng, rng.integers(50, 90)), pd.DataFrame({"t": range(rng.integers(3, 9))}))


def steps_of_a_grid(rng):
    levels = np.linspace(0, 1, rng.integers(7, 10))
    return along(rng, grid(a=levels, b=levels), pd.DataFrame({"t": np.linspace(0, 1, rng.integers(4, 9))}))


def steps_of_part_of_a_grid(rng):
    levels = np.linspace(0, 1, 5)
    design = grid(a=levels, b=levels, c=levels, d=levels).sample(70, random_state=rng).reset_index(drop=True)
    return along(rng, design, pd.DataFrame({"t": range(6)}))


def steps_of_a_few_runs(rng):
    names = ["a", "ab", "abc"][rng.integers(3)]
    levels = np.linspace(0.01, 0.99, {1: rng.integers(5, 11), 2: 3, 3: 2}[len(names)])
    design = grid(**dict.fromkeys(names, levels)).reindex(columns=sorted({*names, "b"}), fill_value=0.5)
    table, new = along(rng, design, pd.DataFrame({"t": range(15)}))
    return (table.drop(columns="b"), new.drop(columns="b")) if names == "a" else (table, new)


def two_axes(rng):
    axes = grid(t=range(4), depth=[0.5, 1, 2])
    return along(rng, drawn(rng, 50).round(3), axes.assign(seconds=0.1 * axes["t"]))


def own_depths(rng):
    design = [drawn(rng, 64), grid(a=np.linspace(0, 1, 8), b=np.linspace(0, 1, 8))][rng.integers(2)]
    table, new = along(rng, design, pd.DataFrame({"t": np.linspace(0.1, 0.9, 6)}))
    return table.assign(t=table["t"] + rng.uniform(-0.1, 0.1, len(table))), new


def counted_repeats(rng):
    levels = np.linspace(0, 1, rng.integers(7, 10))
    return along(rng, grid(a=levels, b=levels), pd.DataFrame({"repeat": range(rng.integers(2, 6))}) + 1)


def seeded_repeats(rng):
    table, new = along(rng, drawn(rng, 120), pd.DataFrame({"t": [1, 1, 1, 1]}))
    return table.assign(t=rng.integers(10**6, size=len(table))), new.assign(t=rng.integers(10**6, size=NEW))


def melted(rng):
    def runs(count):
        design = drawn(rng, count)
        first = luck(rng, design)
        return design.assign(p=first, q=first + 0.3, r=first - 0.2).melt(list("ab"), var_name="name", value_name="y")

    return runs(70), runs(NEW)


def rounded_twice(rng):
    runs = drawn(rng, NEW + rng.integers(60, 120), "abc")
    runs["y"] = luck(rng, runs)
    again = runs[NEW:].sample(frac=rng.choice([0.4, 1]), random_state=rng).round(rng.integers(2, 5))
    return pd.concat([runs[NEW:], again], ignore_index=True), runs[:NEW]


def rugged(rng, inputs):
    """A bowl with ripples that only close runs can follow."""
    waves, phases = rng.normal(0, 9, (inputs, 12)), rng.uniform(0, 7, 12)

    def function(points):
        return ((points - 0.6) ** 2).sum(axis=-1) + 0.15 * np.sin(points @ waves + phases).sum(axis=-1)

    return function


def with_new_runs(rng, function, points):
    """The new runs lie anywhere within the table's ranges."""
    new = rng.uniform(points.min(axis=0), points.max(axis=0), (NEW, points.shape[1]))
    return [pd.DataFrame(each).add_prefix("x").assign(y=function(each)) for each in (points, new)]


def optimiser_trace(rng):
    function, tried = rugged(rng, 4), []
    for start in rng.random((rng.integers(3, 6), 4)):
        minimize(
            lambda point: tried.append(point.copy()) or function(point),
            start,
            method="Nelder-Mead",
            bounds=[(0, 1)] * 4,
            options={"maxfev": 70, "initial_simplex": np.vstack([start, rng.random((4, 4))])},
        )
    return with_new_runs(rng, function, np.array(tried))


def random_walk(rng):
    walk = rng.normal(0, 0.04, (300, 3)).cumsum(axis=0) + 0.5
    return with_new_runs(rng, rugged(rng, 3), np.abs((walk + 1) % 2 - 1))


def further_result(rng):
    """Only "a" and "b" are set. The other result shares the output's luck."""
    table, new = drawn(rng, rng.integers(40, 150)), drawn(rng, NEW)
    if rng.random() < 0.5:
        table = grid(a=np.linspace(0, 1, 4), b=np.linspace(0, 1, 3), copy=range(5)).drop(columns="copy")
    both = luck(rng, pd.concat([table, new], ignore_index=True)).to_numpy()
    y = both[: len(table)]
    other = [3 * y, np.exp(y), np.round(20 + 4 * y), y + 3 * table["b"]][rng.integers(4)]
    return table.assign(other=other + rng.normal(0, 0.1, len(y)), y=y), new.assign(y=both[len(table) :])


def failure_code(rng):
    table, new = drawn(rng, 100), drawn(rng, NEW)
    code = rng.choice([-999, -1, -9999, 1e30, -888, 99999])
    return table.assign(y=smooth(table).mask(table["a"] > 0.8, code)), new.assign(a=0.8 * new["a"]).assign(y=smooth)


KINDS = [
    *(steps_of_drawn_runs, steps_of_a_grid, steps_of_part_of_a_grid, two_axes, own_depths, counted_repeats),
    *(seeded_repeats, melted, rounded_twice, optimiser_trace, random_walk, further_result, failure_code),
]


def plain_design(rng):
    """Independent inputs of every usual kind, then one output."""
    rows, count = int(rng.choice([20, 40, 100, 400])), int(rng.integers(2, 9))
    way = rng.choice(["random", "hypercube", "sobol", "grid", "replicated"])
    unit = {
        "hypercube": lambda: qmc.LatinHypercube(count, rng=rng).random(rows),
        "sobol": lambda: qmc.Sobol(count, rng=rng).random_base2(rows.bit_length()),
        "grid": lambda: np.array(list(product(np.linspace(0.1, 0.9, rng.integers(3, 6)), repeat=min(count, 4)))),
        "replicated": lambda: np.repeat(rng.random((rows, count)), 3, axis=0),
    }.get(way, lambda: rng.random((rows, count)))()
    shapes = [
        lambda u: u,
        lambda u: np.round(20 + 50 * u, 2),
        lambda u: 10 ** (4 * u - 3),
        lambda u: np.floor(1 + 12 * u).astype(int),
        lambda u: np.array(["p", "q", "r"])[(3 * u).astype(int)],
        lambda u: u > 0.5,
        norm.ppf,
    ]
    kinds = rng.integers(len(shapes), size=count) if rng.random() < 0.5 else np.full(count, rng.choice([0, 1, 2, 6]))
    table = pd.DataFrame({f"x{j}": shapes[kinds[j]](column) for j, column in enumerate(unit.T)})
    slopes = rng.normal(size=unit.shape[1]) * np.r_[1, 1, rng.random(unit.shape[1] - 2) < 0.6]
    y = unit @ slopes + rng.normal() * np.sin(3 * unit[:, 0]) * unit[:, 1]
    return table.assign(y=y + rng.choice([0, 0.05, 0.3]) * y.std() * rng.normal(size=len(y)))


def disguised(rng, table, new):
    """With meaningless names, and shuffled rows and columns. Also gives the output's name."""
    names = dict(zip(table, (f"k{number}" for number in rng.permutation(len(table.columns))), strict=True))
    table = table.rename(columns=names).sort_index(axis=1).sample(frac=1, random_state=rng).reset_index(drop=True)
    return table, new.rename(columns=names), names["y"]

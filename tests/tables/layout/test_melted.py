"""Melted results, and tables that only resemble them."""

import numpy as np
import pandas as pd
import pytest
from tables.table_files import read, values

from superlearner.tables import AmbiguityError, find_melted
from superlearner.tables.layout.melted import Melted


def runs(count=20):
    a, b = np.random.default_rng(0).random((2, count)).round(4)
    return pd.DataFrame({"a": a, "b": b, "peak": (1000 * a).round(1), "share": b / 2})


@pytest.mark.parametrize("row_names", [False, True])
def test_evident_names_are_spread(row_names):
    long = runs().melt(["a", "b"], var_name="metric").assign(unit=["m"] * 20 + ["s"] * 20)
    table = read(long.to_csv(index=row_names))
    assert values(table) == runs().to_dict("list")
    assert (table.paired_outputs, table.melted_value) == (["peak", "share"], "value")
    assert len(read(long.to_csv(), melted=False).frame) == 40


def test_replicates_and_missing_results():
    table = read("a,variable,value\n1,p,5\n1,q,6\n1,p,7\n1,q,8\n2,p,9\n2,q,10\n3,q,11\n")
    assert values(table) == {"a": [1, 1, 2, 3], "p": [5, 7, 9, None], "q": [6, 8, 10, 11]}


def test_values_alone_raise_a_question():
    long = runs().melt(["a", "b"], var_name="k", value_name="z").sample(frac=1, random_state=0)[["z", "a", "k", "b"]]
    assert find_melted(long) == Melted("k", "z", evident=False)
    with pytest.raises(AmbiguityError) as caught:
        read(long.to_csv(index=False))
    assert caught.value.option == "melted"
    wide = read(long.to_csv(index=False), melted=True).frame
    assert wide.sort_values("a").to_dict("list") == runs().sort_values("a").to_dict("list")


@pytest.mark.parametrize(("shift", "factor"), [(0.1, 1.1), (10, 1), (0, 30)])
def test_a_label_that_is_an_input_asks_nothing(shift, factor):
    cheap = runs()[["a", "b"]].assign(model="cheap", y=lambda rows: rows["a"] * rows["b"])
    dear = cheap.assign(model="dear", y=shift + factor * cheap["y"])
    assert find_melted(pd.concat([cheap, dear])) is None


def test_a_label_among_runs_of_their_own_asks_nothing():
    frame = runs().assign(variable=["p", "q"] * 10, value=runs()["a"] * ([1, 1000] * 10), lists=[[1]] * 20)
    assert find_melted(frame) is None

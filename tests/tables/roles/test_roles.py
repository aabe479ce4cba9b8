"""Proposed roles, default inputs, failed runs and filters."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from superlearner import first_design
from superlearner.errors import InputError
from superlearner.tables import RolesError, default_inputs, propose_roles, rows_within, setting_ids


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def having(role, frame):
    roles = propose_roles(frame)
    return roles.loc[roles["role"] == role, "column"].tolist()


def drawn(rng, rows=200, names="abc"):
    return pd.DataFrame(rng.random((rows, len(names))), columns=list(names))


def grid(repeats=1, **levels):
    frame = pd.DataFrame(product(*levels.values()), columns=list(levels))
    return frame.loc[frame.index.repeat(repeats)].reset_index(drop=True)


def test_bookkeeping_is_ignored(rng):
    books = {
        "row name": range(200),
        "X": np.tile(np.arange(1, 101), 2),
        "[run number]": rng.permutation(200),
        "study": np.repeat([1, 2], 100),
        "Rep": np.tile([1, 2], 100),
        "random_seed": rng.integers(2**31, size=200),
        "sampleID": [f"s{i}" for i in range(200)],
        "Lauf": range(1, 201),
        "constant": 3.5,
        "empty": np.nan,
        "day": pd.date_range("2024-01-01", periods=200),
    }
    frame = pd.DataFrame(books).join(drawn(rng)).eval("z = a + b")
    assert having("ignored", frame) == list(books)
    assert default_inputs(frame, ["z"]) == ["a", "b", "c"]


@pytest.mark.parametrize("name", ["releases", "X", "seed_count", "n_runs", "step"])
def test_a_swept_whole_number_is_an_input(rng, name):
    frame = drawn(rng, 300).assign(**{name: np.arange(1, 301)})
    frame["z"] = frame[name] / 300 + frame["a"]
    assert default_inputs(frame, ["z"]) == having("input", frame) == ["a", "b", "c", name]


@pytest.mark.parametrize("share", [1, 0.9, 0.6])
@pytest.mark.parametrize("repeats", [1, 3])
def test_every_factor_of_a_grid_is_an_input(rng, share, repeats):
    frame = grid(repeats, a=[1, 2, 3, 4], b=[0.1, 0.2, 0.4], kind="pq", c=range(1, 6), d=[0, 1])
    frame = frame.assign(z=frame.eval("a * b + c + d") + rng.normal(size=len(frame))).sample(frac=share, random_state=0)
    assert default_inputs(frame, ["z"]) == having("input", frame) == ["a", "b", "kind", "c", "d"]


def test_inputs_drawn_within_a_grid_are_not_outputs(rng):
    frame = grid(10, a=[1, 2, 3], b=[0.1, 0.2, 0.4])
    assert default_inputs(frame.assign(c=rng.random(90)).eval("z = a + c"), ["z"]) == ["a", "b", "c"]


@pytest.mark.parametrize("design", ["grid", "drawn", "sampled", "counted"])
def test_columns_that_change_between_replicates_are_outputs(rng, design):
    frame = grid(20, a=[1, 2, 3], b=[0.1, 0.2, 0.4], c=[False, True])
    if design == "drawn":
        frame = pd.concat([drawn(rng, 50)] * 2, ignore_index=True)
    if design == "sampled":
        frame = frame.sample(frac=0.7, random_state=0)
    if design == "counted":
        frame["replicate"] = np.tile(np.arange(20), 18)
    effect = 0 if design in ("drawn", "counted") else frame["a"]
    frame = frame.assign(peak=rng.poisson(1 + 3 * effect, len(frame)), faded=rng.random(len(frame)) < 0.3)
    frame["size"] = frame["b"] + rng.normal(size=len(frame))
    assert having("output", frame) == ["peak", "faded", "size"]
    with pytest.raises(InputError, match=r"^'peak' and 'faded' may not(?s:.*)inputs=\['a', 'b', 'c'\]$"):
        default_inputs(frame, ["size"])
    assert default_inputs(frame, ["size", "peak"], exclude=["faded"]) == ["a", "b", "c"]


def test_inputs_that_leave_replicates_whole_are_not_outputs(rng):
    """As in a design for sensitivity analysis, where settings share all their inputs but one."""
    base, other = rng.random((2, 40, 4))
    settings = [np.where(np.arange(4) == j, b, a) for a, b in zip(base, other, strict=True) for j in range(-1, 4)]
    frame = pd.DataFrame(settings * 3, columns=list("abcd"))
    frame = frame.assign(p=5 * frame["a"] + rng.normal(size=600), q=rng.normal(size=600))
    assert default_inputs(frame, ["p", "q"]) == having("input", frame) == list("abcd")


def test_prefixes(rng):
    frame = drawn(rng, names=["i_ren", "i_res", "cost", "days"])
    assert having("output", frame) == ["cost", "days"]
    with pytest.raises(InputError, match="'cost': It lacks the prefix"):
        default_inputs(frame, ["days"])
    with pytest.raises(InputError, match="'out_cost': Its prefix"):
        default_inputs(drawn(rng, names=["a", "out_cost", "days"]), ["days"])
    assert default_inputs(drawn(rng, names=["a", "b", "i_max", "z"]), ["z"]) == ["a", "b", "i_max"]


def asked_about(frame):
    return propose_roles(frame).query("ask")["column"].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_results_are_asked_about_in_any_order_of_the_columns(rng, seed):
    frame = drawn(rng, names="abcde").eval("p = (a - 0.5) * (b - 0.5)").eval("q = exp(3 * c) * d").eval("r = e + a")
    frame = frame.sample(frac=1, axis=1, random_state=seed)
    assert sorted(asked_about(frame)) == sorted(having("output", frame)) == ["p", "q", "r"]
    with pytest.raises(RolesError) as asked:
        default_inputs(frame, ["r"])
    assert sorted(asked.value.inputs) == list("abcde")


def test_results_that_are_only_chance_are_asked_about(rng):
    frame = drawn(rng, 40, "ab")
    frame.insert(0, "peak", rng.normal(size=40))
    frame.insert(1, "total", 3 * frame["peak"] + rng.normal(0, 0.1, 40))
    assert asked_about(frame) == ["peak", "total"]
    with pytest.raises(RolesError, match="'total': It goes with 'peak'"):
        default_inputs(frame, "peak")


def test_inputs_that_depend_on_each_other_could_be_either(rng):
    correlated = drawn(rng, names="abcd").eval("c = a + 0.2 * c").eval("z = a + d")
    assert asked_about(correlated) == ["c", "z"]
    assert asked_about(correlated.eval("c = a")) == []  # tied together


def test_a_one_at_a_time_design_is_plain():
    rows = [{"a": 1.0, "b": 5.0, "c": 0.3} | {name: value} for name in "abc" for value in (0.1, 0.2, 0.3, 1.0, 5.0, 8)]
    frame = pd.DataFrame(rows).drop_duplicates().eval("z = a * b + c")
    assert (asked_about(frame), default_inputs(frame, "z")) == ([], ["a", "b", "c"])


def test_accidental_equal_rows_are_not_replicates(rng):
    frame = pd.DataFrame({"treated": rng.random(500) < 0.15, "male": rng.random(500) < 0.8})
    frame["age"] = rng.normal(40, 8, 500).round()
    frame["count"] = rng.poisson(400 - 50 * frame["treated"])
    assert default_inputs(frame, "count") == having("input", frame) == ["treated", "male", "age"]


def test_a_mostly_empty_column_is_never_an_input_by_default(rng):
    frame = drawn(rng, 40).eval("z = a + b").assign(c=lambda rows: rows["c"][:9], remark=pd.Series(["see", "note"]))
    assert having("ignored", frame) == ["c", "remark"]
    with pytest.raises(RolesError, match="'c': It is empty in most rows"):
        default_inputs(frame, "z")


def test_counters_from_any_start_and_mesas_iterations(rng):
    frame = drawn(rng, 50).assign(record=range(1001, 1051)).eval("z = a + b")
    assert having("ignored", frame) == ["record"]
    mesa = grid(iteration=range(3), a=[1, 2, 3], b=[1, 2]).assign(RunId=range(18), z=rng.normal(size=18))
    assert default_inputs(mesa, "z") == ["a", "b"]


def test_netlogos_reporters_and_melted_results_are_no_inputs(rng):
    frame = drawn(rng, 30, ["rain", "[step]", "size", "depth"])
    assert default_inputs(frame.assign(**{"[step]": 100}), "depth") == ["rain"]
    with pytest.raises(RolesError, match="several results"):
        default_inputs(frame.melt(["rain", "size"]), "value")


def test_groups_and_weights(rng):
    frame = drawn(rng, names=["weight", "sample_weight", "z"]).assign(patient_id=np.arange(200) // 4)
    assert propose_roles(frame)["role"].tolist() == ["input", "weight", "output", "group"]


def test_default_inputs_names_what_is_wrong():
    frame = pd.DataFrame({"a": [1, 1, 1], "z": [1, 2, 4]})
    with pytest.raises(InputError, match="no column 'y'"):
        default_inputs(frame, ["y"])
    with pytest.raises(InputError, match="No input is left"):
        default_inputs(frame, ["z"])


def test_setting_ids_agree_with_a_dictionary(rng):
    settings = rng.choice([0.0, -0.0, 1.5, np.nan], (300, 3))
    seen = {}
    expected = [seen.setdefault(tuple(np.nan_to_num(row, nan=9)), len(seen)) for row in settings]
    assert setting_ids(settings).tolist() == setting_ids(pd.DataFrame(settings)).tolist() == expected


def test_rows_within():
    frame = pd.DataFrame({"a": [1, 2, np.nan, 4], "kind": pd.Categorical(list("pqpq"))})
    assert frame[rows_within(frame, {"a": (2, None)})]["a"].tolist() == [2, 4]
    assert frame[rows_within(frame, {"a": [1, 4], "kind": ["q"]})]["a"].tolist() == [4]
    with pytest.raises(InputError, match="No row passes"):
        rows_within(frame, {"a": (5, 6)})


@pytest.mark.parametrize("rows", [30, 60, 200])
@pytest.mark.parametrize("form", ["copy", "rank", "flag", "label"])
def test_the_output_in_another_form_is_asked_about_and_the_inputs_are_not(form, rows):
    rng = np.random.default_rng(rows)
    table = pd.DataFrame(rng.random((rows, 3)), columns=list("abc"))
    z = 3 * table["a"] + np.sin(5 * table["b"]) + rng.normal(0, 0.5, rows)
    forms = {
        "copy": 2 * z + rng.normal(0, 0.1, rows),
        "rank": z.rank() / rows,
        "flag": z > z.median(),
        "label": pd.qcut(z, 3, labels=["low", "mid", "high"]).astype(str),
    }
    table.insert(0, "w", forms[form])
    with pytest.raises(RolesError) as raised:
        default_inputs(table.assign(z=z), "z")
    assert raised.value.inputs == list("abc")


def test_whole_numbers_that_a_hypercube_uses_equally_often_are_no_replicates():
    table = first_design({"n": range(50), "m": range(52), "k": range(7), "a": (0, 1)}, 400)
    assert default_inputs(table.eval("y = a * n + m"), "y") == list(table)


def test_a_rough_result_that_the_output_is_worked_out_from_is_asked_about():
    table = pd.DataFrame(np.random.default_rng(1).random((150, 4)), columns=list("abcd"))
    table.insert(1, "p", table.eval("sin(9 * a * b) + cos(8 * c + 5 * d) + a"))
    assert propose_roles(table.eval("k = 2 * p + a")).set_index("column").loc["p", "ask"]


@pytest.mark.parametrize("share", [0.1, 0.2, 0.5, 0.62])
def test_a_label_for_runs_that_came_to_nothing_is_asked_about_and_a_strong_input_is_not(rng, share):
    table, is_dead = drawn(rng, 100, "ab"), np.arange(100) < 100 * share
    table.insert(1, "k", np.where(is_dead, "stalled", "nominal"))
    table["z"] = np.where(is_dead, rng.uniform(0, 5, 100), table.eval("13 + 9 * a + 15 * b"))
    assert "k" in asked_about(table)
    table["k"] = rng.choice(["p", "q"], 100)
    assert not asked_about(table.assign(z=table.eval("a + b + 9 * (k == 'p')")))


def test_a_report_in_any_language_and_a_status_that_may_be_a_setting_are_asked_about(rng):
    table = drawn(rng, 80).eval("z = a + b")
    rare = table.assign(k=np.where(np.arange(80) % 8, "erfolgreich", "Fehler"))
    bearings = table.assign(k=np.tile(["OK", "worn"], 40))
    for each in (rare, bearings):
        assert "k" in asked_about(each)
        with pytest.raises(RolesError, match="'k'"):
            default_inputs(each, "z")
    assert default_inputs(table.assign(k=np.where(np.arange(80) % 8, "OK", "worn")), "z") == list("abc")


def test_an_input_is_not_blamed_for_a_report_that_follows_it(rng):
    table = drawn(rng, 200, "ab").assign(k=lambda rows: np.where(rows["a"] + rows["b"] > 1.55, "stiff", "plain"))
    assert having("input", table.eval("z = 3 * a + b * b")) == ["a", "b"]

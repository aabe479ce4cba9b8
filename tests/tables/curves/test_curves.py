"""Every form in which a table holds curves gives the same runs."""

import numpy as np
import pandas as pd
import pytest
import true_curves as true

from superlearner import InputError, read_table
from superlearner.notes import Topic
from superlearner.tables import Summary, Upload, as_runs, evident_axis, propose_roles
from superlearner.tables.curves.axis import Axis, RunCurves, read_dates
from superlearner.tables.curves.wide import find_families

DESIGN = true.settings(true.bump, 20).round(6)
CURVES, WIDE, LONG = true.truth(true.bump, DESIGN), true.wide(true.bump, DESIGN), true.long(true.bump, DESIGN)
DATES = pd.date_range("2020-01-20", periods=60)


def file(name, frame, **options):
    return Upload(name, frame.to_csv(**{"index": False} | options).encode())


def runs_in(*files):
    table = read_table(list(files))
    return as_runs(table.frame, [], evident_axis(table.frame), marked=table.paired_outputs, unasked=True)


def named(names):
    return [file("runs.csv", DESIGN.join(CURVES.set_axis(names, axis=1)))]


IDS = DESIGN.assign(ID=range(1, 21))
ACROSS = CURVES.T.set_axis([f"ID{k}" for k in range(1, 21)], axis=1)
FORMS = {
    "wide": [file("runs.csv", WIDE)],
    "wide, shuffled columns": [file("runs.csv", WIDE.sample(frac=1, axis=1, random_state=0))],
    "numbers": named(np.arange(60) / 4),
    "units": named([f"{400 + k} nm" for k in range(60)]),
    "brackets": named([f"flow[{k - 5}]" for k in range(60)]),
    "dates": named(DATES.strftime("%Y-%m-%d")),
    "day first": named(DATES.strftime("%d/%m/%Y")),
    "month first": named(DATES.strftime("%m/%d/%y")),
    "long": [file("runs.csv", LONG)],
    "long, shuffled": [file("runs.csv", LONG.sample(frac=1, random_state=0))],
    "long, no id": [file("runs.csv", LONG.drop(columns="run"))],
    "long, any name": [file("runs.csv", LONG.rename(columns={"day": "k"}))],
    "long, dates": [file("runs.csv", LONG.assign(day=DATES[LONG["day"].astype(int)]))],
    "settings and long": [
        file("settings.csv", DESIGN.assign(run=range(20))),
        file("out.csv", LONG[["run", "day", "y"]]),
    ],
    "settings and wide": [file("design.csv", IDS), file("out.csv", WIDE.filter(like="y_").assign(ID=IDS["ID"])[::-1])],
    "a column a run": [file("s_design.csv", IDS), file("s_flow.csv", ACROSS.iloc[:, ::-1])],
    "a column a run, timed": [file("a.csv", IDS), file("b.csv", ACROSS, index=True, index_label="time")],
    "a bare matrix": [file("design.csv", DESIGN), file("flow.csv", ACROSS, header=False)],
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_curves_and_roles(form):
    runs = runs_in(*FORMS[form])
    ((name, curves),) = runs.curves.items()
    order = np.argsort(runs.frame["x0"].to_numpy())
    np.testing.assert_allclose(curves.values[order], CURVES.to_numpy()[np.argsort(DESIGN["x0"])], atol=1e-9)
    roles = propose_roles(runs.frame, runs.marked, runs.results).set_index("column")
    assert sorted(roles.index[roles["role"] == "input"]) == list(DESIGN)
    assert list(roles.index[roles["role"] == "output"]) == [name] and not roles["ask"].any()


@pytest.mark.parametrize(
    ("columns", "first_input", "axis"),
    [("y_day_{}", "x0", "day"), ("y_{}h", "x0", "h"), ("y_{}h", "h", "h axis")],
)
def test_a_wide_curves_axis_is_named_by_its_columns_but_never_like_an_input(columns, first_input, axis):
    table = DESIGN.rename(columns={"x0": first_input}).join(CURVES.set_axis(map(columns.format, range(60)), axis=1))
    assert as_runs(table, ["y"]).curves["y"].axis.name == axis


def test_replicates_without_an_id_are_separate_runs_and_a_flag_is_no_setting():
    twice = pd.concat([LONG, LONG.assign(y=2 * LONG["y"])]).drop(columns="run").eval("high = y > 20")
    runs = as_runs(twice, ["y"], "day")
    assert list(runs.curves) == ["y", "high"]
    np.testing.assert_allclose(runs.curves["y"].values, np.vstack([CURVES, 2 * CURVES]))


def test_runs_with_their_own_times_are_read_on_one_axis_and_end_where_they_did():
    rng = np.random.default_rng(0)
    times = [np.r_[0, np.sort(rng.uniform(0, 59 - run, 150))] for run in DESIGN.index]
    rows = [{"t": t, "y": true.bump(x.to_numpy(), t), **x} for t, (_, x) in zip(times, DESIGN.iterrows(), strict=True)]
    table = pd.concat(map(pd.DataFrame, rows), ignore_index=True)
    curves = as_runs(table, ["y"], "t").curves["y"]
    expected = np.array([true.bump(x, curves.axis.values) for x in DESIGN.to_numpy()])
    assert np.nanmax(np.abs(curves.values - expected)) < 2
    assert (np.isnan(curves.values) == (curves.axis.values > np.array([[t[-1]] for t in times]))).all()


def test_numbered_inputs_and_a_sweep_are_no_curves():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 30))).add_prefix("k").assign(y=rng.random(80))
    assert not as_runs(table, [], unasked=True).curves
    assert evident_axis(LONG.drop(columns="run").rename(columns={"day": "depth"})) is None
    assert evident_axis(LONG.rename(columns={"day": "replicate"})) is None
    assert evident_axis(LONG, in_use=["day"]) is None


def test_a_result_beside_curves_is_asked_about():
    runs = runs_in(file("runs.csv", WIDE.assign(top=CURVES.max(axis=1) ** 2)))
    roles = propose_roles(runs.frame, runs.marked, runs.results).set_index("column")
    assert roles.loc["top", "ask"] and roles.loc["top", "role"] == "output"


@pytest.mark.parametrize("seed", range(8))
def test_a_random_runs_own_peak_is_asked_about_and_an_input_that_sets_the_peak_is_not(seed):
    rng = np.random.default_rng(seed)
    design = pd.DataFrame(rng.uniform([5, 10, 3], [15, 25, 6], (60, 3)), columns=["inflow", "lag", "spread"])
    height, lag, spread = np.hsplit(design.to_numpy(), 3)
    exact = pd.DataFrame(height * np.exp(-(((np.arange(40) - lag) / spread) ** 2) / 2)).add_prefix("y_")
    random = exact * rng.lognormal(0, 0.5, (60, 1))
    sized = design.assign(k=np.where(design["inflow"] > 10, "large", "small")).join(exact)
    for table, asked in [
        (design.join(exact), []),
        (sized, ["k"]),
        (design.assign(k=random.max(axis=1)).join(random), ["k"]),
    ]:
        runs = as_runs(table, [], unasked=True)
        assert list(propose_roles(runs.frame, [], runs.results, runs.traits).query("ask")["column"]) == asked


@pytest.mark.parametrize(
    ("columns", "name", "axis", "places"),
    [
        ([f"level_day_{k} (m)" for k in (1, 2, 4)], "level_day (m)", "day", [1, 2, 4]),
        ([f"Conc at {k} h (mg/L)" for k in (0.5, 2, 24)], "Conc (mg/L)", "h", [0.5, 2, 24]),
        ([f"day{k}_co2" for k in (1, 2, 10)], "co2", "day", [1, 2, 10]),
        (["c_0p5", "c_1p0", "c_1p5"], "c", "axis", [0.5, 1, 1.5]),
        (["08:30", "09:00", "13:15"], "curve", "hour", [8.5, 9, 13.25]),
        (["c_30min", "c_1h", "c_2h", "c_1d"], "c", "h", [0.5, 1, 2, 24]),
        (["22:00", "23:00", "01:00"], "curve", "hour", [22, 23, 25]),
        (["12am", "11am", "1pm"], "curve", "hour", [0, 11, 13]),
        (["T_0600", "T_0630", "T_0700"], "T", "hour", [6, 6.5, 7]),
        (["Q_Nov", "Q_Dec", "Q_Jan"], "Q", "month", [11, 12, 13]),
        (["Dec-23", "Jan-24", "Feb-24"], "curve", "date", [0, 31, 62]),
        (["2024Q4", "2025Q1", "2025Q2"], "curve", "date", [0, 92, 182]),
        (["2024-W52", "2025-W01", "2025-W02"], "curve", "date", [0, 7, 14]),
        (["01/01/2024", "01/02/2024", "01/03/2024"], "curve", "date", [0, 31, 60]),
        (["L_500Hz", "L_750Hz", "L_2kHz"], "L", "Hz", [500, 750, 2000]),
        (["y_202311", "y_202312", "y_202401"], "y", "date", [0, 30, 61]),
        (["20231230", "20231231", "20240101"], "curve", "date", [0, 1, 2]),
    ],
)
def test_names_as_people_write_them(columns, name, axis, places):
    ((found, family),) = find_families(["x0", "x1", *columns]).items()
    assert (found, family.columns, family.axis.name) == (name, columns, axis)
    assert family.axis.values == pytest.approx(places)
    if found == "curve" and not columns[0].isdigit():  # observations may name their places in the same way
        assert family.axis.positions(columns) == pytest.approx(places)


def test_a_long_tables_months_may_be_written_as_numbers():
    months = pd.date_range("2020-01-01", periods=60, freq="MS")
    runs = as_runs(LONG.assign(day=months.strftime("%Y%m").astype(int)[LONG["day"].astype(int)]), ["y"], "day")
    assert list(runs.curves["y"].axis.index()) == list(months)
    assert Summary("total", "y").of_runs(runs.curves["y"]) == pytest.approx(CURVES.sum(axis=1))


@pytest.mark.parametrize("cause", ["chance", "a setting"])
def test_a_run_that_a_setting_stops_is_summed_up_until_then_and_one_that_crashes_is_not(cause):
    rng, t = np.random.default_rng(0), np.arange(60.0)
    design = pd.DataFrame(rng.uniform(1, 3, (60, 2)), columns=["a", "b"])
    late = design[["b"]].to_numpy() * (t - 25).clip(0) + 0.5  # flat until every crash is over
    ends = np.where(np.arange(60) % 4, 60, rng.integers(8, 22, 60)) if cause == "chance" else 90 / design["a"]
    whole = np.where(t < np.array(ends)[:, None], late, np.nan)
    runs = as_runs(design.join(pd.DataFrame(whole).add_prefix("y_")), ["total of y"])
    expected = whole.sum(axis=1) if cause == "chance" else np.nansum(whole, axis=1)
    np.testing.assert_allclose(runs.frame["total of y"], expected)
    assert any(note.topic == Topic.STOPS for note in runs.notes) == (cause != "chance")


def test_a_run_that_has_died_out_stays_so():
    table = pd.DataFrame([[3, 1, 0, np.nan, np.nan], [0, *[np.nan] * 4], [3, 5, 9, 4, 2]]).add_prefix("y_")
    assert as_runs(table, ["y"]).curves["y"].values[:2].tolist() == [[3, 1, 0, 0, 0], [0] * 5]
    assert as_runs(table, ["y at 3", "total of y"]).frame[["y at 3", "total of y"]].values.tolist() == [
        [0, 4],
        [0, 0],
        [4, 23],
    ]


def test_a_run_that_was_cut_off_has_only_the_summaries_that_it_had_settled():
    t = np.arange(30.0)
    rising, pulse = 90 * -np.expm1(-0.06 * t), 9 * np.exp(-(((t - 5) / 3) ** 2))
    died_out, at_rest = (50 - 6 * t).clip(0), np.minimum(t, 4.5)
    stopped = np.where(t < 10, [rising, pulse, died_out, at_rest], np.nan)
    table = pd.DataFrame(np.vstack([stopped, *[rising] * 4])).add_prefix("y_")
    names = ["peak of y", "final y", "time until y reaches 4", "time until y reaches 60"]
    expected = [[np.nan, 9, 50, 4.5], [np.nan, np.nan, 0, 4.5], [0.76, 2.3, 7.67, 4], [np.nan, np.nan, 29, 29]]
    np.testing.assert_allclose(as_runs(table, names).frame[names][:4].T, expected, atol=0.05)


def test_a_code_for_a_crash_is_a_gap():
    table = WIDE.copy()
    table.loc[3, "y_40":] = -999
    runs = as_runs(table, ["y"])
    assert np.isnan(runs.curves["y"].values).sum() == 20 and runs.notes[0].caveat


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("peak of y", 10 - 0.4**2),
        ("time of peak of y", 3.4),
        ("total of y", sum(10 - (t - 3.4) ** 2 for t in range(7))),
        ("final y", 10 - 2.6**2),
        ("y at 2.5", 10 - (1.4**2 + 0.4**2) / 2),
        ("time until y reaches 4.24", 1),
        ("time until y reaches 11", np.inf),
    ],
)
def test_summaries(name, expected):
    t = np.arange(7.0)
    curves = RunCurves(Axis("t", t), np.array([10 - (t - 3.4) ** 2]))
    assert Summary.named(name).of_runs(curves)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "arguments", "words"),
    [
        (WIDE, {"outputs": ["y at 99"]}, "from 0 to 59"),
        (WIDE.assign(y_7="no"), {"outputs": ["y"]}, "'y_7' is part of the curve"),
        (WIDE, {"outputs": ["z"], "spans": {"z": ["y_1", "y_2"]}}, "at least 3"),
        (LONG, {"outputs": ["y"], "axis": "day", "in_use": ["y"]}, "changes along 'day'"),
        (WIDE, {"outputs": ["y_1"], "axis": "x0"}, "no curves"),
    ],
)
def test_a_mistake_is_named(table, arguments, words):
    with pytest.raises(InputError, match=words):
        as_runs(table, **arguments)


def test_scattered_codes_do_not_hide_a_curve():
    table = true.wide(true.bump, true.settings(true.bump, 50))
    points = table.filter(like="y_")
    coded = points.mask(np.random.default_rng(0).random(points.shape) < 0.01, -999)
    curves = as_runs(table.assign(**coded), [], unasked=True).curves
    assert np.array_equal(curves["y"].values, points.mask(coded == -999), equal_nan=True)


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%d/%m/%Y", "%Y-%m-%d"])
@pytest.mark.parametrize("step", ["D", "W", "MS"])
def test_dates_are_read_in_the_order_that_spaces_them_evenly(form, step):
    dates = pd.date_range("2020-01-01", periods=24, freq=step)
    assert list(read_dates(pd.Index([*dates.strftime(form), "x"]))[:-1]) == list(dates)


def test_a_total_fills_a_gap_beside_an_end():
    curves = RunCurves(Axis("day", np.arange(4.0)), np.array([[2, np.nan, 2, 2], [1, 2, 3, 4]]))
    assert list(Summary("total", "y").of_runs(curves)) == [8, 10]


def test_a_summary_is_found_whatever_its_curve_is_called():
    frame = pd.DataFrame(np.arange(60.0).reshape(10, 6)).add_prefix("final size_")
    assert list(as_runs(frame, ["final size at 2"]).frame["final size at 2"]) == list(frame["final size_2"])

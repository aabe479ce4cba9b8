"""The live file's JavaScript against Python: every operation, form and link, and then whole emulators."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import live_studies
import numpy as np
import pandas as pd
import pytest
import scipy.special

from superlearner import load
from superlearner.emulator.curves.ways import Sample, represented, ways_for
from superlearner.explore.predictions import doubts
from superlearner.predictors import (
    Kernel,
    Link,
    Model,
    Neighbours,
    Network,
    Polynomial,
    Predictor,
    Trees,
    Warp,
    nearest,
)
from superlearner.predictors.curves import SCALES
from superlearner.predictors.kernel import SHAPES
from superlearner.predictors.mixture import Mixture
from superlearner.predictors.network import ACTIVATIONS
from superlearner.predictors.packing import FORMS
from superlearner.predictors.transforms import LINKS
from superlearner.report.live.contents import CONSTANTS, Contents
from superlearner.report.live.page import ENGINE, script_of
from superlearner.report.live.program import Program
from superlearner.report.live.tracing import ARITHMETIC, Traced
from superlearner.wording import estimate_text, number

RANDOM = np.random.default_rng(0)
ROWS = np.vstack([RANDOM.normal(size=(40, 3)), 30 * RANDOM.normal(size=(5, 3)), [[0, 0, 0], [1e30, -1e30, 1]]])
RUN = """([written, constants, rows]) => {
  const asked = new Program(JSON.parse(written), constants).asking([0])
  return rows.map(row => [...asked({ row })[0]])
}"""


@pytest.fixture(scope="module")
def engine(browser):
    page = browser.new_page()
    page.add_script_tag(content=script_of(ENGINE))
    return page


def assert_alike(engine, function, rows, rtol=1e-9, atol=1e-12):
    """The function, traced and run in the browser, against the function itself."""
    program = Program()
    program.keep(function(Traced.given(program, "row", 1, rows.shape[1])).slots)
    found = engine.evaluate(RUN, [json.dumps(program.written()), CONSTANTS, rows.tolist()])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(found, function(rows).reshape(len(rows), -1), rtol, atol)


def test_every_operation_on_awkward_values(engine):
    values = [-np.inf, -7.5, -2, -0.5, 0, 1e-9, 0.3, 0.5, 0.999, 1, 2.5, 3, 1e200, np.inf, np.nan]
    pairs = np.array([*product(values, values)])
    for name in sorted(ARITHMETIC):
        ufunc = getattr(np, name, None) or getattr(scipy.special, name)
        # The languages disagree on 1 to an infinite or unknown power, and on an infinity beside a gap.
        rows = pairs[np.isfinite(pairs).all(axis=1)] if name in ("power", "hypot", "remainder") else pairs
        assert_alike(engine, lambda rows, ufunc=ufunc: 1.0 * ufunc(*rows.T[: ufunc.nin]), rows)


def test_the_normal_distribution_far_into_its_tails(engine):
    scores = np.linspace(-9, 5.5, 301)[:, None]
    assert_alike(engine, scipy.special.ndtr, scores, atol=0)
    assert_alike(engine, scipy.special.ndtri, scipy.special.ndtr(scores))


def normal(*shape):
    return RANDOM.normal(size=shape)


def examples_of_forms():
    tree = [0, 1, -1, -1, -1, -1], [0.0, 0.3, 1.0, -2.0, 0.5, 0.25], [1, 3, 0, 0, 0, 0], [2, 4, 0, 0, 0, 0]
    layers = (normal(3, 5), normal(5, 4), normal(4, 1)), (normal(5), normal(4), normal(1))
    return [
        Polynomial.linear(normal(3)),
        Polynomial(np.array([[0, -1, -1], [1, 1, 2], [2, 0, -1]]), normal(3)),
        *(Network(activation, *layers) for activation in ACTIVATIONS),
        *(Kernel(shape, RANDOM.random(3), normal(3, 2) / 2, normal(20, 2), normal(20)) for shape in SHAPES),
        Trees(*map(np.array, tree)),
        *(Neighbours(normal(12, 3), normal(12), RANDOM.random(12) + 0.5, count) for count in (3, 20)),
    ]


def test_every_form_under_every_link_with_and_without_a_warp(engine):
    links = [
        Link(),
        Link("identity", -0.5, 0.5, tails=(0.1, 2.0)),
        Link("logistic", -30.0, 30.0),
        Link("power", -3.0, 2.0, shift=-1.0, stretch=2.0),
        Link("power", -1.0, 2.0, power=0.5, tails=(0.2, 0.3)),
    ]
    forms, warp = examples_of_forms(), Warp(np.sort(normal(3, 5)), np.sort(normal(3, 5)), RANDOM.random((3, 5)))
    assert {type(form) for form in forms} == set(FORMS.values()) and {link.kind for link in links} == set(LINKS)
    for form in forms:
        rows = ROWS[:-1] if isinstance(form, Neighbours) else ROWS  # from so far off, every run is equally near
        models = [Model((form,), 0.1, link, bent) for link in links for bent in (None, warp)]
        fitted = [Predictor(np.arange(3), np.zeros(3), np.array([1, 2, 0.5]), model, 5.0, 3.0) for model in models]
        assert_alike(engine, lambda X, fitted=fitted: np.column_stack([each.predict(X) for each in fitted]), rows, 1e-7)


@pytest.mark.parametrize("humps", [1, 2, 3])
def test_a_mixture(engine, humps):
    assert_alike(engine, Mixture(normal(4, 5), normal(9, 3 * humps) / 3).quantiles, ROWS[:40], 1e-6, 1e-6)


def test_every_representation_of_a_curve(engine):
    along = np.linspace(0, 1, 60)
    waves = np.exp(3 * np.sin(RANDOM.uniform(18, 26, (30, 1)) * along)) * RANDOM.uniform(1, 2, (30, 1))
    pulses = np.exp(-(((along - RANDOM.uniform(0.3, 0.7, (30, 1))) / 0.1) ** 2))
    kinds = set()
    for curves in (waves, pulses, waves - 5):
        for way in ways_for(curves):
            form, scores = represented(way, Sample.of(along, curves), np.ones(30, dtype=bool))
            kinds.add((form.scale, form.alignment and form.alignment.in_pairs))
            assert_alike(
                engine,
                lambda rows, form=form: form.curves(rows, along[::2]),
                np.vstack([scores, 3 * scores]),
                1e-6,
                1e-8,
            )
    assert {scale for scale, _ in kinds} == set(SCALES) and {pairs for _, pairs in kinds} == {None, True, False}


def test_runs_that_are_equally_near_are_taken_in_the_same_order(engine):
    grid = RANDOM.permutation(list(product(np.linspace(0, 1, 4) * 0.37, repeat=3)))
    points = np.vstack([grid, (grid[1:] + grid[:-1]) / 2])
    assert_alike(engine, lambda rows: np.sort(nearest(rows, grid, 12)[1]), points)


def test_numbers_are_worded_as_in_the_dashboard(engine):
    sizes = 10.0 ** RANDOM.integers(-9, 13, 300) * RANDOM.normal(size=300)
    widths = np.abs(sizes) * 10.0 ** RANDOM.uniform(-7, 1, 300) * (RANDOM.random(300) > 0.05)
    triples = np.column_stack([sizes, sizes - widths, sizes + widths / 3]).tolist()
    found = engine.evaluate("all => all.map(each => [...estimateText(...each), numberText(each[0], 3)])", triples)
    assert found == [[*estimate_text(*each), number(each[0], 3)] for each in triples]


def every_candidate():
    return load(Path(__file__).parents[1] / "released" / "1.0.0" / "every-candidate.emulator")


def settings_for(emulator):
    """Settings that were run, others between them, and some beyond them."""
    random, runs = np.random.default_rng(1), emulator.output().settings
    coded = np.vstack([runs[:12], emulator.space.from_unit(random.random((24, len(emulator.inputs))))])
    for column, each in enumerate(emulator.space):
        coded[-1 - column, column] += 0 if each.levels else each.high - each.low
    return coded


@pytest.mark.parametrize(
    "study", [live_studies.field, live_studies.sweep, live_studies.switch, live_studies.outbreak, every_candidate]
)
def test_predictions_intervals_and_warnings_are_pythons(engine, study):
    emulator = study()
    contents = Contents(emulator)
    names = contents.chosen(None)[0]
    assert emulator.formulas.keys() - names <= {"root"}
    engine.evaluate("text => { ours = new Emulator(JSON.parse(text)) }", json.dumps(contents.written(names)))
    assert engine.evaluate("ours.faults()") == []

    formulas = {name: text for name, text in emulator.formulas.items() if name in names}
    whole, shared = (replace(each, formulas=formulas) for each in (emulator, contents.shared))
    coded = settings_for(emulator)
    coded = coded[np.all([whole.output(name).has_value(coded) for name in names], axis=0)]
    settings = emulator.space.decode(coded)

    def in_browser(call, settings=settings):
        rows = [
            {name: None if pd.isna(value) else value for name, value in row.items()}
            for row in settings.to_dict("records")
        ]
        return engine.evaluate(f"rows => publicFace(ours).{call}", rows)

    def assert_same(found, expected):
        found = pd.DataFrame(found).drop(columns="will it run?", errors="ignore")
        pd.testing.assert_frame_equal(found, expected, check_like=True, check_dtype=False, rtol=1e-6, atol=1e-8)

    assert_same(found := in_browser("predict(rows)"), whole.predict(settings))
    if emulator.will_run:
        np.testing.assert_allclose([row["will it run?"] for row in found], emulator.will_run.predict(coded), atol=1e-9)
    for level, of in [(0.5, "run"), (0.9, "run"), (0.99, "run"), (0.8, "mean"), (0.95, "mean")]:
        for found, expected in zip(
            in_browser(f"interval(rows, {level}, '{of}')"), shared.interval(settings, level, of), strict=True
        ):
            assert_same(found, expected)
    for name in emulator.curve_outputs:
        axis = emulator.curve(name)[1].axis
        placed = settings.assign(**{axis.name: axis.texts()[3] if axis.origin else axis.values[3] + 0.3})
        assert_same(in_browser("predict(rows)", placed), whole.predict(placed))

    filled = emulator.without_gaps(coded)
    warned = doubts(emulator, filled, None)
    expected = [[text for text, rows in warned.items() if rows[row]] for row in range(len(coded))]
    assert in_browser("warnings(rows)", emulator.space.decode(filled)) == expected and any(expected)

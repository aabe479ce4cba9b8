from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner import train
from superlearner.report.page import effects_charts, report_html, sobol_charts


def test_the_reports_parts_use_the_saved_ranges_and_scenarios(medley):
    saved = replace(medley, ranges={"treated": True}, scenarios={"few": {"count": 2}, "many": {"count": 18}})
    effects, indices = effects_charts(saved, "yield")[0], sobol_charts(saved, "yield")[0]
    assert len(effects.figure.layout.annotations) == len(medley.inputs) and effects.reading.startswith(
        "dose *$x$* moves"
    )
    assert any("fixed" in note for note in indices.figure.data[-1].text) and "and the emulator's own" in indices.reading
    page = report_html(saved)
    assert "<td>count</td><td>2</td><td>18</td>" in page and "highest in &#39;many&#39;" in page


def test_a_report_of_many_outputs_and_inputs_stays_under_15_mb():
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame(rng.random((2500, 10))).add_prefix("x")
    outputs = pd.DataFrame(inputs.to_numpy() @ rng.normal(size=(10, 42))).add_prefix("y")
    emulator = train(inputs.join(outputs), list(outputs), list(inputs), ["linear"], folds=2, keep_wild=True, n_jobs=1)
    page = report_html(emulator)
    assert len(page.encode()) < 15e6 and page.count('<h2 id="output-') == 42

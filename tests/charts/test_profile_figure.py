import live_studies
import plotly.graph_objects as go

from superlearner import what_if
from superlearner.charts.what_if import profile_figure


def test_the_profiler_passes_the_checks_that_it_skips():
    """With a log scale, labels and a part where runs fail."""
    figure = profile_figure(what_if(live_studies.field(), outputs=[live_studies.YIELD, "spores"]))
    checked = go.Figure([trace.to_plotly_json() for trace in figure.data], figure.layout.to_plotly_json())
    assert len(figure.layout.shapes) == 2 and checked.layout.to_plotly_json() == figure.layout.to_plotly_json()

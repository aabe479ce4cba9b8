"""Result -> Plotly figure, with a plain reading of each; the report."""

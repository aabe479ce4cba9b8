"""What a browser needs, beside drawing.py's, for a chart with sliders. The pages and the live file both have them."""

from importlib.resources import files

SCRIPT, STYLE = (files(__package__).joinpath(f"sliders.{kind}").read_text("utf-8") for kind in ("js", "css"))

"""Small seeded tables that several tests use."""

import numpy as np
import pandas as pd

AWKWARD = [
    "**bold** _x_",
    "<img src=x onerror=alert(1)>",
    "$a$ %{x} :smile:",
    "=1+1",
    'it\'s "q"\\',
    "[l](http://a.b) --> ü",
]


def smooth(rows=80, seed=0, noise=0.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(size=(rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=truth(frame) + noise * random.normal(size=rows))


def truth(frame):
    return np.sin(3 * frame["a"]) + 2 * frame["b"] ** 2 - 1


def mixed(rows=120, seed=0):
    """Every kind of input, with a number, a two-label output and a count as outputs."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "dose": random.uniform(1e-7, 5e-7, rows),
            "visits": random.integers(1, 30, rows),
            "site": random.choice(["north", "south", "west"], rows),
            "treated": random.random(rows) < 0.5,
        }
    )
    signal = frame["dose"] * 4e6 + frame["visits"] / 20 + frame["site"].map({"north": 0, "south": 1, "west": -1})
    signal += frame["treated"] * 0.5
    return frame.assign(
        level=signal + 0.05 * random.normal(size=rows),
        state=np.where(signal + 0.3 * random.normal(size=rows) > 2.2, "well", "ill"),
        cases=np.maximum(0, np.round(10 * (signal - 2))),
    )

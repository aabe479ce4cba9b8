import os
import sys

# The tests run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pandas as pd
import pytest
from mixed_inputs import mixed_emulator

from superlearner import first_design, train

MAIN = sys.modules["__main__"]
BONUS = {"clay": 0.0, "loam": 1.0, "sand": 0.4}


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """No test touches the user's own cache or workspaces."""
    os.environ["SUPERLEARNER_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def own_main_module():
    """Streamlit's AppTest leaves its page as __main__, which every process that is spawned later would run."""
    sys.modules["__main__"] = MAIN


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty cache."""
    monkeypatch.setenv("SUPERLEARNER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def medley():
    return mixed_emulator()


@pytest.fixture(scope="session")
def garden():
    """Every kind of input and output, in extreme units. Runs with over 9 doses on sand failed."""
    ranges = {"doses": range(1, 11), "<b>$x$": (1e-12, 5e-12), "soil": list(BONUS), "shade": [False, True]}
    runs = first_design(ranges, 150)
    growth = np.sqrt(runs.doses) + runs["<b>$x$"] * 2e11 + runs.soil.map(BONUS) - 0.5 * runs.shade
    results = pd.DataFrame({"mass": growth * 1e50, "ripe": np.where(growth > 3.2, "ripe", "green")})
    table = runs.join(results.mask((runs.doses > 9) & (runs.soil == "sand"))).assign(plot=range(150), year=2020)
    return train(table, ["mass", "ripe"], list(ranges), candidates=["linear", "gp"], folds=3, n_jobs=1, cache=False)

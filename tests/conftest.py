import os

# The tests run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """No test touches the user's own cache or workspaces."""
    os.environ["SUPERLEARNER_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty cache."""
    monkeypatch.setenv("SUPERLEARNER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"

import pytest
from explore.mixed_inputs import mixed_emulator


@pytest.fixture(scope="session")
def mixed():
    return mixed_emulator()

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of evaluation data, which is not part of the project."""
    folder = os.environ.get("GROUNDSWELL_DATA")
    if not folder:
        pytest.skip("GROUNDSWELL_DATA does not name the evaluation data")
    return Path(folder).resolve()

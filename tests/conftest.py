import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets and device exports."""
    if not os.environ.get("HARLAB_DATA"):
        pytest.skip("HARLAB_DATA is not set")
    return Path(os.environ["HARLAB_DATA"])

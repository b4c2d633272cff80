import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real datasets, which are not part of the project."""
    folder = Path(os.environ.get("RLF_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real datasets are absent: set RLF_DATA to their folder")
    return folder

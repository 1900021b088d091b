import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded and quick by default; `pytest --hypothesis-profile=fuzz` searches for longer.
common = {"deadline": None, "database": None, "suppress_health_check": [HealthCheck.function_scoped_fixture]}
settings.register_profile("quick", derandomize=True, max_examples=60, **common)
settings.register_profile("fuzz", max_examples=5000, **common)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("INDUCE_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip(f"the real corpora and oracles are not at {folder}; set INDUCE_SHARED")
    return folder.resolve()

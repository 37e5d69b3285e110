import gc

import pytest


@pytest.fixture(autouse=True, scope="package")
def _quick_collections():
    """Each `train()` collects garbage, which takes longer than the training unless imports are exempt."""
    gc.freeze()
    yield
    gc.unfreeze()

import pytest

from hf_augment.models.cache import clear_cache
from tests import tiny_models


@pytest.fixture(autouse=True)
def own_memory():
    """No test sees another's translations."""
    clear_cache()


@pytest.fixture(scope="session")
def marians(tmp_path_factory):
    root = tmp_path_factory.mktemp("marian")
    hops = [("en", "de"), ("de", "en")]
    return {hop: str(tiny_models.tiny_marian(root / "-".join(hop), *hop)) for hop in hops}

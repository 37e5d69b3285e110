import huggingface_hub
import pytest

from hf_augment.models.cache import clear_cache
from tests import tiny_models


@pytest.fixture(scope="session")
def assets(tmp_path_factory):
    return tmp_path_factory.mktemp("assets")


@pytest.fixture(autouse=True)
def own_caches(assets, monkeypatch):
    """Conversions stay out of the user's cache, and no test sees another's translations."""
    monkeypatch.setenv("HF_ASSETS_CACHE", str(assets))
    monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(assets))
    clear_cache()


@pytest.fixture(scope="session")
def marians(tmp_path_factory):
    root = tmp_path_factory.mktemp("marian")
    hops = [("en", "de"), ("de", "en")]
    return {hop: str(tiny_models.tiny_marian(root / "-".join(hop), *hop)) for hop in hops}

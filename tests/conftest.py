import gc
import multiprocessing
import os

import datasets
import huggingface_hub.constants
import pytest
from hypothesis import HealthCheck, settings

# httpcore2 overflows if it is to wait for over 24 days, as some set-ups ask when they mean "for ever".
huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT = min(huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT, 86_400)
os.environ["HF_HUB_ETAG_TIMEOUT"] = str(huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT)
# The processes of `pytest -n` share the cores, and threads that spin while they wait would starve the others.
if sharers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, os.cpu_count() // int(sharers))))
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# The expected values are those of float32. Name a GPU here to run the tests on it.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")
# Else each worker of a data loader imports these again.
multiprocessing.set_forkserver_preload(["datasets", "transformers.trainer"])

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # Trainer collects garbage on each run, which is slow over all that is imported.


def pytest_sessionfinish():
    gc.unfreeze()  # Else triton reports its frozen objects as leaks.


@pytest.fixture(scope="session")
def assets(tmp_path_factory):
    return tmp_path_factory.mktemp("assets")


@pytest.fixture(autouse=True)
def own_assets(assets, monkeypatch):
    """Converted models and finished runs stay out of the user's cache."""
    monkeypatch.setenv("HF_ASSETS_CACHE", str(assets))
    monkeypatch.setenv("HF_DATASETS_CACHE", str(assets / "datasets"))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", assets / "datasets")
    monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(assets))

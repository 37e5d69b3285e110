import pytest

from hf_augment.models.cache import per_process
from hf_augment.models.memo import _new_memo


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def nothing_remembered():
    """A later test's server may get an earlier one's port."""
    per_process("memo", _new_memo)[0].clear()

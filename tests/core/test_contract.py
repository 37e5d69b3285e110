import os
import subprocess
import sys

import pytest

from hf_augment import EDA, NES, Compose, OneOf, Uniform20, edits
from hf_augment.core import registry
from hf_augment.testing import check_augmenter
from tests.catalogue import build, exported


@pytest.mark.parametrize("cls", exported(), ids=lambda cls: cls.__name__)
def test_every_exported_augmenter_keeps_the_contract(cls):
    check_augmenter(build(cls), across_processes=False)


def test_the_contract_holds_across_processes_for_all_of_them_in_a_row():
    plain = [build(cls) for cls in exported() if cls is not edits.ChangeEntity]
    rewriters = [each.with_settings(p=0.2) for each in plain if each.gives in ("edits", "text")]
    check_augmenter(Compose([*rewriters, EDA(), Uniform20()]))
    check_augmenter(OneOf([each for each in plain if each.gives == "new text"]))


def test_the_contract_holds_across_processes_for_embeddings():
    check_augmenter(build(NES))


def test_the_contract_holds_for_tagged_tokens():
    check_augmenter(Compose([edits.ChangeEntity(), EDA()], tags="ner_tags"))


def test_the_registry_names_exactly_the_exported_augmenters():
    assert {registry.find(name) for name in registry.names()} == set(exported())
    assert registry.find("Deep_BT").__name__ == "DeepBT"
    with pytest.raises(ValueError, match="Did you mean 'eda'"):
        registry.find("edaa")


def test_a_first_edit_needs_no_torch_no_nltk_data_no_network_and_no_compiler(tmp_path):
    code = """
import socket, sys
socket.socket.connect = None
import hf_augment
assert "numpy" not in sys.modules
text = "The little shop sells excellent coffee."
assert hf_augment.EDA(operations=["synonym"])(text) != text
assert not {"torch", "transformers", "datasets", "nltk", "ctranslate2"} & set(sys.modules)
"""
    environment = {**os.environ, "NLTK_DATA": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert not list(tmp_path.rglob("*.nbc"))

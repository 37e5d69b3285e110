import os
import random
import subprocess
import sys

import pytest

from hf_augment import EDA, NES, Augmenter, Compose, OneOf, Uniform20, edits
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


class Faulty(Augmenter):
    def __init__(self, fault, **common):
        super().__init__(**common)
        self.fault = fault

    def rewrite(self, batch):
        return [self.fault(self, text, row) for row, text in enumerate(batch.texts)]


def remembers(self, text, row):
    self.calls = getattr(self, "calls", 0) + 1
    return text


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (lambda self, text, row: text + random.choice(["", ""]), "global random state"),
        (lambda self, text, row: text.replace("e", "e" * (row + 1), 1), "came out otherwise"),
        (lambda self, text, row: " ".join(text.split()), "spacing, line ends"),
        (lambda self, text, row: text[:500], "lost its end"),
        (lambda self, text, row: text.replace("bread", "[MASK]"), "token leaked"),
        (lambda self, text, row: text.replace("not ", ""), "negation came or went"),
        (lambda self, text, row: text.replace("4711", "47"), "'4711' did not survive"),
        (lambda self, text, row: text.replace("gift card", "voucher"), "'gift card' did not survive"),
        (lambda self, text, row: text if text.split()[1] else "", "total: IndexError"),
        (remembers, "changed its fingerprint"),
    ],
)
def test_check_augmenter_names_the_broken_promise(fault, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_augmenter(Faulty(fault), across_processes=False)


def test_check_augmenter_notices_a_dependence_on_the_hash_seed():
    with pytest.raises(AssertionError, match="PYTHONHASHSEED"):
        check_augmenter(Faulty(lambda self, text, row: text.replace("bread", f"bread{hash(text)}")))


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

"""The checker itself. A new process imports this module, so it keeps clear of the models' libraries."""

import random

import pytest

from hf_augment import Augmenter
from hf_augment.testing import check_augmenter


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

"""What compiled kernels must have in common with plain Python."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_augment.core.keys import _fill, bits, draw
from hf_augment.text.flags import ALL_CAPITALS, OPENS_PHRASE, TITLE
from hf_augment.text.hashing import EMPTY_HASH, extend, follow, hash_words, mix
from hf_augment.text.kernel import Kernel
from hf_augment.text.protection import Protection
from hf_augment.text.texts import Texts
from hf_augment.text.words import match_case

PIECES = ["a", "so", "I", "Dr", "No", " ", " ", ", ", ". ", ".", "!", "@", "-", "'", "é", "1", "<b>", "\n"]
texts = st.lists(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), max_size=8)


@pytest.mark.parametrize(
    "step", [extend, follow, draw, numba.extending.register_jitable(lambda _, b: mix(b))]
)
def test_a_hash_survives_an_overflow_that_the_compiler_can_foresee(step):
    def of_capital(data):
        hashed = np.int64(EMPTY_HASH)
        if 65 <= data[0] <= 90:
            hashed = step(hashed, np.int64(data[0]) + 32)
        return hashed

    data = np.array([73], np.uint8)
    with np.errstate(over="ignore"):
        assert numba.njit(of_capital)(data) == of_capital(data) != EMPTY_HASH


def test_a_word_is_scanned_alike_whatever_follows_it():
    # A tab leaves it to the general path, and a space to the quick one.
    quick, general = (
        Protection.of("en").words(
            Texts.of([gap.join(["Not", "I,", "So.", "bad!", "Why?", "no", "X"])] * 9000)
        )
        for gap in " \t"
    )
    assert quick.flags.tolist() == general.flags.tolist()
    assert quick.hashes[:3].tolist() == general.hashes[:3].tolist() == hash_words(["not", "i", "so"]).tolist()


@given(texts)
def test_skimming_keeps_every_word_beside_a_mark(strings):
    full, skimmed = (Protection.of("en").words(Texts.of(strings), skims=skims) for skims in (False, True))
    opens = np.append(full.having(OPENS_PHRASE), True)
    assert set(full.starts[opens[:-1] | opens[1:]]) <= set(skimmed.starts)
    assert set(zip(skimmed.starts, skimmed.ends, strict=True)) <= set(
        zip(full.starts, full.ends, strict=True)
    )


def test_skimming_passes_over_the_middle_of_a_phrase():
    words = Protection.of("en").words(Texts.of(["It is a good film , and so is this one."]), skims=True)
    assert list(words.strings(np.arange(len(words)))) == ["It", "film", "and", "one"]


def test_capitals_are_matched_in_any_script():
    flags = np.array([TITLE, ALL_CAPITALS, 0, TITLE, ALL_CAPITALS, TITLE, TITLE])
    cased = match_case(Texts.of(["big cat", "big cat", "big", "élan", "straße", "", "3d"]), flags)
    assert list(cased) == ["Big cat", "BIG CAT", "big", "Élan", "STRASSE", "", "3d"]


def test_many_draws_for_one_key_are_not_taken_for_a_small_job(monkeypatch):
    monkeypatch.setattr(Kernel, "interpreter_budget", 60_000)
    monkeypatch.setattr(_fill, "_compiled", None)
    monkeypatch.setattr(Kernel, "interpret", lambda *_: pytest.fail("A million draws were interpreted."))
    assert bits(np.array([5]), 10**6).shape == (1, 10**6)

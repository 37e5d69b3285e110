"""Seeded property tests over every edit."""

import re
from collections import Counter

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from hf_augment import EDA, Compose, Uniform20, edits
from hf_augment.text.kernel import Kernel
from hf_augment.text.letters import find_letters
from hf_augment.text.protection import Protection
from hf_augment.text.splice import Edits, splice
from hf_augment.text.texts import Texts
from tests import samples
from tests.catalogue import small_edits

AUGMENTERS = [EDA(0.3), Uniform20(), *(cls(0.5).fit(samples.REVIEWS) for cls in small_edits())]
every_augmenter = pytest.mark.parametrize("augmenter", AUGMENTERS, ids=lambda augmenter: augmenter.name)
batches = st.lists(samples.texts, max_size=6)


@every_augmenter
@given(batches)
def test_a_row_does_not_depend_on_its_batch(augmenter, texts):
    assert augmenter(texts) == [augmenter(text) for text in texts] == augmenter(texts[::-1])[::-1]


@every_augmenter
@given(samples.texts)
def test_line_ends_and_negations_are_kept(augmenter, text):
    output = augmenter(text)
    assert Counter(re.findall("[\r\n]", output)) == Counter(re.findall("[\r\n]", text))
    before, after = Protection.of("en").count_negations([text, output])
    assert before == after
    assert bool(output.strip()) == bool(text.strip())


@given(samples.texts, st.integers(0, 9))
def test_swaps_and_synonyms_leave_everything_between_words(text, seed):
    def between(string):
        return regex.sub(r"[\w'’\-]+", "", string)

    for operation in ("swap", "synonym"):
        assert sorted(between(EDA(0.5, [operation], seed=seed)(text))) == sorted(between(text))
    assert Counter(EDA(0.5, ["swap"], seed=seed)(text)) == Counter(text)


@given(samples.texts, st.integers(0, 9))
def test_deletion_only_removes_and_insertion_only_adds(text, seed):
    def is_inside(shorter, longer):
        characters = iter(longer)
        return all(character in characters for character in shorter)

    assert is_inside(EDA(0.5, ["delete"], seed=seed)(text), text)
    assert is_inside(text, EDA(0.5, ["insert"], seed=seed)(text))


@given(st.lists(st.text(st.characters(), max_size=30), max_size=4))
def test_no_edit_gives_back_any_string_exactly(texts):
    assert EDA(alpha=0)(texts) == EDA(p=0)(texts) == texts


@given(
    st.lists(
        st.tuples(st.text(max_size=8), st.text(max_size=8), st.text(max_size=3), st.text(max_size=8)),
        min_size=1,
        max_size=5,
    )
)
def test_the_splice_agrees_with_slicing(rows):
    texts = Texts.of(before + old + after for before, old, _, after in rows)
    proposals = [(row, len(before), len(before + old), new) for row, (before, old, new, _) in enumerate(rows)]
    assert list(splice(texts, Edits.of(texts, proposals[::-1]))) == [
        before + new + after for before, _, new, after in rows
    ]


@given(st.text("ae\u0301\u0308\u200d\u1112\u1161\u11abक\u094dष\u093f\u093cกำ\u0600", min_size=1, max_size=12))
def test_letters_never_split_a_grapheme(word):
    texts = Texts.of([word])
    letters = find_letters(texts)
    starts = texts.character_positions(letters.rows, letters.starts)
    assert set(starts.tolist()) <= {match.start() for match in regex.finditer(r"\X", word)}


@given(st.lists(samples.texts, min_size=1, max_size=4))
def test_interpreted_kernels_agree_with_compiled_ones(texts):
    def run():
        return [Compose([augmenter])(texts) for augmenter in AUGMENTERS]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "interpreter_budget", 0)
        compiled = run()
        patch.setattr(Kernel, "__call__", Kernel.interpret)
        assert run() == compiled


@pytest.mark.parametrize(
    "cls", [edits.RandomCharDel, edits.RandomCharSwap, edits.SplitWords, edits.RandomCharSubst]
)
def test_character_edits_keep_accents_on_their_letters(cls):
    text = "re\u0301sume\u0301s क्षत्रिय \u1112\u1161\u11ab\u1100\u1173\u11af"
    graphemes = set(regex.findall(r"\X", text))
    for output in samples.outputs(cls(1.0), text, 60):
        assert {grapheme for grapheme in regex.findall(r"\X", output) if not grapheme.isascii()} <= graphemes

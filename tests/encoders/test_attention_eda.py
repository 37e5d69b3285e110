import numpy as np
import pytest
from datasets import Dataset

from hf_augment import augment
from hf_augment.methods.attention_eda import AttentionEDA
from hf_augment.text.texts import Texts
from tests.encoders import tiny

WORDS = "small bakery station sells wonderful bread morning quiet garden river".split()  # noqa: SIM905
TEXT = " ".join(WORDS)


@pytest.fixture(scope="module", params=[tiny.bert, tiny.roberta], ids=["bert", "roberta"])
def pair(request):
    return request.param()


@pytest.fixture(scope="module")
def ranked(pair):
    return [WORDS[at] for at in np.argsort(-AttentionEDA(pair).word_scores(Texts.of([TEXT])))]


def copies(augmenter, text, count=12):
    return [augmenter.at(copy=copy)(text) for copy in range(count)]


@pytest.mark.parametrize("k", [1, 3])
def test_deletes_the_best_or_the_worst_words(pair, ranked, k):
    for target, gone in (("most", ranked[:k]), ("least", ranked[-k:])):
        result = AttentionEDA(pair, k, target=target, operations="delete")(TEXT)
        assert result.split() == [word for word in WORDS if word not in gone]


def test_takes_the_best_of_the_words_that_the_operation_can_change(pair, ranked):
    lexicon = {word: [word + "x"] for word in ranked[4:]}
    replaced = AttentionEDA(pair, 2, operations="synonym", lexicon=lexicon)(TEXT)
    assert set(replaced.split()) - set(WORDS) == {word + "x" for word in ranked[4:6]}
    inserted = AttentionEDA(pair, 2, operations="insert", lexicon=lexicon)(TEXT)
    assert sorted(inserted.split()) == sorted(WORDS + [word + "x" for word in ranked[4:6]])


def test_a_swap_moves_the_best_word(pair, ranked):
    for result in copies(AttentionEDA(pair, 1, operations="swap"), TEXT):
        assert result.split().index(ranked[0]) != WORDS.index(ranked[0])


def test_a_protected_word_gives_its_turn_to_the_next(pair, ranked):
    result = AttentionEDA(pair, 1, operations="delete", protect=[ranked[0]])(TEXT)
    assert set(WORDS) - set(result.split()) == {ranked[1]}


def test_least_takes_no_important_word_as_a_partner(pair, ranked):
    for result in copies(AttentionEDA(pair, target="least", operations="swap"), TEXT):
        assert result != TEXT
        assert all(result.split().index(word) == WORDS.index(word) for word in ranked[:3])


def test_edits_at_most_half_of_a_short_text(pair):
    assert len(AttentionEDA(pair, operations="delete")("small quiet garden shop").split()) == 2


def test_copies_and_epochs_differ_and_a_text_is_scored_once():
    model, tokenizer = tiny.bert(seed=1)
    rows = []
    model.bert.embeddings.register_forward_hook(lambda _, __, output: rows.append(len(output)))
    augmenter = AttentionEDA((model, tokenizer), lexicon={"bread": ["loaf", "roll"]})
    assert len(set(copies(augmenter, TEXT))) > 4
    assert len({augmenter.at(epoch=epoch)(TEXT) for epoch in range(12)}) > 4
    assert len(augment(Dataset.from_dict({"text": [TEXT, TEXT + " shop"]}), augmenter, n=4)) == 10
    assert sum(rows) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 0}, "k="),
        ({"target": "all"}, "target="),
        ({"score": "norm"}, "score="),
        ({"score": "gradient"}, "classifier"),
        ({"model": 3}, "model="),
        ({"device": "abacus"}, "device="),
    ],
)
def test_bad_settings_fail_at_construction(settings, message):
    with pytest.raises(ValueError, match=message):
        AttentionEDA(**settings)


def test_gradients_are_not_taken_through_a_random_head(pair, tmp_path):
    with pytest.raises(ValueError, match="must be a classifier"):
        AttentionEDA(pair, score="gradient")
    with pytest.raises(ValueError, match="must be a classifier"):
        AttentionEDA(tiny.saved(pair, tmp_path), score="gradient")(TEXT)

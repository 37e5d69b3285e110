import math

import pytest
from datasets import Dataset, DatasetDict, concatenate_datasets

from hf_augment import EDA, Lambda, OneOf, augment, edits, measure
from hf_augment.quality import Similarity
from hf_augment.quality.candidates import Candidates, Originals
from hf_augment.workflows.measure import language_of, usual_keys
from tests.labelled import bag_of_words, reviews
from tests.samples import GERMAN, REVIEWS


@pytest.fixture(scope="module")
def bigger():
    return augment(reviews(20), OneOf([edits.RandomSwap(), edits.RandomCharDel()]), n=3)


def test_each_method_gets_a_row_after_the_originals(bigger):
    found = measure(DatasetDict(train=bigger), [Similarity(bag_of_words), "dist2", "grammar_errors"])
    assert found.index[0] == "original" and math.isnan(found["similarity"]["original"])
    assert found["rows"].to_dict() == {
        name or "original": list(bigger["aug_method"]).count(name)
        for name in (None, "RandomSwap", "RandomCharDel")
    }
    assert (
        found["similarity"]["RandomSwap"] == pytest.approx(1) and found["similarity"]["RandomCharDel"] < 0.95
    )
    assert found["grammar_errors"]["RandomCharDel"] > found["grammar_errors"]["original"]


def test_sources_are_found_after_a_shuffle(bigger):
    shuffled = bigger.shuffle(seed=1)
    rows = measure(shuffled.with_format("torch"), "unchanged", per_row=True)
    assert len(rows) == 60
    for place, row in rows.iterrows():
        assert (row["text"], row["source"]) == (
            shuffled[place]["text"],
            bigger[shuffled[place]["aug_source"]]["text"],
        )


def test_unchanged_rows_and_copies_of_training_rows_are_counted():
    rows = {"text": ["one", "two", "one", "Two", "three", "ONE"], "aug_source": [0, 1, 0, 0, 0, 0]}
    data = Dataset.from_dict({**rows, "aug_method": [None, "", *"mmmm"]})
    assert measure(data, ["unchanged", "training_copies"]).loc["m"].tolist() == [4, 0.25, 0.25]


def test_the_recipe_says_which_column_was_written():
    data = Dataset.from_dict({"title": ["x"] * 8, "body": REVIEWS})
    found = measure(
        augment(data, Lambda(str.upper, column="body", output_column="loud")), "unchanged", per_row=True
    )
    assert (found["source"].tolist(), found["text"].tolist()) == (REVIEWS, [text.upper() for text in REVIEWS])


def test_every_column_that_was_augmented_counts_and_so_does_the_language():
    data = Dataset.from_dict({"first": GERMAN[:2], "second": GERMAN[2:4]})
    for column in data.column_names:
        data = augment(data, EDA(column=column, language="de"))
    assert measure(data, "unchanged")["unchanged"]["EDA"] == 0
    with pytest.raises(ValueError, match="English alone"):
        measure(data, "perplexity")


def test_tokens_are_measured_as_text():
    data = Dataset.from_dict({"tokens": [REVIEWS[0].split()], "ner_tags": [["O"] * len(REVIEWS[0].split())]})
    assert (
        measure(augment(data, EDA(tags="ner_tags")), "dist2", per_row=True)["source"].tolist() == REVIEWS[:1]
    )


@pytest.mark.parametrize(
    ("texts", "label", "absent"),
    [
        (REVIEWS, 1, set()),
        (REVIEWS, 0.3, {"alignment"}),
        (REVIEWS, [0.2, 0.8], {"alignment"}),
        (REVIEWS, None, {"alignment"}),
        (GERMAN, "a", {"perplexity", "grammar_errors"}),
    ],
)
def test_the_default_measures_suit_the_labels_and_the_language(texts, label, absent):
    candidates = Candidates([], [], [], Originals([(text,) for text in texts], [label] * len(texts)))
    keys = usual_keys(candidates, language_of(candidates))
    assert len(keys) == 8 - len(absent) and not absent & set(keys)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda bigger: measure(reviews(4)), "no copies"),
        (lambda bigger: measure(bigger.select(range(5, 80)), "dist2"), "sources of 15 copies"),
        (
            lambda bigger: measure(concatenate_datasets([bigger, augment(reviews(4, 9), EDA())]), "dist2"),
            "augmented apart",
        ),
        (lambda bigger: measure(bigger, "bleu"), "must be one of 'alignment'"),
        (lambda bigger: measure(bigger, [Similarity]), "takes measures such as"),
        (lambda bigger: measure(bigger, "perplexity", language="de"), "English alone"),
    ],
)
def test_mistakes_name_their_cause(bigger, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(bigger)


def test_it_does_not_guess_a_column_that_was_not_rewritten():
    no_recipe = Dataset.from_pandas(augment(reviews(20).to_pandas(), EDA(output_column="new")))
    pairs = augment(reviews(20).add_column("other", reviews(20, 1)["text"]), EDA(column=["text", "other"]))
    for data in (no_recipe, pairs.rename_column("other", "second")):
        with pytest.raises(ValueError, match="Name their columns with column="):
            measure(data, "unchanged")
    assert measure(no_recipe, "unchanged", column="new")["unchanged"]["EDA"] == 0

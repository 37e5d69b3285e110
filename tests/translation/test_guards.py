import warnings

import pytest

from hf_augment import BackTranslation
from tests.translation.helpers import Scripted, answering

SOURCE = "I did not get the 3 parcels that @sam sent last week."
GOOD = "I did not receive the 3 parcels that X1 sent last week."
FAULTS = {
    "empty": "",
    "punctuation": "...",
    "negation lost": "I did get the 3 parcels that X1 sent last week.",
    "negation gained": "I did not get the 3 parcels that X1 never sent last week.",
    "number changed": "I did not get the 8 parcels that X1 sent last week.",
    "number gained": "I did not get the 3 parcels that X1 sent last week at 9.",
    "span lost": "I did not get the 3 parcels that he sent last week.",
    "span doubled": "I did not get the 3 parcels that X1 sent X1 last week.",
    "span made up": "I did not get the 3 parcels that X1 sent X2 last week.",
    "word loop": "I did not get the 3 parcels that X1 sent last week week week.",
    "phrase loop": "I did not get the 3 parcels that X1 sent last week last week.",
    "too short": "Not the 3 parcels X1.",
    "too long": "I did not get the 3 parcels that X1 sent last week, as I said in an earlier message to you.",
    "unrelated": "You should never buy 3 of my old bicycles from X1 now.",
}


@pytest.mark.parametrize("bad", FAULTS.values(), ids=FAULTS)
def test_a_faulty_hypothesis_gives_way_to_the_next_or_to_the_original(bad):
    assert answering(bad)(SOURCE) == SOURCE
    augmenter = answering(bad, GOOD)
    assert {augmenter.at(copy=copy)(SOURCE) for copy in range(12)} == {GOOD.replace("X1", "@sam")}


@pytest.mark.parametrize(
    ("source", "reworded", "first", "second"),
    [
        ("The price rose from {} to {} today.", "The cost rose from {} to {} today.", "5", "9"),
        ("The price rose from {} to {} today.", "The cost rose from {} to {} today.", "two", "nine"),
        ("Yesterday {} blocked {} again.", "Yesterday {} banned {} again.", "@sam", "@kim"),
    ],
)
def test_numbers_and_spans_may_not_change_places(source, reworded, first, second):
    source, shown = source.format(first, second), ["X1", "X2"] if "@" in first else [first, second]
    assert answering(reworded.format(*shown[::-1]))(source) == source
    assert answering(reworded.format(*shown))(source) == reworded.format(first, second)


@pytest.mark.parametrize(
    ("source", "bad"),
    [
        ("The box is small :)", "The box is tiny :("),
        ("Hmm:)the box is small", "Hmm: the box is tiny"),
        ("The small box costs 5 € today.", "The tiny box costs 5 $ today."),
        ("Take the small box if size < 5 holds.", "Take the tiny box if size > 5 holds."),
        ("- Take the small box", "Take the tiny box"),
    ],
)
def test_emoticons_and_symbols_must_come_back(source, bad):
    assert answering(bad)(source) == source
    assert BackTranslation(translator=Scripted())(source) == source.replace("small", "tiny")


def test_text_left_in_the_pivot_language_is_rejected():
    def stuck(texts, source, target):
        return ["Das Haus ist klein." for _ in texts]

    assert BackTranslation(translator=stuck)("The house is small.") == "The house is small."


def test_repeats_that_the_source_has_are_no_loop():
    assert (
        answering("It is very very very tiny.")("It is very very very small.") == "It is very very very tiny."
    )


def test_a_change_of_spacing_or_case_is_no_paraphrase():
    assert answering("It's small.")("it 's small .") == "it 's small ."


def test_the_outward_hop_prefers_a_hypothesis_that_kept_the_spans():
    def translate(texts, source, target):
        return [
            ["Hallo du, wie geht's", "Hallo X1, wie geht's"] if target == "de" else back(t) for t in texts
        ]

    def back(text):
        return "Hi X1, how are you" if "X1" in text else "Hi you, how are you"

    assert BackTranslation(translator=translate)("Hello @sam, how are you") == "Hi @sam, how are you"


def test_without_default_protection_numbers_and_negations_may_change():
    assert answering("I have two cats.", protect_defaults=False)("I have no 2 cats.") == "I have two cats."


def test_the_share_rejected_is_reported_and_warned_about_once():
    translator = Scripted(lambda text: text.replace("small", "tiny") if "small" in text else "")
    augmenter = BackTranslation(translator=translator)
    assert augmenter.provenance()["share_rejected"] is None
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        augmenter([f"A {size} box of {count}." for count in range(5) for size in ("small", "big")])
    with pytest.warns(UserWarning, match="rejected 15 of 20 sentences") as caught:
        augmenter.at(copy=1)([f"A big bag of {count}." for count in range(10)])
        augmenter([f"A big can of {count}." for count in range(5)])
    assert len(caught) == 1
    augmenter.at(copy=2)([f"A big can of {count}." for count in range(5)])  # These are counted already.
    assert augmenter.provenance()["share_rejected"] == 20 / 25

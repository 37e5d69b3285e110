"""Text as it is found in the wild."""

import re

import pytest
from datasets import Dataset

from hf_augment import (
    EDA,
    AttentionEDA,
    BackTranslation,
    CheckList,
    ContextualWords,
    Uniform20,
    augment,
    edits,
    train_test_split,
)
from hf_augment.text.offence import offensive_words
from tests.encoders import tiny
from tests.samples import REVIEWS


def outputs(augmenter, text, count=150):
    rows = augment(Dataset.from_dict({"text": [text]}), augmenter, n=count)
    return list(rows["text"][1:])


@pytest.mark.parametrize(
    "negation",
    [
        "don&#39;t",
        "don #39;t",
        "didn #39;t",
        "donâ€™t",
        "don ' t",
        "won t",
        "don\\'t",
        "don&apos;t",
        "CAN&rsquo;T",
    ],
)
def test_a_negation_survives_whatever_became_of_its_apostrophe(negation):
    for augmenter in (EDA(0.3), edits.RandomCharDel(1.0)):
        found = outputs(augmenter, f"Many people {negation} like this long film at all")
        assert found and all(
            f"people {negation} like" in text or f" {negation} like" in f" {text}" for text in found
        )


@pytest.mark.parametrize("unit", ["Mr.", "Inc.", "vs.", "J.", "company #39;s", "-LRB-", "twenty-five"])
def test_what_belongs_together_stays_together(unit):
    found = outputs(EDA(0.3), f"Ask {unit} Smith about the long film today")
    assert len(found) > 20 and all(unit in text for text in found)


def test_swaps_stay_inside_a_sentence_or_line():
    found = outputs(EDA(0.5, "swap"), "Great food. Terrible service\nFair prices")
    assert len(found) > 3
    for text in found:
        assert [set(part.split()) for part in re.split(r"[.\n]", text)] == [
            {"Great", "food"},
            {"Terrible", "service"},
            {"Fair", "prices"},
        ]


@pytest.mark.parametrize(
    "edit",
    [edits.RandomSwapQwerty, edits.RandomCharSubst, edits.RandomCharDel, edits.SplitWords, edits.Misspell],
)
def test_a_typo_makes_no_obscenity_question_word_or_number(edit):
    made = {
        word
        for text in ("bigger", "shift", "duck", "show", "tone", "passion")
        for new in outputs(edit(), text)
        for word in new.split()
    }
    assert made and not made & (offensive_words() | {"how", "one"})


@pytest.mark.parametrize(
    "text",
    [
        "on May 31, 2020 at 12 pm",
        "by Sept. 30",
        "the 14 of July",
        "a Fortune 500 firm",
        "100% sure",
        "call +44 20 7946 0958",
        "since 1999",
        "at 11 o'clock",
    ],
)
def test_dates_times_names_and_telephone_numbers_are_no_amounts(text):
    changed = edits.ChangeNumber()(f"It took 45 minutes, {text}")
    assert changed.endswith(f" minutes, {text}") and " 45 " not in changed


@pytest.mark.parametrize(
    "fixed",
    [
        'He said "Go away. I am busy. Really." ',
        "<b>Great film. Loved it.</b> ",
        "It ended (too soon. Far too soon). ",
        "“Please leave. Right away.” ",
    ],
)
def test_sentences_inside_a_quotation_or_an_element_stay_there(fixed):
    assert outputs(edits.ShuffleSentences(1.0), fixed + "Then we left. Nobody agreed.") == [
        fixed + "Nobody agreed. Then we left."
    ]


def test_contractions_leave_inverted_questions_and_objects_alone():
    expand, contract = edits.ExpandContractions(), edits.ContractContractions()
    assert expand(["Why isn't a refund showing?", "Isn't this odd?", "Don't go."]) == [
        "Why isn't a refund showing?",
        "Isn't this odd?",
        "Do not go.",
    ]
    assert (
        contract("The rest of you are good, and we are too good")
        == "The rest of you are good, and we're too good"
    )


def test_a_filled_blank_agrees_with_its_article():
    for text, expected in [("an old", "an office"), ("a big", "a garden")]:
        for favourites in [("garden", "office"), ("office", "garden")]:
            assert (
                ContextualWords(tiny.favouring(tiny.bert(), *favourites), top_k=1, closeness=0)(text)
                == expected
            )


@pytest.mark.parametrize(
    ("text", "old", "new", "is_kept"),
    [
        ("Where was the first lighthouse built?", "Where", "When", False),
        ("I ordered three lamps today.", "three", "four", False),
        ("I ordered three lamps today.", "three ", "", False),
        ("It takes twenty-five minutes.", "five", "six", False),
        ("What's the tallest lighthouse?", "What's", "What is", True),
        ("The lamp which came is broken.", "which", "that", True),
    ],
)
def test_back_translation_keeps_number_words_and_the_word_that_asks(text, old, new, is_kept):
    translated = BackTranslation(
        "de", translator=lambda texts, source, target: [each.replace(old, new) for each in texts]
    )(text)
    assert translated == (text.replace(old, new) if is_kept else text)


@pytest.mark.parametrize(
    "column",
    [
        {"label": [[["4", "10", "LOC"]]] * 8},
        {"marks": [[], *[[[4, 10]]] * 7]},
        {"tags": [["O", "B-LOC", *["O"] * (len(text.split()) - 2)] for text in REVIEWS]},
        {"labels": [[0] * len(text.split()) for text in REVIEWS]},
        {"entity_start": [4] * 8},
    ],
)
def test_annotations_are_noticed_whatever_their_column_is_called(column):
    data, [name] = Dataset.from_dict({"text": REVIEWS, **column}), column
    for call in (lambda: augment(data, EDA()), lambda: data.map(EDA(), batched=True)):
        with pytest.raises(ValueError, match=f"'{name}'.* would go stale"):
            call()
    assert len(augment(data, EDA(passthrough=name))) == 16


def test_lists_of_labels_are_not_taken_for_annotations():
    data = Dataset.from_dict(
        {"text": ["A fine film"] * 2, "labels": [[0, 1, 0]] * 2, "tags": [["O"], ["news", "U-turn"]]}
    )
    assert len(data.map(EDA())) == 2


def test_a_head_that_the_files_lack_is_not_made_up(tmp_path):
    folder = tiny.saved(tiny.bert("AutoModel"), tmp_path)
    config = folder / "config.json"
    config.write_text(config.read_text().replace('"architectures"', '"unsaid"'))
    for augmenter in (AttentionEDA(folder, score="gradient"), ContextualWords(folder)):
        with pytest.raises(OSError, match="its files have no cl"):
            augmenter("a good film")


def test_mistakes_name_their_remedy():
    for policy in (Uniform20, CheckList):
        with pytest.raises(ValueError, match=f"{policy.__name__} has transforms that know English only"):
            policy(language="de")
    with pytest.raises(ValueError, match="Name the text with column="):
        train_test_split(Dataset.from_dict({"context": ["Same"] * 8, "question": REVIEWS}))

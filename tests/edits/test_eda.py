import re
from collections import Counter
from types import SimpleNamespace

import pytest

from hf_augment import EDA, wordnet_lexicon
from hf_augment.text import table
from tests.samples import REVIEWS, SENTENCE, outputs

WORDS = SENTENCE[:-1].split()


def operation_of(output):
    words = output[:-1].split()
    if len(words) != len(WORDS):
        return "insert" if len(words) > len(WORDS) else "delete"
    return "swap" if sorted(words) == sorted(WORDS) else "synonym"


def test_each_row_gets_one_of_the_four_operations_about_equally_often():
    results = outputs(EDA(), SENTENCE, 800)
    assert SENTENCE not in results
    counts = Counter(map(operation_of, results))
    assert len(counts) == 4 and all(160 < count < 240 for count in counts.values())


@pytest.mark.parametrize("operation", ["synonym", "insert", "swap", "delete"])
def test_an_operation_can_be_used_alone(operation):
    assert set(map(operation_of, outputs(EDA(operations=[operation]), SENTENCE))) == {operation}


@pytest.mark.parametrize(("alpha", "edits"), [(0, 0), (0.01, 1), (0.1, 10), (0.29, 29)])
def test_alpha_is_the_share_of_words_edited(alpha, edits):
    text = " ".join(["movie"] * 100)
    assert len(EDA(alpha, ["delete"])(text).split()) == 100 - edits
    assert len(EDA(alpha, ["insert"])(text).split()) == 100 + edits
    assert EDA(alpha, ["synonym"])(text).split().count("movie") == 100 - edits


def test_only_operations_that_can_change_a_row_are_drawn():
    assert set(outputs(EDA(), "zzq zzq zzq")) == {"zzq zzq"}
    assert set(outputs(EDA(), "vrk blimf")) == {"blimf vrk", "vrk", "blimf"}


@pytest.mark.parametrize("text", ["", "  ", "!?", "8192", "vrk", "Not bad.", "https://example.org"])
def test_a_text_with_nothing_to_edit_comes_back_as_it_is(text):
    assert EDA(alpha=1)(text) == text


def test_a_synonym_matches_case_and_inflection():
    synonym = EDA(operations=["synonym"])
    assert Counter(outputs(synonym, "Movies")).most_common(1)[0][0] == "Films"
    assert "FILM" in outputs(synonym, "MOVIE")
    assert "They purchased these." in outputs(synonym, "They bought these.")


def test_a_synonym_agrees_with_the_article():
    assert not [
        text
        for text in outputs(EDA(1, ["synonym"]), "a great and a terrible car")
        if re.search(r"\ba [aeio]", text)
    ]


@pytest.mark.parametrize(
    "text", ["We met Bill Gates.", "Bill Gates did it.", "They are at Great Plains.", "It is my credit card."]
)
def test_names_compounds_and_stop_words_get_no_synonyms(text):
    assert set(outputs(EDA(1, ["synonym"], protect=["met"]), text)) == {text}


def test_the_papers_choice_draws_from_every_sense():
    natural, everything = (
        set(outputs(EDA(operations=["synonym"], senses=senses), "car", 300)) for senses in ("frequent", "all")
    )
    assert "gondola" in everything - natural


@pytest.mark.parametrize(
    "text",
    [
        "The U.S. branch won't ship HDMI-B leads today.",
        "They're pre-booking 14 soufflés at the hôtel!",
        "Build 7.0.12 weighs 1,024.5 kg, which feels heavy.",
    ],
)
def test_words_that_are_not_edited_keep_their_exact_spelling(text):
    def pieces(string):
        return Counter(piece.rstrip(".,!") for piece in string.split())

    for output in outputs(EDA(), text):
        assert (pieces(text) - pieces(output)).total() <= 1 and (pieces(output) - pieces(text)).total() <= 1


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("vrk  blimf\tzzq.", {" blimf\tzzq.", "vrk \tzzq.", "vrk  blimf."}),
        ("(vrk blimf)", {"(vrk)", "(blimf)"}),
        ("vrk\nblimf zzq\r\n", {"vrk\nblimf\r\n", "vrk\nzzq\r\n"}),
        ("Vrk, blimf zzq.", {"Vrk, blimf.", "Vrk, zzq."}),
        ("Vrk, blimf!", {"Vrk,!"}),
    ],
)
def test_deletion_takes_one_space_and_no_line_end(text, results):
    assert set(outputs(EDA(operations=["delete"]), text)) == results


def test_deletion_leaves_a_word():
    assert all(len(text.split()) == 1 for text in EDA(1, ["delete"])(["vrk blimf zzq", "a b c d e"]))


def test_another_language_swaps_and_deletes_and_never_gets_english_synonyms():
    text = "El pan era real y la red era simple."
    assert EDA(language="es").operations == ("swap", "delete")
    assert all(
        set(output[:-1].split()) <= set(text[:-1].split()) for output in outputs(EDA(language="es"), text)
    )
    for operations in (["synonym"], ("synonym", "insert", "swap", "delete")):
        with pytest.raises(ValueError, match=r"English only.*lexicon="):
            EDA(operations=operations, language="es")


def test_a_users_lexicon_is_drawn_by_weight_in_any_language():
    augmenter = EDA(
        operations="synonym", language="de", lexicon={"Essen": {"Mahl": 3, "Gericht": 1}, "übel": ["ärmlich"]}
    )
    counts = Counter(outputs(augmenter, "Das Essen", 400))
    assert 260 < counts["Das Mahl"] < 340 and counts["Das Gericht"] == 400 - counts["Das Mahl"]
    assert augmenter(["Übel", "ÜBEL"]) == ["Ärmlich", "ÄRMLICH"]


def test_a_lexicon_from_a_multilingual_wordnet():
    def synset(names, is_name=False):
        return SimpleNamespace(lemma_names={"spa": names}.get, instance_hypernyms=lambda: [1] * is_name)

    reader = SimpleNamespace(
        all_synsets=lambda: [
            synset(["coche", "auto", "coche_viejo"]),
            synset(["Roma", "Urbe"], True),
            synset(["sol"]),
        ]
    )
    assert wordnet_lexicon("spa", reader) == {"auto": ["coche"], "coche": ["auto"]}


def test_a_damaged_lexicon_is_a_clear_error(tmp_path, monkeypatch):
    (tmp_path / "damaged.npz").write_bytes(b"PK\x03\x04 cut short")
    monkeypatch.setattr(table, "DATA", tmp_path)
    for name in ("damaged", "missing"):
        with pytest.raises(RuntimeError, match="missing or damaged"):
            table.Table.load(name)


def test_every_ordinary_review_changes():
    assert not set(EDA()(REVIEWS)) & set(REVIEWS)

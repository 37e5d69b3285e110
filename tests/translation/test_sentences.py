import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_augment import BackTranslation
from hf_augment.methods.translation.segments import MAX_SENTENCE_CHARACTERS, segment
from hf_augment.text.protection import Protection
from hf_augment.text.sentences import sentence_spans
from tests.translation.helpers import Scripted

PIECES = ["a", "Small", " ", "\n", "\r\n", ". ", "!", '"', "é", "好。", "😀", "<br />", "<b>", "</b>"]
PIECES += ["X1", "\ufffc", "7", "3.5", "@sam", "{name}", "https://a.example/b", "\u00a0"]
texts = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@seeded
@given(texts, st.sampled_from([None, 1, 7]))
def test_only_white_space_lies_outside_sentences(text, max_length):
    spans = sentence_spans(text, max_length=max_length)
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)
    assert not "".join(text[end:start] for end, start in zip(edges[::2], edges[1::2], strict=True)).strip()
    assert all(0 < end - start <= (max_length or len(text)) for start, end in spans)


@seeded
@given(texts)
def test_segments_make_up_the_text(text):
    parts = segment(text, Protection.of("en").verbatim_spans([text])[0], "en")
    assert "".join(getattr(part, "original", part) for part in parts) == text


@seeded
@given(texts)
def test_a_translator_that_changes_nothing_gives_the_text_back(text):
    assert BackTranslation(translator=Scripted(lambda same: same))(text) == text


def test_the_model_gets_one_sentence_at_a_time_and_separators_stay():
    translator = Scripted()
    text = "  I bought 4 small cups.\tOnly 1 came!\r\n\r\nSend the small rest<br /><br />A small ask 😀 "
    assert BackTranslation(translator=translator)(text) == text.replace("small", "tiny")
    expected = ["I bought 4 small cups.", "Only 1 came!", "Send the small rest", "A small ask"]
    assert sorted(translator.inputs) == sorted(expected)


@pytest.mark.parametrize("joint", [". ", ", ", " ", ""])
def test_long_text_is_translated_to_its_end(joint):
    translator = Scripted(lambda text: text.replace("last", "final"))
    text = "".join(f"bus {number} came{joint}" for number in range(400)) + " and the last pin is 8264."
    assert BackTranslation(translator=translator)(text).endswith("the final pin is 8264.")
    assert max(map(len, translator.inputs)) <= 2 * MAX_SENTENCE_CHARACTERS


@pytest.mark.parametrize("text", ["", " ", "--", "…", "?!", "2048", "😀 😀", "<br />", "@sam #fun", None])
def test_text_without_words_never_reaches_the_model(text):
    translator = Scripted(lambda text: "Thank you for watching.")
    assert BackTranslation(translator=translator)(text) == text
    assert not translator.calls


@pytest.mark.parametrize(
    "span",
    ["2.10.7", "$2,450.99", "https://a.example/b?c=1", "me@a.example", "@sam", "#fun", "$ACME", "{name}",
     "[city]", "👍🏽", "<b>very good</b>", "X1", "\ufffc", "Gift  Card", "ab-77"],
)  # fmt: skip
def test_protected_spans_are_hidden_from_the_model_and_come_back(span):
    translator = Scripted()
    augmenter = BackTranslation(translator=translator, protect=["gift card", re.compile(r"ab-\d+")])
    assert augmenter(f"The small {span} is here.") == f"The tiny {span} is here."
    assert translator.inputs == ["The small X1 is here."]


def test_hidden_spans_follow_their_stand_ins():
    _, sentence, _ = segment("@ann thanked @bo.", [(0, 4), (13, 16)], "en")
    assert sentence.restore("X2 was thanked by X1.") == "@bo was thanked by @ann."


def test_a_sentence_keeps_its_own_ending():
    translator = Scripted(lambda text: text.replace("small", "tiny").rstrip("?") + ".")
    assert BackTranslation(translator=translator)("Is it small? It is small") == "Is it tiny? It is tiny"


def test_another_language_is_the_source_and_gives_the_negations():
    translator = Scripted(lambda text: ["Der Film ist wirklich gut.", "Der Film ist nicht toll."], home="de")
    augmenter = BackTranslation("en", language="de", translator=translator)
    assert {augmenter.at(copy=copy)("Der Film ist nicht gut.") for copy in range(9)} == {
        "Der Film ist nicht toll."
    }
    assert [call[1:] for call in translator.calls] == [("de", "en"), ("en", "de")]


WRAPPED = (
    "The small ferry that sails from the old harbour every Sunday{0}"
    "morning carries the post for https://islands.example/north and{0}"
    "London alike. Nobody on the islands knows the small quay from{0}"
    "which it left."
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n  "])
def test_hard_wrapped_sentences_are_translated_whole_and_keep_their_line_ends(line_end):
    translator = Scripted(lambda text: text.replace("small", "light"))
    text = "A small note\n\n" + WRAPPED.format(line_end)
    assert BackTranslation(translator=translator)(text) == text.replace("small", "light")
    assert sorted(translator.inputs) == [
        "A small note",
        "Nobody on the islands knows the small quay from which it left.",
        "The small ferry that sails from the old harbour every Sunday morning carries the post for X1 and "
        "London alike.",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["Small ferry returns to the old harbour after ten long years", "The islanders were glad to see it."],
        [
            "hi there i ordered a small kettle last week and it never came",
            "can you send me another one please",
        ],
        ["customer: my small kettle was ordered last week and never came", "agent: we will send another."],
        ["milk and eggs", "some small apples", "bread."],
    ],
)
def test_headlines_messages_and_lists_stay_apart(lines):
    translator = Scripted()
    BackTranslation(translator=translator)("\n".join(lines))
    assert sorted(translator.inputs) == sorted(lines)


@pytest.mark.parametrize(
    "word",
    ["it&#39;s", "group #39;s", "I&#x27;m", "un<b>believ</b>ably", "user{n}name", "a{n}b{m}c", "né{n}e"],
)
def test_a_span_inside_a_word_does_not_split_it(word):
    text = f"I think {word} a small cup."
    assert BackTranslation(translator=Scripted())(text) == text.replace("small", "tiny")


def test_a_word_that_touches_an_emoji_is_still_translated():
    assert BackTranslation(translator=Scripted())("It is small😀 today.") == "It is tiny 😀 today."

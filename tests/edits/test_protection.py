import re

import pytest

from hf_augment import EDA, Compose, edits
from hf_augment.text.language import shipped_languages
from hf_augment.text.protection import Protection
from tests.catalogue import small_edits
from tests.samples import REVIEWS, outputs


def harsh(**settings):
    return EDA(alpha=1.0, **settings)


@pytest.mark.parametrize(
    "piece",
    [
        *["2.10.7", "$2,450.75", "-.5", "15%", "£30", "12:45", "3rd", "1/2", "A-380"],
        *["https://example.org/a_(b)?c=d&e#f", "www.example.org/x/", "example.org", "me.you+tag@example.org"],
        *["@some_one", "#fine", "$AAPL", "C:\\Temp\\file.txt", "/usr/bin", "snake_case", "U.K"],
        *[
            "{user name}",
            "{{ item }}",
            "{item}s",
            "[first name]",
            "%s",
            "%(count)d",
            "${total}",
            ":smile:",
            "|LBR|",
        ],
        *[
            '<a href="x" title="good thing">',
            "</b>",
            "<!-- small note -->",
            "&amp;",
            "&#39;",
            "`git big push`",
        ],
        *["```\nrun the thing\n```", "👨‍👩‍👧", "🇩🇪", "👍🏽"],
    ],
)
def test_what_must_stay_verbatim_is_one_span_and_survives(piece):
    text = f"Please check {piece}, then send the small parcel ({piece}) home."
    spans = Protection.of("en").verbatim_spans([text])[0]
    assert [text[start:end] for start, end in spans] == [piece, piece]
    assert all(output.count(piece) == 2 for output in outputs(harsh(), text, 40))


@pytest.mark.parametrize(
    "text",
    ["if a < b and c > d", "wait...what then", "so -- well", "`` fine '' and `` good ''", "rock & roll"],
)
def test_ordinary_punctuation_protects_nothing(text):
    assert Protection.of("en").verbatim_spans([text]) == [[]]


@pytest.mark.parametrize(
    ("language", "text", "kept"),
    [
        ("en", "We would not praise this toaster today.", "not praise"),
        ("en", "It really isn’t a very good toaster at all.", "isn’t a very good"),
        ("en", "The toaster DOES N'T work well today.", "DOES N'T work"),
        ("en", "The toaster is not... wonderful these days.", "not... wonderful"),
        ("en", "A not-so-good toaster arrived late today.", "not-so-good toaster"),
        ("en", "When was the oldest bridge opened?", "When"),
        ("en", "They sent two small toasters home.", "two"),
        ("de", "Das Essen war nicht gut und sehr teuer.", "nicht gut"),
        ("es", "La sopa no estaba buena esta noche.", "no estaba buena"),
        ("fr", "Ce film n'est pas bon du tout ce soir.", "n'est pas bon"),
        ("pt", "A comida na\u0303o estava boa hoje cedo.", "na\u0303o estava boa"),
        ("ru", "Этот фильм совсем не понравился моим друзьям.", "не понравился"),
        ("hi", "यह फ़िल्म मुझे बिल्कुल नहीं भाई दोस्त", "नहीं भाई"),
        ("ar", "هذا الفيلم ليس جيدا على الإطلاق", "ليس جيدا"),
        ("id", "Makanan di sini tidak enak sama sekali.", "tidak enak"),
        ("zh", "我觉得这家餐厅不喜欢新客人", "不喜欢"),
        ("ja", "この映画は面白くないと思います", "面白くない"),
    ],
)
def test_negations_question_words_and_numbers_survive(language, text, kept):
    results = outputs(harsh(language=language), text)
    assert all(kept in result for result in results)
    assert all(result != text for result in results)


def test_the_commonest_languages_ship():
    assert {"en", "zh", "hi", "es", "fr", "ar", "bn", "pt", "ru", "ja", "de", "id"} <= set(
        shipped_languages()
    )


def test_a_language_without_lists_says_so(caplog):
    text = "panganane enak banget lan murah"
    assert EDA(language="jv", protect=["ora"])(text) != text
    assert "knows no negations" in caplog.text


def test_an_unspaced_script_is_left_alone_under_another_language():
    assert harsh()(["我不喜欢这部电影", "ฉันไม่ชอบ หนังเรื่องนี้"]) == ["我不喜欢这部电影", "ฉันไม่ชอบ หนังเรื่องนี้"]


def test_the_default_protections_can_be_lifted():
    assert any("not" not in text for text in outputs(harsh(protect_defaults=False), "This is not good"))


def test_a_protected_word_survives_next_to_punctuation_in_any_case():
    for output in outputs(
        harsh(protect=["exchange"]), "Exchange, quickly: we simply need an exchange's receipt."
    ):
        assert output.startswith("Exchange,") and "exchange's" in output


@pytest.mark.parametrize("cls", [EDA, *small_edits()], ids=lambda cls: cls.__name__)
def test_no_edit_touches_a_protected_phrase_or_pattern(cls):
    kept = ["Store  credit", "New York", "C++", "it is", "SKU a 250 b", "don’t go", "📎"]
    text = (
        "My Store  credit looks wrong in New York. C++ books sell, it is said. "
        "See SKU a 250 b and don’t go home 📎"
    )
    protect = ["store credit", "New York", "c++", "it is", "don't go", "📎", re.compile(r"SKU \w \d+ \w")]
    for output in outputs(cls(1.0, protect=protect).fit(REVIEWS), text, 30):
        assert [piece for piece in kept if piece not in output] == []


def test_a_phrase_is_matched_as_whole_words_and_may_overlap_another():
    assert any(
        "cart" not in text for text in outputs(harsh(protect=["art", "red car"]), "a red cart went by")
    )
    assert all(
        "gift card game" in text
        for text in outputs(harsh(protect=["gift card", "card game"]), "a fine gift card game came by")
    )


@pytest.mark.parametrize(
    "cls",
    [edits.RandomCharDel, edits.RandomCharSubst, edits.RandomCharSwap, edits.SplitWords, edits.MergeWords],
)
def test_no_edit_makes_a_negation(cls):
    negation = re.compile(r"\b(no|not|nor|never|none)\b")
    assert not any(map(negation.search, outputs(cls(1.0), "note now ton on notice ne ver nerve n o")))


def test_a_users_lexicon_brings_in_no_negation():
    augmenter = Compose([edits.ChangeSynonym(lexicon={"bad": ["not good", "poor"]})])
    assert set(outputs(augmenter, "bad")) == {"poor"}


@pytest.mark.parametrize("unit", ["<a ", "{", "[x ", "`a ", "%(", "a.", "@", "not ", "buzz ", "1,", "\u0301"])
def test_a_huge_text_of_one_awkward_piece_finishes(unit):
    # Quadratic work on this many would not.
    assert harsh()(unit * 500_000 + " last words")


@pytest.mark.parametrize(
    ("long", "short"), [("eng", "en"), ("deu_Latn", "de"), ("fre", "fr"), ("jav", "jav")]
)
def test_a_three_letter_code_gets_its_languages_negations(long, short):
    assert edits.WordDeletion(language=long).language == short


@pytest.mark.parametrize(
    ("language", "text", "piece"),
    [
        ("en", "I have two hundred and five cats", "two hundred and five"),
        ("en", "They gave it 4 of 5 stars", "4 of 5"),
        ("en", "I havn't received my card yet", "havn't received"),
        ("en", "It DOSEN’T work at home", "DOSEN’T work"),
        ("en", "It doesnot work at home", "doesnot work"),
        ("zh", "这个手机在2023年5月12日买的", "2023年5月12日"),
        ("zh", "我们等了三天五小时", "三天五小"),
        ("zh", "请你联系a@b.com或者tom", "a@b.com或者"),
        ("ja", "電車は10時30分に着いた", "10時30分"),
        ("de", "Ich habe zweihundert Euro bezahlt", "zweihundert"),
        ("es", "Ayer pagué veinticinco euros", "veinticinco"),
        ("it", "Ho pagato ventotto euro", "ventotto"),
        ("nl", "Ik betaalde tweeëntwintig euro", "tweeëntwintig"),
        ("hi", "यह फिल्म अच्छी नहीं है", "अच्छी नहीं"),
        ("bn", "এই ছবি ভালো না", "ভালো না"),
        ("tr", "Bu film güzel değil", "güzel değil"),
    ],
)
def test_numbers_stay_whole_and_apart_and_a_negation_keeps_its_word(language, text, piece):
    made = set(outputs(harsh(language=language), text, 100))
    assert len(made) > 1 and all(piece in output for output in made)


def test_a_deletion_does_not_join_two_numbers():
    assert set(outputs(edits.WordDeletion(1.0), "I paid 5,then 300 more")) == {"5,then 300"}
    assert set(outputs(edits.WordDeletion(1.0), "I got 2 shirts,500 each")) == {"2 shirts,500"}


def test_latin_words_in_chinese_are_not_joined():
    for output in outputs(harsh(language="zh"), "昨天我买了 Mac 和iPhone或者iPad", 100):
        assert set(re.findall("[A-Za-z]+", output)) <= {"Mac", "iPhone", "iPad"}

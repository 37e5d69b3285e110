import math
import re
from collections import Counter

import numpy as np
import pytest
import torch

from hf_augment.methods.contextual_words import ContextualWords
from hf_augment.models.masked_lm import EncoderMaskedLM
from tests.encoders import tiny

TEXT = "The small bakery near the station sells bread every morning."


def likeliest(*tokens, cased=False, **settings):
    return ContextualWords(tiny.favouring(tiny.bert(cased=cased), *tokens), top_k=1, **settings)


def logits_of(pair, texts, blanks, closeness=0):
    seen = {}

    def choose(numbers, logits):
        seen.update(zip(numbers.tolist(), logits, strict=True))
        return numbers

    assert EncoderMaskedLM(pair, closeness).fill(texts, blanks, choose, [""] * len(texts)) == sorted(seen)
    return np.stack([seen[number] for number in sorted(seen)])


def plain_logits(pair, text):
    model, tokenizer = pair
    ids = tokenizer(text.replace(" _", tokenizer.mask_token), return_tensors="pt").input_ids
    return model(ids).logits[ids == tokenizer.mask_token_id].detach().numpy()


@pytest.mark.parametrize("model_type", ["bert", "roberta", "distilbert", "albert", "mpnet"])
def test_logits_equal_those_of_a_plain_forward_pass(model_type):
    pair = tiny.roberta() if model_type == "roberta" else tiny.bert(model_type=model_type)
    texts = ["é quietness of the river", "nothing", "the shop sells bread", "the shop sells good bread"]
    found = logits_of(pair, texts, [[(2, 11), (19, 24)], [], [(3, 3)], [(4, 8), (25, 25)]])
    masked = ["é _ of the _", "the _ shop sells bread", "the _ sells good bread _"]
    np.testing.assert_allclose(
        found, np.concatenate([plain_logits(pair, text) for text in masked]), atol=1e-3
    )


def test_closeness_adds_the_cosine_to_the_hidden_word():
    model, tokenizer = pair = tiny.bert()
    table = model.get_input_embeddings().weight.detach()
    table = table - table.mean(0)
    cosines = torch.cosine_similarity(table, table[tokenizer.get_vocab()["shop"]][None]).numpy()
    arguments = pair, ["the shop sells quietness"], [[(3, 3), (4, 8), (15, 24)]]
    gains = logits_of(*arguments, closeness=7 / 20) - logits_of(*arguments)
    np.testing.assert_allclose(gains, [0 * cosines, 7 * cosines, 0 * cosines], atol=1e-3)


def test_draws_follow_the_softmax_of_the_top_k():
    model, tokenizer = tiny.bert()
    with torch.no_grad():
        model.cls.predictions.transform.LayerNorm.weight.zero_()
        for word, logit in {"river": 9, "garden": 9 - math.log(9), "table": 6}.items():
            model.get_output_embeddings().bias[tokenizer.get_vocab()[word]] = logit
    texts = [f"bread {number}" for number in range(600)]
    for temperature, share in ((1, 0.9), (2, 0.75), (1e-9, 1)):
        augmenter = ContextualWords((model, tokenizer), top_k=2, temperature=temperature, closeness=0)
        drawn = Counter(text.split()[0] for text in augmenter(texts))
        assert set(drawn) <= {"river", "garden"}
        assert drawn["river"] / len(texts) == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("operation", ["replace", "insert"])
def test_only_a_plain_whole_word_is_brought_in(operation):
    barred = [
        "[UNK]",
        "[MASK]",
        "##ing",
        ",",
        "42",
        "two",
        "not",
        "why",
        "but",
        "shit",
        "x",
        "хлеб",
        "Paris",
        "USB",
    ]
    augmenter = likeliest(*barred, "garden", cased=True, operations=operation, protect_defaults=False)
    assert augmenter("the bread") == {"replace": "the garden", "insert": "the garden bread"}[operation]


def test_roberta_brings_in_no_continuation_of_a_word():
    pair = tiny.favouring(tiny.roberta(), "ness", "<mask>", "Ġnot", "Ġgarden")
    assert ContextualWords(pair, top_k=1)("the bread") == "the garden"


def test_an_obscenity_does_not_replace_even_a_negative_word():
    assert likeliest("shit", "awful")("the bad") == "the awful"


def test_negations_of_the_language_and_of_english_stay_out():
    assert likeliest("nicht", "kein", "never", "haus", language="de")("das Brot") == "das Haus"


def test_protected_words_are_not_brought_in():
    assert likeliest("garden", "river", protect=["garden"])("the bread") == "the river"


def test_sentiment_is_kept():
    augmenter = likeliest("bad", "great", "garden")
    assert augmenter(["very good", "very awful", "the bread"]) == ["very great", "very bad", "the garden"]
    assert augmenter.with_settings(operations="insert")("good bread") == "good garden bread"


def test_the_original_never_returns_in_another_case_or_without_its_accent():
    augmenter = likeliest("Garden", "garden", "cafe", "river", cased=True)
    assert augmenter(["Garden!", "the GARDEN", "garden"]) == ["Cafe!", "the CAFE", "cafe"]
    assert likeliest("cafe", "river")(["the café", "the cafes"]) == ["the river"] * 2


def test_an_insertion_repeats_no_neighbour_and_follows_their_case():
    augmenter = likeliest("small", "shop", "garden", operations="insert")
    assert augmenter(["Small shop.", "SMALL SHOP"]) == ["Small garden shop.", "SMALL GARDEN SHOP"]


def test_other_scripts_get_their_own_words():
    assert likeliest("garden", "дом", language="ru")("Хлеб!") == "Дом!"
    assert likeliest("garden", "不", "茶", language="zh", operations="insert")("好书") == "好茶书"


def test_the_rest_of_the_text_stays_byte_for_byte():
    text = "Our  U.S. {} isn't\tin Oslo;\r\nit's USB-C 🙂 [MASK] \ud800 $5"
    assert likeliest("garden", strength=1)(text.format("office")) == text.format("garden")


def test_a_text_comes_back_as_it_is_when_every_word_is_ruled_out():
    pair = tiny.bert(words=["bread", "not"])
    for operation in ("replace", "insert"):
        assert ContextualWords(pair, 1, operations=operation)("The bread.") == "The bread."
    assert ContextualWords(tiny.bert(words=[]))("Calm night.") == "Calm night."


@pytest.mark.parametrize("build", [tiny.bert, tiny.roberta])
def test_every_window_of_a_long_text_is_edited(build):
    text = "the quietness, " * 200
    result = ContextualWords(build(), strength=1)(text)
    assert re.fullmatch(r"(the (?!quietness)[a-z]+, ){200}", result)


def test_strength_counts_words_and_each_row_gets_one_operation():
    augmenter = ContextualWords(tiny.bert(), 0.2, operations=["replace", "insert"])
    results = [augmenter.at(copy=copy)(TEXT).split() for copy in range(12)]
    assert {len(result) for result in results} == {10, 12}
    for result in (result for result in results if len(result) == 10):
        assert sum(new != old for new, old in zip(result, TEXT.split(), strict=True)) == 2
    assert augmenter.with_settings(strength=0)(TEXT) == TEXT


def test_one_forward_pass_projects_the_blanks_alone():
    model, tokenizer = tiny.bert()
    shapes = []
    model.get_output_embeddings().register_forward_hook(lambda _, __, output: shapes.append(output.shape[:2]))
    ContextualWords((model, tokenizer), 0.3)([f"{TEXT} {number}" for number in range(50, 80)])
    assert shapes == [(1, 30 * 3)]


@pytest.mark.parametrize(
    "settings",
    [
        {"top_k": 0},
        {"temperature": 0},
        {"operations": []},
        {"operations": "swap"},
        {"closeness": 2},
        {"model": ""},
    ],
)
def test_bad_settings_fail_at_construction(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))}="):
        ContextualWords(**settings)


def test_a_model_with_no_masked_lm_head_is_refused(tmp_path):
    pair = tiny.bert("AutoModelForSequenceClassification")
    with pytest.raises(ValueError, match="masked language model"):
        ContextualWords(pair)
    with pytest.raises(ValueError, match="masked language model"):
        ContextualWords(tiny.saved(pair, tmp_path))(TEXT)

import random

import peft
import pytest
import torch
import transformers
from datasets import Dataset

from hf_augment import CBERT
from hf_augment.models.identity import model_identity
from hf_augment.models.masked_lm import EncoderMaskedLM
from tests.encoders import tiny

# Neither the labels nor the other words hint at the word, so only the tuned weights can.
WORD_OF = {0: "bread", 1: "river", 2: "music"}
PLACES = ["shop", "station", "office", "garden", "window"]
STEERING = {"strength": 1.0, "top_k": 1, "closeness": 0, "min_updates": 250, "learning_rate": 5e-3}


def rows():
    rng = random.Random(0)
    pairs = [(f"the {WORD_OF[n % 3]} in {' '.join(rng.sample(PLACES, 2))}", n % 3) for n in range(45)]
    return Dataset.from_dict(dict(zip(("text", "label"), map(list, zip(*pairs, strict=True)), strict=True)))


def calm(**options):
    model, tokenizer = tiny.bert(**options)
    for weight in model.parameters():
        weight.data *= 0.3 if weight.ndim > 1 else 1
    return model, tokenizer


@pytest.mark.parametrize(
    ("options", "lora"), [({}, True), ({}, False), ({"model_type": "distilbert", "hidden_dim": 64}, True)]
)
def test_the_label_steers_the_word_and_the_given_model_stays_as_it_was(options, lora, monkeypatch):
    monkeypatch.setattr("hf_augment.methods.contextual_words.cbert._WORDS_IN_A_PREFIX", 0)
    pair = calm(**options)
    before = model_identity(pair)
    cbert = CBERT(pair, lora=lora, protect=PLACES, **STEERING).fit(rows())
    written = cbert({"text": ["the kettle in shop garden"] * 3, "label": list(WORD_OF)})["text"]
    assert written == [f"the {word} in shop garden" for word in WORD_OF.values()]
    assert model_identity(pair) == before
    assert all(weight.requires_grad and weight.grad is None for weight in pair[0].parameters())


def test_a_word_is_never_put_back_and_an_unlabelled_row_stays():
    cbert = CBERT(calm(), **STEERING).fit(data := rows())
    assert all(new != old for new, old in zip(cbert(data[:])["text"], data["text"], strict=True))
    assert cbert({"text": "the bread", "label": None})["text"] == "the bread"


def test_only_a_word_that_is_typical_of_the_class_may_change_the_sentiment():
    data = {"text": ["a lovely shop", "lovely bread", "an awful shop", "awful bread"], "label": list("ggbb")}
    cbert = CBERT(tiny.favouring(tiny.bert(), "awful", "lovely"), top_k=1, min_updates=1).fit(data)
    assert cbert({"text": ["great", "great"], "label": ["g", "b"]})["text"] == ["lovely", "awful"]


def test_many_classes_with_names_that_the_tokenizer_cannot_tell_apart_get_distinct_prefixes():
    labels = [chr(0x16A0 + number) for number in range(77)]
    cbert = CBERT(pair := tiny.bert(), min_updates=1, epochs=1).fit(
        {"text": ["the shop"] * 77, "label": labels}
    )
    assert len({tuple(EncoderMaskedLM(pair, 0).prefix(text)) for text in cbert.prefixes_}) == 77


def test_peft_opens_the_saved_adapter(tmp_path):
    base = tiny.saved(tiny.bert(), tmp_path / "base")
    cbert = CBERT(base, min_updates=5, learning_rate=1e-2).fit(rows())
    cbert.save_pretrained(tmp_path / "cbert")
    (adapter,) = (tmp_path / "cbert").glob("adapter-*")
    plain = transformers.AutoModelForMaskedLM.from_pretrained(base)
    ids = torch.tensor([[2, 5, 4, 9, 3]])
    untuned = plain(ids).logits
    theirs = peft.PeftModel.from_pretrained(plain, adapter).eval()(ids).logits
    with cbert._masked_lm.encoder.borrowed() as ours:
        assert torch.allclose(ours(ids).logits, theirs, atol=1e-4)
    assert not torch.allclose(untuned, theirs, atol=1e-2)


def test_an_adapter_is_not_put_on_another_model(tmp_path):
    CBERT(tiny.saved(tiny.bert(), tmp_path / "base"), min_updates=1).fit(rows()).save_pretrained(
        tmp_path / "c"
    )
    other = CBERT.from_pretrained(tmp_path / "c", model=tiny.bert(seed=1))
    with pytest.raises(ValueError, match="not the model that this CBERT was fitted with"):
        other(rows()[0])


def test_a_second_fit_replaces_the_first():
    cbert = CBERT(calm(), protect=PLACES, **STEERING).fit(rows())
    row = {"text": "the kettle in shop garden", "label": 0}
    assert "bread" in cbert(row)["text"]
    assert "river" in cbert.fit(rows().map(lambda row: {"label": (row["label"] - 1) % 3}))(row)["text"]

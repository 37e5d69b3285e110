from unittest import mock

import pytest

from hf_augment import BackTranslation, DeepBT
from hf_augment.methods.translation import route
from hf_augment.models.loading import Checkpoint, ModelUnavailableError
from hf_augment.models.translation.engines import CTranslate2Engine
from hf_augment.models.translation.marian import marian_model
from hf_augment.models.translation.protocol import Decoding
from hf_augment.models.translation.seq2seq import Seq2SeqTranslator


def downloaded(name):
    try:
        Checkpoint(name)
    except ModelUnavailableError as error:
        pytest.skip(str(error))
    return name


def test_real_marian_models_keep_the_meaning():
    for hop in [("en", "de"), ("de", "en"), ("en", "ru"), ("ru", "de")]:
        downloaded(marian_model(*hop)[0])
    for augmenter in (BackTranslation(), DeepBT(pivots=["ru", "de"])):
        text = augmenter("The library opens early in the morning.")
        assert "morning" in text.lower()
        assert "open" in text
        assert augmenter.provenance()["share_rejected"] == 0
        assert {hop["backend"] for hop in augmenter.provenance()["route"]} == {"ctranslate2 int8"}


def test_a_hub_that_cannot_be_reached_is_an_error_and_no_reason_to_bridge(monkeypatch):
    def refuse(name):
        raise ModelUnavailableError(f"Could not download the model {name}.")

    monkeypatch.setattr(route, "Checkpoint", refuse)
    with pytest.raises(ModelUnavailableError, match=r"Cannot translate de to fr.*opus-mt-de-fr.*translator="):
        BackTranslation("fr", language="de")("Guten Morgen.")


def test_int8_gives_a_sentence_the_same_hypotheses_in_any_company():
    translator = Seq2SeqTranslator(Checkpoint(downloaded("google/flan-t5-base")), "en", "de", Decoding())
    texts = [
        "The plot is dull and slow.",
        "The cast is warm and fun.",
        "A leaden , joyless bore .",
        "Sadly limp.",
    ]
    scores = []
    search = CTranslate2Engine.search

    def scored(engine, sources, *settings):
        batch = [engine.tokenizer.convert_ids_to_tokens(source) for source in sources]
        scores.extend(
            tuple(one.log_probs) for one in engine.translator.score_batch(batch, [["▁Der"]] * len(batch))
        )
        return search(engine, sources, *settings)

    with mock.patch.object(CTranslate2Engine, "search", scored):
        assert translator.translate(texts) == [translator.translate([text])[0] for text in texts]
    # Scores show a difference long before the wording does.
    assert sorted(scores[: len(texts)]) == sorted(scores[len(texts) :])


def test_flan_t5_paraphrases_through_german_and_its_russian_is_rejected():
    name = downloaded("google/flan-t5-base")
    kept = {
        "Thanks for the quick reply, @sam!": ["@sam"],
        "Version 2.10.7 costs $2,450.99, which is quite high.": ["2.10.7", "$2,450.99"],
        "I bought 4 cups. Only 1 was delivered.<br />Please send 30 dollars.": ["4", "1", ".<br />", "30"],
        "Dear {name}, your order has not shipped yet 😢": ["{name}", "not", "😢"],
        "We really enjoyed the movie last night.": [],
        "Can I keep more than one currency in my account?": ["?"],
    }
    augmenter = BackTranslation(translator=name)
    rewritten = dict(zip(kept, augmenter(list(kept)), strict=True))
    assert all(span in rewritten[text] for text, spans in kept.items() for span in spans)
    assert sum(text != new for text, new in rewritten.items()) >= 5
    assert augmenter.provenance()["route"][0]["backend"] == "ctranslate2 int8"
    with pytest.warns(UserWarning, match="rejected"):
        assert BackTranslation("ru", translator=name, num_beams=1)(list(kept)) == list(kept)

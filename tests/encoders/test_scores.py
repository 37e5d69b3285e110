import copy
import weakref

import numpy as np
import pytest
import torch

from hf_augment.methods.attention_eda import AttentionEDA
from hf_augment.models import memo
from hf_augment.models.cache import clear_cache
from hf_augment.text.texts import Texts
from tests.encoders import tiny

CLASSIFIER = "AutoModelForSequenceClassification"
TEXTS = [
    "The small bakery near the station sells bread.",
    "Kettle works",
    "Café 🙂 quietness,  (morning) хлеб!",
    "good film but a bad story",
]


def plain_token_scores(model, ids, method):
    """One window with no padding, every layer's maps at once, and no hooks."""
    model = copy.deepcopy(model)
    model.set_attn_implementation("eager")
    ids = torch.tensor([ids])
    if method == "gradient":
        embedded = model.get_input_embeddings()(ids).detach().requires_grad_()
        model(inputs_embeds=embedded).logits.max().backward()
        return embedded.grad[0, 1:-1].norm(dim=1).tolist()
    maps = [layer[0].mean(0).detach() for layer in model(ids, output_attentions=True).attentions]
    total = torch.stack(maps).mean(0)
    if method == "rollout":
        total = identity = torch.eye(ids.shape[1])
        for layer in maps:
            total = (0.5 * layer + 0.5 * identity) @ total
    return total[1:-1, 1:-1].sum(0).tolist()


def plain_word_scores(pair, text, method):
    model, tokenizer = pair
    encoded = tokenizer(text, return_offsets_mapping=True)
    tokens = list(
        zip(encoded.offset_mapping[1:-1], plain_token_scores(model, encoded.input_ids, method), strict=True)
    )
    words = AttentionEDA().protection.words(Texts.of([text]))
    spans = [
        [len(text.encode()[:at].decode()) for at in span]
        for span in zip(words.starts, words.ends, strict=True)
    ]
    return [sum(score for (low, high), score in tokens if low < end and high > start) for start, end in spans]


@pytest.mark.parametrize("build", [tiny.bert, tiny.roberta])
@pytest.mark.parametrize("method", ["attention", "rollout", "gradient"])
def test_batched_scores_equal_a_plain_computation(build, method):
    pair = build(CLASSIFIER)
    # These share a batch, and need padding.
    texts = [*TEXTS, *("bread " * count + "shop" for count in range(12, 16))]
    expected = [score for text in texts for score in plain_word_scores(pair, text, method)]
    np.testing.assert_allclose(
        AttentionEDA(pair, score=method).word_scores(Texts.of(texts)), expected, rtol=1e-3
    )


@pytest.mark.parametrize("model_type", ["distilbert", "electra", "albert", "mpnet", "deberta-v2"])
def test_other_architectures(model_type):
    pair = tiny.bert("AutoModel", model_type=model_type)
    found = AttentionEDA(pair).word_scores(Texts.of(TEXTS[:1]))
    np.testing.assert_allclose(found, plain_word_scores(pair, TEXTS[0], "attention"), rtol=1e-3)


@pytest.mark.parametrize("build", [tiny.bert, tiny.roberta])
def test_a_long_text_is_scored_window_by_window(build):
    pair = build()
    size = tiny.POSITIONS - 2
    parts = [f" {word} bread" * (size // 2) for word in ("good", "small", "quiet")]
    expected = [score for part in parts for score in plain_word_scores(pair, part, "attention")]
    np.testing.assert_allclose(
        AttentionEDA(pair).word_scores(Texts.of(["".join(parts)])), expected, rtol=1e-3
    )


def test_one_layers_map_is_alive_at_a_time_and_the_last_layer_is_cut_short():
    model, tokenizer = tiny.bert()
    maps, alive, finished = [], [], []
    for layer in model.bert.encoder.layer:
        layer.attention.self.register_forward_pre_hook(
            lambda *_: alive.append(sum(found() is not None for found in maps))
        )
        layer.output.register_forward_hook(lambda *_: finished.append(1))
    softmax = torch.nn.functional.softmax

    def watched(*arguments, **keywords):
        maps.append(weakref.ref(result := softmax(*arguments, **keywords)))
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.nn.functional, "softmax", watched)
        AttentionEDA((model, tokenizer))("A lovely garden")
    assert (len(maps), alive, len(finished)) == (3, [0, 0, 0], 2)


def test_the_memo_is_bounded(monkeypatch):
    clear_cache()
    monkeypatch.setattr(memo, "MEMO_BYTES", 3000)
    model, tokenizer = tiny.bert()
    rows = []
    model.bert.embeddings.register_forward_hook(lambda _, __, output: rows.append(len(output)))
    augmenter, texts = AttentionEDA((model, tokenizer)), [f"good {word}" for word in tiny.WORDS[:20]]
    assert augmenter(texts) == augmenter(texts)
    assert 35 < sum(rows) < 40
    clear_cache()


def test_scores_follow_a_loaded_model_as_it_trains():
    pair = tiny.bert()
    augmenter, texts = AttentionEDA(pair), Texts.of(TEXTS[:1])
    before = augmenter.word_scores(texts)
    pair[0].bert.encoder.layer[0].attention.self.query.weight.data.mul_(-1)
    after = augmenter.word_scores(texts)
    assert not np.allclose(before, after, rtol=1e-2)
    np.testing.assert_allclose(after, plain_word_scores(pair, TEXTS[0], "attention"), rtol=1e-3)

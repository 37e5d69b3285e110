from types import SimpleNamespace

import numpy as np
import peft
import pytest
import torch
import transformers

from hf_augment.models import cpu_layers
from hf_augment.models.encoder import NO_HEAD, Encoder, classifies_padded
from hf_augment.models.scorer import EncoderScorer
from hf_augment.quality import Fluency, LabelAlignment, Similarity
from tests.encoders import tiny

WINDOWS = [list(range(5, 5 + length)) for length in (9, 23, 12, 26, 10)]
TEXTS = ["the shop sells good bread every morning", " ".join(["the small bakery"] * 6)]
# Near enough in length to share a batch. To BERT, the last two are equally long.
ALIKE = [" ".join(tiny.WORDS[start : start + size]) for start, size in enumerate((13, 14, 15, 15))]


def encoder_of(model_type):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = transformers.AutoConfig.for_model(model_type, vocab_size=64, initializer_range=0.2, **sizes)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(config).eval()
    return model, Encoder((model, tiny.bert()[1]), None, NO_HEAD)


def states_and_gradients(model, ids, mask):
    with torch.enable_grad():
        embedded = model.get_input_embeddings()(ids).detach().requires_grad_()
        with model.get_input_embeddings().register_forward_hook(lambda *_: embedded):
            states = model(input_ids=ids, attention_mask=mask)[0]
        (gradient,) = torch.autograd.grad((states[..., 0] * mask).sum(), embedded)
    return torch.cat([states, gradient], -1)


@pytest.mark.parametrize("model_type", sorted(cpu_layers._IGNORE_PADDING))
def test_skipped_padding_changes_no_state_and_no_gradient(model_type, monkeypatch):
    model, encoder = encoder_of(model_type)
    shapes, linear = set(), cpu_layers.linear
    monkeypatch.setattr(
        cpu_layers, "linear", lambda *given: shapes.add(given[0].shape[:-1]) or linear(*given)
    )
    found = encoder.run(lambda twin, inputs: list(states_and_gradients(twin, *inputs[1:])), WINDOWS)
    # The 80 tokens were multiplied together, and the 130 places never. A pooler reads one token of each row.
    assert shapes - {(len(WINDOWS),)} == {(80,)}
    for window, padded in zip(WINDOWS, found, strict=True):
        ids = torch.tensor([window])
        alone = states_and_gradients(model, ids, torch.ones_like(ids))[0]
        torch.testing.assert_close(padded[: len(window)], alone, atol=1e-4, rtol=1e-3)


def test_other_architectures_share_a_batch_only_with_windows_of_like_length():
    widths = encoder_of("albert")[1].run(lambda _, inputs: [len(row) for row in inputs.ids], WINDOWS)
    assert all(width <= 1.25 * len(window) for window, width in zip(WINDOWS, widths, strict=True))


def assert_gradients_ignore_the_batch(pair):
    scorer = EncoderScorer(pair, "gradient")
    assert np.allclose(scorer._compute(TEXTS)[0].scores, scorer._compute(TEXTS[:1])[0].scores, rtol=1e-3)


@pytest.mark.parametrize(
    ("of_model", "of_tokenizer", "side"),
    [
        (1, "<pad>", "right"),
        (2, "<pad>", "right"),
        (2, None, "right"),
        (None, None, "right"),
        (1, "<pad>", "left"),
    ],
)
def test_a_decoder_classifies_a_text_as_it_does_alone_however_its_padding_is_set(
    of_model, of_tokenizer, side
):
    model, tokenizer = pair = tiny.gpt2("AutoModelForSequenceClassification")
    model.config.pad_token_id, tokenizer.pad_token, tokenizer.padding_side = of_model, of_tokenizer, side
    assert_gradients_ignore_the_batch(pair)
    assert_alignment_ignores_the_batch(pair)


def assert_alignment_ignores_the_batch(pair):
    model, tokenizer = pair
    alone = [model(**tokenizer(text, return_tensors="pt")).logits.softmax(1)[0, 0].item() for text in ALIKE]
    together = LabelAlignment(pair, classes=[0, 1]).compute(
        predictions=ALIKE, references=ALIKE, labels=[0] * 4
    )
    assert together["alignment_scores"] == pytest.approx(alone, rel=1e-3)


def test_a_classifier_that_pads_on_the_left_still_reads_texts_of_one_length_together():
    model, tokenizer = pair = tiny.bert("AutoModelForSequenceClassification", seed=3)
    tokenizer.padding_side, sizes = "left", []
    model.classifier.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    assert_alignment_ignores_the_batch(pair)
    assert sorted(sizes[len(ALIKE) :]) == [1, 1, 2]


@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        ("convbert", {"embedding_size": 32}),
        ("fnet", {}),
        ("funnel", {"block_sizes": [1, 1], "d_inner": 64, "architectures": ["FunnelModel"]}),
        (
            "mobilebert",
            {"embedding_size": 16, "intra_bottleneck_size": 16, "normalization_type": "layer_norm"},
        ),
        ("nystromformer", {}),
        ("yoso", {}),
    ],
)
def test_a_model_whose_tokens_read_the_padding_is_given_none(model_type, options):
    def built(auto_class):
        model, tokenizer = tiny.bert(auto_class, model_type=model_type, **options)
        # It starts as zeros, and training moves it.
        model.get_input_embeddings().weight.data[tokenizer.pad_token_id] = 1
        return model, tokenizer

    assert_alignment_ignores_the_batch(built("AutoModelForSequenceClassification"))
    model, tokenizer = pair = built("AutoModel")
    alone = [model(tokenizer(text, return_tensors="pt").input_ids)[0][0].mean(0).detach() for text in ALIKE]
    together = Similarity(pair).compute(predictions=ALIKE, references=ALIKE[:1] * 4)["similarity_scores"]
    expected = [torch.cosine_similarity(each, alone[0], 0).item() for each in alone]
    assert together == pytest.approx(expected, abs=1e-5)


def test_a_model_of_text_and_images_keeps_its_padding_token_in_its_text_part():
    config = transformers.AutoConfig.for_model("gemma3", text_config={"pad_token_id": 1})
    assert classifies_padded(SimpleNamespace(config=config), tiny.gpt2()[1])


def test_virtual_tokens_are_not_taken_for_padding():
    model, tokenizer = tiny.bert("AutoModelForSequenceClassification")
    prefix = peft.PrefixTuningConfig(
        task_type="SEQ_CLS",
        num_virtual_tokens=len(tokenizer(TEXTS[1]).input_ids),
        prefix_projection=True,
        encoder_hidden_size=32,
    )
    assert_gradients_ignore_the_batch((peft.get_peft_model(model, prefix).eval(), tokenizer))


def test_a_language_model_that_looks_ahead_is_refused():
    with pytest.raises(ValueError, match="is_decoder=False"):
        Fluency(tiny.roberta("AutoModelForCausalLM"))

"""What both model-backed edits promise."""

import functools
import random

import numpy as np
import pytest
import torch
from datasets import Dataset
from datasets.fingerprint import Hasher

from hf_augment.methods.attention_eda import AttentionEDA
from hf_augment.methods.contextual_words import ContextualWords
from hf_augment.testing import check_augmenter
from tests.encoders import tiny

ATTENTION = functools.partial(AttentionEDA, lexicon={"bread": ["loaf"], "small": ["little"]})
GRADIENT = functools.partial(ATTENTION, score="gradient", target="least")
WORDS = functools.partial(ContextualWords, operations=["replace", "insert"])
each_edit = pytest.mark.parametrize(
    "edit", [ATTENTION, GRADIENT, WORDS], ids=["attention", "gradient", "words"]
)
TEXTS = [" ".join(random.Random(row).choices(tiny.WORDS[20:50], k=2 + row * 3)) for row in range(24)]


def pair_for(edit, build=tiny.bert, **options):
    return build(
        "AutoModelForSequenceClassification" if edit is GRADIENT else "AutoModelForMaskedLM", **options
    )


@pytest.mark.parametrize(("edit", "build"), [(GRADIENT, tiny.roberta), (WORDS, tiny.roberta)])
def test_contract(edit, build, tmp_path):
    check_augmenter(edit(tiny.saved(pair_for(edit, build), tmp_path)))


@each_edit
def test_batches_workers_and_the_models_source_change_nothing(edit, tmp_path):
    pair = pair_for(edit)
    alone = [edit(pair)(text) for text in TEXTS]
    augmenter = edit(tiny.saved(pair, tmp_path))
    assert augmenter(TEXTS) == alone != TEXTS
    for used in (augmenter, edit(pair)):
        assert Dataset.from_dict({"text": TEXTS}).map(used, batched=True, num_proc=2)["text"] == alone


@each_edit
def test_a_loaded_model_is_left_as_it_was(edit):
    model, tokenizer = pair = pair_for(edit, seed=2)
    augmenter = edit(pair)
    model.train()
    fingerprint = Hasher.hash(augmenter)
    with torch.inference_mode():
        result = augmenter(TEXTS)
    assert Hasher.hash(augmenter) == fingerprint
    assert all(module.training and not module._forward_hooks for module in model.modules())
    assert all(weight.requires_grad and weight.grad is None for weight in model.parameters())
    assert model.config._attn_implementation == "sdpa"
    # No dropout was at work.
    assert [edit((model.eval(), tokenizer))(text) for text in TEXTS[:6]] == result[:6]


@each_edit
def test_loading_and_use_leave_global_random_state_alone(edit, tmp_path):
    folder = tiny.saved(pair_for(edit), tmp_path)

    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    before = states()
    edit(folder)(TEXTS)
    assert states() == before


@each_edit
def test_new_files_in_a_folder_change_the_fingerprint_and_the_result(edit, tmp_path):
    augmenter = edit(tiny.saved(pair_for(edit), tmp_path))
    fingerprint, result = Hasher.hash(augmenter), augmenter(TEXTS)
    assert augmenter.provenance() == {"model": tmp_path.name, "revision": None}
    tiny.saved(pair_for(edit, seed=3), tmp_path)
    assert Hasher.hash(augmenter) != fingerprint
    assert augmenter(TEXTS) != result


@each_edit
def test_a_batch_is_halved_when_memory_runs_out(edit):
    model, tokenizer = pair_for(edit, seed=4)
    refused = []

    def allow_two_rows(module, arguments, output):
        if len(output) > 2:
            refused.append(len(output))
            raise MemoryError

    model.bert.embeddings.register_forward_hook(allow_two_rows)
    result = edit((model, tokenizer))(TEXTS)
    assert refused
    assert result == [edit(pair_for(edit, seed=4))(text) for text in TEXTS[:3]] + result[3:]


@each_edit
def test_texts_with_no_words_or_no_tokens(edit):
    augmenter = edit(pair_for(edit))
    for text in ("?!", "\u200b", "\x7f", "🙂"):
        assert augmenter(text) == text


@pytest.mark.parametrize("edit", [AttentionEDA, ContextualWords])
def test_a_real_model(edit):
    augmenter = edit("google/bert_uncased_L-2_H-128_A-2")
    text = "Our café doesn't sell 12 kinds of bread, and the old shop closes early."
    for copy in range(5):
        result = augmenter.at(copy=copy)(text)
        assert result != text
        assert "doesn't sell" in result and "12" in result and "#" not in result and "[" not in result
    assert len(augmenter.provenance()["revision"]) == 40

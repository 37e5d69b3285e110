import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import transformers
from datasets import Dataset
from datasets.fingerprint import Hasher

from hf_augment import BackTranslation, DeepBT
from hf_augment.models import cache, placement
from hf_augment.models.batching import run_in_batches
from hf_augment.models.cache import clear_cache
from hf_augment.models.identity import model_identity
from hf_augment.models.loading import Checkpoint, ModelUnavailableError
from hf_augment.models.translation import conversion, seq2seq
from hf_augment.models.translation.engines import CTranslate2Engine, TransformersEngine
from hf_augment.models.translation.families import Prompt, encode
from hf_augment.models.translation.protocol import Decoding
from hf_augment.models.translation.seq2seq import Seq2SeqTranslator
from hf_augment.testing import check_augmenter
from tests import tiny_models
from tests.translation.helpers import BAKERY, SENTENCES, meaning

backends = pytest.mark.parametrize("backend", ["ctranslate2", "transformers"])


@pytest.fixture(scope="module")
def to_russian(tmp_path_factory):
    return tiny_models.tiny_marian(tmp_path_factory.mktemp("multi"), "en", "ru", target_token=">>rus<<")


@pytest.fixture
def unconverted(marians, tmp_path):
    return Checkpoint(shutil.copytree(marians["en", "de"], tmp_path / "model"))


def load(folder):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    return model, transformers.AutoTokenizer.from_pretrained(folder)


def assert_paraphrases(augmenter):
    for text, new in zip(SENTENCES, augmenter(SENTENCES), strict=True):
        assert new != text
        assert meaning(new) == meaning(text)


def test_the_contract_holds_with_marian(marians):
    check_augmenter(BackTranslation(translator=marians))


@backends
def test_marian_paraphrases_whatever_the_batching(marians, backend):
    augmenter = BackTranslation(translator=marians, backend=backend)
    assert_paraphrases(augmenter)
    assert {hop["backend"].split()[0] for hop in augmenter.provenance()["route"]} == {backend}
    assert len({augmenter.at(copy=copy)(BAKERY) for copy in range(8)}) > 1
    together = augmenter(SENTENCES)
    clear_cache()
    assert [augmenter(text) for text in SENTENCES] == together


@pytest.mark.parametrize(
    ("build", "source", "target"),
    [(tiny_models.tiny_m2m100, "__en__", "__ru__"), (tiny_models.tiny_nllb, "eng_Latn", "rus_Cyrl")],
)
def test_multilingual_models_are_told_both_languages(build, source, target, tmp_path):
    checkpoint = Checkpoint(build(tmp_path))
    prompt = Seq2SeqTranslator(checkpoint, "en", "ru", Decoding()).prompt
    assert checkpoint.tokenizer.convert_ids_to_tokens(prompt.before + prompt.forced) == [source, target]
    for backend in ("ctranslate2", "transformers"):
        assert_paraphrases(DeepBT(["ru", "de"], translator=tmp_path, backend=backend, num_beams=3))
    with pytest.raises(ValueError, match="does not know the language 'qq'"):
        BackTranslation("qq", translator=tmp_path)(BAKERY)


@backends
def test_loaded_models_work_and_are_left_as_they_were(marians, backend):
    (out, tokenizer), (back, _) = map(load, marians.values())
    out.train()
    augmenter = BackTranslation(
        translator={("en", "de"): (out, tokenizer), ("de", "en"): back}, backend=backend
    )
    before = Hasher.hash(augmenter)
    assert_paraphrases(augmenter)
    assert out.training
    assert Hasher.hash(augmenter) == before


def test_identity_follows_files_and_weights(unconverted):
    augmenter = BackTranslation(translator={("en", "de"): unconverted.folder})
    before = Hasher.hash(augmenter)
    os.utime(unconverted.folder / "model.safetensors", ns=(1, 1))
    assert Hasher.hash(augmenter) != before
    first, second = load(unconverted.folder), load(unconverted.folder)
    assert model_identity(first) == model_identity(second)
    second[0].final_logits_bias[0, 5] += 1
    assert model_identity(first) != model_identity(second)


def test_ctranslate2_in_float32_gives_transformers_tokens(unconverted, tmp_path):
    conversion.convert(unconverted, tmp_path / "converted", "float32")
    model, tokenizer = load(unconverted.folder)
    sources = tokenizer(SENTENCES).input_ids
    converted = CTranslate2Engine(tmp_path / "converted", tokenizer, compute_type="float32")
    expected = TransformersEngine(model).search(sources, [], 3, 40)
    assert [len(hypotheses) for hypotheses in expected] == [3] * len(sources)
    assert converted.search(sources, [], 3, 40) == expected
    # What does not end within the limit is dropped, not passed off as whole.
    for engine in (converted, TransformersEngine(model)):
        assert engine.search(sources[:1], [], 3, 5) == engine.search(sources[:1], [], 1, 5) == [[]]


@pytest.mark.parametrize(
    "setting",
    [
        {"min_length": 30},
        {"min_new_tokens": 30},
        {"no_repeat_ngram_size": 1},
        {"encoder_no_repeat_ngram_size": 1},
        {"return_dict_in_generate": True},
    ],
    ids=str,
)
def test_a_models_own_generation_settings_do_not_reach_the_search(marians, setting):
    model, tokenizer = load(marians["en", "de"])
    sources = tokenizer([f"{BAKERY} {BAKERY}"[:60], BAKERY]).input_ids
    expected = TransformersEngine(model).search(sources, [], 2, 60)
    model.generation_config.update(**setting)
    assert TransformersEngine(model).search(sources, [], 2, 60) == expected


def test_converting_is_silent_and_keeps_the_global_random_state(unconverted, tmp_path, capfd):
    state = torch.get_rng_state()
    capfd.readouterr()
    conversion.convert(unconverted, tmp_path / "converted", "int8")
    assert torch.equal(torch.get_rng_state(), state)
    assert capfd.readouterr().err == ""


def test_a_conversion_that_disagrees_is_refused_for_good(unconverted, monkeypatch):
    convert = conversion.convert
    model, tokenizer = load(unconverted.folder)
    model.final_logits_bias.zero_()[0, 7] = 500
    wrong = Checkpoint((model, tokenizer))
    monkeypatch.setattr(conversion, "convert", lambda _, *rest: convert(wrong, *rest))
    translator = Seq2SeqTranslator(unconverted, "en", "de", Decoding())
    with pytest.warns(UserWarning, match="disagrees with transformers.*Using transformers"):
        assert "yrekabde" in translator.translate([BAKERY])[0][0]
    assert translator.describe()["backend"] == "transformers"
    monkeypatch.delattr(conversion, "convert")
    with pytest.raises(conversion.ConversionError, match='backend="transformers"'):
        Seq2SeqTranslator(unconverted, "en", "de", Decoding(backend="ctranslate2")).translate([BAKERY])


def test_conversion_is_atomic_and_happens_once(unconverted, monkeypatch):
    convert, started = conversion.convert, []

    def interrupted_at_first(*arguments):
        started.append(convert(*arguments))
        if len(started) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(conversion, "convert", interrupted_at_first)
    with pytest.raises(KeyboardInterrupt):
        conversion.converted_folder(unconverted, Prompt())
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(lambda _: conversion.converted_folder(unconverted, Prompt()), range(3)))
    assert len(started) == 2
    assert (folder / "model.bin").exists()
    assert not list(folder.parent.glob("*.partial"))


def test_target_tokens_are_found_checked_and_never_read_from_the_text(to_russian):
    checkpoint = Checkpoint(to_russian)
    assert Seq2SeqTranslator(checkpoint, "en", "ru", Decoding(1)).translate(["The bread"]) == [
        ["ehTru daerbru"]
    ]
    with pytest.raises(ValueError, match=r"no target token >>fr<<\. It has: >>rus<< >>xx<<"):
        Seq2SeqTranslator(checkpoint, "en", "fr", Decoding())
    for text in (">>rus<< bread", "the </s> bread"):
        tokens = checkpoint.tokenizer.convert_ids_to_tokens(encode(checkpoint.tokenizer, [text])[0])
        assert not {">>rus<<", "</s>"} & set(tokens)


@backends
def test_what_a_model_cannot_read_whole_is_not_translated(backend, tmp_path):
    checkpoint = Checkpoint(tiny_models.tiny_marian(tmp_path, "en", "de", positions=512))
    translator = Seq2SeqTranslator(checkpoint, "en", "de", Decoding(1, backend=backend))
    found = translator.translate(["The small 寿司 shop.", "the " * 600, "the " * 300 + "bread"])
    assert found == [[], [], ["ehtde " * 300 + "daerbde"]]


def test_models_that_cannot_serve_get_a_clear_error(marians, tmp_path):
    with pytest.raises(ValueError, match="translates one way only"):
        BackTranslation(translator=marians["en", "de"])(BAKERY)
    with pytest.raises(ModelUnavailableError, match="Could not load"):
        BackTranslation(translator=tmp_path)(BAKERY)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(ValueError, match="is a bert model"):
        BackTranslation(translator=tmp_path)(BAKERY)
    with pytest.raises(ModelUnavailableError, match="neither a local folder nor a model"):
        BackTranslation(translator=Path(tmp_path, "absent"))(BAKERY)


def test_torch_keeps_its_threads(marians):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        BackTranslation(translator=marians)(SENTENCES)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)


def test_single_sentences_and_batches_leave_one_copy_of_a_model(marians, monkeypatch):
    monkeypatch.setattr(seq2seq, "cpu_threads", lambda: 2)
    clear_cache()
    translator = Seq2SeqTranslator(Checkpoint(marians["en", "de"]), "en", "de", Decoding())
    found = []
    for sentences, workers in ((1, 1), (8, 2), (1, 2), (2, 2), (1, 2), (1, 1)):
        found.append(translator.translate([BAKERY] * sentences)[0])
        engines = [each for each in cache._entries.values() if isinstance(each, CTranslate2Engine)]
        assert [engine.workers for engine in engines] == [workers]
    assert found[0] and found == [found[0]] * 6


def test_single_rows_get_one_hint_and_batches_none(marians, caplog):
    rows, augmenter = Dataset.from_dict({"text": SENTENCES * 6}), BackTranslation(translator=marians)
    rows.map(augmenter, batched=True, batch_size=2)
    assert "batched=True" not in caplog.text
    rows.map(augmenter)
    assert "batched=True" not in caplog.text
    list(rows.to_iterable_dataset().map(augmenter))
    assert caplog.text.count("batched=True") == 1


def test_a_batch_is_halved_when_memory_runs_out():
    def run(batch):
        if len(batch) > 2 or "huge" in batch:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")
        return [item.upper() for item in batch]

    assert run_in_batches(run, list("abcdefg"), batch_size=8) == list("ABCDEFG")
    with pytest.raises(torch.OutOfMemoryError):
        run_in_batches(run, ["a", "huge"], batch_size=8)


def test_an_accelerator_gets_transformers_in_half_precision(unconverted):
    translator = Seq2SeqTranslator(unconverted, "en", "de", Decoding(device="meta"))
    assert translator.describe()["backend"] == "transformers"
    model = unconverted.model("AutoModelForSeq2SeqLM", placement.choose_device("meta"))
    assert (model.dtype, model.device.type) == (torch.float16, "meta")
    assert placement.choose_dtype(torch.device("cuda"), transformers.T5Config()) == torch.bfloat16


def test_a_forked_worker_that_cannot_start_the_accelerator_uses_the_cpu(monkeypatch):
    def refuse(*arguments, **keywords):
        raise RuntimeError("Cannot re-initialize CUDA in forked subprocess.")

    monkeypatch.setattr(torch, "empty", refuse)
    with pytest.warns(UserWarning, match="Drop num_proc"):
        assert placement.choose_device().type == "cpu"

import pytest
import torch
import transformers
from datasets import Dataset

from hf_augment import CBERT, NES, AttentionEDA, ContextualWords, Filter
from hf_augment.learners import Embeddings, FineTuned, Teacher
from hf_augment.learners.base import Lesson
from hf_augment.learners.task import Task
from hf_augment.models import adapters, cpu_linear, training
from hf_augment.models.embedder import Embedder
from hf_augment.models.loading import Checkpoint, ModelUnavailableError
from hf_augment.models.weights import Weights
from hf_augment.quality import LabelAlignment, Similarity
from tests.encoders import tiny

TEXTS = [f"the {size} {thing} sells bread" for size in ("small", "large") for thing in ("shop", "bakery")]
LABELS = [0, 0, 1, 1]
TASK = Task.of(LABELS)
LESSON = Lesson([(text,) for text in TEXTS], TASK.targets(LABELS), TASK, steps=1)


@pytest.fixture
def loads(monkeypatch):
    """The class of each model that is read from its files."""
    seen, load = [], Checkpoint.load
    monkeypatch.setattr(Checkpoint, "load", lambda *given: seen.append(given[1]) or load(*given))
    return seen


def test_every_user_of_a_masked_model_shares_one_copy(tmp_path, loads):
    folder, data = tiny.saved(tiny.bert(), tmp_path), Dataset.from_dict({"text": TEXTS, "label": LABELS})
    AttentionEDA(model=folder)(TEXTS)
    Filter(ContextualWords(model=str(folder)), min_similarity=0.1, measures=[Similarity(folder)])(TEXTS)
    CBERT(model=folder, epochs=1, min_updates=1).fit(data)(data[:])
    NES(model=folder, steps=1).fit(data)
    for learner in (Embeddings(folder), Teacher(folder)):
        learner.taught(LESSON)
    assert loads == ["AutoModelForMaskedLM"]


def test_a_classifier_lends_its_body(tmp_path, loads):
    pair = tiny.bert("AutoModelForSequenceClassification")
    folder = tiny.saved(pair, tmp_path)
    assert Embedder(folder).embed(TEXTS) == pytest.approx(Embedder(pair).embed(TEXTS), abs=1e-5)
    AttentionEDA(model=folder, score="gradient")(TEXTS)
    LabelAlignment(folder).compute(predictions=TEXTS, references=TEXTS, labels=LABELS)
    assert loads == ["AutoModelForSequenceClassification"]


def test_an_encoder_may_name_a_head_that_it_lacks(tmp_path):
    model, _ = pair = tiny.bert("AutoModel")
    folder = tiny.saved(pair, tmp_path)
    model.config.architectures = ["BertForMaskedLM"]
    model.config.save_pretrained(folder)
    assert Embedder(folder).embed(TEXTS) == pytest.approx(Embedder(pair).embed(TEXTS), abs=1e-5)


def test_fine_tuning_reads_the_files_once_and_each_run_starts_afresh(tmp_path, loads):
    learner = FineTuned(tiny.saved(tiny.bert(), tmp_path))
    first, second = (learner.taught(LESSON)(LESSON.rows) for _ in range(2))
    assert (first == second).all() and loads == ["AutoModelForMaskedLM"]


def test_a_translator_with_a_layer_missing_is_refused(tmp_path):
    config = transformers.T5Config(vocab_size=8, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    config.num_layers = 2
    config.save_pretrained(tmp_path)
    with pytest.raises(ModelUnavailableError, match=r"no encoder\.block\.1"):
        Checkpoint(tmp_path).load("AutoModelForSeq2SeqLM", torch.device("cpu"))


def test_an_adapter_whose_weights_have_no_place_is_refused():
    model, _ = tiny.bert()
    weights = adapters.learned(adapters.trainable(model, 2), None)
    renamed = {name.replace(".bert.", ".body."): array for name, array in weights.arrays.items()}
    with pytest.raises(ValueError, match="no place for the adapter"):
        adapters.tuned(model, Weights(renamed, weights.adapter_config))


@pytest.mark.parametrize("changed", [lambda: None, lambda *_: torch.zeros(2, 2)])
def test_the_usual_layer_serves_if_the_private_operator_changes(monkeypatch, changed):
    monkeypatch.setattr(cpu_linear, "_product", changed)
    monkeypatch.setattr(cpu_linear, "_is_usable", cpu_linear._is_usable.__wrapped__)
    assert cpu_linear.linear(torch.ones(1, 2), torch.ones(3, 2)).tolist() == [[2, 2, 2]]


def test_gpt2s_weights_keep_their_values_and_lie_as_the_fast_product_reads_them(tmp_path):
    pair = tiny.gpt2()
    loaded = Checkpoint(tiny.saved(pair, tmp_path)).load("AutoModelForCausalLM", torch.device("cpu"))
    torch.testing.assert_close(loaded.state_dict(), pair[0].state_dict(), rtol=0, atol=0)
    assert loaded.transformer.h[0].mlp.c_fc.weight.T.is_contiguous()


def test_a_forked_worker_can_be_seeded_without_its_parents_gpu(monkeypatch):
    def refuse():
        raise RuntimeError("Cannot re-initialize CUDA in forked subprocess.")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", refuse)
    with training.seeded(3):
        assert torch.initial_seed() == 3


def test_no_kernels_are_fetched_from_the_hub(tmp_path, monkeypatch):
    folder, fetched = tiny.saved(tiny.bert(), tmp_path), []
    monkeypatch.setattr(
        "transformers.integrations.hub_kernels._kernels_kernelize", lambda *given, **_: fetched.append(given)
    )
    rows = {"text": TEXTS, "label": LABELS}
    CBERT(folder, epochs=1, min_updates=1).fit(rows)(rows)
    assert not fetched

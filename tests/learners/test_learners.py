import contextlib
import random
from unittest import mock

import numpy as np
import peft
import pytest
import torch
import transformers
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC, SVR

from hf_augment import ContextualWords
from hf_augment.learners import Embeddings, FineTuned, Learner, Lesson, Task, Tfidf, seen_tokens
from hf_augment.models.loading import Checkpoint
from tests.encoders import tiny
from tests.labelled import bag_of_words, reviews

DATA = reviews(120)
ROWS = [(text,) for text in DATA["text"]]
LABELS = {
    "classes": {"bad": "bad", "good": "good"},
    "multi-label": {"bad": ["sad"], "good": ["glad", "keen"]},
    "prices": {"bad": 1000.0, "good": 9000.5},
}


def small_bert(**options):
    model, tokenizer = tiny.bert(**options)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.mul_(1 if "LayerNorm" in name else 0.2)
    return model, tokenizer


def lesson_of(kind="classes", rows=ROWS, steps=80, seed=0):
    labels = [LABELS[kind][label] for label in DATA["label"]]
    task = Task.of(labels)
    return Lesson(rows[:80], task.targets(labels[:80]), task, seed, steps), task.targets(labels[80:])


def unexplained(learner, kind="classes", rows=ROWS):
    lesson, targets = lesson_of(kind, rows)
    return np.mean((learner.taught(lesson)(rows[80:]) - targets) ** 2) / targets.var(0).mean()


LEARNERS = {
    "tfidf": Tfidf,
    "embeddings": lambda: Embeddings(bag_of_words),
    "fine-tuned": lambda: FineTuned(small_bert(), learning_rate=5e-3),
}


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_learns_each_task(name, kind):
    assert unexplained(LEARNERS[name](), kind) < 0.3


@pytest.mark.parametrize("name", LEARNERS)
def test_the_second_side_of_a_pair_is_read(name):
    assert unexplained(LEARNERS[name](), rows=[("a film", text) for (text,) in ROWS]) < 0.3


@pytest.mark.parametrize("estimator", [SVC(), RandomForestClassifier(20)])
@pytest.mark.parametrize("kind", ["classes", "multi-label"])
def test_any_estimator_serves_and_is_left_unfitted(estimator, kind):
    assert unexplained(Embeddings(bag_of_words, estimator), kind) < 0.3
    assert not hasattr(estimator, "classes_")


def test_a_class_that_the_sample_lacks_keeps_its_column():
    task = Task.of(["a", "b", "c"])
    for labels in (["a", "c"], ["c", "c"]):
        predict = Tfidf().taught(Lesson([("red",), ("blue",)], task.targets(labels), task))
        assert predict([("blue",)]).argmax() == 2


@pytest.mark.parametrize("lora", [False, True, peft.LoraConfig(r=2, target_modules=["query"])])
def test_it_takes_exactly_the_steps_and_leaves_the_given_model_alone(lora, monkeypatch):
    model, tokenizer = small_bert()
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    trained, step = [], torch.optim.AdamW.step

    def counted(optimiser, *arguments):
        trained.append(sum(weight.numel() for group in optimiser.param_groups for weight in group["params"]))
        return step(optimiser, *arguments)

    monkeypatch.setattr(torch.optim.AdamW, "step", counted)
    FineTuned((model, tokenizer), lora=lora).taught(lesson_of(steps=7)[0])
    assert len(trained) == 7
    assert (trained[0] < model.num_parameters() / 2) == bool(lora)
    assert all(torch.equal(before[name], weight) for name, weight in model.state_dict().items())


@pytest.mark.parametrize("build", [tiny.bert, tiny.roberta])
def test_training_only_the_seen_embeddings_changes_nothing(build, monkeypatch, tmp_path):
    learner, lesson = FineTuned(tiny.saved(build(), tmp_path)), lesson_of(steps=10)[0]
    rows = [*ROWS[80:90], ("Paris sells wonderful bread",)]
    quick = learner.taught(lesson)(rows)
    monkeypatch.setattr(seen_tokens, "only_seen_tokens", lambda *_: contextlib.nullcontext())
    np.testing.assert_allclose(quick, learner.taught(lesson)(rows), atol=1e-4)


def test_the_pretrained_body_is_kept_and_an_old_head_is_not():
    model, tokenizer = tiny.bert("AutoModelForSequenceClassification")
    new = FineTuned((model, tokenizer))._new_model(lesson_of()[0])
    assert torch.equal(
        new.bert.embeddings.word_embeddings.weight, model.bert.embeddings.word_embeddings.weight
    )
    assert not torch.equal(new.classifier.weight, model.classifier.weight)


def trained_in_full(learner):
    named = learner._new_model(lesson_of()[0]).get_base_model().named_parameters()
    names = [name for name, weight in named if weight.requires_grad and "lora_" not in name]
    return {name.partition(".modules_to_save")[0] for name in names}


def test_lora_trains_every_new_layer_and_no_pretrained_one():
    lacks_pooler, tokenizer = tiny.bert()
    assert trained_in_full(FineTuned((lacks_pooler, tokenizer), lora=True)) == {"bert.pooler", "classifier"}
    assert trained_in_full(FineTuned(tiny.bert("AutoModel"), lora=True)) == {"classifier"}
    config = transformers.XLMConfig(vocab_size=len(tokenizer), emb_dim=16, n_layers=1, n_heads=2)
    learner = FineTuned((transformers.XLMModel(config), tokenizer), lora=True)
    assert trained_in_full(learner) == {"sequence_summary"}


def test_the_config_of_a_saved_adapter_trains():
    saved = peft.LoraConfig(r=2, target_modules=["query"], inference_mode=True)
    learner = FineTuned(tiny.bert("AutoModel"), lora=saved)
    assert trained_in_full(learner) == {"classifier"}
    adapter = [
        each for name, each in learner._new_model(lesson_of()[0]).named_parameters() if "lora_" in name
    ]
    assert adapter and all(each.requires_grad for each in adapter)
    assert saved.inference_mode


@pytest.mark.parametrize("by_transformers", [False, True])
def test_a_given_adapter_is_merged_into_the_body(by_transformers):
    model, tokenizer = tiny.bert()
    config = peft.LoraConfig(r=2, target_modules=["query"], init_lora_weights=False)
    given = model if by_transformers else peft.get_peft_model(model, config)
    if by_transformers:
        model.add_adapter(config)
    query = model.bert.encoder.layer[0].attention.self.query
    expected = query.weight + query.get_delta_weight("default")
    new = FineTuned((given, tokenizer))._new_model(lesson_of()[0])
    torch.testing.assert_close(new.bert.encoder.layer[0].attention.self.query.weight, expected)
    assert not query.merged


def test_the_seed_decides_and_global_random_state_is_kept(capsys):
    learner = FineTuned(small_bert())
    states = random.getstate(), np.random.get_state()[1].copy(), torch.get_rng_state()
    first, again, other = (learner.taught(lesson_of(steps=3, seed=seed)[0])(ROWS[:5]) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert random.getstate() == states[0] and (np.random.get_state()[1] == states[1]).all()
    assert torch.equal(torch.get_rng_state(), states[2])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("labels", "kind", "classes"),
    [
        ([2, 10, None], "classification", (2, 10)),
        ([1.0, 0.0, float("nan")], "classification", (0, 1)),
        ([1.0, 4.0], "regression", ()),
        ([[0, 1, 1], [1, 0, 0]], "multi-label", (0, 1, 2)),
        ([[7], [], [3, 7]], "multi-label", (3, 7)),
    ],
)
def test_the_labels_tell_the_task(labels, kind, classes):
    assert (Task.of(labels).kind, Task.of(labels).classes) == (kind, classes)


class Answers(Learner):
    def __init__(self, answer):
        self.answer = answer

    def fit(self, lesson):
        return lambda rows: [self.answer] * len(rows)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Task.of(["a"], "regression"), "'a' does not suit regression"),
        (lambda: Task.of([0.5], "classification"), "0.5 does not suit"),
        (lambda: Tfidf(SVC), "such as SVC"),
        (lambda: Tfidf(SVR()).taught(lesson_of()[0]), "SVR does not suit classification"),
        (lambda: FineTuned(steps=0), "steps="),
        (lambda: FineTuned(lr=0.1), "has no setting 'lr'"),
        (lambda: Answers(1).taught(lesson_of()[0])(ROWS), r"shape \(120, 2\)"),
        (lambda: Answers([np.nan, 1]).taught(lesson_of()[0])(ROWS), "diverged"),
    ],
)
def test_mistakes_name_their_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("file", ["model.safetensors", "pytorch_model.bin"])
def test_a_learner_shares_a_masked_lms_weights_and_still_gets_the_pooler(tmp_path, file):
    pretrained, _ = pair = tiny.bert("AutoModelForPreTraining")
    folder = tiny.saved(pair, tmp_path)
    if file.endswith(".bin"):
        (folder / "model.safetensors").unlink()
        torch.save(pretrained.state_dict(), folder / file)
    with mock.patch.object(Checkpoint, "load", autospec=True, side_effect=Checkpoint.load) as load:
        ContextualWords(folder)("the small bakery sells bread")
        body = FineTuned(folder)._new_model(lesson_of()[0]).bert
    assert load.call_count == 1
    torch.testing.assert_close(body.state_dict(), pretrained.bert.state_dict(), rtol=0, atol=0)

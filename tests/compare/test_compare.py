import functools
import math
from collections import Counter

import datasets
import evaluate
import numpy as np
import pytest
from datasets import ClassLabel, DatasetDict
from sklearn import metrics

from hf_augment import EDA, Lambda, edits
from hf_augment.learners import FineTuned, Learner
from tests.labelled import Recorder, bag_of_words, relabelled, reviews
from tests.learners.test_learners import small_bert
from tests.quality.test_alignment import flipped

DATA = reviews(100)
NEW_CUES = {"awful": "dire", "bad": "grim", "lovely": "swell", "great": "neat"}


def dialect(text):
    return " ".join(NEW_CUES.get(word, word) for word in text.split())


def numbered(change):
    return Lambda(lambda text, rng: f"{change(text)} {rng.randrange(10**6)}", with_rng=True)


def split(train=DATA, test=None, name="test"):
    return DatasetDict({"train": train, name: reviews(60, seed=5) if test is None else test})


def row_of(result, method):
    return next(finding for finding in result.findings if finding.method == method)


def test_verdicts_are_helps_hurts_and_no_evidence(study):
    test = reviews(200, seed=5).map(lambda row: {"text": dialect(row["text"])})
    methods = {
        "teach": numbered(dialect),
        "mislead": numbered(lambda text: dialect(flipped(text))),
        "same": Lambda(str),
    }
    result = study(split(test=test), methods, per_class=15, seeds=5, frozen=bag_of_words)
    frame = result.to_pandas().set_index("method")
    assert list(result.to_pandas())[:7] == ["method", "score", "gain", "low", "high", "verdict", "seconds"]
    assert list(frame.index) == ["control", *methods, "naive", "frozen encoder"]
    assert list(frame["verdict"][list(methods)]) == ["helps", "hurts", "no evidence"]
    assert frame["score"]["teach"] > 95 and frame["gain"]["same"] == 0
    np.testing.assert_allclose(frame["gain"], frame["score"] - frame["score"]["control"], atol=1e-9)
    assert result.best.augmenter is methods["teach"]
    assert "teach helps" in str(result) and "same made 0% of 4 copies" in str(result)


def test_the_control_is_best_when_nothing_helps(study):
    result = study(DATA, [EDA(), EDA(0.2), EDA(0.2)])
    assert (result.best.method, result.best.augmenter) == ("control", None)
    assert [row.method for row in result.findings if row.is_method] == [
        "EDA()",
        "EDA(alpha=0.2)",
        "EDA(alpha=0.2) #3",
    ]


def test_every_row_takes_the_steps_that_the_control_needs_to_converge(study):
    result = study(DATA, [EDA(), edits.RandomSwap()], learner=Recorder(needs=350), per_class=10, seeds=3)
    assert {row.method: row.steps for row in result.findings} == {
        "control": 400,
        "EDA": 400,
        "RandomSwap": 400,
        "naive": 9,
    }
    assert Counter(lesson.steps for lesson in Recorder.lessons) == {400: 9, 9: 3, 100: 1, 200: 1}
    assert [steps for steps, _ in result.step_curve] == [9, 100, 200, 400] and not result.notes


@pytest.mark.parametrize("learner", [Recorder(needs=10**6), Recorder(needs=60, steps=50)])
def test_a_control_that_has_not_converged_is_reported(study, learner):
    assert "may not have converged" in str(study(DATA, EDA(), learner=learner, per_class=5))


@pytest.mark.parametrize("n", [3, 1.5])
def test_methods_and_the_control_are_paired_row_for_row(study, n):
    patchy = Lambda(
        lambda text, rng: text if "shop" in text else f"{text} {rng.randrange(999)}", with_rng=True
    )
    study(DATA, patchy, learner=Recorder(steps=50), per_class=10, n=n)
    lessons = [lesson for lesson in Recorder.lessons if lesson.steps == 50]
    samples = []
    for control, method in (lessons[:2], lessons[2:]):
        assert control.seed == method.seed and len(control.rows) == len(method.rows) == 20 * (1 + n)
        sources = [(text.rstrip(" 0123456789"),) for (text,) in method.rows]
        assert sources == control.rows == (control.rows[:20] * 4)[: len(sources)] != method.rows
        label_of = dict(zip(control.rows, control.targets.tolist(), strict=True))
        assert [label_of[source] for source in sources] == method.targets.tolist()
        assert control.targets[:20].sum(0).tolist() == [10, 10]
        samples.append(set(control.rows))
    assert samples[0] != samples[1]


def test_sweeps_have_a_control_in_each_cell_and_nested_samples(study):
    frame = study(DATA, EDA(), learner=Recorder(), per_class=[8, 3], n=[1, 2], seeds=1).to_pandas()
    cells = frame[frame["method"] == "control"]
    assert list(zip(cells["train_rows"], cells["n"], strict=True)) == [(6, 1), (6, 2), (16, 1), (16, 2)]
    small, large = (set(lesson.rows) for lesson in Recorder.lessons if lesson.steps < 100)
    assert small < large
    assert set(frame["verdict"]) == {"control", "no evidence"} and frame["low"].isna().all()
    assert set(study(DATA, EDA(), train_size=[0.25, 30]).to_pandas()["train_rows"]) == {20, 30}


def test_validation_comes_before_test_and_an_unlabelled_split_is_passed_over(study):
    data = DatasetDict(train=DATA, test=reviews(30, 1), validation=reviews(20, 2))
    assert study(data, EDA()).scored_on == "20 rows of the validation split"
    data = data.cast_column("label", ClassLabel(names=["bad", "good"]))
    data["validation"] = data["validation"].map(lambda row: {"label": -1})
    assert study(data, EDA()).scored_on == "30 rows of the test split"


@pytest.mark.parametrize(
    ("labels", "options", "name"),
    [
        ({"bad": ["sad"], "good": ["glad", "keen"]}, {"per_class": 10}, "macro_f1"),
        ({"bad": [1, 0, 0], "good": [0, 1, 1]}, {"metric": "accuracy"}, "accuracy"),
        ({"bad": -0.5, "good": 0.7}, {}, "mse"),
        ({"bad": 1, "good": 5}, {"metric": "mse"}, "mse"),
        ({"bad": -0.5, "good": 0.7}, {"metric": "cosine"}, "cosine"),
    ],
)
def test_wrong_copies_lose_whichever_way_the_metric_runs(study, labels, options, name):
    result = study(relabelled(reviews(300), labels), {"flip": numbered(flipped)}, seeds=3, **options)
    assert (result.metric, result.is_higher_better, row_of(result, "flip").verdict) == (
        name,
        name != "mse",
        "hurts",
    )


def test_pairs_tokenised_columns_and_unlabelled_rows(study):
    data = DATA.map(
        lambda row, at: {
            "first": "A short note",
            "input_ids": [1],
            "label": row["label"] if at > 9 else None,
        },
        with_indices=True,
    )
    result = study(data.rename_column("label", "gold"), EDA(), column=["first", "text"], label_column="gold")
    assert row_of(result, "EDA").score > 90 and row_of(result, "EDA").train_rows == 72


@pytest.mark.parametrize("lora", [False, True])
def test_fine_tuning_through_the_callback_sees_fresh_rows_for_the_same_steps(study, lora, monkeypatch):
    seen = []
    train = FineTuned._train

    def watched(self, model, *arguments):
        seen.append(batches := [])
        model.get_input_embeddings().register_forward_hook(
            lambda module, ids, _: batches.append(ids[0]) if module.training else None
        )
        train(self, model, *arguments)

    monkeypatch.setattr(FineTuned, "_train", watched)
    learner = FineTuned(small_bert(), lora=lora, callback_share=1.0, steps=4, batch_size=10)
    study(DATA, edits.RandomSwap(), learner=learner, per_class=5, seeds=1)
    _, control, method = ([{tuple(row.tolist()) for row in batch} for batch in batches] for batches in seen)
    assert len(control) == len(method) == 4 and control[0] == control[1]
    assert not method[0] & control[0] and method[0] != method[1]


class Fixed(Learner):
    def __init__(self, answer):
        self.answer = answer

    def fit(self, lesson):
        return lambda rows: [self.answer(text) for (text,) in rows]


class Overfits(Learner):
    """Right unless a row is repeated, and then right on half of the rows if it has seen a copy."""

    def fit(self, lesson):
        is_naive, has_copies = (
            len(set(lesson.rows)) == len(lesson.rows),
            any(text[-1].isdigit() for (text,) in lesson.rows),
        )

        def answer(text):
            knows = len(text) % 2 if has_copies else is_naive
            return np.eye(2)[int(("awful" in text or "bad" in text) != bool(knows))]

        return lambda rows: [answer(text) for (text,) in rows]


def test_a_method_does_not_help_if_plain_training_does_better(study):
    result = study(reviews(300), {"noise": numbered(str)}, learner=Overfits(), metric="accuracy")
    assert row_of(result, "noise").low > 0 and row_of(result, "noise").verdict == "no evidence"
    assert (result.best.method, result.best.score) == ("naive", 100)
    assert "but not the naive baseline" in str(result) and "Repeating the rows overfits" in str(result)


def test_classes_on_one_side_only_are_named(study):
    result = study(split(test=relabelled(reviews(30, 4), {"bad": "bad", "good": "Good"})), EDA())
    assert "get right: ['Good']" in str(result) and "say little about: ['good']" in str(result)


def test_sizes_run_from_small_to_large_and_equal_ones_once(study):
    result = study(
        DatasetDict(train=DATA, train_full=DATA, test=reviews(20, 9)),
        EDA(),
        train_size=[10, 1.0, 0.999],
        seeds=1,
    )
    sizes = [row.train_rows for row in result.findings if row.is_method]
    assert sizes == [10, len(result.samples.rows)] and sizes[1] > 90


class F1(evaluate.Metric):
    def _info(self):
        features = datasets.Features(
            {name: datasets.Value("int32") for name in ("predictions", "references")}
        )
        return evaluate.MetricInfo("", "", features, "")

    def _compute(self, predictions, references, average="binary"):
        return {"f1": metrics.f1_score(references, predictions, average=average)}


class RocAuc(F1):
    def _info(self):
        features = {"prediction_scores": datasets.Value("float32"), "references": datasets.Value("int32")}
        return evaluate.MetricInfo("", "", datasets.Features(features), "")

    def _compute(self, prediction_scores, references):
        return {"roc_auc": metrics.roc_auc_score(references, prediction_scores)}


def test_each_kind_of_metric_gives_the_figure_worked_out_by_hand(study):
    test = datasets.Dataset.from_dict({"text": ["a", "b", "c", "d"], "label": ["bad", "bad", "bad", "good"]})
    learner = Fixed(lambda text: [0.2, 0.8] if text in "cd" else [0.9, 0.1])
    module = F1(keep_in_memory=True)
    for metric, score, is_higher_better in [
        (None, 100 * (0.8 + 2 / 3) / 2, True),
        ("accuracy", 75, True),
        (module, 100 * 2 / 3, True),
        (functools.partial(module.compute, average="macro"), 100 * (0.8 + 2 / 3) / 2, True),
        (RocAuc(keep_in_memory=True), 5 / 6, True),
        (metrics.roc_auc_score, 5 / 6, True),
        (metrics.log_loss, -(2 * math.log(0.9) + math.log(0.2) + math.log(0.8)) / 4, False),
        (metrics.precision_score, 0.5, True),
        (lambda predictions, references: sum(predictions) - sum(references) * 5, -3, False),
    ]:
        result = study(split(test=test), EDA(), learner=learner, metric=metric, seeds=1, per_class=2)
        assert (result.best.score, result.is_higher_better) == (pytest.approx(score), is_higher_better)
    scores = split(*(relabelled(part, {"bad": -1.0, "good": 0.5}) for part in (DATA, test)))
    for metric, score in [("mse", 3 * 1.5**2 / 4), ("cosine", -1.25 / math.sqrt(3.25))]:
        result = study(scores, EDA(), learner=Fixed(lambda text: 0.5), metric=metric, seeds=1, train_size=4)
        assert result.best.score == pytest.approx(score)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA.to_pandas(), {}, "not DataFrame"),
        (DATA.remove_columns("label"), {}, "label_column="),
        (DatasetDict(train=DATA), {}, "labelled validation or test split"),
        (DATA.filter(lambda row: row["label"] == "bad"), {}, "nothing to learn"),
        (split(test=relabelled(reviews(9, 3), {"bad": 0, "good": 1})), {}, "not among the training ones"),
        (
            split(
                DATA.class_encode_column("label"),
                reviews(9, 3).cast_column("label", ClassLabel(names=["good", "bad"])),
            ),
            {},
            "not those of train",
        ),
        (relabelled(DATA, {"bad": 0.1, "good": 0.9}), {"per_class": 5}, "Use train_size="),
        (DATA, {"train_size": 500}, "more than the 80 training rows"),
        (DATA, {"per_class": 5, "train_size": 0.5}, "not both"),
        (DATA, {"train_size": 1}, "write 1.0"),
        (DATA.remove_columns("label").add_column("label", list(range(100))), {}, "task='regression'"),
        (DATA, {"n": 0}, "n= must be"),
        (DATA, {"seeds": []}, "seeds= is empty"),
        (DATA, {"metric": "cosine", "task": "classification"}, "does not suit classification"),
        (DATA, {"metric": lambda references, predictions: 1}, "cannot rank"),
        (DATA, {"learner": FineTuned}, "learner= takes"),
        (DATA, {"learner": FineTuned(callback_share=0.5), "n": [1, 2]}, "cannot be swept"),
    ],
)
def test_mistakes_name_their_cause(study, data, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        study(data, EDA(), **options)


def test_the_conclusion_names_its_size_if_there_are_several(study):
    several, one = (study(DATA, EDA(), learner=Recorder(), per_class=sizes) for sizes in ([3, 8], 8))
    assert (
        several.conclusions()[0] == f"At 16 training rows, the most that were tried: {one.conclusions()[0]}"
    )


@pytest.mark.parametrize(
    ("labels", "note"), [([0.0, 1.0, 2.0], "taken for scores"), ([-1, 0, 1], "-1 is taken for a class")]
)
def test_labels_that_a_file_may_have_changed_get_a_note(study, labels, note):
    data = DATA.remove_columns("label").add_column("label", (labels * 34)[:100])
    assert note in str(study(data, EDA(), learner=Recorder(), seeds=1))

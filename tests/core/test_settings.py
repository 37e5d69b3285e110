"""Settings, columns, fitting and fingerprints."""

import importlib
import pickle
import re
import sys

import pytest
from datasets import ClassLabel, Dataset, DatasetDict
from datasets.fingerprint import Hasher

from hf_augment import EDA, Augmenter, Lambda, augment, edits
from hf_augment.core import configurable
from tests.samples import REVIEWS, SENTENCE, outputs


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": 1.5}, "alpha= must be a number from 0 to 1"),
        ({"alpha": "0.1"}, "alpha="),
        ({"p": float("nan")}, "p="),
        ({"seed": None}, "seed= must be a whole number"),
        ({"seed": 0.5}, "seed="),
        ({"operations": []}, "at least one"),
        ({"operations": ["swap", "shuffle"]}, "'synonym', 'insert', 'swap', 'delete', not 'shuffle'"),
        ({"senses": "some"}, "senses="),
        ({"language": "english"}, "ISO 639"),
        ({"protect": [1]}, "protect="),
        ({"protect": [" "]}, "protect="),
        ({"protect": iter(["a"])}, "protect="),
        ({"protect_defaults": "no"}, "True or False"),
        ({"column": 3}, "column="),
        ({"column": ["a", "a"]}, "twice"),
        ({"column": ["a", "b"], "output_column": "c"}, "one name for each"),
        ({"tags": "ner", "output_column": "c"}, "output_column"),
        ({"lexicon": {"good": "fine"}}, "list of synonyms"),
        ({"lexicon": {"good": {"fine": 0}}}, "weight"),
    ],
)
def test_bad_settings_fail_at_construction(settings, message):
    with pytest.raises(ValueError, match=message):
        EDA(**settings)


def test_a_misspelt_setting_gets_a_suggestion():
    with pytest.raises(TypeError, match=r"no setting 'alfa'\. Did you mean 'alpha'"):
        EDA(alfa=0.2)


def test_settings_cannot_be_changed_behind_their_checks():
    words = ["coffee"]
    augmenter = EDA(0.2, protect=words)
    words.clear()
    with pytest.raises(AttributeError, match="with_settings"):
        augmenter.alpha = 7
    assert repr(augmenter.with_settings(seed=1)) == "EDA(alpha=0.2, seed=1, protect=['coffee'])"


def test_the_only_string_column_that_is_not_the_label_is_the_text():
    row = {"id": 1, "review": SENTENCE, "label": "good"}
    assert EDA()(row) == {**row, "review": EDA()(SENTENCE)}
    assert EDA(label_column="mood")({"mood": "good", "review": SENTENCE})["mood"] == "good"
    assert EDA()({"id": 1, "review": None}) == {"id": 1, "review": None}


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"title": ["a"], "body": ["b"]}, {}, r"any of \['title', 'body'\]"),
        (
            {"body": ["b"], "stars": [3]},
            {"column": "txt"},
            r"no column 'txt'.*'body' \(text\), 'stars' \(an integer\)",
        ),
        ({"body": ["b"], "stars": [3]}, {"column": "stars"}, r"'stars' is not text.*'body' \(text\)"),
        ({"text": [3]}, {}, "'text' is not text"),
        ({"stars": [3]}, {}, "No column holds text.*'stars'"),
        ({"text": ["a"]}, {"label_column": "y"}, "no label column 'y'"),
        ({"text": ["a"], "label": ["b"]}, {"output_column": "label"}, "is the label column"),
        ({"text": ["a"], "input_ids": [[1]]}, {}, r"\['input_ids'\] would go stale.*AugmentCallback"),
        ({"text": ["a"], "embedding": [[0.5]]}, {}, r"\['embedding'\] would go stale"),
    ],
)
def test_a_column_mistake_names_the_columns(columns, settings, message):
    for batched in (False, True):
        with pytest.raises(ValueError, match=message):
            Dataset.from_dict(columns).map(EDA(**settings), batched=batched)


def test_one_augmenter_serves_datasets_whose_columns_differ_only_in_type():
    augmenter = EDA()
    first = Dataset.from_dict({"a": [SENTENCE], "b": [1]})
    second = Dataset.from_dict({"a": [1], "b": [SENTENCE]})
    assert first.map(augmenter)[0]["a"] == second.map(augmenter)[0]["b"] != SENTENCE


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (7, "not int"),
        (b"text", "not bytes"),
        (["a", 7], "row 1 holds 7"),
        (Dataset.from_dict({"text": ["a"]}), "dataset.map"),
    ],
)
def test_what_is_not_text_is_refused(data, message):
    with pytest.raises(TypeError, match=message):
        EDA()(data)


class Signature(Augmenter):
    """Appends the commonest label of the training data."""

    needs_fit = needs_labels = True

    def learn(self, batch):
        self.label_ = max(batch.labels, key=batch.labels.count)

    def rewrite(self, batch):
        return [f"{text} {self.label_}" for text in batch.texts]


def test_fit():
    dataset = Dataset.from_dict({"text": ["a", "b", "c", None], "y": [1, 0, 1, 0]}).cast_column(
        "y", ClassLabel(2)
    )
    augmenter = Signature()
    unfitted = Hasher.hash(augmenter)
    with pytest.raises(ValueError, match=r"call fit\(dataset\) first"):
        dataset.map(augmenter)
    assert augment(dataset, augmenter)[4]["text"] == "a 1"
    assert not augmenter.is_ready
    assert augmenter.fit(dataset.select([1])) is augmenter
    assert Hasher.hash(augmenter) != unfitted
    assert augment(dataset, pickle.loads(pickle.dumps(augmenter)))[4]["text"] == "a 0"
    with pytest.raises(TypeError, match=r"data\['train'\]"):
        augmenter.fit(DatasetDict(train=dataset))
    with pytest.raises(ValueError, match="needs labels"):
        Signature().fit(dataset.remove_columns("y"))


class Careless(Augmenter):
    """Proposes an edit at every word, protected or not."""

    gives = "edits"

    def __init__(self, replacement, **common):
        super().__init__(**common)
        self.replacement = replacement

    def rewrite(self, batch):
        return batch.edits(
            (row, *word.span(), self.replacement)
            for row, text in enumerate(batch.texts)
            for word in re.finditer(r"\w+", text)
        )


def test_a_users_own_edits_are_kept_clear_of_what_is_protected():
    assert Careless("x", protect=["café"])("Où café is not bad, 12 @bob é") == "x café x not bad, 12 @bob x"
    assert Careless("never")("fine thing") == "fine thing"


@pytest.mark.parametrize("function", [lambda text: None, lambda text: [text]])
def test_a_wrong_answer_is_refused(function):
    with pytest.raises(TypeError, match="one text for each row"):
        Lambda(function)("a")


def test_the_fingerprint_follows_settings_stream_and_version(monkeypatch):
    fingerprints = [
        Hasher.hash(one)
        for one in (
            EDA(),
            EDA(0.2),
            EDA(protect=["a"]),
            EDA().at(epoch=1),
            EDA().at(copy=1),
            edits.RandomSwap(),
        )
    ]
    monkeypatch.setattr(configurable, "__version__", "999")
    assert len({*fingerprints, Hasher.hash(EDA())}) == len(fingerprints) + 1


def test_the_fingerprint_follows_the_code_of_an_imported_function_or_class(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    fingerprints = set()
    for mark in "!?":
        (tmp_path / "users_module.py").write_text(
            f"import hf_augment\ndef shout(text): return text + {mark!r}\n"
            f"class Shout(hf_augment.Augmenter):\n def rewrite(self, batch): return [{mark!r}] * len(batch)\n"
        )
        importlib.invalidate_caches()
        module = importlib.reload(importlib.import_module("users_module"))
        fingerprints |= {Hasher.hash(Lambda(module.shout)), Hasher.hash(module.Shout())}
    assert len(fingerprints) == 4


def test_a_second_map_comes_from_the_cache(tmp_path):
    Dataset.from_dict({"text": REVIEWS}).save_to_disk(tmp_path)
    used = EDA(protect={"lamp", "chair", "box"})
    outputs(used, SENTENCE, 2)
    files = [
        Dataset.load_from_disk(tmp_path).map(one).cache_files
        for one in (used, EDA(protect={"box", "chair", "lamp"}))
    ]
    assert files[0] == files[1]


def test_annotations_may_name_what_is_imported_only_for_type_checking():
    class Annotated(Augmenter):
        def __init__(self, words: Absent = (), **common):  # noqa: F821
            super().__init__(**common)

        def rewrite(self, batch):
            return batch.texts

    assert Annotated(["a"], seed=2).settings() == {"words": ["a"], "seed": 2}

import random
from unittest import mock

import numpy as np
import pytest
from datasets import ClassLabel, Dataset, Value, concatenate_datasets, load_from_disk

from hf_augment import EDA, NES, Augmenter, Lambda, VAESep, edits
from hf_augment.core import direct_map
from hf_augment.text.texts import Texts
from tests.catalogue import build

WORDS = ["good", "kettle", "café", "хлеб", "boils", "water", "not", "quickly", "🙂", "\0"]


def rows(count=300):
    draw = random.Random(0)
    texts = [" ".join([*draw.choices(WORDS, k=6), f"n{at}"]) for at in range(count)]
    return Dataset.from_dict({"text": texts, "label": [at % 2 for at in range(count)]})


def batch_sizes(action, cls=EDA):
    with mock.patch.object(cls, "rewrite", autospec=True, side_effect=cls.rewrite) as rewrite:
        action()
    return [len(call.args[1]) for call in rewrite.call_args_list]


def from_disk(data, folder):
    data.save_to_disk(folder, num_shards=3)
    return load_from_disk(folder)


FORMS = {
    "plain": lambda data, _: data,
    "a slice": lambda data, _: data.select(range(37, 200)),
    "shuffled": lambda data, _: data.shuffle(seed=0),
    "with gaps": lambda data, _: data.filter(lambda _, at: at % 11, with_indices=True),
    "joined": lambda data, _: concatenate_datasets([data.select(range(at, at + 40)) for at in (200, 0, 20)]),
    "from disk": from_disk,
    "large strings": lambda data, _: data.cast_column("text", Value("large_string")),
    "class labels": lambda data, _: data.cast_column("label", ClassLabel(num_classes=2)),
    "named labels": lambda data, _: data.cast_column("label", Value("string")),
    "true and false": lambda data, _: data.cast_column("label", Value("bool")),
    "several labels": lambda data, _: data.map(lambda row: {"label": [row["label"]]}),
    "blanks": lambda data, _: data.map(
        lambda row, at: {"text": [None, "", row["text"]][min(at % 7, 2)], "label": at % 3 or None},
        with_indices=True,
    ),
}


def plainly(augmenter):
    return lambda rows: augmenter(rows)


OPTIONS = {
    "in place": ({}, {}),
    "beside": ({"output_column": "new"}, {}),
    "over a number": ({"output_column": "extra"}, {}),
    "source removed": ({"output_column": "new"}, {"remove_columns": "text"}),
    "output removed": ({}, {"remove_columns": "text"}),
    "with indices": ({}, {"with_indices": True, "with_rank": True}),
}


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_rows_and_features_are_those_of_the_plain_way(form, batched, tmp_path, monkeypatch):
    monkeypatch.setattr(direct_map, "_MOST_ROWS", 64)
    data = FORMS[form](rows().add_column("extra", range(300)), tmp_path)
    for settings, options in OPTIONS.values():
        eda = EDA(**settings).at(epoch=2, copy=1)
        found = data.map(eda, batched=batched, batch_size=70, **options)
        expected = data.map(lambda batch, *_, eda=eda: eda(batch), batched=True, **options)
        assert (found.features, found.to_list()) == (expected.features, expected.to_list())


def test_pairs_tags_vectors_and_methods_that_read_labels():
    few = rows(60)
    tokens = [text.split() for text in few["text"]]
    tagged = Dataset.from_dict({"tokens": tokens, "ner": [["B-X", *"O" * 6]] * 60})
    for data, augmenter in (
        (few.add_column("other", few["text"][::-1]), EDA(column=["text", "other"])),
        (tagged, EDA(column="tokens", tags="ner")),
        (few, build(VAESep).fit(few)),
    ):
        assert batch_sizes(lambda d=data, a=augmenter: d.map(a), type(augmenter)) == [60]
        assert data.map(augmenter).to_list() == data.map(plainly(augmenter)).to_list()
    nes = build(NES).fit(few)
    for batched in (True, False):
        found, expected = (few.map(each, batched=batched) for each in (nes, plainly(nes)))
        assert found.features == expected.features
        np.testing.assert_allclose(found["embedding"][:], expected["embedding"][:], atol=1e-4)


@pytest.mark.parametrize("form", ["plain", "shuffled"])
def test_single_rows_are_rewritten_once_in_full_batches(form):
    assert batch_sizes(lambda: FORMS[form](rows(2500), None).map(EDA())) == [1000, 1000, 500]


def test_long_rows_make_smaller_batches(monkeypatch):
    monkeypatch.setattr(direct_map, "_MOST_BYTES", 1000)
    sizes = batch_sizes(lambda: rows().map(EDA()))
    assert sum(sizes) == 300 and max(sizes) < 30


def test_each_worker_reads_its_own_rows():
    data = rows().shuffle(seed=0)
    assert data.map(EDA(), num_proc=2)["text"] == EDA()(data["text"][:])


def test_a_batchs_new_texts_are_never_python_strings():
    with mock.patch.object(Texts, "tolist", side_effect=AssertionError):
        found = Dataset.from_dict({"text": ["kettle boils"]}).map(edits.RandomSwap(), batched=True)
    assert found["text"] == ["boils kettle"]


def test_code_around_the_augmenter_gets_lists_and_keeps_its_own_rows():
    data, eda = rows(), EDA()

    class Shouting(EDA):
        def __call__(self, row):
            row["text"] = row["text"].upper()
            return super().__call__(row)

    def both(batch):
        return {"new": [*eda(batch)["text"]], "old": batch["text"]}

    def in_turns(row, at):
        eda.set_epoch(at // 50)
        return eda(row)

    assert data.map(Shouting())["text"] == eda([text.upper() for text in data["text"]])
    found = data.map(both, batched=True)
    assert (found["old"], found["new"]) == (data["text"], eda(data["text"][:]))
    expected = [eda.at(epoch=at // 50)(text) for at, text in enumerate(data["text"])]
    assert data.map(in_turns, with_indices=True)["text"] == expected


def test_another_stack_means_row_by_row(monkeypatch):
    expected = rows(20).map(EDA())["text"]
    monkeypatch.setattr(direct_map, "_CALLER", "renamed")
    assert batch_sizes(lambda: rows(20).map(EDA())) == [1] * 20
    assert rows(20).map(EDA())["text"] == expected


def test_no_row_beyond_the_dataset_is_seen():
    seen = []

    class Own(Augmenter):
        def rewrite(self, batch):
            seen.extend(batch.texts)
            return batch.texts

    for part in (rows().select(range(20)), rows().shuffle(seed=0).select(range(20))):
        seen.clear()
        part.map(Own(), new_fingerprint="unhashed")
        assert seen == part["text"]


def test_an_error_shows_the_text_at_fault():
    with pytest.raises(ValueError, match=r"half of a character: .*n299\\ud83d"):
        rows().map(Lambda(lambda text: text.replace("n299", "n299\ud83d")), batched=True)
    with pytest.raises(TypeError, match=r"not \[None\]"):
        rows().map(Lambda(lambda text: None if "n299" in text else text))


def test_a_column_of_classes_is_not_overwritten():
    data = rows().add_column("kind", [0] * 300).cast_column("kind", ClassLabel(num_classes=1))
    with pytest.raises(ValueError, match="class label"):
        data.map(EDA(output_column="kind"), batched=True)


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize(
    "notes", [[["O", "B-LOC", "O"], ["O", "B-LOC", "X"]], [[[0, 2], [3, 7]], [[3, 7], [8, 99]]]]
)
def test_one_faulty_annotation_does_not_hide_the_others(notes, batched):
    data = Dataset.from_dict({"text": ["to Oslo now", "in Rome today"], "notes": notes})
    with pytest.raises(ValueError, match="would go stale"):
        data.map(edits.RandomSwap(), batched=batched)

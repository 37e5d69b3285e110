"""One object serves every way in which `datasets` calls a function."""

import numpy as np
import pandas as pd
import pytest
import torch
from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value

from hf_augment import EDA, Augmenter, Named, augment
from hf_augment.text.texts import Texts
from tests.samples import REVIEWS, SENTENCE, outputs

TEXTS = [*REVIEWS, None, "", "naïve café 👍🏽 serves good crêpes"]
EXPECTED = EDA()(TEXTS)
FEATURES = Features(text=Value("string"), label=ClassLabel(names=["bad", "good"]), score=Value("float64"))


@pytest.fixture
def dataset():
    rows = range(len(TEXTS))
    return Dataset.from_dict(
        {"text": TEXTS, "label": [at % 2 for at in rows], "score": [at / 7 for at in rows]}, FEATURES
    )


def test_a_string_gives_a_string_and_a_list_a_list():
    assert [EDA()(text) for text in TEXTS] == EXPECTED
    assert [new != old for new, old in zip(EXPECTED, TEXTS, strict=True)] == [True] * 8 + [False, False, True]
    assert EDA()(np.array(REVIEWS)) == EDA()(tuple(REVIEWS)) == EDA()(pd.Series(REVIEWS)) == EXPECTED[:8]


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("form", [None, "numpy", "torch", "arrow"])
def test_map_changes_the_text_and_nothing_else(dataset, form, batched):
    mapped = dataset.with_format(form).map(
        EDA(), batched=batched, batch_size=4, with_indices=True, with_rank=True
    )
    assert mapped.to_dict() == {**dataset.to_dict(), "text": EXPECTED}
    assert mapped.features == FEATURES


@pytest.mark.parametrize("batched", [False, True])
def test_map_in_pandas_format_does_no_more_to_the_features_than_pandas_does(dataset, batched):
    dataset = dataset.select([0, 1, 2, 3, 8, 9, 10] if batched else range(8)).with_format("pandas")
    mapped = dataset.map(EDA(), batched=batched)
    assert mapped.to_dict() == {**dataset.to_dict(), "text": EDA()(dataset.to_dict()["text"])}
    assert mapped.features == dataset.map(lambda frame: frame, batched=batched).features


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("form", [None, "arrow", "pandas"])
def test_streams(dataset, form, batched):
    stream = dataset.to_iterable_dataset().with_format(form).map(EDA(), batched=batched, batch_size=3)
    assert [row["text"] for row in stream.with_format(None)] == EXPECTED


def test_a_dataset_dict_and_a_transform(dataset):
    assert list(DatasetDict(train=dataset).map(EDA())["train"]["text"]) == EXPECTED
    assert dataset.with_transform(EDA())[0] == {**dataset[0], "text": EXPECTED[0]}
    assert dataset.with_transform(EDA())[:]["text"] == EXPECTED


@pytest.mark.parametrize(("batch_size", "num_proc"), [(1, None), (7, None), (64, None), (7, 2)])
def test_equal_rows_come_out_equal_however_they_are_batched(batch_size, num_proc):
    mapped = Dataset.from_dict({"text": [SENTENCE] * 64}).map(
        EDA(seed=3), batched=True, batch_size=batch_size, num_proc=num_proc
    )
    assert set(mapped["text"]) == {EDA(seed=3)(SENTENCE)}


@pytest.mark.parametrize("batched", [False, True])
def test_it_works_inside_the_users_own_map_function(dataset, batched):
    def prepare(rows):
        rows["text"] = [text.upper() for text in rows["text"]] if batched else rows["text"].upper()
        rows = EDA()(rows)
        return {"text": rows["text"], "seen": rows["label"]}

    mapped = dataset.select(range(8)).map(prepare, batched=batched, remove_columns="score")
    assert list(mapped["text"]) == EDA()([text.upper() for text in REVIEWS])
    assert mapped.column_names == ["text", "label", "seen"]


def test_the_callers_own_row_is_not_changed():
    row = {"text": SENTENCE, "label": 1}
    assert EDA()(row) == {"text": EXPECTED[0], "label": 1}
    assert row["text"] == SENTENCE


@pytest.mark.parametrize("form", [None, "arrow", "pandas"])
def test_output_column_keeps_the_source(dataset, form):
    mapped = dataset.with_format(form).map(EDA(output_column="new"), batched=True).to_dict()
    assert (mapped["text"], mapped["new"]) == (TEXTS, EXPECTED)


def test_large_strings_and_rows_out_of_order(dataset):
    shuffled = dataset.cast_column("text", Value("large_string")).select([10, 3, 8, 0])
    mapped = shuffled.map(EDA(), batched=True)
    assert list(mapped["text"]) == [EXPECTED[at] for at in (10, 3, 8, 0)]
    assert mapped.features == shuffled.features


class SayLabel(Augmenter):
    needs_labels = True

    def rewrite(self, batch):
        return Named([repr(label) for label in batch.labels], ["told"] * len(batch))


@pytest.mark.parametrize(
    ("feature", "labels", "seen"),
    [
        (ClassLabel(names=["a", "b"]), [1, -1], ["1", "None"]),
        (Value("int64"), [-1, None], ["-1", "None"]),
        (Value("string"), ["spam", "ham"], ["'spam'", "'ham'"]),
        (Value("float64"), [0.25, -1.0], ["0.25", "-1.0"]),
        (List(Value("int64")), [[0, 2], []], ["[0, 2]", "[]"]),
    ],
)
def test_every_kind_of_label_reaches_the_method_and_passes_through(feature, labels, seen):
    dataset = Dataset.from_dict(
        {"body": ["x", "y"], "label": labels}, Features(body=Value("string"), label=feature)
    )
    for batched in (False, True):
        assert dataset.map(SayLabel(), batched=batched).to_dict() == {"body": seen, "label": labels}
    assert list(augment(dataset, SayLabel())["aug_method"]) == [None, None, "told", "told"]


def test_p_is_the_share_of_rows_rewritten():
    changed = [text != SENTENCE for text in outputs(EDA(p=0.25), SENTENCE, 1000)]
    assert 200 < sum(changed) < 300


def test_seeds_epochs_and_copies_are_different_streams():
    base = EDA(alpha=0.3)
    streams = [base, base.at(epoch=1), base.at(copy=1), base.at(epoch=1, copy=1), base.with_settings(seed=1)]
    assert len({tuple(augmenter(REVIEWS)) for augmenter in streams}) == len(streams)
    assert base.epoch == 0


def test_the_features_of_a_wide_table_are_read_once(monkeypatch):
    columns = {"text": REVIEWS[:1], **{f"wide {at}": [at] for at in range(50)}}
    table, reads, from_dict = Dataset.from_dict(columns).data.table, [], Features.from_dict
    monkeypatch.setattr(Features, "from_dict", lambda described: reads.append(1) or from_dict(described))
    assert EDA()(table).to_pydict() == {**columns, "text": EDA()(REVIEWS[:1])} and len(reads) == 1


def test_a_very_large_batch_is_rewritten_in_parts_to_the_same_rows(monkeypatch):
    rows = {"text": REVIEWS * 5, "spans": [[{"start": 0, "end": text.index(" ")}] for text in REVIEWS * 5]}
    expected = EDA(spans="spans", p=0.8)(rows)
    monkeypatch.setattr("hf_augment.core.augmenter._PART_BYTES", 200)
    assert EDA(spans="spans", p=0.8)(rows) == expected != rows


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_set_epoch_reaches_persistent_workers(start):
    augmenter = EDA()
    dataset = Dataset.from_dict({"body": REVIEWS}).with_transform(augmenter).rename_column("body", "text")
    loader = torch.utils.data.DataLoader(
        dataset, batch_size=8, num_workers=1, persistent_workers=True, multiprocessing_context=start
    )
    for epoch in range(2):
        augmenter.set_epoch(epoch)
        assert next(iter(loader))["text"] == EDA().at(epoch=epoch)(REVIEWS)


@pytest.mark.parametrize("count", [0, 1, 256, 257, 600])
@pytest.mark.parametrize("odd", ["", "a\0b", "\0", "🙂é", "\ud83d"])
def test_texts_come_back_as_they_went_in(count, odd):
    strings = [odd if at % 5 == 0 else f"row {at}" for at in range(count)]
    assert Texts.of(strings).tolist() == strings

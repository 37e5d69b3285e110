import math
import random
from unittest import mock

import numpy as np
import pytest
import regex
from datasets import ClassLabel, Dataset, Value, concatenate_datasets, load_from_disk

from hf_augment import (
    EDA,
    Augmenter,
    BackTranslation,
    Compose,
    Filter,
    Lambda,
    LMGenerator,
    PoolRetriever,
    VAESep,
    edits,
)
from hf_augment.core import read_ahead
from hf_augment.core.read_ahead import _is_self_contained
from hf_augment.quality import Grammaticality, LanguageTool, Similarity
from tests.catalogue import build, encoder_folder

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


@pytest.mark.parametrize("form", FORMS)
def test_the_rows_are_those_of_a_batched_map(form, tmp_path):
    data, eda = FORMS[form](rows(), tmp_path), EDA(output_column="new").at(epoch=2, copy=1)
    assert data.map(eda).to_list() == data.map(eda, batched=True).to_list()


def test_pairs_and_methods_that_read_labels():
    pairs = rows().add_column("other", rows()["text"][::-1])
    for data, augmenter in ((pairs, EDA(column=["text", "other"])), (rows(60), build(VAESep).fit(rows(60)))):
        assert max(batch_sizes(lambda d=data, a=augmenter: d.map(a), type(augmenter))) > 8
        assert data.map(augmenter).to_list() == data.map(augmenter, batched=True).to_list()


def test_rows_in_order_are_rewritten_once_in_few_batches():
    sizes = batch_sizes(lambda: rows(3000).map(EDA()))
    assert sum(sizes) == 3000 and len(sizes) < 16


@pytest.mark.parametrize("count", [1, 2, 5, 33, 100])
def test_a_part_of_a_dataset_costs_twice_its_rows_at_most(count):
    assert sum(batch_sizes(lambda: rows().select(range(count)).map(EDA()))) <= 2 * count


def test_many_short_parts_of_long_tables_cost_no_more():
    parts = [rows().map(lambda row, at=at: {"text": f"{row['text']} {at}"}).take(3) for at in range(20)]
    assert sum(batch_sizes(lambda: concatenate_datasets(parts).map(EDA()))) <= 3 * 60


def test_no_row_is_rewritten_twice_over_when_shuffled_or_when_labels_equal_nothing():
    unlabelled = rows().map(lambda _: {"label": math.nan}, remove_columns="label")
    for data in (rows().shuffle(seed=0), unlabelled):
        assert sum(batch_sizes(lambda data=data: data.map(EDA()))) < 1.1 * len(data)


def test_a_row_that_the_caller_has_changed_and_a_new_epoch_are_obeyed():
    data, eda = rows(), EDA()

    def shouted(row):
        row["text"] = row["text"].upper()
        return eda(row)

    def in_turns(row, at):
        eda.set_epoch(at // 50)
        return eda(row)

    assert data.map(shouted)["text"] == eda([text.upper() for text in data["text"]])
    expected = [eda.at(epoch=at // 50)(text) for at, text in enumerate(data["text"])]
    assert data.map(in_turns, with_indices=True)["text"] == expected


@pytest.mark.parametrize("wrap", [lambda edit: edit, lambda edit: Compose([edit])], ids=["bare", "composed"])
def test_a_new_fit_is_obeyed(wrap):
    augmenter = wrap(edits.TfidfInsertion()).fit(["pear plum", "plum fig"])

    def refitting(row, at):
        return (augmenter.fit(["zinc iron", "iron lead"]) if at == 20 else augmenter)(row)

    assert rows().map(refitting, with_indices=True)["text"][20:] == augmenter(rows()["text"][20:])


def test_a_filter_counts_the_datasets_rows_alone():
    part, rates = rows().select(range(33)), []
    for batched in (True, False):
        careful = Filter(EDA(), min_similarity=0.97, measures=[Similarity(encoder_folder())])
        part.map(careful, batched=batched)
        rates.append(careful.acceptance_rate)
    assert 0 < rates[0] == rates[1] < 1


def test_settings_are_vetted_only_when_there_is_a_row_to_make_ahead():
    eda = EDA(seed=np.int64(1), protect=[regex.compile("good")])
    with mock.patch.object(read_ahead, "_is_self_contained") as vet:
        rows().map(lambda row: eda.at(copy=1)(row), new_fingerprint="copies")
    assert not vet.called
    assert _is_self_contained(eda) and _is_self_contained(build(PoolRetriever))


def test_a_fault_in_a_row_beyond_the_dataset_is_none_of_its_own():
    vae = build(VAESep).fit(rows(60))
    data = rows(60).map(lambda row, at: {"label": row["label"] if at < 20 else 7}, with_indices=True)
    assert len(data.select(range(20)).map(vae)) == 20
    with pytest.raises(ValueError, match="7"):
        data.map(vae)


def test_no_code_of_the_users_and_no_server_sees_a_row_beyond_the_dataset():
    seen = []

    class Own(Augmenter):
        def rewrite(self, batch):
            seen.extend(batch.texts)
            return batch.texts

    def note(text, *_):
        seen.extend([text] if isinstance(text, str) else text)
        return text

    part = rows().select(range(20))
    for inner in (Own(), Lambda(note), Filter(EDA(), keep=lambda old, new: bool(note(old)))):
        for augmenter in (inner, Compose([inner])):
            seen.clear()
            part.map(augmenter)
            assert seen and set(seen) <= set(part["text"])
    assert _is_self_contained(BackTranslation("de"))
    assert not _is_self_contained(BackTranslation("de", translator={("en", "de"): note}))
    assert not _is_self_contained(LMGenerator("any", endpoint="http://localhost:1/v1"))
    assert not _is_self_contained(Grammaticality(LanguageTool()))

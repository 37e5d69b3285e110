"""Spans inside records, and in the JSON columns that `datasets` makes of mixed values."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from datasets import Dataset, Features, Image, Json, List, Value

from hf_augment import EDA, augment

TEXT = "A small barge finally reached the quiet harbour of Cape Verdigris with fresh bread."
START, END = TEXT.index("Cape"), TEXT.index(" with")
SPAN = {"start": START, "end": END}
MIXED = [[[START, END, "LOC"]], [SPAN, {**SPAN, "link": "Q9", "share": 0.25}]]


def dataset(notes, rows=1):
    return Dataset.from_list([{"text": TEXT, "notes": notes}] * rows, on_mixed_types="use_json")


def covered(text, notes):
    edges = [(span["start"], span["end"]) if isinstance(span, dict) else span[:2] for span in notes]
    return {text[start:end] for start, end in edges}


def extras(notes):
    return [{**span, **SPAN} if isinstance(span, dict) else span[2:] for span in notes]


@pytest.mark.parametrize(
    "notes",
    [
        *MIXED,
        {"entities": [[START, END]]},
        {"entities": [[START, END, "LOC"]]},
        {"entities": [SPAN]},
        {"qa": {"text": ["Cape"], "answer_start": [START]}},
        {"layer": ["O"] * 8 + ["B-LOC", "I-LOC", "O", "O", "O"]},
        [{"result": [{"value": {**SPAN, "labels": ["LOC"]}}]}],
    ],
)
def test_undeclared_annotations_are_found_at_any_depth(notes):
    data, row = dataset(notes, rows=3), {"text": TEXT, "notes": notes}
    for run in (
        data.map,
        lambda augmenter: data.map(augmenter, batched=True),
        lambda augmenter: list(data.to_iterable_dataset().map(augmenter, batched=True)),
        lambda augmenter: augment(data, augmenter),
        lambda augmenter: augment(pd.DataFrame([row] * 3), augmenter),
    ):
        with pytest.raises(ValueError, match=r"\['notes'\] would go stale"):
            run(EDA())
    assert augment(data, EDA(passthrough="notes"))["notes"][3] == notes


@pytest.mark.parametrize(
    "notes",
    [
        [{"a": 1}, {"b": "x"}],
        {"shift": {"start": "09:00", "end": "17:00"}},
        {"clip": {"start": 1.5, "end": 4.0}, "topics": ["sea", "food"]},
        {"valid": {"start": 1990, "end": 2020}},
        {"pages": {"start": 1, "end": 3}},
        {"boxes": [[3, 16, 50, 60]]},
        {"topics": ["E-commerce", "E-mail"]},
    ],
)
def test_other_nested_values_pass_through(notes):
    grown = augment(dataset(notes, rows=5), EDA())
    assert (
        list(grown["notes"]) == [notes] * 10 and grown.features["notes"] == dataset(notes).features["notes"]
    )
    assert dataset(notes).map(EDA())[0] == {"text": EDA()(TEXT), "notes": notes}


def test_one_row_that_covers_words_by_chance_does_not_stop_a_stream():
    notes = [{"clip": {"start": start, "end": start + 5}} for start in range(40)]
    stream = Dataset.from_dict({"text": [TEXT] * 40, "notes": notes}).to_iterable_dataset()
    assert [row["notes"] for row in stream.map(EDA())] == notes
    assert list(stream.map(EDA(), batched=True)) == list(stream.map(EDA()))


def test_images_in_a_record_are_not_opened():
    features = Features(text=Value("string"), media={"images": List(Image()), "site": Value("string")})
    media = {"images": [{"bytes": None, "path": "absent.png"}], "site": "a"}
    data = Dataset(pa.table({"text": [TEXT], "media": [media]}, features.arrow_schema))
    assert data.features == features
    assert all(data.map(EDA(), batched=batched)["text"][0] == EDA()(TEXT) for batched in (False, True))


def test_odd_cells_of_a_frame_are_passed_over():
    frame = pd.DataFrame(
        {"text": [TEXT, {"error": 1}], "notes": [{"type": np.float32}, {"type": np.zeros(3)}]}
    )
    assert augment(frame, EDA())["text"].tolist() == [TEXT, {"error": 1}, EDA()(TEXT)]


@pytest.mark.parametrize("notes", MIXED)
@pytest.mark.parametrize("form", ["nested JSON", "JSON", "frame"])
def test_spans_of_mixed_types_move(notes, form):
    augmenter = EDA(0.3, spans="notes")
    if form == "frame":
        frame = pd.DataFrame({"text": [TEXT, "No spans are here."], "notes": [[*notes, *MIXED[0]], None]})
        rows = augment(frame, augmenter, n=8).query("aug_source == 0").to_dict("records")
        notes = frame["notes"][0]
    else:
        whole = Features(text=Value("string"), notes=Json())
        data = dataset(notes) if form == "nested JSON" else Dataset.from_dict(dataset(notes)[:], whole)
        rows = list(augment(data, augmenter, n=8))
    assert all(covered(row["text"], row["notes"]) == {"Cape Verdigris"} for row in rows)
    assert all(extras(row["notes"]) == extras(notes) for row in rows)
    assert len({row["text"].index("Cape") for row in rows}) > 2


def test_a_frames_spans_are_refused_if_a_copy_could_not_hold_them():
    frame = pd.DataFrame({"text": [TEXT], "notes": [[(START, END, pd.Timestamp("2024"))]]})
    with pytest.raises(ValueError, match="only numbers and strings"):
        augment(frame, EDA(spans="notes"))
    with pytest.raises(ValueError, match="would go stale"):
        augment(frame, EDA())


@pytest.mark.parametrize("name", ["text", "note"])
def test_string_views_keep_their_type(name):
    table = pa.table({"text": [TEXT], "note": ["seen"]})
    data = Dataset(table.set_column(table.column_names.index(name), name, table[name].cast(pa.string_view())))
    grown = augment(data, EDA(), n=2)
    assert grown.features[name] == data.features[name]
    assert grown.to_dict() == augment(Dataset(table), EDA(), n=2).to_dict()


def test_sparse_spans_are_found_far_down_a_batch():
    rows = {"text": [TEXT] * 500, "notes": [[], None] * 249 + [[[START, END]]] * 2}
    data = Dataset.from_dict(rows)
    for run in (data.map, lambda augmenter: augment(data, augmenter), lambda augmenter: augmenter(rows)):
        with pytest.raises(ValueError, match="would go stale"):
            run(EDA())


def test_a_cell_that_is_not_json_is_shown():
    table = pa.table({"text": ["The kettle boils."], "notes": pa.array(["{oops"], pa.json_())})
    with pytest.raises(ValueError, match=r"JSON column holds '\{oops'"):
        EDA()(table)

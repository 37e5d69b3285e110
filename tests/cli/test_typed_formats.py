"""JSON Lines and Parquet, and going from one format to another."""

import datetime
import decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import ClassLabel, Dataset

from tests.cli.files import KETTLE, LAMP, csv_rows, json_rows, saved, saved_json

OTHER_KEYS = [
    '"id": 123456789012345678901234567890, "when": "2024-03-04T00:00:00", "price": 1.10, "any": true',
    '"id": "007", "price": 1e400, "any": {"a": [1, "two", null, {}], "b": 0.12345678901234567890123}',
    '"id": null, "price": NaN, "any": 1.5, "note": "half \\ud83d and\u2028more"',
]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\n\n")]
)
def test_json_values_and_missing_keys_come_out_as_they_went_in(succeeds, encoding, line_end):
    lines = [f'{{"text": "{KETTLE} {row}", {keys}}}' for row, keys in enumerate(OTHER_KEYS)]
    succeeds(saved("in.jsonl", line_end.join(lines), encoding), "-o", "out.jsonl")
    written = Path("out.jsonl").read_bytes().splitlines()
    assert len(written) == 6
    for row, line in enumerate(written):
        assert f'", {OTHER_KEYS[row % 3]}, "aug_source": {row % 3}, '.encode() in line


def test_a_row_with_no_text_is_kept_and_not_copied(succeeds):
    rows = [{"text": KETTLE}, {"text": None}, {"text": 42}, {"label": "a"}]
    succeeds(saved_json("in.jsonl", rows), "-o", "out.jsonl")
    *originals, copy = json_rows("out.jsonl")
    assert originals == [row | {"aug_source": at, "aug_method": None} for at, row in enumerate(rows)]
    assert copy["aug_source"] == 0


def test_spans_and_tags_move_with_the_text(succeeds, refusal):
    source = saved_json("spans.jsonl", [{"text": KETTLE, "spans": [{"start": 17, "end": 22}]}])
    assert "--spans" in refusal(source, "-o", "out.jsonl")
    succeeds(source, "-o", "out.jsonl", "-m", "word-deletion", "-n", 6, "--spans", "spans")
    found = [(row["text"], row["spans"][0]) for row in json_rows("out.jsonl")]
    assert {text[span["start"] : span["end"]] for text, span in found} == {"boils"}
    assert len({span["start"] for _, span in found}) > 1

    row = {"tokens": ["We", "really", "loved", "Paris", "today"], "ner": ["O", "O", "O", "B-LOC", "O"]}
    succeeds(
        saved_json("tags.jsonl", [row]), "-o", "tagged.jsonl", "-m", "word-deletion", "-n", 3, "--tags", "ner"
    )
    assert [row["tokens"][row["ner"].index("B-LOC")] for row in json_rows("tagged.jsonl")] == ["Paris"] * 4


@pytest.mark.parametrize(
    ("name", "text", "output", "expected"),
    [
        ("in.jsonl", '{"text": "Fine."}\n\n{"text": "Cut', "out.csv", "line 3, column 10: not JSON"),
        ("in.jsonl", '[{"text": "Fine."}]', "out.csv", "line 1: not a JSON object"),
        ("in.jsonl", '{"text": "Fine."}\n{"text": "Cut \\ud83d"}', "out.csv", "Row 2 of 'text' holds half"),
        ("in.jsonl", '{"text": "A", "id": 1}\n{"text": "B", "id": "2"}', "out.parquet", "column 'id'"),
        ("in.jsonl", '{"text": "A", "x": 1.5}\n{"text": "B", "x": true}', "out.parquet", "column 'x'"),
        ("in.jsonl", '{"text": "A", "x": [1.5, true]}', "out.parquet", "column 'x'"),
        ("in.parquet", "text\nFine.\n", "out.csv", "not a whole Parquet file"),
    ],
)
def test_what_cannot_be_read_or_written_is_refused(refusal, name, text, output, expected):
    assert expected in refusal(saved(name, text), "-o", output)


@pytest.mark.parametrize("text_type", [pa.string(), pa.large_string(), pa.string_view()])
def test_parquet_keeps_its_types_and_metadata(succeeds, text_type):
    columns = {
        "text": pa.array([KETTLE, LAMP], text_type),
        "label": pa.array(["good", "bad"]).dictionary_encode(),
        "id": pa.array([2**64 - 1, None], pa.uint64()),
        "shop": pa.array(["a", None], text_type),
        "price": pa.array([decimal.Decimal("1.10"), None], pa.decimal128(9, 2)),
        "when": pa.array([1_700_000_000_123_456_789, 1], pa.timestamp("ns", "Europe/Paris")),
        "photo": pa.array([b"\xff\x00", None]),
        "votes": pa.array([[("up", 1)], []], pa.map_(pa.string(), pa.int8())),
        "size": pa.array([{"cm": [1.5]}, None], pa.struct({"cm": pa.list_(pa.float32())})),
        "key": pa.array([b"0" * 16, b"1" * 16], pa.uuid()),
    }
    pq.write_table(pa.table(columns, metadata={"owner": "shop"}), "in.parquet")
    succeeds("in.parquet", "-o", "out.parquet")
    before, after = pq.read_table("in.parquet"), pq.read_table("out.parquet")
    assert after.select(list(columns))[:2].equals(before)
    assert after.select(list(columns)[1:])[2:].equals(before.drop_columns("text"))
    assert after.schema.metadata[b"owner"] == b"shop"


def test_a_class_label_is_known_and_kept(succeeds):
    names = ClassLabel(names=["bad", "good"])
    rows = Dataset.from_dict({"text": [KETTLE, LAMP, f"{LAMP} Sad.", "Hm."], "mood": [1, 0, 0, -1]})
    rows.cast_column("mood", names).to_parquet("in.parquet")
    succeeds("in.parquet", "-o", "out.parquet", "--balance")
    result = Dataset.from_parquet("out.parquet", cache_dir="cache")
    assert result.features["mood"] == names
    assert result[:]["mood"] == [1, 0, 0, -1, 1]


def test_values_reach_another_format_whole(succeeds, refusal):
    row = {
        "text": KETTLE,
        "day": datetime.date(2024, 3, 4),
        "price": decimal.Decimal("1.10"),
        "ids": [1, None],
    }
    pq.write_table(pa.Table.from_pylist([row]), "in.parquet")
    succeeds("in.parquet", "-o", "out.csv")
    succeeds("out.csv", "-o", "out.parquet", "-n", 0)
    expected = {"day": "2024-03-04", "price": "1.10", "ids": "[1, null]"}
    assert expected.items() <= csv_rows("out.csv")[1].items()
    assert expected.items() <= pq.read_table("out.parquet").to_pylist()[1].items()

    pq.write_table(pa.table({"text": [KETTLE], "photo": [b"\xff"]}), "photos.parquet")
    assert "write to a .parquet file" in refusal("photos.parquet", "-o", "photos.jsonl")


def test_a_narrow_float_keeps_its_digits_in_csv(succeeds):
    pq.write_table(pa.table({"text": [KETTLE], "score": pa.array([0.1], pa.float32())}), "in.parquet")
    succeeds("in.parquet", "-o", "out.csv")
    assert [row["score"] for row in csv_rows("out.csv")] == ["0.1", "0.1"]


def test_a_column_with_no_values_may_be_the_text_or_the_output(succeeds):
    pq.write_table(pa.table({"text": [KETTLE], "more": [None]}), "in.parquet")
    for source in ("in.parquet", saved("in.json", f'[{{"text": "{KETTLE}", "more": null}}]')):
        succeeds(source, "-o", "out.jsonl", "--force", "--column", "text,more")
        assert [row["more"] for row in json_rows("out.jsonl")] == [None, None]
        succeeds(source, "-o", "out.jsonl", "--force", "--output-column", "more")
        assert json_rows("out.jsonl")[1]["more"] not in (None, KETTLE)

import json
from pathlib import Path

import click
import pandas as pd
import pytest

from hf_augment.cli.run import run
from hf_augment.cli.tables.inputs import Reader
from tests.cli.files import KETTLE, LAMP, csv_rows, json_rows, saved

ROWS = [{"text": KETTLE, "id": "007", "label": "NA"}, {"text": LAMP, "id": "8", "label": "null"}]
FRAME = pd.DataFrame(ROWS)


@pytest.mark.parametrize(
    "document",
    [
        json.dumps(ROWS, indent=2),
        json.dumps({"version": 1, "authors": [{"name": "A"}], "data": ROWS}),
        json.dumps({"train": ROWS, "test": ROWS[:1]}),
        json.dumps(FRAME.to_dict("list")),
        *(FRAME.to_json(orient=orient) for orient in ("columns", "index", "split")),
        FRAME.to_json(orient="table", index=False),
        FRAME.to_json(orient="records", lines=True),
    ],
    ids=range(9),
)
def test_each_shape_of_json_gives_the_same_rows(succeeds, document):
    succeeds(saved("in.json", document, "utf-8-sig"), "-o", "out.json")
    rows = json.loads(Path("out.json").read_bytes())
    assert rows[:2] == [row | {"aug_source": at, "aug_method": None} for at, row in enumerate(ROWS)]
    assert [(row["id"], row["aug_method"]) for row in rows[2:]] == [("007", "EDA"), ("8", "EDA")]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (json.dumps({"old": ROWS, "new": ROWS}), "Choose from ['old', 'new'] with --split"),
        (FRAME.to_json(orient="values"), "not evident where the rows"),
        ('{"a": {"x": "One"}, "b": {"x": "Two"}}', "not evident where the rows"),
        ('[\n{"text": "Fine."},\n]', "line 2, column 18: not JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "no rows"),
    ],
    ids=range(6),
)
def test_doubtful_json_is_refused(refusal, document, expected):
    assert expected in refusal(saved("in.json", document), "-o", "out.json")


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r\r")])
def test_a_line_of_text_is_a_row(succeeds, encoding, end):
    lines = [f'"{KETTLE}', "The café’s coffee, sadly, is cold\tand thin. ", "NA"]
    succeeds(saved("in.txt", end.join(lines), encoding), "-o", "out.txt")
    succeeds("in.txt", "-o", "out.jsonl")
    written = Path("out.txt").read_text("utf-8").splitlines()
    assert written[:3] == lines
    assert written == [row["text"] for row in json_rows("out.jsonl")]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.txt", f" {LAMP} \n\n"), ("a.json", f'["{LAMP}"]'), ("a.tsv", f"id\tad\n1\t{LAMP}\n")],
)
def test_a_pool_may_be_in_any_format(tmp_path, name, text):
    with click.Context(run):
        assert Reader({}).pool_texts(saved(tmp_path / name, text), []) == [LAMP]


def test_a_text_file_is_not_made_to_hold_what_it_cannot(succeeds, refusal):
    assert "['id'] were left out" in succeeds(saved("a.csv", f"id,Text\n1,{KETTLE}\n"), "-o", "a.txt")
    assert Path("a.txt").read_text().startswith(KETTLE + "\n")
    assert "line break" in refusal(saved("b.csv", f'text\n"{KETTLE}\n{LAMP}"\n'), "-o", "b.txt")
    assert "pairs" in refusal(saved("c.csv", f"a,b\n{KETTLE},{LAMP}\n"), "-o", "c.txt", "--column", "a,b")


def test_a_table_saved_as_text_is_not_taken_for_lines(succeeds, refusal):
    source = saved("in.txt", f"Text\tLabel\r\n{KETTLE}\tgood\r\n", "utf-16")
    assert "--input-format tsv" in refusal(source, "-o", "out.csv")
    succeeds(source, "-o", "out.csv", "--input-format", "tsv")
    assert [row["Label"] for row in csv_rows("out.csv")] == ["good", "good"]


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_the_names_of_rows_are_kept(succeeds, orient):
    succeeds(saved("in.json", FRAME.set_axis(["q7", "q2"]).to_json(orient=orient)), "-o", "out.jsonl")
    assert [(row["index"], row["id"]) for row in json_rows("out.jsonl")] == [("q7", "007"), ("q2", "8")] * 2


@pytest.mark.parametrize(
    ("text", "encoding", "options"),
    [
        ("text\n{}\n{}\n", "utf-8", {"header_line": 2, "encoding": "cp1252"}),
        ("Adverts\r\n\r\nid; Text \r\n1;{}\r\n;\r\n2;{}\r\n", "utf-16", {"delimiter": "|"}),
        ("id;ad\r\n1;{}\r\n2;{}\r\n", "cp1252", {"header_line": 2}),
        (
            "Adverts\nad:id\n{}:1\n{}:2\n",
            "mac-roman",
            {"header_line": 2, "delimiter": ":", "encoding": "mac-roman"},
        ),
    ],
)
def test_a_pool_takes_the_reading_options_only_if_it_needs_them(tmp_path, text, encoding, options):
    texts = ["The café’s coffee is cold.", LAMP]
    with click.Context(run):
        assert (
            Reader(options).pool_texts(saved(tmp_path / "a.csv", text.format(*texts), encoding), []) == texts
        )

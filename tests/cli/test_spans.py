import json

import numpy as np
import pandas as pd
import pytest

from tests.cli.files import KETTLE, csv_rows, json_rows, saved_json

START = KETTLE.index("water")
SPANS = [[START, START + 5, "LIQUID"]]


@pytest.mark.parametrize("name", ["notes", "label"])
@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_spans_beside_their_labels_move_or_are_refused(succeeds, refusal, ending, name):
    saved_json("in.jsonl", [{"text": KETTLE, name: SPANS}])
    pd.DataFrame({"text": [KETTLE], name: [json.dumps(SPANS)]}).to_csv("in.csv", index=False)
    arguments = [f"in.{ending}", "-o", f"out.{ending}", "-n", 8]
    assert f"['{name}'] would go stale" in refusal(*arguments)
    succeeds(*arguments, "--spans", name)
    rows = json_rows("out.jsonl") if ending == "jsonl" else csv_rows("out.csv")
    starts = [row["text"].index("water") for row in rows]
    moved = [row[name] if ending == "jsonl" else json.loads(row[name]) for row in rows]
    assert moved == [[[start, start + 5, "LIQUID"]] for start in starts] and len(set(starts)) > 2


@pytest.mark.parametrize(
    "spans",
    [
        SPANS,
        [tuple(SPANS[0])],
        [{"start": START, "end": START + 5}],
        {"text": np.array(["water"], object), "answer_start": np.array([START])},
    ],
)
def test_spans_that_pandas_spelled_as_python_do_not_go_stale(succeeds, refusal, spans):
    pd.DataFrame({"text": [KETTLE], "notes": [spans], "topics": [["home"]]}).to_csv("in.csv", index=False)
    assert "['notes'] would go stale" in refusal("in.csv", "-o", "out.csv")
    assert "Save them as JSON" in refusal("in.csv", "-o", "out.csv", "--spans", "notes")
    succeeds("in.csv", "-o", "out.csv", "--passthrough", "notes")
    assert [row["notes"] for row in csv_rows("out.csv")] == [str(spans)] * 2


@pytest.mark.parametrize(
    "cells",
    [
        [[(640, 480)]] * 3,
        [{"name": "Ann", "career": {"start": 19, "end": 25}}] * 3,
        [[{"role": "user", "content": text}] for text in ("Hi", "Bye", "Set {'start': 5}")],
    ],
)
def test_other_values_that_pandas_spelled_as_python_pass(succeeds, cells):
    pd.DataFrame({"text": [KETTLE] * 3, "notes": cells}).to_csv("in.csv", index=False)
    succeeds("in.csv", "-o", "out.csv")
    assert [row["notes"] for row in csv_rows("out.csv")] == list(map(str, cells)) * 2

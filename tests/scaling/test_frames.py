from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from datasets import Dataset

from hf_augment import EDA, augment
from tests.samples import REVIEWS


def frame():
    return pd.DataFrame(
        {
            "text": [*REVIEWS[:3], None],
            "label": pd.Categorical(["a", "a", "b", "a"], ["b", "a", "unused"]),
            "count": pd.array([1, None, 2**60, 4], "Int64"),
            "when": pd.date_range("2024-01-01", periods=4, tz="Europe/Lisbon"),
            "mixed": ["007", 7, Decimal("1.10"), {1}],
            5: [0.1, 0.2, float("nan"), 0.4],
        }
    )


@pytest.mark.parametrize("asked", [{"n": 2}, {"balance": True, "original_share": 0.8}])
def test_a_frame_gets_the_rows_of_a_dataset_and_keeps_its_types(asked):
    given = frame()
    grown = augment(given, EDA(), **asked)
    plain = Dataset.from_dict({"text": [*REVIEWS[:3], None], "label": list("aaba")})
    expected = augment(plain, EDA(), **asked).to_pandas()
    for name in ("text", "aug_source", "aug_method"):
        assert grown[name].fillna("").tolist() == expected[name].fillna("").tolist()
    others = given.drop(columns="text")
    pd.testing.assert_frame_equal(
        grown[others.columns],
        others.take(grown["aug_source"]).reset_index(drop=True),
        check_column_type=False,
    )
    assert grown["text"].dtype == given["text"].dtype
    pd.testing.assert_frame_equal(given, frame())


def test_an_index_of_ids_is_kept_and_row_numbers_are_not():
    assert list(augment(frame().set_axis(list("wxyz")), EDA()).index) == list("wxyzwxy")
    assert list(augment(frame().iloc[[2, 0]], EDA()).index) == [0, 1, 2, 3]


def test_tags_move_and_stale_columns_are_refused():
    tokens = pd.DataFrame({"tokens": [["We", "all", "love", "sunny", "Paris"]], "tags": [[*"OOOO", "B-LOC"]]})
    grown = augment(tokens, EDA(tags="tags"), n=4)
    assert len(grown) == 5
    assert all(row.tokens[row.tags.index("B-LOC")] == "Paris" for row in grown.itertuples())
    with pytest.raises(ValueError, match="stale"):
        augment(frame().assign(input_ids=[[1]] * 4), EDA())


def test_a_column_of_mixed_values_is_not_passed_over():
    given = pd.DataFrame({"review": [REVIEWS[0], 5], "author": ["Ann Lee", "Bo Li"]})
    with pytest.raises(ValueError, match="could be in any of"):
        augment(given, EDA())
    assert augment(given, EDA(column="review"))["review"].tolist() == [REVIEWS[0], 5, EDA()(REVIEWS[0])]
    with pytest.raises(ValueError, match="'mixed' must hold values of one type"):
        augment(frame(), EDA(label_column="mixed"))
    with pytest.raises(ValueError, match="entities"):
        augment(pd.DataFrame({"text": REVIEWS[:1], "entities": [[(4, 10, "SIZE")]]}), EDA())


@pytest.mark.parametrize("blank", [None, float("nan")])
def test_an_empty_output_column_is_filled(blank):
    grown = augment(pd.DataFrame({"text": REVIEWS, "new": blank}), EDA(output_column="new"))
    assert grown["new"].tolist() == REVIEWS + EDA()(REVIEWS)


def test_a_record_batch_as_spark_passes_it():
    others = {"id": range(8), "counts": pa.array([{"a": 1}] * 8, pa.map_(pa.string(), pa.int8()))}
    batch = pa.record_batch({**others, "text": REVIEWS})
    assert EDA()(batch) == pa.record_batch({**others, "text": EDA()(REVIEWS)})


def test_a_series_may_have_gaps():
    assert EDA()(pd.Series([REVIEWS[0], None])) == EDA()([REVIEWS[0], None])


def test_binned_labels_are_classes():
    rows = pd.DataFrame({"text": REVIEWS[:4], "label": pd.cut([1, 2, 3, 9], 2)})
    grown = augment(rows, EDA(), balance=True)
    assert grown["label"].dtype == rows["label"].dtype and grown["label"].value_counts().tolist() == [3, 3]

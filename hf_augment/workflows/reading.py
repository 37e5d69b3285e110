"""A dataset's texts and labels as Python values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from datasets import Dataset

from hf_augment.core.columns import Kind, Layout, kind_of_feature
from hf_augment.edits import WordDeletion
from hf_augment.workflows import provenance
from hf_augment.workflows.prepare import shared_layout
from hf_augment.workflows.recipe import read_recipes


def augmented_layout(data: Dataset, column: Any, label_column: str | None) -> Layout:
    """Where an augmented dataset keeps its new texts and its labels: as given, else as its recipe says."""
    recipe = (read_recipes(data) or [{}])[-1]
    if column is None and set(recipe.get("output_columns", [""])) <= set(data.column_names):
        column = recipe["output_columns"]
    if label_column is None and recipe.get("label_column") in data.column_names:
        label_column = recipe["label_column"]
    first = column if isinstance(column, str) else (column or [None])[0]
    tags = [first] if first and kind_of_feature(data.features.get(first)) is Kind.STRINGS else None
    # Any augmenter finds columns in the same way.
    reader = WordDeletion(column=column, label_column=label_column, tags=tags)
    return shared_layout(data, [reader], refuse_stale=False)


def rows_of(data: Dataset, columns: Sequence[str]) -> list[tuple[str, ...]]:
    """A null is an empty text, and tokens are joined by spaces."""
    sides = (provenance.column(data, name).to_pylist() for name in columns)
    return [tuple(map(as_text, row)) for row in zip(*sides, strict=True)]


def as_text(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value or "")


def labels_of(data: Dataset, layout: Layout) -> list[Any]:
    """None for a row that has no label."""
    if layout.label is None:
        return [None] * len(data)
    labels = provenance.column(data, layout.label).to_pylist()
    return [None if label == "" or (layout.label_is_class and label == -1) else label for label in labels]

"""A dataset's texts and labels as Python values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from datasets import Dataset

from hf_augment.core.columns import Kind, Layout, kind_of_feature
from hf_augment.core.rows import Dictionary
from hf_augment.edits import WordDeletion
from hf_augment.text.kernel import Ints
from hf_augment.workflows import provenance
from hf_augment.workflows.prepare import shared_layout
from hf_augment.workflows.recipe import read_recipes


def augmented_layout(data: Dataset, column: Any, label_column: str | None) -> Layout:
    """Where an augmented dataset keeps its new texts and its labels: as given, else as its recipe says."""
    recipes = read_recipes(data)
    if column is None:
        written = dict.fromkeys(name for recipe in recipes for name in recipe["output_columns"])
        column = [name for name in written if name in data.column_names] or None
    if label_column is None and recipes and recipes[-1]["label_column"] in data.column_names:
        label_column = recipes[-1]["label_column"]
    first = column if isinstance(column, str) else (column or [None])[0]
    tags = [first] if first and kind_of_feature(data.features.get(first)) is Kind.STRINGS else None
    # Any augmenter finds columns in the same way.
    reader = WordDeletion(column=column, label_column=label_column, tags=tags)
    layout = shared_layout(data, [reader], refuse_stale=False)
    # Beside tokens, a list called "labels" holds their tags.
    is_tags = (
        tags and layout.label and kind_of_feature(data.features[layout.label]) in (Kind.LIST, Kind.STRINGS)
    )
    return layout._replace(label=None) if is_tags else layout


def rows_of(data: Dataset, columns: Sequence[str]) -> list[tuple[str, ...]]:
    """A null is an empty text, and tokens are joined by spaces."""
    sides = (provenance.column(data, name).to_pylist() for name in columns)
    return [tuple(map(as_text, row)) for row in zip(*sides, strict=True)]


def hashes_of(data: Dataset, columns: Sequence[str]) -> Iterator[Ints]:
    """As an augmenter hashes those texts, whatever the other columns hold."""
    reader = WordDeletion(column=columns)
    for table in provenance.tables(data.select_columns(columns)):
        texts = {name: list(map(as_text, table[name].to_pylist())) for name in columns}
        yield reader.read(Dictionary(texts, is_batch=True), refuse_stale=False).hashes


def as_text(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value or "")


def labels_of(data: Dataset, layout: Layout) -> list[Any]:
    """None for a row that has no label."""
    if layout.label is None:
        return [None] * len(data)
    labels = provenance.column(data, layout.label).to_pylist()
    return [None if label == "" or (layout.label_is_class and label == -1) else label for label in labels]

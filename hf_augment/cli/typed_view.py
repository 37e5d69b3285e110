"""A table as the augmenters see it: a ``Dataset`` in which numbers are numbers. No output comes from here."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import ClassLabel, Dataset, DatasetInfo, Features, Value

from hf_augment.cli.tables import cells, spool
from hf_augment.cli.tables.cells import Kind
from hf_augment.cli.tables.stored import feature_of
from hf_augment.cli.tables.table import Table, chunks_of, plain_name
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.json_columns import empty_table
from hf_augment.core.rows import ArrowTable
from hf_augment.core.spans import START_FIELDS

# Says which row of the file a row came from. `aug_source` cannot, in a file that was augmented before.
ROW = "_file_row"

_NO_NUMBER = pa.array(["", "na", "n/a", "#n/a", "nan", "null", "none"])
_LARGEST_EXACT_FLOAT = 2**53
_LABELS_LOOKED_AT = 100_000
# As pandas writes records and tuples into CSV.
_PYTHON_SPAN = re.compile(
    rf"\[?\{{[^{{]*?'(?:{'|'.join(START_FIELDS)})': (?:array\()?\[?(\d{{1,9}})"
    r"|\[(?=\(|\[\d+, \d+, ').(\d{1,9}), (\d{1,9})[,)]"
)
_SPANS, _SPANS_LOOKED_AT = pa.list_(pa.list_(pa.int64())), 1000
_NO_TEXT = pa.scalar(None, pa.string())


class _Reading(NamedTuple):
    """A type that was chosen for a whole column, and the way to give it to some of the column's cells."""

    type: pa.DataType
    convert: Callable[[Any], Any]


def seen_names(table: Table, augmenters: Sequence[Augmenter]) -> dict[str, str]:
    """Each column's name for the augmenters, which finds ` Text ` where `text` is wanted."""
    wanted = [
        name for a in augmenters for name in (*a.column, a.label_column, *a.tags, *a.spans, *a.passthrough)
    ]
    renamed = {name: name for name in wanted if name in table.columns}
    for name in filter(None, [*wanted, "text", "label", "labels"]):
        alike = [column for column in table.columns if plain_name(column) == plain_name(name)]
        if len(alike) == 1:
            renamed.setdefault(alike[0], name)
    return {column: renamed.get(column, column) for column in table.columns}


def typed_view(
    table: Table, names: dict[str, str], augmenters: Sequence[Augmenter], *, labels_as_text: bool = False
) -> Dataset:
    """Leaves out the columns that ``datasets`` has no type for."""
    texts = {name for augmenter in augmenters for name in augmenter.column or ["text"]}
    labels = {augmenter.label_column for augmenter in augmenters} | {"label", "labels"}
    has_tokens = any(augmenter.tags for augmenter in augmenters)
    converters, features = {}, Features()
    for name, column in table.columns.items():
        seen = names[name]
        if seen in texts and not has_tokens:
            reading = _as_texts(name, column)
        elif table.all_text and _are_python_spans(column):
            if any(seen in augmenter.spans for augmenter in augmenters):
                raise ValueError(f"The spans in {name!r} are spelled as in Python. Save them as JSON.")
            reading = _Reading(_SPANS, _first_spans)
        elif seen in labels and labels_as_text:
            reading = _as_names(feature_of(name, column.type, table.schema))
        elif seen in labels and cells.holds_text(column):
            reading = _Reading(pa.float64(), _numbers) if _are_scores(column) else _parsed(column, _trimmed)
        elif table.all_text and (not cells.is_mixed(column) or cells.kinds_in(column) == {Kind.TEXT}):
            reading = _parsed(column, cells.texts_of)
        else:
            reading = _as_it_is(column)
        if reading and (feature := feature_of(name, reading.type, table.schema)) is not None:
            converters[name], features[seen] = reading.convert, feature
    # Asked now, so that an error which lists the columns lists only the user's.
    for augmenter in augmenters:
        augmenter.layout(ArrowTable(empty_table(features.arrow_schema)))
    schema = Features({**features, ROW: Value("int64")}).arrow_schema

    def chunks() -> Iterator[pa.Table]:
        start = 0
        for chunk in chunks_of(pa.table({name: table.columns[name] for name in converters})):
            arrays = [convert(chunk[name]) for name, convert in converters.items()]
            yield pa.table([*arrays, np.arange(start, start := start + len(chunk))], schema=schema)

    rows = spool.with_progress(chunks(), "Preparing", len(table))
    return spool.dataset_of(rows, info=DatasetInfo(description=table.description))


def typed_rows(table: Table, augmenters: Sequence[Augmenter], *, labels_as_text: bool = False) -> Dataset:
    """The view, for a command that need not find its way back to the file's rows."""
    names = seen_names(table, augmenters)
    return typed_view(table, names, augmenters, labels_as_text=labels_as_text).remove_columns(ROW)


def _as_names(feature: Any) -> _Reading:
    """Labels as they are spelled, or by name where they are a ``ClassLabel``'s numbers."""
    if not isinstance(feature, ClassLabel):
        return _Reading(pa.string(), lambda chunk: _or_null(_trimmed(chunk)))
    names = pa.array(feature.names, pa.string())
    return _Reading(pa.string(), lambda chunk: names.take(pc.if_else(pc.less(chunk, 0), None, chunk)))


def _as_texts(name: str, column: pa.ChunkedArray) -> _Reading | None:
    """A row that holds something else among the texts is kept, and gets no copies."""
    if pa.types.is_null(column.type) or (cells.is_mixed(column) and not cells.kinds_in(column)):
        return _Reading(pa.string(), cells.texts_of)
    if not cells.is_mixed(column) or not cells.holds_text(column):
        return _as_it_is(column)
    if (row := pc.index(cells.kinds_of(column), Kind.ESCAPED).as_py()) >= 0:
        [text] = cells.values_of(column[row : row + 1])
        half = next(character for character in text if "\ud800" <= character <= "\udfff")
        raise ValueError(
            f"Row {row + 1} of {name!r} holds half a character, {half!a}, as when an emoji is cut in two. "
            "Remove it."
        )
    return _Reading(pa.string(), _only_texts)


def _only_texts(chunk: Any) -> Any:
    return pc.if_else(pc.equal(cells.kinds_of(chunk), Kind.TEXT), cells.texts_of(chunk), _NO_TEXT)


def _as_it_is(column: pa.ChunkedArray) -> _Reading | None:
    if not cells.is_mixed(column):
        return _Reading(cells.plain(column[:0]).type, cells.plain)
    if 2 * pc.sum(pc.equal(cells.kinds_of(column), Kind.TEXT)).as_py() > len(column):
        return _Reading(pa.string(), _only_texts)
    arrow = cells.arrow_type(column)
    if arrow is None:
        return _as_json(cells.texts_of) if cells.kinds_in(column) == {Kind.NESTED} else None
    return _Reading(arrow, partial(cells.to_arrow, arrow=arrow))


def _as_json(texts_of: Callable[[Any], Any]) -> _Reading:
    """Lists and objects that no one type holds may still be spans."""
    return _Reading(pa.json_(), lambda chunk: texts_of(chunk).cast(pa.json_()))


def _are_python_spans(column: pa.ChunkedArray) -> bool:
    filled = [cell for cell in cells.texts_of(column[:_SPANS_LOOKED_AT]).to_pylist() if cell and cell != "[]"]
    return 2 * sum(bool(_PYTHON_SPAN.match(cell)) for cell in filled) > len(filled)


def _first_spans(chunk: Any) -> Any:
    """Enough for the augmenters to see whether they would go stale."""
    matches = (_PYTHON_SPAN.match(cell or "") for cell in cells.texts_of(chunk).to_pylist())
    return pa.array([match and [_edges(*match.groups())] for match in matches], _SPANS)


def _edges(field: str | None, start: str, end: str) -> list[int]:
    return [int(field), int(field) + 1] if field else [int(start), int(end)]


def _are_scores(column: pa.ChunkedArray) -> bool:
    """Scores stay scores even if a few say "unknown": as text, each would be a class of its own."""
    distinct = pc.unique(_trimmed(column[:_LABELS_LOOKED_AT]))
    numbers = pc.unique(_numbers(distinct).drop_null()).to_numpy()
    return 2 * int((numbers != np.floor(numbers)).sum()) > len(distinct)


def _parsed(column: pa.ChunkedArray, texts_of: Callable[[Any], Any]) -> _Reading | None:
    """Numbers, or JSON lists and objects, if all the cells are that; else text. A blank is a null."""

    def texts(chunk: Any) -> Any:
        return _or_null(texts_of(chunk))

    def values(chunk: Any) -> list[Any]:
        return [cell and json.loads(cell) for cell in texts(chunk).to_pylist()]

    chunks = [chunk[0] for chunk in chunks_of(pa.table({"cells": column}))]
    if number := _number_type(chunks):
        return _Reading(number, lambda chunk: _numbers(chunk).cast(number))
    if all(
        pc.all(pc.match_substring_regex(texts(chunk), r"^[\[{]"), min_count=0).as_py() for chunk in chunks
    ):
        try:
            arrow = cells.nested_type(map(values, chunks))
            if arrow is not None:
                return _Reading(arrow, lambda chunk: pa.array(values(chunk), arrow))
            for chunk in chunks:  # The search for a type stops at the first misfit.
                values(chunk)
            return _as_json(texts)
        except json.JSONDecodeError:
            pass
    return _Reading(pa.string(), texts)


def _number_type(chunks: list[Any]) -> pa.DataType | None:
    found = None
    for chunk in chunks:
        numbers = _numbers(chunk)
        others = pc.utf8_lower(_trimmed(chunk.filter(numbers.is_null())))
        if not pc.all(pc.is_in(others, _NO_NUMBER), min_count=0).as_py():
            return None
        values = numbers.drop_null().to_numpy()
        if ((values != np.floor(values)) | (abs(values) >= _LARGEST_EXACT_FLOAT)).any():
            found = pa.float64()
        elif len(values):
            found = found or pa.int64()
    return found


def _numbers(chunk: Any) -> Any:
    """A null for each cell that is no number."""
    texts = _trimmed(chunk)
    texts = pc.if_else(pc.match_substring_regex(texts, cells.NUMBER), texts, _NO_TEXT)
    numbers = pc.replace_substring(pc.utf8_trim(texts, "+%"), ",", ".").cast(pa.float64())
    return pc.if_else(pc.ends_with(texts, "%"), pc.divide(numbers, 100.0), numbers)


def _trimmed(chunk: Any) -> Any:
    return pc.utf8_trim_whitespace(cells.texts_of(chunk).fill_null(""))


def _or_null(texts: Any) -> Any:
    return pc.if_else(pc.equal(texts, ""), _NO_TEXT, texts)

"""A table as the augmenters see it: a ``Dataset`` in which numbers are numbers. Nothing here is written."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset, Features, Value

from hf_augment.cli.formats.json_text import as_text
from hf_augment.cli.table import Column, Table, is_null, plain_name, to_arrow, values_of
from hf_augment.core.augmenter import Augmenter
from hf_augment.core.rows import ArrowTable

# Says which row of the file a row came from. `aug_source` cannot, in a file that was augmented before.
ROW = "_file_row"

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?%?")
_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_LARGEST_EXACT_FLOAT = 2**53
# Arrow gives every row a field for each key of any row.
_MOST_KEYS = 100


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
    arrays, features = {}, {}
    for name, column in table.columns.items():
        seen = names[name]
        if seen in texts and not has_tokens:
            array = _as_texts(name, column)
        elif seen in labels and labels_as_text:
            array = to_arrow(
                [None if is_null(value) else as_text(value).strip() or None for value in values_of(column)]
            )
        elif seen in labels and _holds_text(column):
            array = to_arrow(_labels(values_of(column)))
        else:
            array = to_arrow(_parsed(values_of(column))) if table.all_text else _as_it_is(column)
        if (
            array is not None
            and (feature := _feature(name, array := _plain(array), table.schema)) is not None
        ):
            arrays[seen], features[seen] = array, feature
    # Asked now, so that an error which lists the columns lists only the user's.
    for augmenter in augmenters:
        augmenter.layout(ArrowTable(Features(features).arrow_schema.empty_table()))
    arrays[ROW], features[ROW] = np.arange(len(table)), Value("int64")
    return Dataset(pa.table(arrays, schema=Features(features).arrow_schema))


def _holds_text(column: Column) -> bool:
    if isinstance(column, list):
        return any(isinstance(value, str) for value in column)
    return column.type in (pa.string(), pa.large_string())


def _as_texts(name: str, column: Column) -> pa.ChunkedArray | None:
    """A row that holds something else among the texts is kept, and gets no copies."""
    if not isinstance(column, list) or not _holds_text(column):
        return to_arrow(column)
    try:
        return pa.chunked_array([pa.array([v if isinstance(v, str) else None for v in column], pa.string())])
    except UnicodeEncodeError as error:
        raise ValueError(
            f"Row {column.index(error.object) + 1} of {name!r} holds half a character, "
            f"{error.object[error.start]!a}, as when an emoji is cut in two. Remove it."
        ) from None


def _as_it_is(column: Column) -> pa.ChunkedArray | None:
    if isinstance(column, list):
        if len({key for value in column if isinstance(value, dict) for key in value}) > _MOST_KEYS:
            return None
        if 2 * sum(isinstance(value, str) for value in column) > len(column):
            return to_arrow([value if isinstance(value, str) else None for value in column])
    return to_arrow(column)


def _labels(values: list[Any]) -> list[Any]:
    cells = ["" if is_null(value) else as_text(value).strip() for value in values]
    numbers = [_number(cell) for cell in cells]
    # Scores stay scores even if a few say "unknown": as text, each would be a class of its own.
    if 2 * len({number for number in numbers if number and number % 1}) > len(set(cells)):
        return numbers
    return _parsed(cells)


def _parsed(cells: list[str]) -> list[Any]:
    """Numbers, or JSON lists and objects, if all the cells are that; else text. A blank is a null."""
    if all(_NUMBER.fullmatch(cell) for cell in _filled(cells)) and any(_filled(cells)):
        return [_number(cell.strip()) for cell in cells]
    if all(cell.startswith(("[", "{")) for cell in cells if cell):
        try:
            return [json.loads(cell) if cell else None for cell in cells]
        except json.JSONDecodeError:
            pass
    return [cell or None for cell in cells]


def _filled(cells: list[str]) -> Iterable[str]:
    return (cell for cell in map(str.strip, cells) if cell.lower() not in _NO_NUMBER)


def _number(cell: str) -> float | None:
    if not _NUMBER.fullmatch(cell):
        return None
    number = float(cell.replace(",", ".").removesuffix("%")) / (100 if cell.endswith("%") else 1)
    return int(number) if number.is_integer() and abs(number) < _LARGEST_EXACT_FLOAT else number


def _plain(array: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(array.type):
        return array.cast(array.type.value_type)
    return array.cast(pa.large_string()) if pa.types.is_string_view(array.type) else array


def _feature(name: str, array: pa.ChunkedArray, schema: pa.Schema) -> Any:
    """A Parquet file's metadata can say more than the type does, as for a ``ClassLabel``."""
    try:
        feature = Features.from_arrow_schema(pa.schema({name: array.type}, schema.metadata))[name]
    except (ValueError, NotImplementedError):
        return None
    return feature if Features({name: feature}).arrow_schema.field(0).type == array.type else None

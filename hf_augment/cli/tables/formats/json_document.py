"""JSON: an array of objects, or another of the shapes in which programs save a table."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from hf_augment.cli.tables.formats import jsonl
from hf_augment.cli.tables.formats.decoding import encoding_of, lines_of
from hf_augment.cli.tables.formats.json_text import from_json
from hf_augment.cli.tables.table import ReadOptions, Table, check_row_sizes, chosen_split, plain_name

LARGEST_FILE = 256 * 2**20


def read(path: Path, options: ReadOptions, format: str) -> Table:
    encoding, size = encoding_of(path, options.encoding), path.stat().st_size
    if _is_json_lines(path, encoding):  # as `Dataset.to_json` writes
        return jsonl.read(path, options, format)
    if size > LARGEST_FILE:
        raise ValueError(
            f"{path} is over {LARGEST_FILE // 2**20} MiB, and JSON is read whole; save it as JSON Lines."
        )
    text = "".join(lines_of(path, encoding, refuse_long=False))
    try:
        document = from_json(text) if text.strip() else []
        rows = _rows(document, options, path)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{path}, line {error.lineno}, column {error.colno}: not JSON ({error.msg}); mend it there."
        ) from None
    except RecursionError:
        raise ValueError(f"{path}: the values are nested too deeply; flatten them.") from None
    columns = jsonl.columns_of(((row, size // len(rows)) for row in rows), path)
    check_row_sizes(pa.table(columns), path)
    is_named = isinstance(document, dict) and rows is document.get(options.split)
    return Table(columns, encoding=encoding, array=options.split if is_named else None)


def _is_json_lines(path: Path, encoding: str) -> bool:
    lines = list(islice(filter(str.strip, lines_of(path, encoding, refuse_long=False)), 2))
    with suppress(ValueError, RecursionError):
        return len(lines) == 2 and isinstance(json.loads(lines[0]), dict)
    return False


def _all(kind: type, values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)


def _rows(document: Any, options: ReadOptions, path: Path) -> list[dict[str, Any]]:
    if document in ([], {}) or _all(dict, document):
        return list(document)
    if _all(str, document):
        return [{options.text_columns[0]: text} for text in document]
    if isinstance(document, dict) and (rows := _rows_of_object(document, options, path)) is not None:
        return rows
    raise ValueError(
        f"It is not evident where the rows of {path} are; save them as an array of objects, "
        'such as [{"text": "..."}].'
    )


def _rows_of_object(document: dict[str, Any], options: ReadOptions, path: Path) -> list[Any] | None:
    wanted, values = set(map(plain_name, options.text_columns)), list(document.values())

    def texts_in(item: dict[str, Any]) -> list[Any]:
        return [value for key, value in item.items() if plain_name(key) in wanted]

    if _all(str, texts_in(document)):
        return [document]
    names, data = document.get("columns"), document.get("data")
    if _all(str, names) and _all(list, data):  # pandas' orient="split"
        names, data = document["columns"], document["data"]
        is_table = {len(set(names)), *map(len, data)} == {len(names)}
        if not is_table:
            return None
        return _indexed([dict(zip(names, row, strict=True)) for row in data], document.get("index"))
    arrays = {key: value for key, value in document.items() if _all(dict, value)}
    if arrays and not texts_in(document):
        arrays = {key: rows for key, rows in arrays.items() if texts_in(rows[0])} or arrays
        return arrays[chosen_split(arrays, options.split if len(arrays) > 1 else None, path)]
    if _all(list, values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not _all(dict, values):
        return None
    # pandas' orient="columns" or "index". One level names the columns, and the other the rows.
    inner = dict.fromkeys(key for value in values for key in value)
    outer_names, inner_names = bool(texts_in(document)), bool(texts_in(inner))
    if outer_names == inner_names:
        outer_names, inner_names = (not all(map(str.isdecimal, keys)) for keys in (document, inner))
    if outer_names == inner_names or len(document if outer_names else inner) > jsonl.MOST_KEYS:
        return None
    if inner_names:
        return _indexed(values, list(document))
    rows = [{name: column[row] for name, column in document.items() if row in column} for row in inner]
    return _indexed(rows, list(inner))


def _indexed(rows: list[dict[str, Any]], index: Any) -> list[dict[str, Any]]:
    """The rows' own names, such as ids, become a column. Plain row numbers do not."""
    if not isinstance(index, list) or len(index) != len(rows):
        return rows
    if all(str(key) == str(at) for at, key in enumerate(index)):
        return rows
    name = "index"
    while any(name in row for row in rows):
        name = f"_{name}"
    return [{name: key, **row} for key, row in zip(index, rows, strict=True)]


def write(table: Table, chunks: Iterable[pa.Table], file: IO[bytes], format: str) -> None:
    for number, chunk in enumerate(chunks):
        file.write(((",\n" if number else "[\n") + ",\n".join(jsonl.objects_of(chunk))).encode())
    file.write(b"\n]\n")

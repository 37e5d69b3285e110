"""Parquet. Columns keep their Arrow types, and the file keeps its metadata."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hf_augment.cli.table import Column, ReadOptions, Table, to_arrow


def read(path: Path, options: ReadOptions) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
    except pa.ArrowException as error:
        raise ValueError(f"{path} is not a whole Parquet file; export it again. ({error})") from None
    if len(set(table.column_names)) < table.num_columns:
        raise ValueError(f"{path} has two columns of the same name; rename one.")
    return Table(dict(zip(table.column_names, table.columns, strict=True)), schema=table.schema)


def write(table: Table, path: Path) -> None:
    arrays = {name: _typed(name, column) for name, column in table.columns.items()}
    known = {field.name: field for field in table.schema}
    fields = [known.get(name, pa.field(name, a.type)).with_type(a.type) for name, a in arrays.items()]
    try:
        pq.write_table(pa.table(arrays, schema=pa.schema(fields, table.schema.metadata)), path)
    except pa.ArrowNotImplementedError as error:
        raise ValueError(f"Parquet cannot hold this data; write to a .jsonl file. ({error})") from None


def _typed(name: str, column: Column) -> pa.ChunkedArray:
    if (array := to_arrow(column)) is None:
        raise ValueError(f"No one Parquet type holds all values of column {name!r}; write to a .jsonl file.")
    return array

"""CSV. Every cell is read as text, so `007` and `NA` are written again as they were."""

import csv
import io
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from hf_augment.cli.formats.decoding import read_text
from hf_augment.cli.formats.json_text import as_text
from hf_augment.cli.table import ReadOptions, Table, is_null, plain_name, values_of

DELIMITERS = ",;\t"
SNIFFED_CHARACTERS = 2000
MOST_TITLE_ROWS = 10
LONGEST_CELL = 2**31 - 1


class Row(NamedTuple):
    line: int
    cells: list[str]


def read(path: Path, options: ReadOptions) -> Table:
    text, encoding = read_text(path, options.encoding)
    first_line = options.header_line or 1
    lines = io.StringIO(text, newline="").readlines()[first_line - 1 :]
    sniffed = _sniff(next((line for line in lines if line.strip()), ""))
    delimiter = options.delimiter or sniffed.delimiter
    rows = _parse(lines, path, first_line, delimiter=delimiter, skipinitialspace=sniffed.skipinitialspace)
    if not rows:
        return Table({})
    if options.header_line is None:
        _check_first_row_is_header(rows[: MOST_TITLE_ROWS + 1], options.text_columns, path)
    header = rows[0].cells
    for line, cells in rows:
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise ValueError(
                f"{path}, line {line}: {len(cells)} cells where the header has {len(header)}, splitting at "
                f"{delimiter!r}. Put text that holds one, or a line break, in double quotes; "
                "or set --delimiter or --header-line."
            )
    # A delimiter at the end of each line makes a column with no name and no values.
    columns = [list(column) for column in zip(*(row.cells for row in rows), strict=False) if any(column)]
    if repeated := [name for name, count in Counter(column[0] for column in columns).items() if count > 1]:
        raise ValueError(f"{path} has several columns named {repeated[0]!r}; give each its own name.")
    return Table({c[0]: c[1:] for c in columns}, all_text=True, encoding=encoding, delimiter=delimiter)


def _sniff(header: str) -> type[csv.Dialect]:
    """Goes by the header alone, because the rows are prose, which is full of commas and semicolons."""
    try:
        return csv.Sniffer().sniff(header[:SNIFFED_CHARACTERS], DELIMITERS)
    except csv.Error:  # one column
        return csv.excel


def _parse(lines: list[str], path: Path, first_line: int, **dialect: Any) -> list[Row]:
    """The rows that are not empty."""
    csv.field_size_limit(LONGEST_CELL)
    reader = csv.reader(lines, strict=True, **dialect)
    rows, line = [], first_line
    try:
        for cells in reader:
            if "".join(cells).strip():
                rows.append(Row(line, cells))
            line = first_line + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line}: a quoted cell does not end properly ({error}). "
            'Close it, and write a quotation mark inside it as "".'
        ) from None
    return rows


def _check_first_row_is_header(rows: list[Row], text_columns: tuple[str, ...], path: Path) -> None:
    wanted, first = set(map(plain_name, text_columns)), rows[0]
    header = next((row for row in rows if wanted & set(map(plain_name, row.cells))), None)
    if header is first:
        return
    if header:
        raise ValueError(
            f"{path}, line {first.line}: this looks like a title, with the column names on line "
            f"{header.line}. Say which line holds them: --header-line {header.line}"
        )
    if not any(first.cells[1:]):
        raise ValueError(
            f"{path}, line {first.line}: {first.cells[0][:60]!r} could be a title or the only column's name. "
            "Give the line of the column names with --header-line."
        )
    if any(cell.strip().replace(".", "", 1).isdecimal() for cell in first.cells):
        raise ValueError(
            f"{path}, line {first.line}: this looks like data. Put a line of column names above it, or "
            f"pass --header-line {first.line} if these are the names."
        )


def write(table: Table, path: Path) -> None:
    # Excel takes a file for UTF-8 only if it has a byte-order mark, and other encodings come from Excel.
    encoding = "utf-8" if table.encoding.lower() in ("ascii", "utf-8") else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=table.delimiter)
        writer.writerow(table.columns)
        columns = [["" if is_null(v) else as_text(v) for v in values_of(c)] for c in table.columns.values()]
        writer.writerows(zip(*columns, strict=True))

"""Excel workbooks. Cells keep their types, and text is only ever written as text."""

import math
import re
import warnings
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles.numbers import is_datetime
from openpyxl.writer.excel import ExcelWriter

from hf_augment.cli.tables import cells
from hf_augment.cli.tables.formats import grid
from hf_augment.cli.tables.formats.json_text import as_text
from hf_augment.cli.tables.table import LONGEST_ROW, ReadOptions, Table, plain_name, too_long

LARGEST_UNPACKED = 512 * 2**20
MOST_ROWS = 1_048_576
MOST_CELLS = 50_000_000
LONGEST_CELL = 32_767
_EXACT_DIGITS = 15
# XML holds no control character and loses a carriage return, so Excel spells them as in _x000D_.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPELLED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, IndexError, SyntaxError, TypeError, EOFError)


def read(path: Path, options: ReadOptions, format: str) -> Table:
    try:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore")  # about styles and charts
            _check_unpacked_size(path)

            @cache
            def book(with_results: bool) -> Any:
                file = stack.enter_context(path.open("rb"))
                opened = openpyxl.load_workbook(
                    file, read_only=True, data_only=with_results, keep_links=False
                )
                return stack.enter_context(closing(opened))

            stated = {
                each.title: (each.max_row or 0, each.max_column or 0) for each in book(False).worksheets
            }
            sheet = _chosen_sheet(book, options, path)
            # The stated size may be wrong, and counting is far quicker than reading.
            if stated[sheet][0] > MOST_ROWS or math.prod(stated[sheet]) > MOST_CELLS:
                deque(_numbered(book(False)[sheet], path), maxlen=0)
            return _read_sheet(book, sheet, options, path)
    except _DAMAGE as error:
        raise ValueError(
            f"{path} is not a whole xlsx workbook; save it again as .xlsx, with no password. ({error})"
        ) from None


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise ValueError(f"{path} unpacks to over {LARGEST_UNPACKED // 2**20} MiB; save it as CSV.")


def _numbered(page: Any, path: Path) -> Iterator[tuple[int, Any]]:
    page.reset_dimensions()  # Some programs state them wrongly.
    count = 0
    for number, row in enumerate(page.iter_rows(), 1):
        if number > MOST_ROWS or (count := count + len(row)) > MOST_CELLS:
            raise ValueError(f"{path} has over {MOST_ROWS:,} rows or {MOST_CELLS:,} cells; save it as CSV.")
        yield number, row


def _rows(book: Any, sheet: str, path: Path) -> Iterator[tuple[int, list[Any], Any]]:
    """Each row that is not empty: its number, its values and its cells."""

    def numbered(with_results: bool) -> Iterator[tuple[int, Any]]:
        yield from _numbered(book(with_results)[sheet], path)

    results = numbered(True)
    for number, row in numbered(False):
        if any(cell.data_type == "f" for cell in row):
            saved = next(each for at, each in results if at == number)
            # With no result, it is text such as "=) great" that a program took for a formula.
            row = [
                old if new.value is None and new.data_type == "n" else new
                for old, new in zip(row, saved, strict=True)
            ]
        values = list(map(_value, row))
        if any(value is not None and str(value).strip() for value in values):
            yield number, values, row


def _value(cell: Any) -> Any:
    value = getattr(cell.value, "text", cell.value)  # An array formula is an object.
    if isinstance(value, str):
        text = _SPELLED.sub(lambda match: chr(int(match[1], 16)), value)
        return cells.CellError(text) if cell.data_type == "e" else text
    if (
        isinstance(value, datetime)
        and value.time() == time()
        and is_datetime(cell.number_format.lower()) == "date"
    ):
        return value.date()
    return value


def _as_row(number: int, values: list[Any], _: Any) -> grid.Row:
    return grid.Row(number, ["" if value is None else as_text(value) for value in values], number + 1)


def _head(book: Any, sheet: str, path: Path) -> list[grid.Row]:
    return [_as_row(*row) for row in islice(_rows(book, sheet, path), grid.HEAD_ROWS)]


def _chosen_sheet(book: Any, options: ReadOptions, path: Path) -> str:
    sheets = book(False).worksheets
    if options.sheet is not None:
        found = [each.title for each in sheets if plain_name(each.title) == plain_name(options.sheet)]
        cause = f"has no sheet {options.sheet!r}"
    else:
        heads = {
            each.title: _head(book, each.title, path) for each in sheets if each.sheet_state == "visible"
        }
        found = (
            [name for name, head in heads.items() if any(row.names(options.text_columns) for row in head)]
            or [name for name, head in heads.items() if sum(row.filled > 1 for row in head) > 1]
            or [name for name, head in heads.items() if head]
            or list(heads)[:1]
        )
        cause = "has several sheets that could hold the texts"
    if len(found) != 1:
        raise ValueError(f"{path} {cause}. Choose from {[each.title for each in sheets]} with --sheet.")
    return found[0]


def _read_sheet(book: Any, sheet: str, options: ReadOptions, path: Path) -> Table:
    if not (head := _head(book, sheet, path)):
        return Table({})
    first = options.header_line or grid.header_line(head, options.text_columns, path)
    rows = (row for row in _rows(book, sheet, path) if row[0] >= first)
    header = _as_row(*next(rows, (first, [], ()))).cells
    # Notes may stand beside the table.
    width = max(at for row in head for at, cell in enumerate(row.cells, 1) if cell)
    header += [""] * (width - len(header))
    width = len(header)
    formats: dict[tuple[str, int], str] = {}

    def sized() -> Iterator[tuple[list[Any], int]]:
        for number, values, row in rows:
            if any(value is not None and str(value).strip() for value in values[width:]):
                raise ValueError(
                    f"{path}, row {number}: a cell has no name above it. Add one, or set --header-line."
                )
            for name, value, cell in zip(header, values, row, strict=False):
                if value is not None and (key := (name, _style_of(value))) not in formats:
                    formats[key] = cell.number_format
            if (size := sum(len(value) for value in values if isinstance(value, str))) > LONGEST_ROW:
                raise too_long(f"{path}, row {number}")
            yield (values + [None] * width)[:width], size + grid.CELL_BYTES * width

    columns = grid.columns_of(header, sized(), cells.mixed, path)
    return Table(columns, all_text=True, sheet=sheet, number_formats=formats)


def _style_of(value: Any) -> int:
    """The cells of a column that share a number format."""
    return cells.Kind.FLOAT if type(value) is int else cells.kind_of(value)


def _check_rows(rows: float) -> None:
    if rows >= MOST_ROWS:
        raise ValueError(f"A sheet holds {MOST_ROWS - 1:,} rows, which is too few; write to a .csv file.")


def check(table: Table, rows: float) -> None:
    _check_rows(rows)
    for name, column in table.columns.items():
        if (
            cells.holds_text(column)
            and (pc.max(pc.utf8_length(cells.texts_of(column))).as_py() or 0) > LONGEST_CELL
        ):
            raise _too_long(name)


def _too_long(name: str) -> ValueError:
    return ValueError(
        f"A cell of {name!r} has over {LONGEST_CELL:,} characters, too many for xlsx; write to a .csv file."
    )


def write(table: Table, chunks: Iterable[pa.Table], file: IO[bytes], format: str) -> None:
    book, rows = openpyxl.Workbook(write_only=True), 0
    sheet = book.create_sheet(table.sheet or "Sheet1")
    archive = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED)

    def cell(name: str, value: Any) -> Any:
        made = _cell(sheet, name, value)
        if (shown := table.number_formats.get((name, _style_of(value)), "General")) != "General":
            made.number_format = shown
        return made

    try:
        for chunk in chunks:
            names = chunk.column_names
            if not rows:
                sheet.append([_cell(sheet, name, name) for name in names])
            _check_rows(rows := rows + len(chunk))
            for row in zip(*map(cells.values_of, chunk.columns), strict=True):
                sheet.append(
                    [None if v is None else cell(name, v) for name, v in zip(names, row, strict=True)]
                )
        ExcelWriter(book, archive).save()
    except BaseException:
        # The clean-up of a sheet or an archive that is left open prints a traceback.
        for unfinished in (sheet, archive):
            with suppress(Exception):
                unfinished.close()
        raise


def _cell(sheet: Any, name: str, value: Any) -> Any:
    is_time = isinstance(value, date | time | timedelta) and getattr(value, "tzinfo", None) is None
    if isinstance(value, bool | cells.CellError) or (is_time and getattr(value, "year", 1900) >= 1900):
        return WriteOnlyCell(sheet, value)
    text = as_text(value)
    # A number is handed over as its spelling, since openpyxl would round it to 16 digits.
    is_number = (isinstance(value, float) and math.isfinite(value)) or (
        isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= _EXACT_DIGITS
    )
    text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text.encode("utf-16-le")) > 2 * LONGEST_CELL:
        raise _too_long(name)
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "n" if is_number else "s"
    return cell

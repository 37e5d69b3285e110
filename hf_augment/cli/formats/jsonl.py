"""JSON Lines: one object a line. Rows may differ in their keys and in the types of their values."""

import io
import json
from pathlib import Path
from typing import Any

from hf_augment.cli.formats.decoding import read_text
from hf_augment.cli.formats.json_text import from_json, to_json
from hf_augment.cli.table import ABSENT, ReadOptions, Table, values_of


def read(path: Path, options: ReadOptions) -> Table:
    text, encoding = read_text(path, options.encoding)
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    lines = enumerate(io.StringIO(text, newline=None), start=1)
    rows = [_parse_row(line, f"{path}, line {number}") for number, line in lines if line.strip()]
    names = dict.fromkeys(name for row in rows for name in row)
    return Table({name: [row.get(name, ABSENT) for row in rows] for name in names}, encoding=encoding)


def _parse_row(line: str, place: str) -> dict[str, Any]:
    remedy = 'each line must hold one whole object, such as {"text": "..."}'
    try:
        row = from_json(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"{place}, column {error.pos + 1}: not JSON ({error.msg}); {remedy}.") from None
    except RecursionError:
        raise ValueError(f"{place}: the values are nested too deeply; flatten them.") from None
    if not isinstance(row, dict):
        raise ValueError(f"{place}: not a JSON object; {remedy}.")
    return row


def write(table: Table, path: Path) -> None:
    # Half an emoji, as in a cut-off tweet, has no UTF-8 form; this writes it as the JSON escape that it was.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        for cells in zip(*map(values_of, table.columns.values()), strict=True):
            row = {name: cell for name, cell in zip(table.columns, cells, strict=True) if cell is not ABSENT}
            file.write(to_json(row) + "\n")

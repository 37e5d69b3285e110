"""Bytes into text."""

from pathlib import Path

import chardet

# These spell other scripts in ASCII, so ordinary text with a `+` or `~{` can pass for them.
ESCAPE_ENCODINGS = ("utf-7", "hz")


def read_text(path: Path, encoding: str | None) -> tuple[str, str]:
    """Return the file's text and the name of its encoding."""
    data = path.read_bytes()
    remedy = "save it as UTF-8, or name its encoding with --encoding"
    encoding = encoding or chardet.detect(
        data, max_bytes=len(data) + 1, exclude_encodings=ESCAPE_ENCODINGS, prefer_superset=False
    ).get("encoding")
    if encoding is None:
        raise ValueError(f"{path} is not text in a known encoding; {remedy}.")
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError:
        raise ValueError(f"--encoding {encoding} is unknown; try utf-8, utf-16 or cp1252.") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not valid {encoding} at byte {error.start}; {remedy}.") from None

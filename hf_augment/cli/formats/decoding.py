"""Bytes into text."""

from pathlib import Path

import chardet

# With every encoding allowed, Windows-1252 can pass for Latin-1, which garbles its quotation marks and euros.
IN_USE_TODAY = chardet.EncodingEra.MODERN_WEB


def read_text(path: Path, encoding: str | None) -> tuple[str, str]:
    """Return the file's text and the name of its encoding."""
    data = path.read_bytes()
    remedy = "save it as UTF-8, or name its encoding with --encoding"
    # One damaged byte must not make a code page of UTF-8, which would garble every accent.
    if not encoding and _is_mostly_utf8(data):
        encoding = "utf-8"
    encoding = (
        encoding or chardet.detect(data, max_bytes=len(data) + 1, encoding_era=IN_USE_TODAY)["encoding"]
    )
    if encoding is None:
        raise ValueError(f"{path} is not text in a known encoding; {remedy}.")
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError:
        raise ValueError(f"--encoding {encoding} is unknown; try utf-8, utf-16 or cp1252.") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not valid {encoding} at byte {error.start}; {remedy}.") from None


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * text.count("\ufffd")

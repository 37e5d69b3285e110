"""Bytes into lines of text."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path

import chardet

from hf_augment.cli.tables.table import LONGEST_ROW, too_long

# With every encoding allowed, Windows-1252 can pass for Latin-1, which garbles its quotation marks and euros.
IN_USE_TODAY = chardet.EncodingEra.MODERN_WEB
# A few accents say too little to choose a code page, so another must lead the commonest by this confidence.
_COMMONEST, _LEAD = "Windows-1252", 0.03
_BLOCK = 4096
_REMEDY = "save it as UTF-8, or name its encoding with --encoding"


def encoding_of(path: Path, given: str | None) -> str:
    if given:
        try:
            "a".encode(given)
        except LookupError:
            raise ValueError(f"--encoding {given} is unknown; try utf-8, utf-16 or cp1252.") from None
        with path.open("rb") as file:
            has_mark = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        # The name decides whether CSV is written with a byte-order mark.
        name = codecs.lookup(given).name
        return "utf-8-sig" if name == "utf-8" and has_mark else name
    start, sample = _sample(path)
    guesses = chardet.detect_all(_telling(sample), ignore_threshold=True, encoding_era=IN_USE_TODAY)
    close = [each["encoding"] for each in guesses if each["confidence"] + _LEAD >= guesses[0]["confidence"]]
    encoding = _COMMONEST if _COMMONEST in close else close[0] or "utf-8"
    if not encoding.lower().startswith("utf"):
        _refuse_damaged_utf8(path, start, sample)
    return encoding


def _sample(path: Path) -> tuple[int, bytes]:
    """From just before the first byte that tells encodings apart, however far down that is."""
    with path.open("rb") as file:
        blocks = enumerate(iter(lambda: file.read(_BLOCK), b""))
        first = next((number for number, block in blocks if not block.isascii()), 0)
        return file.seek(max(first - 1, 0) * _BLOCK), file.read(chardet.DEFAULT_MAX_BYTES)


def _telling(sample: bytes) -> bytes:
    """Lines of plain English would outvote the few that differ between code pages."""
    if b"\0" in sample or "\ufffd" not in sample.decode("utf-8", "replace")[:-1]:  # Unicode
        return sample
    return b"".join(line for line in sample.splitlines(keepends=True) if not line.isascii())


def _refuse_damaged_utf8(path: Path, start: int, sample: bytes) -> None:
    """One damaged byte makes UTF-8 pass for a code page, in which every accent would be garbled."""
    text = sample.decode("utf-8", "replace")
    if len(text) - len(text.encode("ascii", "ignore")) > 2 * text.count("\ufffd") > 0:
        at = start + len(text[: text.index("\ufffd")].encode())
        raise ValueError(f"{path} is not valid utf-8 at byte {at}; {_REMEDY}.")


def lines_of(path: Path, encoding: str, *, refuse_long: bool = True) -> Iterator[str]:
    """Each keeps its line end. One that is longer than a row may be is refused, or else comes in parts."""
    with path.open("rb") as data, io.TextIOWrapper(data, encoding, newline="") as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_ROW + 3), ""), 1):
                if refuse_long and len(line) > LONGEST_ROW + 2:
                    raise too_long(f"{path}, line {number}")
                yield line if number > 1 else line.removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            at = data.tell() - len(error.object) + error.start
            raise ValueError(f"{path} is not valid {encoding} at byte {at}; {_REMEDY}.") from None
        except UnicodeError as error:
            raise ValueError(f"{path} is not valid {encoding} ({error}); {_REMEDY}.") from None

"""A batch's texts as one UTF-8 buffer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, overload

import numpy as np

from hf_augment.text.kernel import Bytes, Ints, copy, kernel

_NUL = np.zeros(1, np.uint8)
# One emoji makes a whole string four times as large.
_ROWS_DECODED_AT_ONCE = 256


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


class Anchor(NamedTuple):
    """A span that no edit touches and that moves with its text, in bytes from the start of its row."""

    start: int
    end: int
    note: Any = None


class Texts(Sequence[str]):
    """Row ``i`` is ``data[offsets[i]:offsets[i + 1]]``. It reads like a list of strings."""

    __slots__ = ("_strings", "anchors", "data", "offsets", "scans")

    def __init__(self, data: Bytes, offsets: Ints, anchors: list[list[Anchor]] | None = None) -> None:
        self.data = data
        self.offsets = offsets
        self.anchors = anchors
        # The words found so far, so that every edit and copy of these texts shares one scan.
        self.scans: dict[Any, Any] = {}
        self._strings: list[str] | None = None

    @classmethod
    def of(cls, strings: Iterable[str]) -> Texts:
        if isinstance(strings, Texts):
            return strings
        encoded = [encode(string) for string in strings]
        offsets = np.array([0, *accumulate(map(len, encoded))], np.int64)
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), offsets)

    @classmethod
    def cut(cls, data: Bytes, starts: Ints, ends: Ints) -> Texts:
        return cls(*_gather(starts, ends, data))

    @classmethod
    def blank(cls, rows: int) -> Texts:
        return cls(np.empty(0, np.uint8), np.zeros(rows + 1, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Texts]) -> Texts:
        bases = accumulate((len(part.data) for part in parts), initial=0)
        ends = [part.offsets[1:] + base for part, base in zip(parts, bases, strict=False)]
        joined = cls(np.concatenate([part.data for part in parts]), np.concatenate([[0], *ends]))
        if any(part.anchors for part in parts):
            joined.anchors = [row for part in parts for row in part.anchors or [[]] * len(part)]
        return joined

    def take(self, rows: Ints) -> Texts:
        taken = Texts.cut(self.data, self.offsets[rows], self.offsets[1:][rows])
        if self.anchors:
            taken.anchors = [self.anchors[row] for row in rows.tolist()]
        return taken

    def put(self, parts: Sequence[tuple[Ints, Texts]]) -> Texts:
        """These texts with some rows replaced; each part gives row numbers and their new texts."""
        order = np.arange(len(self))
        replaced = np.concatenate([order[:0], *(rows for rows, _ in parts)])
        order[replaced] = np.arange(len(self), len(self) + len(replaced))
        return Texts.concatenate([self, *(texts for _, texts in parts)]).take(order)

    def reworded(self, strings: Sequence[str]) -> Texts:
        """New texts for these rows, anchored wherever they still hold what was anchored here."""
        texts = Texts.of(strings)
        if self.anchors:
            texts.anchors = [
                [
                    Anchor(*match.span())
                    for kept in {encode(old)[start:end] for start, end, _ in anchors}
                    for match in re.finditer(re.escape(kept), encode(new))
                ]
                for old, new, anchors in zip(self, strings, self.anchors, strict=True)
            ]
        return texts

    def wrapped(self, before: str = "", after: str = "") -> Texts:
        prefix, suffix = (np.frombuffer(bytearray(encode(part)), np.uint8) for part in (before, after))
        return Texts(*_wrap(self.data, self.offsets, prefix, suffix))

    def tolist(self) -> list[str]:
        if self._strings is None:
            # Decoding many at once is quicker, and right unless a text holds the divider itself.
            divided, ends = _wrap(self.data, self.offsets, _NUL[:0], _NUL)
            strings = []
            for start, end in pairwise([*ends[:-1:_ROWS_DECODED_AT_ONCE].tolist(), len(divided)]):
                strings += decode(divided[start : end - 1].tobytes()).split("\0")
            if len(strings) != len(self):
                data = self.data.tobytes()
                strings = [decode(data[start:end]) for start, end in pairwise(self.offsets.tolist())]
            self._strings = strings
        return self._strings

    def byte_positions(self, rows: Ints, characters: Ints) -> Ints:
        """Positions in ``data`` of positions that are counted in characters from the start of a row."""
        leads = self._character_starts()
        return leads[np.searchsorted(leads, self.offsets[rows]) + characters]

    def character_positions(self, rows: Ints, positions: Ints) -> Ints:
        """The inverse of ``byte_positions``."""
        leads = self._character_starts()
        return np.searchsorted(leads, positions) - np.searchsorted(leads, self.offsets[rows])

    def _character_starts(self) -> Ints:
        return np.append(np.flatnonzero(self.data & 0xC0 != 0x80), len(self.data))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        return self.tolist()[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def __repr__(self) -> str:
        return f"Texts({self.tolist()!r})"


@kernel
def _gather(starts: Ints, ends: Ints, data: Bytes) -> tuple[Bytes, Ints]:
    offsets = np.zeros(len(starts) + 1, np.int64)
    for piece in range(len(starts)):
        offsets[piece + 1] = offsets[piece] + ends[piece] - starts[piece]
    gathered = np.empty(offsets[-1], np.uint8)
    for piece in range(len(starts)):
        copy(data, starts[piece], ends[piece], gathered, offsets[piece])
    return gathered, offsets


@kernel
def _wrap(data: Bytes, offsets: Ints, prefix: Bytes, suffix: Bytes) -> tuple[Bytes, Ints]:
    wrapped = np.empty(len(data) + (len(offsets) - 1) * (len(prefix) + len(suffix)), np.uint8)
    ends = np.zeros(len(offsets), np.int64)
    for row in range(len(offsets) - 1):
        at = copy(prefix, 0, len(prefix), wrapped, ends[row])
        at = copy(data, offsets[row], offsets[row + 1], wrapped, at)
        ends[row + 1] = copy(suffix, 0, len(suffix), wrapped, at)
    return wrapped, ends

"""The words of a batch, as parallel arrays."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from hf_augment.text.flags import ALL_CAPITALS, TITLE
from hf_augment.text.kernel import Bytes, Ints, Mask, kernel
from hf_augment.text.texts import Texts


class Words:
    """Word ``w`` is ``data[starts[w]:ends[w]]``; row ``r`` has the words ``bounds[r]:bounds[r + 1]``."""

    __slots__ = ("bounds", "data", "ends", "flags", "hashes", "locked", "memo", "offsets", "rows", "starts")

    def __init__(self, data: Bytes, offsets: Ints, columns: Ints, bounds: Ints, locked: int) -> None:
        self.data = data
        self.offsets = offsets
        columns = columns[:, : bounds[-1]]
        self.starts: Ints = columns[0]
        self.ends: Ints = columns[1]
        self.rows: Ints = columns[2]
        self.hashes: Ints = columns[3]
        self.flags: Ints = columns[4]
        self.bounds = bounds
        # The flags that protect a word under the augmenter's settings.
        self.locked = locked
        # What one edit has worked out about these words, for the next edit or copy.
        self.memo: dict[Any, Any] = {}

    def __len__(self) -> int:
        return len(self.starts)

    def once[Found](self, key: Hashable, work_out: Callable[[], Found]) -> Found:
        """The answer is shared, so it must not be changed."""
        if key not in self.memo:
            self.memo[key] = work_out()
        found: Found = self.memo[key]
        return found

    def editable(self, *, unless: int = 0, even_if: int = 0) -> Mask:
        """The words that nothing protects. ``unless`` adds flags to avoid, and ``even_if`` waives some."""
        return _lack(self.flags, self.locked & ~even_if | unless)

    def having(self, flags: int) -> Mask:
        return ~_lack(self.flags, flags)

    def per_row(self, among: Mask) -> Ints:
        return np.bincount(self.rows[among], minlength=len(self.bounds) - 1)

    def strings(self, picked: Ints) -> Texts:
        return Texts.cut(self.data, self.starts[picked], self.ends[picked])

    def overlapping(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """For each span of bytes, the first word that it touches and the one after the last."""
        return np.searchsorted(self.ends, starts, "right"), np.searchsorted(self.starts, ends, "left")


def match_case(replacements: Texts, flags: Ints) -> Texts:
    """Gives each replacement the capitals of the word that has those flags."""
    data, cased = _with_ascii_capitals(replacements.data, replacements.offsets, flags)
    replacements = Texts(data, replacements.offsets)
    if not len(cased):
        return replacements
    recased = Texts.of(
        string[:1].title() + string[1:] if is_title else string.upper()
        for string, is_title in zip(replacements.take(cased), (flags[cased] & TITLE).tolist(), strict=True)
    )
    return replacements.put([(cased, recased)])


@kernel
def _with_ascii_capitals(data: Bytes, offsets: Ints, flags: Ints) -> tuple[Bytes, Ints]:
    """Also lists the texts that need other capitals, which may change their length."""
    raised, others, count = data.copy(), np.empty(len(flags), np.int64), 0
    for word in range(len(flags)):
        if flags[word] & (TITLE | ALL_CAPITALS):
            start, end = offsets[word], offsets[word + 1]
            for at in range(start, min(start + 1, end) if flags[word] & TITLE else end):
                if data[at] >= 0x80:
                    others[count], count = word, count + 1
                    break
                raised[at] = np.int64(data[at]) - (32 if 97 <= data[at] <= 122 else 0)
    return raised, others[:count]


@kernel
def _lack(flags: Ints, unwanted: int) -> Mask:
    lacking = np.empty(len(flags), np.bool_)
    for word in range(len(flags)):
        lacking[word] = flags[word] & unwanted == 0
    return lacking

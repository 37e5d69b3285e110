"""Span edits, and the one place that applies them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hf_augment.text.kernel import Bytes, Ints, Mask, copy, kernel
from hf_augment.text.texts import Anchor, Texts
from hf_augment.text.words import Words


class Edits(NamedTuple):
    """Proposals to put ``replacements[i]`` in place of the batch's bytes ``starts[i]:ends[i]``."""

    rows: Ints
    starts: Ints
    ends: Ints
    replacements: Texts

    @classmethod
    def of(cls, texts: Texts, edits: Iterable[tuple[int, int, int, str]]) -> Edits:
        """From ``(row, start, end, replacement)`` tuples, counted in characters as in ``text[start:end]``."""
        listed = list(edits)
        for row, start, end, _ in listed:
            if not (0 <= row < len(texts) and 0 <= start <= end <= len(texts[row])):
                raise ValueError(f"The edit (row={row}, start={start}, end={end}) lies outside its text.")
        rows, starts, ends = np.array([edit[:3] for edit in listed], np.int64).reshape(-1, 3).T.copy()
        replacements = Texts.of(edit[3] for edit in listed)
        return cls(rows, texts.byte_positions(rows, starts), texts.byte_positions(rows, ends), replacements)

    @classmethod
    def replacing(cls, words: Words, picked: Ints, replacements: Texts) -> Edits:
        return cls(words.rows[picked], words.starts[picked], words.ends[picked], replacements)

    @classmethod
    def after(cls, words: Words, picked: Ints, insertions: Texts) -> Edits:
        ends = words.ends[picked]
        return cls(words.rows[picked], ends, ends, insertions)

    @classmethod
    def concatenate(cls, parts: Sequence[Edits]) -> Edits:
        if len(parts) < 2:
            return parts[0] if parts else cls.of(Texts.blank(0), ())
        rows, starts, ends, replacements = zip(*parts, strict=True)
        join = np.concatenate
        return cls(join(rows), join(starts), join(ends), Texts.concatenate(replacements))

    def only(self, kept: Mask) -> Edits:
        if kept.all():
            return self
        at = kept.nonzero()[0]
        return Edits(self.rows[at], self.starts[at], self.ends[at], self.replacements.take(at))

    def touching(self, rows: Ints, starts: Ints, ends: Ints) -> Mask:
        """Which edits change, or insert into, any of these spans."""
        # Adding the row keeps the end of one row apart from the start of the next.
        order = np.argsort(starts + rows)
        reach = np.concatenate([[-1], np.maximum.accumulate((ends + rows)[order])])
        return reach[np.searchsorted((starts + rows)[order], self.ends + self.rows)] > self.starts + self.rows


def splice(texts: Texts, edits: Edits) -> Texts:
    """Applies the edits, keeps every other byte, and moves the anchors.

    Of edits that overlap, the one that starts first is applied.
    """
    rows, starts, ends, replacements = edits
    order = (starts + rows).argsort(kind="stable")
    data, offsets, growth = _splice(
        texts.data, texts.offsets, order, rows, starts, ends, replacements.data, replacements.offsets
    )
    spliced = Texts(data, offsets)
    if texts.anchors:
        applied = growth >= 0
        shifts = np.concatenate([[0], np.cumsum((growth - (ends - starts)[order])[applied])])
        spliced.anchors = _moved(texts, spliced, (ends + rows)[order][applied], shifts)
    return spliced


def _moved(texts: Texts, spliced: Texts, edit_ends: Ints, shifts: Ints) -> list[list[Anchor]]:
    """No edit lies inside an anchor, so each moves whole, by the edits that end before it."""
    anchored = [(row, anchor) for row, anchors in enumerate(texts.anchors or ()) for anchor in anchors]
    rows = np.array([row for row, _ in anchored], np.int64)
    starts = np.array([anchor.start for _, anchor in anchored], np.int64) + texts.offsets[rows]
    starts += shifts[np.searchsorted(edit_ends, starts + rows, "right")] - spliced.offsets[rows]
    moved: list[list[Anchor]] = [[] for _ in range(len(texts))]
    for (row, anchor), start in zip(anchored, starts.tolist(), strict=True):
        moved[row].append(Anchor(start, start + anchor.end - anchor.start, anchor.note))
    return moved


@kernel
def _splice(
    data: Bytes,
    offsets: Ints,
    order: Ints,
    rows: Ints,
    starts: Ints,
    ends: Ints,
    new: Bytes,
    new_offsets: Ints,
) -> tuple[Bytes, Ints, Ints]:
    """Also gives the bytes that each edit wrote, in order; -1 for one that was left out."""
    spliced = np.empty(len(data) + len(new), np.uint8)
    spliced_offsets = np.zeros(len(offsets), np.int64)
    written = np.full(len(order), -1, np.int64)
    at, position, done = 0, 0, offsets[0]
    for row in range(len(offsets) - 1):
        while position < len(order) and rows[order[position]] == row:
            edit = order[position]
            if max(done, offsets[row]) <= starts[edit] <= ends[edit] <= offsets[row + 1]:
                at = copy(data, done, starts[edit], spliced, at)
                at = copy(new, new_offsets[edit], new_offsets[edit + 1], spliced, at)
                done, written[position] = ends[edit], new_offsets[edit + 1] - new_offsets[edit]
            position += 1
        # The rest of the row is copied with whatever lies before the next edit.
        spliced_offsets[row + 1] = at + offsets[row + 1] - done
    at = copy(data, done, offsets[-1], spliced, at)
    return spliced[:at], spliced_offsets, written

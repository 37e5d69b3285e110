"""Character spans, such as SQuAD's answers, as anchors that move with the text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from hf_augment.text.texts import Anchor, Texts, decode, encode

START_FIELDS = ("start", "answer_start", "start_char", "char_start", "start_offset", "start_index", "begin")
_END_FIELDS = ("end", "answer_end", "end_char", "char_end", "end_offset", "end_index", "stop")

# From a span's start, its end and the text that it claims to cover, to how far it has moved.
_Shift = Callable[[int, int, str | None], int]


def anchor_spans(texts: Texts, columns: Mapping[str, Sequence[Any]]) -> list[list[Anchor]]:
    """An anchor for every span of every row; its note is the span's start in characters."""
    anchored: list[list[Anchor]] = [[] for _ in texts]
    for name, values in columns.items():
        for text, value, anchors in zip(texts, values, anchored, strict=True):
            _shifted(value, _recorder(name, text, anchors))
    return anchored


def move_spans(texts: Texts, values: Sequence[Any]) -> list[Any]:
    """A column of spans, with the offsets at which their anchors now stand."""
    return [
        _shifted(value, _follower(encode(text), anchors))
        for text, value, anchors in zip(texts, values, texts.anchors or (), strict=True)
    ]


def edges_of(record: Mapping[str, Any], text: str) -> list[tuple[int, int]]:
    """The start and end of each span in the record; none if it is no record of spans of this text."""
    edges: list[tuple[int, int]] = []

    def note(start: int, end: int, claimed: str | None) -> int:
        if claimed in (None, text[start:end]):
            edges.append((start, end))
        return 0

    with suppress(TypeError, ValueError):
        _shifted_record(record, note)
    return edges


def _recorder(name: str, text: str, anchors: list[Anchor]) -> _Shift:
    def record(start: int, end: int, claimed: str | None) -> int:
        if not start <= end <= len(text) or claimed not in (None, text[start:end]):
            raise ValueError(
                f"The span {start}:{end} in {name!r} does not fit its text, which has {len(text)} characters "
                f"and reads {text[start:end]!r:.60} there"
                + (f", not {claimed!r:.60}" if claimed else "")
                + ". "
                "Offsets count characters of the first column in column=, and the end is exclusive."
            )
        first = len(encode(text[:start]))
        anchors.append(Anchor(first, first + len(encode(text[start:end])), start))
        return 0

    return record


def _follower(data: bytes, anchors: Sequence[Anchor]) -> _Shift:
    starts = {anchor.note: len(decode(data[: anchor.start])) for anchor in anchors if anchor.note is not None}
    return lambda start, end, claimed: starts[start] - start


def _shifted(value: Any, shift: _Shift) -> Any:
    """One row's spans, rebuilt in the layout that they came in."""
    if value is None or (isinstance(value, list | tuple) and not value):
        return value
    if isinstance(value, Mapping):
        return _shifted_record(value, shift)
    if isinstance(value, list | tuple) and isinstance(value[0], Mapping | list | tuple):
        return [_shifted(span, shift) for span in value]
    if isinstance(value, list | tuple) and len(value) >= 2 and all(map(_is_offset, value[:2])):
        start, end, *rest = value
        moved = shift(int(start), int(end), None) if int(start) >= 0 else 0
        return [type(start)(int(start) + moved), type(end)(int(end) + moved), *rest]
    raise _unknown_layout(value)


def _shifted_record(record: Mapping[str, Any], shift: _Shift) -> Any:
    start_field = next((field for field in START_FIELDS if field in record), None)
    end_field = next((field for field in _END_FIELDS if field in record), None)
    if start_field is None or (end_field is None and "text" not in record):
        raise _unknown_layout(record)
    start = record[start_field]
    if isinstance(start, list):  # SQuAD keeps a list in each field.
        fields = [field for field in (start_field, end_field, "text") if field and field in record]
        columns = zip(*(record[field] for field in fields), strict=True)
        spans = [_shifted_record(dict(zip(fields, span, strict=True)), shift) for span in columns]
        return {**record, **{field: [span[field] for span in spans] for field in fields}}
    if start is None or start < 0:  # A question with no answer.
        return record
    end = record[end_field] if end_field else start + len(record["text"])
    moved = shift(start, end, record.get("text"))
    return {**record, start_field: start + moved, **({end_field: end + moved} if end_field else {})}


def _is_offset(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, str) and value.isdecimal())


def _unknown_layout(value: Any) -> ValueError:
    return ValueError(
        f"spans= cannot read {value!r:.100}. It reads [start, end, ...] lists, records with 'start' and "
        "'end', and SQuAD's 'answer_start' with 'text'. Put a start and an end into one column, and take "
        "spans out of any record that holds them, as Dataset.flatten does."
    )

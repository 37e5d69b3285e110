"""Cut a text into the sentences to translate and the text between them, and hide what must not change."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from hf_augment.methods.wrapping import LineEnds, in_one_line, rewrapped, unwrapped
from hf_augment.text.sentences import Span, sentence_spans

# Far below the 512 tokens that the models take, and near the longest sentences that they translate whole.
MAX_SENTENCE_CHARACTERS = 400

# One character for a protected span, so that no sentence ends inside one.
_MARK = "\ufffc"
_MARKS = re.compile(f"{_MARK}(?:\\s*{_MARK})*")
# Models copy a short code such as "X1" as they would a name.
_STAND_IN = re.compile(r"(?<![A-Za-z0-9])X[0-9]+(?![A-Za-z0-9])")
_ANCHOR = re.compile(f"{_STAND_IN.pattern}|[0-9]+")
# A small whole number stays in view, since the grammar around it depends on it.
_SMALL_NUMBER = re.compile(r"[0-9]{1,4}")
_BREAK = re.compile(r"</?(?:br|p|div|li|[ou]l|h[1-6r]|t[rdh]|table|blockquote)\b[^<>]*>|\|LBR\|", re.I)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_LETTER = regex.compile(r"\p{L}")
_SPACED_LETTER = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]")
_LAST_MARKS = re.compile(r"(?<![\s.!?…,;:。！？])\s*[.!?…,;:。！？][\s.!?…,;:。！？]*$")


@dataclass(frozen=True)
class Sentence:
    """`masked` is what the translator reads: `original` with X1, X2... in place of the `hidden` spans.

    It is one line. `line_ends` are those that it had in hard-wrapped text.
    """

    original: str
    masked: str
    hidden: tuple[str, ...]
    line_ends: LineEnds = ()

    def has_anchors(self, translation: str) -> bool:
        """Whether a translation into any language still holds the stand-ins and the numbers."""
        return Counter(_ANCHOR.findall(translation)) == Counter(_ANCHOR.findall(self.masked))

    def restore(self, translation: str) -> str | None:
        """Put the hidden spans back. None if a stand-in was lost, repeated or made up."""
        spans = {f"X{number}": span for number, span in enumerate(self.hidden, 1)}
        if sorted(_STAND_IN.findall(translation)) != sorted(spans):
            return None
        translation = rewrapped(self._with_own_ending(translation), self.line_ends)
        return _STAND_IN.sub(lambda match: spans[match[0]], translation)

    def _with_own_ending(self, translation: str) -> str:
        # A lost full stop would merge two sentences, and an added one would cut a long one in two.
        bare = _LAST_MARKS.sub("", translation)
        if not (bare[-1:].isalnum() and _LAST_MARKS.sub("", self.masked)[-1:].isalnum()):
            return translation
        return bare + "".join(_LAST_MARKS.findall(self.masked))


def segment(text: str, protected: Sequence[Span], language: str) -> list[str | Sentence]:
    """Strings to keep and sentences to translate, which together make up `text`."""
    view, hidden = _mark(text, protected)
    parts: list[str | Sentence] = []
    done = 0
    joined = unwrapped(view, lambda start, end: len(_unmark(view, hidden, start, end)))
    breaks = "".join(
        "\n" if index in hidden and _BREAK.fullmatch(hidden[index]) else character
        for index, character in enumerate(joined)
    )
    for span in sentence_spans(breaks, language, MAX_SENTENCE_CHARACTERS):
        start, end = _without_decoration(view, hidden, *span)
        sentence = _sentence(view, hidden, start, end)
        # Models invent text when they are given no words.
        if _LETTER.search(_STAND_IN.sub("", sentence.masked)):
            parts += [_unmark(view, hidden, done, start), sentence]
            done = end
    return [*parts, _unmark(view, hidden, done, len(view))]


def _mark(text: str, protected: Sequence[Span]) -> tuple[str, dict[int, str]]:
    """The text with a mark for each span to hide, and those spans by the position of their marks."""
    spans = [span for span in protected if not _SMALL_NUMBER.fullmatch(text, *span)]
    for pattern in (_BREAK, _STAND_IN, _MARKS):
        spans += [match.span() for match in pattern.finditer(text)]
    pieces, hidden, done, length = [], {}, 0, 0
    for start, end in _merged(spans):
        pieces += [text[done:start], _MARK]
        length += start - done + 1
        hidden[length - 1] = text[start:end]
        done = end
    return "".join(pieces) + text[done:], hidden


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _unmark(view: str, hidden: dict[int, str], start: int, end: int) -> str:
    return "".join(hidden.get(index, view[index]) for index in range(start, end))


def _without_decoration(view: str, hidden: dict[int, str], start: int, end: int) -> Span:
    """Leave out the emoji and tags at a sentence's edges, which are no part of its grammar."""

    def is_decoration(index: int) -> bool:
        span = hidden.get(index)
        if span is None:
            return view[index].isspace()
        return bool(_TAG.fullmatch(span)) or not any(character.isalnum() for character in span)

    words = [index for index in range(start, end) if not is_decoration(index)]
    if not words:
        return start, start
    # A tag at the edge stays in when its partner may be inside.
    return (start, end) if _tags(hidden, words[0], words[-1]) else (words[0], words[-1] + 1)


def _tags(hidden: dict[int, str], start: int, end: int) -> list[int]:
    return [index for index in range(start, end) if index in hidden and _TAG.fullmatch(hidden[index])]


def _stand_in_spans(view: str, hidden: dict[int, str], start: int, end: int) -> list[Span]:
    spans = [match.span() for match in _MARKS.finditer(view, start, end)]
    # Tags move as one piece with the words between them, so they cannot come back out of order.
    if tags := _tags(hidden, start, end):
        spans.append((tags[0], tags[-1] + 1))
    return _merged([_with_own_word(view, hidden, span, start, end) for span in spans])


def _with_own_word(view: str, hidden: dict[int, str], span: Span, start: int, end: int) -> Span:
    """A stand-in stands apart, which would split a word such as "it&#39;s". An emoji is no part of one."""
    first, after = span
    if any(map(str.isalnum, hidden[first])):
        while first > start and _SPACED_LETTER.match(view[first - 1]):
            first -= 1
    if any(map(str.isalnum, hidden[after - 1])):
        while after < end and _SPACED_LETTER.match(view[after]):
            after += 1
    return first, after


def _sentence(view: str, hidden: dict[int, str], start: int, end: int) -> Sentence:
    spans = _stand_in_spans(view, hidden, start, end)

    def masked() -> Iterator[str]:
        done = start
        for number, (first, after) in enumerate(spans, 1):
            before = " " if first > start and _SPACED_LETTER.match(view[first - 1]) else ""
            behind = " " if after < end and _SPACED_LETTER.match(view[after]) else ""
            yield f"{view[done:first]}{before}X{number}{behind}"
            done = after
        yield view[done:end]

    originals = tuple(_unmark(view, hidden, *span) for span in spans)
    line, line_ends = in_one_line("".join(masked()))
    return Sentence(_unmark(view, hidden, start, end), line, originals, line_ends)

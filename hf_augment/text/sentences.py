"""Where the sentences of a text lie."""

import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_VISIBLE = re.compile(r"\S(?:.*\S)?", re.DOTALL)
# Where an overlong sentence is cut, best first. Each matches up to the last such place.
_CUTS = [re.compile(f".*(?:{place})") for place in (r"[.!?]\W?\s", r"[,;:]\s|[，、；]", r"\s", r"\D")]


def sentence_spans(text: str, language: str = "en", max_length: int | None = None) -> list[Span]:
    """The (start, end) of each sentence. Only white space lies outside them, and a line end ends one.

    A sentence of more than `max_length` characters is cut at punctuation, or else at a space.

    >>> text = "Dr. Lee paid 3.50.  Was it enough?"
    >>> [text[start:end] for start, end in sentence_spans(text)]
    ['Dr. Lee paid 3.50.', 'Was it enough?']
    """
    spans = []
    for line in _LINE.finditer(text):
        start = line.start()
        for end in _sentence_ends(line, language):
            for piece in _pieces(text, start, end, max_length or len(text)):
                if visible := _VISIBLE.search(text, *piece):
                    spans.append(visible.span())
            start = end
    return spans


def _sentence_ends(line: re.Match[str], language: str) -> list[int]:
    found = sentencex.get_sentence_boundaries(language, line.group())
    return [line.start() + sentence["start_index"] for sentence in found[1:]] + [line.end()]


def _pieces(text: str, start: int, end: int, max_length: int) -> Iterator[Span]:
    while end - start > max_length:
        cuts = (pattern.match(text, start + max_length // 3, start + max_length) for pattern in _CUTS)
        cut = next((match.end() for match in cuts if match), start + max_length)
        yield start, cut
        start = cut
    yield start, end

"""Where a URL, a placeholder or a piece of markup ends. Every search is linear over a text."""

from __future__ import annotations

from hf_augment.text.characters import IDEOGRAPH, LINE_BREAK, SPACE, read
from hf_augment.text.kernel import Bytes, inlined

_LESS, _GREATER, _OPEN_CURLY, _CLOSE_CURLY, _OPEN_SQUARE, _CLOSE_SQUARE = b"<>{}[]"
_OPEN_ROUND, _CLOSE_ROUND, _PERCENT, _BACKTICK, _COLON, _SEMICOLON, _SLASH = b"()%`:;/"
_AMPERSAND, _HASH, _BACKSLASH, _NEWLINE, _SPACE = b"&#\\\n "
_ADDRESS_MARKS = tuple(b"/?#%~=&+-@(")
_TAG_OPENERS = tuple(b"/!?|@#")
_ADDRESS_ENDERS = tuple(b'<>"')
_SENTENCE_MARKS = tuple(b".,;:!?')]")
_CLOSING_SIGILS = tuple(b"|:%$")
# Square brackets also hold asides, which are prose.
_LONGEST_PLACEHOLDER = 80


@inlined
def end_of_markup(data: Bytes, at: int, stop: int) -> int:
    """The end of the tag, placeholder or code span that opens here, or ``at`` if none does."""
    if at + 1 >= stop:
        return at
    opener, second = data[at], data[at + 1]
    if opener == _LESS and (_is_letter(second) or second in _TAG_OPENERS):
        return _closed(data, at, at + 1, stop, _LESS, _GREATER)
    if opener == _OPEN_SQUARE:
        return _closed(data, at, at + 1, min(stop, at + _LONGEST_PLACEHOLDER), _OPEN_SQUARE, _CLOSE_SQUARE)
    if opener == _BACKTICK:
        return _end_of_code(data, at, stop)
    end = at
    if opener == _OPEN_CURLY:
        inside = at + 2 if second == _OPEN_CURLY else at + 1
        end = _closed(data, at, inside, stop, _OPEN_CURLY, _CLOSE_CURLY)
    elif opener == _PERCENT and second == _OPEN_ROUND:
        end = _closed(data, at, at + 2, stop, _OPEN_ROUND, _CLOSE_ROUND)
    # The endings of "{item}s", "%(name)s" and "{{name}}" belong to them.
    while at < end < stop and (_is_letter(data[end]) or data[end] == _CLOSE_CURLY):
        end += 1
    return end


@inlined
def end_of_sigil_word(data: Bytes, sigil: int, at: int, stop: int) -> int:
    """Takes in the closing mark of "&amp;", ":smile:" or "|LBR|"."""
    if at < stop:
        is_entity = data[at] == _SEMICOLON and (data[sigil] == _AMPERSAND or data[sigil] == _HASH)
        if is_entity or (data[at] == data[sigil] and data[at] in _CLOSING_SIGILS):
            return at + 1
    return at


@inlined
def end_of_address(data: Bytes, at: int, stop: int, kinds: Bytes) -> int:
    """The end of a URL or path, less the sentence's own punctuation."""
    end, depth = at, 0
    while at < stop and data[at] not in _ADDRESS_ENDERS:
        point, after = read(data, at)
        if kinds[point] == SPACE or kinds[point] == LINE_BREAK or (point > 0x7F and kinds[point] < IDEOGRAPH):
            break
        depth += 1 if point == _OPEN_ROUND else -1 if point == _CLOSE_ROUND else 0
        if point not in _SENTENCE_MARKS or (point == _CLOSE_ROUND and depth == 0):
            end = after
        at = after
    return end


@inlined
def opens_address(data: Bytes, at: int, stop: int, is_technical: bool) -> bool:
    """Whether the word that ends here goes on as a URL: "https" before "://", "a.org/b" before "?"."""
    if at + 1 >= stop or data[at + 1] <= _SPACE:
        return bool(is_technical and at < stop and data[at] == _SLASH)
    if data[at] == _COLON and (data[at + 1] == _SLASH or data[at + 1] == _BACKSLASH):
        return True
    return bool(is_technical and data[at] in _ADDRESS_MARKS)


@inlined
def _closed(data: Bytes, start: int, at: int, stop: int, opener: int, closer: int) -> int:
    # Giving up at the next opener keeps a text full of openers linear.
    while at < stop and data[at] != opener:
        if data[at] == closer:
            return at + 1
        at += 1
    return start


@inlined
def _end_of_code(data: Bytes, at: int, stop: int) -> int:
    if _is_fence(data, at, stop):
        for closing in range(at + 3, stop):
            if _is_fence(data, closing, stop):
                return closing + 3
    # Two backticks, or one before a space, are an opening quotation mark in tokenised text.
    elif data[at + 1] != _BACKTICK and data[at + 1] != _SPACE:
        return _closed(data, at, at + 1, stop, _NEWLINE, _BACKTICK)
    return at


@inlined
def _is_fence(data: Bytes, at: int, stop: int) -> bool:
    return bool(at + 2 < stop and data[at] == data[at + 1] == data[at + 2] == _BACKTICK)


@inlined
def _is_letter(byte: int) -> bool:
    return bool(97 <= byte | 32 <= 122)

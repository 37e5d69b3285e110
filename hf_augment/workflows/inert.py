"""Users' text, made fit to show on one line of a terminal or a card."""

import re

# Control characters, line breaks, the marks that reverse the direction of writing, and half emoji.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Spells out each character that would do something rather than show something.

    >>> print(printable("\x1b[2Jtwo\nlines"))
    \x1b[2Jtwo\nlines
    """
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def excerpts(before: str, after: str, width: int) -> tuple[str, str]:
    """Both texts, cut to the place where they first differ if they are long.

    >>> excerpts("one two three four five", "one two three 4 five", width=9)
    ('…ee four f…', '…ee 4 five')
    """
    differences = (at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    same = next(differences, min(len(before), len(after)))
    start = max(0, same - width // 3) if max(len(before), len(after)) > width else 0

    def cut(text: str) -> str:
        return "…" * (start > 0) + printable(text[start : start + width]) + "…" * (len(text) > start + width)

    return cut(before), cut(after)

"""What the model is asked, in each mode, and what counts as an answer."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hf_augment.models.generation.protocol import Prompt

# A prompt shows this many characters of a text.
SHOWN = 400
_ONLY = "Answer with that text alone, on one line."
_SENTENCE_END = re.compile(r".*[.!?。！？](?=\s|$)", re.DOTALL)
_MARKER = re.compile(
    r"^(?:[-*•]\s+|\d\d?[.)]\s+|(?:new )?(?:text|example|paraphrase|output):\s*)+", re.IGNORECASE
)
_ECHO = re.compile(
    r"(?:here(?:['’]s| is| are)|(?:sure|certainly|okay|of course)[,!]).{0,80}:"
    r"|.*\b(?:text|paraphrase|key words|examples?):|.*that text alone"
    r"|here(?:['’]s| is) (?:a|the|your) (?:new text|paraphrase)\b|as an AI\b"
    r"|(?:.{0,12}sorry,? (?:but )?)?I (?:can['’]t|cannot) (?:help|assist|comply) with (?:that|this)\b",
    re.IGNORECASE,
)
_NOT_ONE_CLEAN_LINE = re.compile("[\x00-\x08\n-\x1f\x7f\ufffd]")
_THOUGHTS = re.compile(r"^\s*<think>.*?</think>", re.DOTALL)
_PARAPHRASED = [
    ("The parcel came two days late.", "The package arrived two days behind schedule."),
    ("How do I change my password?", "What is the way to set a new password?"),
]
_WRITTEN_AROUND = [
    ("parcel, late", "The parcel was two days late again."),
    ("change, password", "How do I change my password?"),
]
DEMONSTRATIONS = [text for pair in _PARAPHRASED + _WRITTEN_AROUND for text in pair]


def one_line(text: str) -> str:
    """At most ``SHOWN`` characters, and whole sentences where there is one."""
    line = " ".join(text.split())
    if len(line) <= SHOWN:
        return line
    sentences = _SENTENCE_END.match(line[: SHOWN + 1])
    return sentences[0] if sentences else line[:SHOWN].rpartition(" ")[0] or line[:SHOWN]


def from_examples(topic: str | None, examples: Sequence[str]) -> Prompt:
    kind = f"of the class “{topic}”" if topic else "of one class"
    listed = "".join(f"Text: {example}\n" for example in examples)
    shown = f"These texts are all {kind}.\n\n{listed}"
    return Prompt(
        f"{shown}Text:", "", f"{shown}\nWrite a new text {kind}, in the same style and language. {_ONLY}"
    )


def from_class(name: str) -> Prompt:
    """For a model that is tuned to write after it."""
    return Prompt(f"Class: {name}\nText:", "", f"Write a text of the class {name}.")


def to_paraphrase(text: str) -> Prompt:
    shown = "".join(f"Text: {old}\nParaphrase: {new}\n\n" for old, new in _PARAPHRASED)
    instruction = f"Text: {text}\n\nSay the same in other words, in the same language. {_ONLY}"
    return Prompt(f"{shown}Text:", f" {text}\nParaphrase:", instruction)


def around_words(topic: str | None, words: Sequence[str]) -> Prompt:
    shown = "".join(f"Key words: {listed}\nText: {text}\n\n" for listed, text in _WRITTEN_AROUND)
    listed, kind = ", ".join(words), f" of the class “{topic}”" if topic else ""
    heading = f"The next text is{kind}.\n" if topic else ""
    return Prompt(
        f"{shown}{heading}Key words:",
        f" {listed}\nText:",
        f"Write a text{kind} with the words {listed}. {_ONLY}",
    )


def cleaned(answer: str | None, source: str = "") -> str | None:
    """Without list marks and quotes around it. None for an answer that talks about the prompt.

    A paraphrase keeps a mark that its ``source`` has too, as in "3. Oktober".

    >>> cleaned(' 1. "Fine film."'), cleaned("Sure! Here is a new text: Fine film.")
    ('Fine film.', None)
    """
    text = _THOUGHTS.sub("", answer or "").strip()
    if (mark := _MARKER.match(text)) and not source.startswith(mark[0]):
        text = text[mark.end() :]
    if len(text) > 2 and text[0] + text[-1] in ('""', "“”") and text[-1] not in text[1:-1]:
        text = text[1:-1].strip()
    return None if not text or _NOT_ONE_CLEAN_LINE.search(text) or _ECHO.match(text) else text

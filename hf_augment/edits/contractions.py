"""Contracting and expanding English contractions. Where the reading is in doubt, nothing changes."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from hf_augment.core.batch import Batch
from hf_augment.edits.base import require_english
from hf_augment.edits.mentions import Mention, MentionEdit
from hf_augment.text.flags import BOUND, NEGATED, NEGATION, QUESTION
from hf_augment.text.hashing import hash_words

_AUXILIARIES = ("do", "does", "did", "is", "are", "was", "were", "has", "have", "had")
_MODALS = ("could", "should", "would", "must", "need")
_NEGATED = {**{verb: f"{verb}n't" for verb in _AUXILIARIES + _MODALS}, "can": "can't", "will": "won't"}
_STEMS = {contracted[:-3]: verb for verb, contracted in _NEGATED.items()}
_PERSONS = ["i", "you", "we", "they", "he", "she", "it"]
_SUBJECTS = {
    "am": ["i"],
    "are": ["you", "we", "they"],
    "is": ["he", "she", "it", "that", "there", "here", "what", "who"],
    "has": ["he", "she", "it", "that", "there", "what", "who"],
    "have": ["i", "you", "we", "they"],
    "had": _PERSONS[:-1],
    "will": _PERSONS,
    "would": _PERSONS[:-1],
}
_ENDINGS = {
    "am": "m",
    "are": "re",
    "is": "s",
    "has": "s",
    "have": "ve",
    "had": "d",
    "will": "ll",
    "would": "d",
}
_HOSTS = sorted({subject for subjects in _SUBJECTS.values() for subject in subjects})

_START, _END = r"(?<![\w'’-])", r"(?![\w'’-])"
# The word that says whether "'s" is "is" or "has", past any adverb.
_NEXT = r"(?= (?:(?:not|never|just|already|always|also|only|ever|\w+ly) )*(?P<next>\w+))"
# "Why isn't a refund here?" is inverted, and the "you" of "some of you are" is no subject.
_INVERTS = re.compile(r"(?:(?:^|[.!?])[\s\"'“(]*|\b(?:why|how|where|when)\s+)$", re.IGNORECASE)
_PREPOSITION = re.compile(r"\b(?:of|to|for|with|about|from|in|on|at|by|like|behind|around) $", re.IGNORECASE)
_IN_QUESTION = re.compile(r"[^.!?]{0,300}\?")
_LOOK_BACK = 12
_PERFECT = ("been", "got", "gotten", "had")
_PARTICIPLE = re.compile(
    r"\w{2,}(?<!hundr)ed|\w*(?:ought|aught|own)|done|gone|made|said|told|found|left|lost|won|come|become|run|put"
    r"|\w*(?:tak|giv|eat|writt|spok|brok|chos|driv|fall|gott|idd|ris|se|stol|bitt|froz|shak|wok|prov|wov)en"
    r"|set|kept|heard|felt|met|paid|sent|spent|built|read|cut|hit|let|begun|held|slept|swept|wept|crept|dealt"
    r"|meant|lent|sold|stood|understood|sat|sung|swum|drunk|sunk|rung|hung|stuck|struck|dug|led|fed|bent|burnt"
    r"|learnt|torn|worn|sworn|drawn|withdrawn|shot|shut|hurt|quit|split|spread|lit|slid|spun|laid|forgot"
)


class Contractions(MentionEdit):
    may_change = NEGATION | NEGATED | QUESTION | BOUND
    pattern: re.Pattern[str]

    def __init__(self, strength: float = 1.0, **common: Any) -> None:
        super().__init__(strength, **common)
        require_english(self)

    @abstractmethod
    def other_form(self, match: re.Match[str]) -> str | None:
        """In small letters; None if it is in doubt."""

    @abstractmethod
    def rows_to_search(self, batch: Batch) -> list[int]: ...

    def mentions(self, batch: Batch) -> Iterator[Mention]:
        for row in self.rows_to_search(batch):
            for match in self.pattern.finditer(batch.texts[row]):
                if form := self.other_form(match):
                    yield Mention(row, *match.span(), (match.start(), _cased_like(match[0], form)))

    def replacement(self, thing: tuple[int, str], key: int, taken: list[str]) -> str:
        return thing[1]


class ExpandContractions(Contractions):
    """Writes "don't" as "do not" and "it's" as "it is", also where they are tokenised as "do n't".

    Args:
        strength: The share of a text's contractions to expand.

    >>> ExpandContractions()("It's loud and I can't sleep.")
    'It is loud and I cannot sleep.'
    """

    pattern = re.compile(
        # "Isn't it" would become "is not it".
        rf"{_START}(?:(?P<stem>{'|'.join(_STEMS)}) ?n['’]t{_END}(?! (?:{'|'.join(_PERSONS)}|there){_END})"
        rf"|(?P<host>{'|'.join(_HOSTS)}) ?['’](?P<ending>m|re|s|ve|d|ll){_END}{_NEXT})",
        re.IGNORECASE | re.ASCII,
    )

    def rows_to_search(self, batch: Batch) -> list[int]:
        return [row for row, text in enumerate(batch.texts) if "'" in text or "’" in text]

    def other_form(self, match: re.Match[str]) -> str | None:
        if match["stem"]:
            if _follows(_INVERTS, match) and _IN_QUESTION.match(match.string, match.end()):
                return None
            return f"{_STEMS[match['stem'].lower()]} not".replace("can not", "cannot")
        host, ending, following = match["host"].lower(), match["ending"].lower(), match["next"].lower()
        verbs = [verb for verb, own in _ENDINGS.items() if own == ending and host in _SUBJECTS[verb]]
        if len(verbs) > 1:
            is_perfect = following in _PERFECT or (ending == "d" and following == "better")
            if not is_perfect and (following.endswith("en") or _PARTICIPLE.fullmatch(following)):
                return None
            verbs = [verb for verb in verbs if (verb in ("has", "had")) == is_perfect]
        return f"{host} {verbs[0]}" if verbs else None


class ContractContractions(Contractions):
    """Writes "do not" as "don't" and "it is" as "it's".

    Args:
        strength: The share of a text's expanded forms to contract.

    >>> ContractContractions()("It is loud, so I do not know where it is.")
    "It's loud, so I don't know where it is."
    """

    pattern = re.compile(
        rf"{_START}(?:(?P<auxiliary>{'|'.join(_NEGATED)})(?: |(?<=can))not{_END}(?! only)"
        rf"|(?P<host>{'|'.join(_HOSTS)}) (?P<verb>{'|'.join(_SUBJECTS)}){_END}(?! n['’]t)"
        # "She won't", not "she'll not".
        rf"(?:(?<= am)|(?! not{_END})){_NEXT})",
        re.IGNORECASE | re.ASCII,
    )

    def rows_to_search(self, batch: Batch) -> list[int]:
        words = self.protection.words(batch.texts)
        has_verb = np.isin(words.hashes, hash_words([*_SUBJECTS, "not", "cannot"]))
        rows: list[int] = np.flatnonzero(words.per_row(has_verb)).tolist()
        return rows

    def other_form(self, match: re.Match[str]) -> str | None:
        if match["auxiliary"]:
            return _NEGATED[match["auxiliary"].lower()]
        # "The WHO is" and "our IT is" have no pronoun.
        is_acronym = match["host"].isupper() and match["host"] != "I" and not match["verb"].isupper()
        if is_acronym or _follows(_PREPOSITION, match):
            return None
        host, verb, following = match["host"].lower(), match["verb"].lower(), match["next"].lower()
        # "I have a kettle" does not contract.
        is_main_verb = verb.startswith("ha") and not (
            following in _PERFECT or _PARTICIPLE.fullmatch(following)
        )
        return f"{host}'{_ENDINGS[verb]}" if host in _SUBJECTS[verb] and not is_main_verb else None


def _follows(pattern: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(pattern.search(match.string, max(0, match.start() - _LOOK_BACK), match.start()))


def _cased_like(original: str, form: str) -> str:
    return form.upper() if original.isupper() else original[0] + form[1:]

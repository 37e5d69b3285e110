"""The rules that keep a WordNet relative as a replacement, and the reviewed entries that override them."""

from collections.abc import Iterator
from functools import cache

from nltk.corpus import wordnet

from lexicon.forms import plural_share, readings, spellings
from lexicon.natural import keys
from lexicon.offence import is_about_identity, is_offensive
from lexicon.senses import Links, broader_senses, narrower_senses, related_lemmas, same_sense
from lexicon.sources import read_lines
from lexicon.usage import Similarity
from lexicon.words import capital_rarity, valence, zipf

_RAREST_CANDIDATE = 2.8


@cache
def reviewed() -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    for line in read_lines("reviewed.txt"):
        kind, entries = line.split(maxsplit=1)
        for entry in entries.split(";"):
            mutual, _, further = (part.split() for part in entry.partition(">"))
            others = [] if "-" in mutual else mutual + further
            for lemma in set(mutual) - {"-"}:
                if (lemma, kind) in found:
                    raise ValueError(f"reviewed.txt has two entries for {lemma!r}.")
                found[lemma, kind] = [other for other in others if other != lemma]
    return found


@cache
def _similarity() -> Similarity:
    return Similarity(reading.lemma for word in keys() for reading in readings(word))


def _commonness(lemma: str, kind: str) -> float:
    forms = spellings(lemma, kind, "VBN") if kind == "v" else ()
    return max(zipf(form) for form in (lemma, *forms))


def _is_usual_reading(lemma: str, kind: str) -> bool:
    """False for "ghost" as a verb, and for "larger" or "spirits" as lemmas of their own."""
    shares = readings(lemma)
    return sum(shares[r] for r in shares if (r.lemma, r.kind) == (lemma, kind)) >= (
        0.3 if kind == "v" else 0.55
    )


def _same_polarity(lemma: str, other: str, kind: str) -> bool:
    opposites = {opposite.name() for sense in wordnet.lemmas(lemma, kind) for opposite in sense.antonyms()}
    return other not in opposites and abs(valence(lemma) - valence(other)) <= 2


def _same_countability(noun: str, other: str) -> bool:
    """Keeps "a piece of advice" and "much rain" from a noun that is counted otherwise."""
    low, high = sorted((plural_share(noun), plural_share(other)))
    return low > 0.04 or high < 0.15


def _relatives(lemma: str, kind: str, links: Links) -> Iterator[tuple[str, float, float, float, float]]:
    """Relatives that are common, harmless, and used as the lemma is."""
    if is_offensive(lemma) or is_about_identity(lemma):
        return
    rarest = max(_RAREST_CANDIDATE, _commonness(lemma, kind) - 1.8)
    for other, (suited, own, nearness) in related_lemmas(lemma, kind, links).items():
        if (
            other in _similarity()
            and _commonness(other, kind) >= rarest
            and not is_about_identity(other)
            and capital_rarity(other) > 0.7
            and _is_usual_reading(other, kind)
            and _same_polarity(lemma, other, kind)
            and (kind != "n" or _same_countability(lemma, other))
        ):
            yield other, suited, own, nearness, _similarity()(lemma, other)


@cache
def synonyms(lemma: str, kind: str) -> dict[str, float]:
    if (lemma, kind) in reviewed():
        return {other: 1 / rank**0.5 for rank, other in enumerate(reviewed()[lemma, kind], 1)}
    weights = {}
    for other, suited, own, nearness, similarity in _relatives(lemma, kind, same_sense):
        # The less sure the senses are, the more alike the words must be.
        needed = 0.42 + 0.15 * (1 - suited) + 0.2 * (1 - own) + 0.25 * (1 - nearness)
        if suited >= 0.4 and own >= 0.15 and similarity >= needed:
            weights[other] = suited * own**0.5 * nearness * similarity
    return weights


def _kinds(lemma: str, kind: str, links: Links) -> dict[str, float]:
    if reviewed().get((lemma, kind)) == []:
        return {}
    return {
        other: suited * own * nearness * similarity
        for other, suited, own, nearness, similarity in _relatives(lemma, kind, links)
        if min(suited, own) >= 0.55
        and similarity >= 0.56 - 0.13 * nearness
        and reviewed().get((other, kind)) != []
    }


@cache
def hypernyms(lemma: str, kind: str) -> dict[str, float]:
    return _kinds(lemma, kind, broader_senses)


@cache
def hyponyms(lemma: str, kind: str) -> dict[str, float]:
    return _kinds(lemma, kind, narrower_senses)

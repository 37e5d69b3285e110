"""Inflection, and the ways in which a written word can be read."""

from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from lemminflect import getAllInflections
from nltk.corpus import masc_tagged, wordnet

from lexicon.words import zipf

# For each WordNet part of speech: its Penn tags, and roughly the share of its uses that each tag has.
TAGS = {
    "n": {"NN": 0.72, "NNS": 0.28},
    "v": {"VB": 0.35, "VBZ": 0.1, "VBG": 0.15, "VBD": 0.2, "VBN": 0.2},
    "a": {"JJ": 0.94, "JJR": 0.04, "JJS": 0.02},
    "r": {"RB": 0.98, "RBR": 0.01, "RBS": 0.01},
}
_UNIVERSAL = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
# How many tagged uses of a word WordNet's counts for its lemma are worth.
_PRIOR_USES = 6


class Reading(NamedTuple):
    lemma: str
    kind: str
    tag: str


@cache
def spellings(lemma: str, kind: str, tag: str) -> tuple[str, ...]:
    """The spellings of one form of a lemma, the usual one first; none if the form is unknown."""
    if tag == next(iter(TAGS[kind])):
        return (lemma,)
    forms = getAllInflections(lemma, _UNIVERSAL[kind])
    found = forms.get(tag) or (forms.get("VBD", ()) if tag == "VBN" else ())
    # The dictionary gives a mass noun as its own plural.
    return tuple(form for form in found if tag != "NNS" or form != lemma)


@cache
def all_forms() -> dict[str, list[Reading]]:
    """Every form of every one-word lemma that is written in lower case."""
    forms = defaultdict(list)
    for kind, tags in TAGS.items():
        for lemma in wordnet.all_lemma_names(kind):
            if lemma.isalpha() and any(sense.name().islower() for sense in wordnet.lemmas(lemma, kind)):
                for tag in tags:
                    for form in spellings(lemma, kind, tag):
                        forms[form].append(Reading(lemma, kind, tag))
    return dict(forms)


@cache
def _tagged_uses() -> dict[str, Counter[str]]:
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for word, tag in masc_tagged.tagged_words():
        if tag and not tag.startswith("NNP"):
            uses[word.lower()]["VB" if tag == "VBP" else tag] += 1
    return uses


@cache
def _lemma_uses(lemma: str, kind: str) -> float:
    return sum(sense.count() + 0.3 for sense in wordnet.lemmas(lemma, kind))


@cache
def readings(word: str) -> dict[Reading, float]:
    """The share of a word's uses that each reading has. Other word classes ("like") take the remainder."""
    prior = {r: _lemma_uses(r.lemma, r.kind) * TAGS[r.kind][r.tag] for r in all_forms().get(word, ())}
    seen = _tagged_uses().get(word, Counter())
    # An open-class tag that the word cannot have is the tagger's mistake.
    impossible = {tag for tags in TAGS.values() for tag in tags} - {reading.tag for reading in prior}
    total = sum(count for tag, count in seen.items() if tag not in impossible)
    shares = {}
    for reading, uses in prior.items():
        same_tag = sum(other_uses for other, other_uses in prior.items() if other.tag == reading.tag)
        evidence = seen[reading.tag] * uses / same_tag + _PRIOR_USES * uses / sum(prior.values())
        shares[reading] = evidence / (total + _PRIOR_USES)
    return shares


def kind_share(word: str, kind: str) -> float:
    return sum(share for reading, share in readings(word).items() if reading.kind == kind)


@cache
def plural_share(noun: str) -> float:
    """The share of a noun's uses that are plural: next to none for a mass noun."""
    plurals = spellings(noun, "n", "NNS")
    plural = 10 ** zipf(plurals[0]) * kind_share(plurals[0], "n") if plurals else 0
    return plural / (plural + 10 ** zipf(noun) * kind_share(noun, "n") + 1)

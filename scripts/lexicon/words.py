"""Facts about one written word: how common it is, how it sounds, whether it is a name or is protected."""

import json
import re
from functools import cache

from faker.providers.person.en_US import Provider as AmericanNames
from nltk.corpus import cmudict, wordnet
from transformers import AutoTokenizer
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
from wordfreq import zipf_frequency

from hf_augment.text.characters import DATA

ENGLISH = json.loads((DATA / "languages" / "en.json").read_text(encoding="utf-8"))
NEGATIONS = frozenset(ENGLISH["negations"])
FUNCTION_WORDS = NEGATIONS | {*ENGLISH["questions"], *ENGLISH["stop_words"], *ENGLISH["numbers"]}
_SOUNDS = cache(lambda: cmudict.dict())
_VALENCE = SentimentIntensityAnalyzer().lexicon


def parts(text: str) -> list[str]:
    return re.split(r"[ _-]", text.lower())


def has_negation(text: str) -> bool:
    return not NEGATIONS.isdisjoint(parts(text))


@cache
def zipf(word: str) -> float:
    """The decimal logarithm of a word's uses in a billion words: 3 is once in a million."""
    return zipf_frequency(word, "en")


def starts_with_vowel(word: str) -> bool:
    """Whether "an" goes before the word ("an hour", "a unit")."""
    if word in _SOUNDS():
        return _SOUNDS()[word][0][0][0] in "AEIOU"
    return word[0] in "aeiou" and not re.match(r"eu|u[^n][aeiou]|uni[^mnd]", word)


def valence(word: str) -> float:
    """From -4, most negative, to 4; 0 for a word that carries no sentiment."""
    return _VALENCE.get(word, 0.0)


def flips(word: str, other: str) -> bool:
    """Whether one word is positive and the other negative. A score near 0 has no reliable sign."""
    low, high = sorted((valence(word), valence(other)))
    return low < -0.5 and high > 0.5


@cache
def _lemmas_below(*names: str) -> frozenset[str]:
    roots = map(wordnet.synset, names)
    below = (sense for root in roots for sense in root.closure(lambda sense: sense.hyponyms()))
    return frozenset(name.lower() for sense in below for name in sense.lemma_names())


def calendar_words() -> frozenset[str]:
    return _lemmas_below("gregorian_calendar_month.n.01", "day_of_the_week.n.01")


@cache
def is_number(word: str) -> bool:
    """Whether a word's usual meaning, or its singular's, is a cardinal, an ordinal or a fraction."""
    numbers = _lemmas_below("digit.n.01", "large_integer.n.01", "common_fraction.n.01")
    for lemma in {word, word.removesuffix("s")}:
        first_senses = [sense for kind in "na" for sense in wordnet.synsets(lemma, kind)[:1]]
        if any(name[0].isdigit() for sense in first_senses for name in sense.lemma_names()):
            return True
        if lemma in numbers and first_senses[0].lexname() == "noun.quantity":
            return True
    return word in {"twice", "thrice", "double", "triple"}


def is_content_word(word: str) -> bool:
    return bool(re.fullmatch("[a-z]{3,}", word)) and word not in FUNCTION_WORDS and not is_number(word)


@cache
def _token_ranks() -> dict[str, int]:
    # GPT-2 numbered its tokens from the commonest down, and kept their case.
    tokens = AutoTokenizer.from_pretrained("openai-community/gpt2").get_vocab()
    return {token[1:]: rank for token, rank in tokens.items() if token.startswith("Ġ")}


def capital_rarity(word: str) -> float:
    """Below 1 if a word is mostly written with a capital, far above if seldom; 2 where nothing is known."""
    ranks, unranked = _token_ranks(), 60_000
    capitalised = min(ranks.get(word.title(), unranked), ranks.get(word.upper(), unranked))
    if capitalised == unranked:
        return unranked / ranks.get(word, unranked / 2) + 1
    return capitalised / ranks.get(word, unranked)


def is_ordinary_word(word: str) -> bool:
    """Whether a name is also common in lower case: "bill" and "turkey" are, "john" and "berlin" are not."""
    uses = sum(lemma.count() for lemma in wordnet.lemmas(word) if lemma.name().islower())
    return uses >= 3 or (word in _token_ranks() and capital_rarity(word) > 0.17)


@cache
def may_be_name(word: str) -> bool:
    """Whether the word, with a capital, can be a person, a place, a brand or an acronym."""
    if word.title() in AmericanNames.first_names or word.title() in AmericanNames.last_names:
        return True
    is_proper_noun = any(not lemma.name().islower() for lemma in wordnet.lemmas(word, "n"))
    return capital_rarity(word) < (3 if is_proper_noun else 1.5)

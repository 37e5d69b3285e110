"""Compile the neutral emoji and the look-alikes of ASCII letters."""

import string
import unicodedata

import emoji
from confusable_homoglyphs.confusables import confusables_data
from lexicon.sources import read_arguments, save_json
from lexicon.words import parts, valence
from nltk.corpus import wordnet

# Everyday things, as WordNet classes.
NEUTRAL_KINDS = {
    *("vehicle.n.01", "public_transport.n.01", "furniture.n.01", "container.n.01", "footwear.n.02"),
    *("electronic_equipment.n.01", "measuring_instrument.n.01", "machine.n.01", "fastener.n.02"),
    *("writing_implement.n.01", "book.n.01", "building.n.01", "tree.n.01", "vegetable.n.01"),
}
# Things of those kinds that stand for religion, sex, death, emergencies or rising prices, or are mere signs.
LOADED_WORDS = {
    *("church", "mosque", "synagogue", "temple", "shrine", "christmas", "tanabata", "eggplant", "cucumber"),
    *("hotel", "bed", "coffin", "urn", "ambulance", "police", "engine", "hospital", "rocket", "money"),
    *("wastebasket", "derelict", "hot", "wheelchair", "face", "slot", "hourglass", "thermometer", "toilet"),
    *("peach", "kaaba", "beer", "person", "bathtub", "button", "loop", "locked", "amphora"),
}
# Latin with the phonetic letters, modern Greek, Cyrillic and Armenian: the blocks that common fonts cover.
COMMON_BLOCKS = [range(0x100, 0x2B0), range(0x391, 0x3CA), range(0x400, 0x460), range(0x531, 0x587)]
MORE_CYRILLIC = "һӀүҮԁԛԚԝԜ"
# Unicode counts these as confusable, but a reader sees the difference.
UNLIKE = "αſքƍɩɪռσգզгƽʋɯաɣʏγƖƦ"


def is_neutral(name: str) -> bool:
    words = parts(name)
    senses = wordnet.synsets("_".join(words), "n") or wordnet.synsets(words[-1], "n")
    classes = {sense.name() for first in senses[:1] for path in first.hypernym_paths() for sense in path}
    is_loaded = any(valence(word) or word in LOADED_WORDS for word in words)
    return bool(classes & NEUTRAL_KINDS) and not is_loaded


def neutral_emoji() -> list[str]:
    """Single code points, old enough (Emoji 5.0) to show everywhere."""
    return sorted(
        symbol
        for symbol, facts in emoji.EMOJI_DATA.items()
        if len(symbol) == 1
        and facts["status"] == emoji.STATUS["fully_qualified"]
        and facts["E"] <= 5
        and is_neutral(facts["en"].strip(":"))
    )


def look_alikes(letter: str) -> str:
    # Unicode files the look-alikes of "I" under "l".
    found = (
        entry["c"].strip("\u200e") for entry in confusables_data.get("l" if letter == "I" else letter, ())
    )
    return "".join(
        other
        for other in sorted(found)
        if len(other) == 1
        and other not in UNLIKE
        and unicodedata.category(other) == unicodedata.category(letter)
        and (other in MORE_CYRILLIC or any(ord(other) in block for block in COMMON_BLOCKS))
    )


if __name__ == "__main__":
    read_arguments(__doc__)
    save_json("emoji.json", {"neutral": neutral_emoji()})
    save_json("homoglyphs.json", {a: others for a in string.ascii_letters if (others := look_alikes(a))})

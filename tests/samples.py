"""Texts and strategies that many tests share."""

from hypothesis import strategies as st

SENTENCE = "The little shop behind the harbour sells excellent coffee every evening."
REVIEWS = [
    SENTENCE,
    "The battery is terrible and the screen broke quickly.",
    "Delivery was fast, and the staff seemed very friendly.",
    "I would not buy this lamp for a small room again.",
    "Where can I find a good manual for the old printer?",
    "The movie has a wonderful story but a weak ending.",
    "My parcel came late and the box looked badly damaged.",
    "This is a great chair for long days at the office.",
]

GERMAN = [
    "Das Essen war leider nicht besonders gut.",
    "Wir haben sehr lange auf den Kellner gewartet.",
    "Ich würde dieses Hotel jedem empfehlen.",
    "Die Lieferung kam schneller als erwartet.",
    "Der Akku hält nicht einmal einen ganzen Tag.",
    "Mit dem Preis bin ich sehr zufrieden.",
]

_WORDS = """
the a good movie Movies GREAT dog sofa note not never don't n't 's It is Who Jennifer Portugal New York
café Straße naïve привет किताब 한국어 我不 ไทย 250 3.12.4 $1,299.50 @bob #tag {name} [x] <br/> &amp;
"""
_PIECES = [
    *_WORDS.split(),
    *[
        "https://example.org/a?b=1",
        "me@example.org",
        "👍🏽",
        "👨‍👩‍👧",
        "🇩🇪",
        "📎",
        "e\u0301e\u0301",
        "well-known",
    ],
]
_GAPS = [" ", " ", " ", " ", ", ", ". ", "! ", "  ", "\n", "\r\n", "\t", "\u00a0", " (", ") ", ""]

prose = st.lists(st.tuples(st.sampled_from(_PIECES), st.sampled_from(_GAPS)), max_size=25).map(
    lambda pairs: "".join(piece + gap for piece, gap in pairs)
)
texts = st.one_of(prose, prose, st.text(max_size=40))
tokens = st.one_of(st.sampled_from([*_PIECES, ",", ".", "", "two words"]), st.text(max_size=4))


def outputs(augmenter, data, copies=200):
    """What becomes of one text or row on many random streams."""
    return [augmenter.at(copy=copy)(data) for copy in range(copies)]

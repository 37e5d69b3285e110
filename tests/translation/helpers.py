from hf_augment import BackTranslation
from tests.tiny_models import MEANINGS

BAKERY = "The small bakery near the station sells wonderful bread every morning."
SENTENCES = [
    BAKERY,
    "The small film is wonderful.",
    "The little shop was not open.",
    "The final train is late again and the tiny store is open every morning.",
]
_MEANING = {word: synonyms[0] for synonyms in MEANINGS for word in synonyms}


def meaning(text):
    """Equal for texts that differ only in the tiny models' synonyms."""
    return [_MEANING.get(word, word) for word in text.replace(".", " .").split()]


class Scripted:
    """A translator that copies on the way out, answers with `back(text)` on the way back, and keeps a log."""

    def __init__(self, back=lambda text: text.replace("small", "tiny"), home="en"):
        self.back, self.home, self.calls = back, home, []

    def __call__(self, texts, source, target):
        self.calls.append((texts, source, target))
        return [self.back(text) if target == self.home else text for text in texts]

    @property
    def inputs(self):
        return [text for texts, source, _ in self.calls if source == self.home for text in texts]


def answering(*hypotheses, **settings):
    return BackTranslation(translator=Scripted(lambda text: list(hypotheses)), **settings)

"""The peers of the model-free edits, each as a function from a list of texts to a list of texts."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import nltk

from hf_augment.text.table import Table

# textaugment fetches its data whenever it starts. NLTK_DATA has it already.
nltk.download = lambda *arguments, **keywords: True

import fast_aug.text as fast  # noqa: E402
import nlpaug.augmenter.char as characters  # noqa: E402
import nlpaug.augmenter.sentence as sentences  # noqa: E402
import nlpaug.augmenter.word as words  # noqa: E402
import textaugment  # noqa: E402
from nlpaug.model.word_stats import TfIdf  # noqa: E402

Peer = Callable[[list[str]], list[str]]

# Every side edits this share of the words, and one letter in each word where letters are edited.
SHARE = 0.1


def eda() -> dict[str, Peer]:
    """One of the four operations for each row. nlpaug cannot insert a synonym, so it replaces one."""
    peer = textaugment.EDA()

    def count(text: str) -> int:
        return max(1, int(SHARE * len(text.split())))

    def inserted(text: str) -> str:
        try:
            return peer.random_insertion(text, count(text))
        except ValueError:  # It fails on a text of stop words alone.
            return text

    by_textaugment = [
        lambda text: peer.synonym_replacement(text, count(text)),
        inserted,
        lambda text: peer.random_swap(text, count(text)),
        lambda text: peer.random_deletion(text, SHARE),
    ]
    synonym = words.SynonymAug(aug_p=SHARE, aug_max=None)
    moves = [words.RandomWordAug(action, aug_p=SHARE, aug_max=None) for action in ("swap", "delete")]
    by_nlpaug = [synonym, synonym, *moves]
    return {
        "textaugment": lambda texts: [random.choice(by_textaugment)(text) for text in texts],
        "nlpaug": lambda texts: [random.choice(by_nlpaug).augment(text)[0] for text in texts],
    }


def fast_aug() -> dict[str, Peer]:
    share, one_letter = (SHARE, 1, None), (0.01, 1, 1)
    peers = {
        "RandomSwap": fast.WordsRandomSwapAugmenter(share),
        "WordDeletion": fast.WordsRandomDeleteAugmenter(share),
        "RandomCharDel": fast.CharsRandomDeleteAugmenter(share, one_letter),
        "RandomCharInsert": fast.CharsRandomInsertAugmenter(share, one_letter, "en"),
        "RandomCharSubst": fast.CharsRandomSubstituteAugmenter(share, one_letter, "en"),
        "RandomCharSwap": fast.CharsRandomSwapAugmenter(share, one_letter),
    }
    return {name: peer.augment_batch for name, peer in peers.items()}


def nlpaug(training: list[str]) -> dict[str, Peer]:
    share = {"aug_p": SHARE, "aug_max": None}
    one_letter = {"aug_word_p": SHARE, "aug_word_max": None, "aug_char_max": 1}
    with tempfile.TemporaryDirectory() as folder:
        statistics = TfIdf()
        statistics.train([text.split() for text in training])
        statistics.save(folder)
        misspellings, table = Path(folder, "misspellings.txt"), Table.load("misspellings")
        lines = ([word, *(wrong.text for wrong in table.candidates(word))] for word in table.words())
        misspellings.write_text("\n".join(map(" ".join, lines)), encoding="utf-8")
        peers = {
            "ChangeSynonym": words.SynonymAug(**share),
            "Misspell": words.SpellingAug(str(misspellings), **share),
            "SplitWords": words.SplitAug(**share),
            "TfidfInsertion": words.TfIdfAug(folder, "insert", **share),
            "TfidfSubstitution": words.TfIdfAug(folder, "substitute", **share),
            "RandomSwapQwerty": characters.KeyboardAug(**one_letter),
            "OCRSlip": characters.OcrAug(**one_letter),
            "ShuffleSentences": sentences.RandomSentAug(aug_p=SHARE, aug_max=None),
        }
    return {
        name: lambda texts, peer=peer: [peer.augment(text)[0] for text in texts]
        for name, peer in peers.items()
    }

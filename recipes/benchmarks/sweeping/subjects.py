"""What is timed, and beside what. Models are small ones, so that the cost around them shows."""

import random
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import edit_peers
import harper
import model_peers
import transformers
import translation
from callback import MODEL as ENCODER

from hf_augment import EDA, FADA, edits, quality
from hf_augment.core import registry
from hf_augment.models.embedder import default_embedder
from sweeping.interfaces import OF_AUGMENTERS, OF_MEASURES
from tests import tiny_models

WRITER = "distilbert/distilgpt2"
MEASURES = [
    "LabelAlignment",
    "Fluency",
    "Grammaticality",
    "Similarity",
    "Dist2",
    "Novelty",
    "Unchanged",
    "TrainingCopies",
]
NAMES = [*registry.LOCATIONS, *MEASURES]
_SMALL_MARIAN = tiny_models.FULL_SIZE | {"d_model": 256, "layers": 1, "heads": 4, "ffn": 512}
_NOT_OFFERED = {"Lambda": ["command"], "ChangeEntity": ["callback"]}
FOLDER = tempfile.TemporaryDirectory()


class Subject(NamedTuple):
    ours: Any
    interfaces: dict[str, Callable[..., float]]
    peer_name: str
    peer: edit_peers.Peer | None


def subject(name: str, corpus: Any) -> Subject | None:
    """None for a method that does not know the corpus's language."""
    if corpus.language != "en" and name in ("FADA", "Fluency", "Grammaticality"):
        return None
    if name in MEASURES:
        settings = {"Fluency": [WRITER], "Similarity": [default_embedder("en")]}.get(name, [])
        return Subject(getattr(quality, name)(*settings), OF_MEASURES, *_peer(name, corpus))
    try:
        ours = registry.find(name)(language=corpus.language, **_settings(name, corpus))
    except ValueError as error:
        if "English only" in str(error):
            return None
        raise
    ours = FADA.from_pretrained("sentiment") if name == "FADA" else ours.fit(corpus.training)
    offered = (
        ["augment"]
        if name == "NES"
        else [way for way in OF_AUGMENTERS if way not in _NOT_OFFERED.get(name, ())]
    )
    return Subject(ours, {way: OF_AUGMENTERS[way] for way in offered}, *_peer(name, corpus))


def _settings(name: str, corpus: Any) -> dict[str, Any]:
    language = {"language": corpus.language}
    two = [edits.RandomSwap(**language), edits.RandomCharDel(**language)]
    teacher = default_embedder("en")
    if name in ("BackTranslation", "DeepBT"):
        pivots = ["fr"] if name == "BackTranslation" else ["fr", "ru"]
        hops = zip([corpus.language, *pivots], [*pivots, corpus.language], strict=True)
        route = {"pivot": "fr"} if name == "BackTranslation" else {"pivots": pivots}
        return {**route, "translator": {hop: _marian(corpus, at) for at, hop in enumerate(hops)}}
    if "VAE" in name:
        return {"min_updates": 150}
    return {
        "AttentionEDA": {"model": ENCODER},
        "ContextualWords": {"model": ENCODER},
        "CBERT": {"model": ENCODER, "min_updates": 10},
        "NES": {"model": teacher, "steps": 50},
        "TextAutoAugment": {"trials": 5},
        "LMGenerator": {"model": WRITER, "mode": "keywords", "check_class": False, "tries": 1},
        "PoolRetriever": {"pool": corpus.pool, "teacher": teacher},
        "AutoAugmenter": {"pool": corpus.pool, "teacher": teacher, "model": None},
        "Compose": {"augmenters": two},
        "OneOf": {"augmenters": two},
        "Filter": {
            "augmenter": EDA(**language),
            "min_similarity": 0.8,
            "measures": [quality.Similarity(teacher)],
        },
        "Lambda": {"function": swapped},
        "ChangeEntity": {"tags": "ner_tags"},
    }.get(name, {})


def _peer(name: str, corpus: Any) -> tuple[str, edit_peers.Peer | None]:
    if name == "ChangeEntity":
        return "", None
    if name in ("BackTranslation", "DeepBT"):
        models = [_marian(corpus, at) for at in range(2 if name == "BackTranslation" else 3)]
        loop = translation.GenerateLoop(models, [""] * len(models), 4)
        return "`generate`", lambda texts: loop({"text": texts})["text"]
    if name == "LMGenerator":
        return "`generate`", model_peers.writer(WRITER)
    if name in ("NES", "PoolRetriever", "AutoAugmenter", "Filter", "Similarity", "LabelAlignment"):
        return "one pass", model_peers.one_pass(default_embedder("en"), transformers.AutoModel)
    if name in ("AttentionEDA", "ContextualWords", "CBERT") or "VAE" in name:
        head = transformers.AutoModel if name == "AttentionEDA" else transformers.AutoModelForMaskedLM
        return "one pass", model_peers.one_pass(ENCODER, head)
    if name == "Fluency":
        return "one pass", model_peers.one_pass(WRITER, transformers.AutoModelForCausalLM)
    if name == "Grammaticality":
        linter = harper.Linter()
        return "Harper", lambda texts: [linter.lint(text) for text in texts]
    if name in MEASURES:
        return "plain", lambda texts: [set(pairwise(words)) for words in map(str.split, texts)]
    if name == "EDA" and corpus.language == "en":
        return "textaugment", edit_peers.eda()["textaugment"]
    for library, peers in (
        ("fast-aug", edit_peers.fast_aug),
        ("nlpaug", lambda: edit_peers.nlpaug(corpus.pool)),
    ):
        if name in edits.__all__ and name in (known := peers()):
            return library, known[name]
    return "plain", lambda texts: list(map(swapped, texts))


def swapped(text: str) -> str:
    """About the least that an augmenter in plain Python can do."""
    words = text.split()
    first, second = random.randrange(len(words) or 1), random.randrange(len(words) or 1)
    if words:
        words[first], words[second] = words[second], words[first]
    return " ".join(words)


def _marian(corpus: Any, number: int) -> str:
    """Random weights that are wired to copy, which forces the length of their output."""
    folder = Path(FOLDER.name, f"{id(corpus)}-{number}")
    if not folder.exists():
        tiny_models.marian_tokenizer(folder, tiny_models.train_pieces(corpus.pool, 1500), size=2000)
        tiny_models.copying_marian(2000, _SMALL_MARIAN, {}, seed=number).save_pretrained(folder)
    return str(folder)

"""Every exported augmenter, found by discovery, with what it needs to run without a download."""

import atexit
import functools
import shutil
import tempfile

import hf_augment
from hf_augment import Augmenter, edits
from tests.encoders import tiny

POOL = [f"the {word} is near the {other}" for word in tiny.WORDS[20:30] for other in tiny.WORDS[30:34]]
SMALL_VAE = {"embedding_size": 16, "hidden_size": 32, "epochs": 1, "min_updates": 25, "max_length": 30}


def reword(texts, source, target):
    return [text.replace("the ", "that ") for text in texts]


@functools.cache
def encoder_folder():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return tiny.saved(tiny.bert(), folder)


@functools.cache
def writer_folder():
    """It soon ends its line."""
    model, tokenizer = tiny.gpt2()
    model.transformer.ln_f.bias.data += 1.2 * model.transformer.wte.weight.data[tokenizer.get_vocab()["Ċ"]]
    return tiny.saved((model, tokenizer), encoder_folder() / "writer")


def exported():
    found = [getattr(module, name) for module in (hf_augment, edits) for name in module.__all__]
    return [
        cls for cls in found if isinstance(cls, type) and issubclass(cls, Augmenter) and cls is not Augmenter
    ]


def small_edits():
    """The classes in ``hf_augment.edits`` that take plain text."""
    return [cls for cls in exported() if cls.__name__ in edits.__all__ and cls is not edits.ChangeEntity]


def build(cls, **settings):
    needs = {
        "BackTranslation": lambda: {"pivot": "de", "translator": reword},
        "DeepBT": lambda: {"pivots": ["ru", "de"], "translator": reword},
        "AttentionEDA": lambda: {"model": encoder_folder()},
        "ContextualWords": lambda: {"model": encoder_folder()},
        "CBERT": lambda: {"model": encoder_folder(), "min_updates": 2},
        "NES": lambda: {"model": encoder_folder(), "steps": 5},
        **dict.fromkeys(["VAESep", "VAELinked", "VAEPar", "CVAE"], lambda: SMALL_VAE),
        "FADA": lambda: {"measures": "novelty", "rounds": 1},
        "TextAutoAugment": lambda: {"trials": 3},
        "LMGenerator": lambda: {
            "model": writer_folder(),
            "mode": "keywords",
            "teacher": encoder_folder(),
            "tries": 1,
        },
        "PoolRetriever": lambda: {"pool": POOL, "teacher": encoder_folder()},
        "AutoAugmenter": lambda: {"pool": POOL, "teacher": encoder_folder(), "trials": 1},
        "Compose": lambda: {"augmenters": [hf_augment.EDA(), edits.TfidfInsertion(p=0.5)]},
        "OneOf": lambda: {
            "augmenters": [hf_augment.EDA(), hf_augment.BackTranslation("de", translator=reword)]
        },
        "Filter": lambda: {
            "augmenter": hf_augment.EDA(),
            "keep": lambda old, new: len(new) % 3 > 0,
            "min_similarity": 0.5,
            "measures": [hf_augment.quality.Similarity(encoder_folder())],
        },
        "Lambda": lambda: {"function": lambda text: text.replace("the ", "that ")},
        "ChangeEntity": lambda: {"tags": "ner_tags"},
    }
    return cls(**{**needs.get(cls.__name__, dict)(), **settings})

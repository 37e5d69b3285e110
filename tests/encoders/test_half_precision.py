"""An accelerator runs models in half precision. That much of its path can be tried on a CPU."""

import numpy as np
import pytest
import torch

import hf_augment
from hf_augment import Augmenter, BackTranslation
from hf_augment.models import loading
from hf_augment.models.cache import clear_cache
from hf_augment.quality import Fluency, Similarity
from hf_augment.testing.subject import TEXTS, Subject
from tests import tiny_models
from tests.catalogue import build, encoder_folder, writer_folder

PROSE = ["the small bakery sells wonderful bread", "the train is late again", "we visit the garden"]


@pytest.fixture(params=[torch.float16, torch.bfloat16], ids=str)
def in_both(request, monkeypatch):
    """What an action gives in half precision, and then in full."""

    def run(action):
        for dtype in (request.param, torch.float32):
            clear_cache()
            monkeypatch.setattr(loading, "choose_dtype", lambda *_, dtype=dtype: dtype)
            yield action()

    yield run
    clear_cache()


@pytest.mark.parametrize("name", ["AttentionEDA", "ContextualWords", "CBERT", "LMGenerator", "AutoAugmenter"])
def test_what_was_fitted_in_half_precision_writes_much_the_same_in_full(name, in_both, tmp_path):
    augmenter = build(getattr(hf_augment, name), **{"mode": "tuned"} if name == "LMGenerator" else {})
    data = Subject(augmenter).dataset(TEXTS)

    def written():
        if not any(tmp_path.iterdir()):
            augmenter.fit(data).save_pretrained(tmp_path)
        return Augmenter.from_pretrained(tmp_path)(data[:])["text"]

    half, full = in_both(written)
    assert full != TEXTS
    assert np.mean(np.array(half) == np.array(full)) >= 0.7


def test_scores_and_vectors_agree(in_both):
    def numbers():
        texts = {"predictions": PROSE, "references": PROSE[::-1]}
        return [
            *np.log(Fluency(writer_folder()).compute(**texts)["perplexity_scores"]),
            *Similarity(encoder_folder()).compute(**texts)["similarity_scores"],
            *build(hf_augment.NES).embed(PROSE).ravel(),
        ]

    half, full = in_both(numbers)
    assert half != full and half == pytest.approx(full, abs=0.05)


def test_translations_agree(in_both, tmp_path):
    hops = [("en", "de"), ("de", "en")]
    marians = {hop: tiny_models.tiny_marian(tmp_path / hop[0], *hop) for hop in hops}
    texts = ["The small bakery sells wonderful bread every morning.", "The train is late again."]
    half, full = in_both(lambda: BackTranslation(translator=marians, backend="transformers")(texts))
    meanings = {word: at for at, words in enumerate(tiny_models.MEANINGS) for word in words}
    for rows in zip(half, full, strict=True):
        first, second = ([meanings.get(word, word) for word in text[:-1].split()] for text in rows)
        assert first == second
    assert half != texts

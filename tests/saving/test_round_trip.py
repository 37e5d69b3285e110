import json
import pickle
import re
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import multiprocess.reduction
import numpy as np
import pytest
import regex
from datasets.fingerprint import Hasher
from datasets.utils._dill import dumps

import hf_augment
from hf_augment import (
    EDA,
    NES,
    Augmenter,
    BackTranslation,
    Compose,
    ContextualWords,
    Filter,
    OneOf,
    VAESep,
    edits,
)
from hf_augment.learners import Embeddings, Tfidf
from hf_augment.models import weights
from hf_augment.quality import LabelAlignment
from hf_augment.testing.subject import TEXTS, Subject
from tests.catalogue import build, encoder_folder, exported
from tests.encoders import tiny
from tests.labelled import reviews
from tests.loopback_hub import LoopbackHub

STORED = Path(__file__).parents[1] / "stored"
HOLD_FUNCTIONS = ("BackTranslation", "DeepBT", "OneOf", "Filter", "Lambda")


def reopened(augmenter, folder, **options):
    augmenter.save_pretrained(folder)
    return Augmenter.from_pretrained(folder, **options)


def contents(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def aligned(learner):
    return Filter(EDA(0.3), min_alignment_ratio=1.0, measures=[LabelAlignment(learner)], tries=1)


@pytest.mark.parametrize("cls", exported(), ids=lambda cls: cls.__name__)
def test_every_augmenter_comes_back_as_it_was_or_refuses_its_function(cls, tmp_path):
    subject, folder = Subject(build(cls, seed=3)), tmp_path / "saved"
    if cls.__name__ in HOLD_FUNCTIONS:
        with pytest.raises(ValueError, match="holds a function"):
            subject.augmenter.save_pretrained(folder)
        assert not list(tmp_path.iterdir())
        return
    saved = subject.augmenter.at(epoch=2, copy=1)
    loaded = reopened(saved, folder)
    assert type(loaded) is cls
    np.testing.assert_equal(loaded(subject.rows(TEXTS)), saved(subject.rows(TEXTS)))
    assert np.array_equal(loaded.rows_seen(), saved.rows_seen())
    assert {path.suffix for path in folder.rglob("*") if path.is_file()} <= {".json", ".safetensors"}
    assert not any(text[:30].encode() in contents(folder) for text in TEXTS)


def test_settings_of_every_kind_survive(tmp_path):
    protect = ["$ref", re.compile("k.ttle", re.I), regex.compile(r"\p{Han}"), "half \ud83d"]
    inner = OneOf(
        [EDA(lexicon={"$shop": {"store": 2.0}}), BackTranslation("de", translator={("en", "de"): "a/b"})]
    )
    saved = Compose([inner, edits.RandomSwap(np.float32(0.5))], protect=protect, column=("a", "b"))
    loaded = reopened(saved, tmp_path)
    assert repr(loaded.protect) == repr(saved.protect) and loaded.column == ("a", "b")
    assert loaded.children[0].children[0].settings()["lexicon"] == {"$shop": {"store": 2.0}}
    assert loaded.children[0].children[1].translator == {("en", "de"): "a/b"}


def test_a_fitted_filter_judges_as_before_without_its_texts(tmp_path):
    data = reviews(40)
    saved = Compose([edits.TfidfInsertion(), aligned(Embeddings(encoder_folder()))]).fit(data)
    loaded = reopened(reopened(saved, tmp_path), tmp_path)
    assert loaded(data[:]) == saved(data[:]) == pickle.loads(pickle.dumps(loaded.with_settings()))(data[:])
    assert 0.2 < loaded.children[1].acceptance_rate < 0.8
    assert not any(text.encode() in contents(tmp_path) for text in data["text"])


def test_a_filter_whose_surrogate_needs_the_texts_is_saved_only_unfitted(tmp_path):
    assert not reopened(aligned(Tfidf()), tmp_path).is_ready
    with pytest.raises(ValueError, match="would need the training texts"):
        aligned(Tfidf()).fit(reviews(20)).save_pretrained(tmp_path)


def test_a_loaded_model_is_saved_along_and_survives_saving_in_place_and_moving(tmp_path):
    saved = ContextualWords(tiny.bert())
    reopened(saved, tmp_path / "a").with_settings(seed=0).save_pretrained(tmp_path / "a")
    (tmp_path / "a").rename(tmp_path / "b")
    assert ContextualWords.from_pretrained(tmp_path / "b")(list(TEXTS)) == saved(list(TEXTS))


class Repeat(Augmenter):
    needs_fit = True

    def learn(self, batch):
        self.count_ = len(batch)

    def rewrite(self, batch):
        return [text * self.count_ for text in batch.texts]


def test_a_users_class_is_loaded_only_if_the_caller_gives_it(tmp_path):
    Compose([Repeat()]).fit(["a", "b"]).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"'Repeat'.*classes="):
        Compose.from_pretrained(tmp_path)
    assert Compose.from_pretrained(tmp_path, classes=[Repeat])("x") == "xx"


def test_settings_can_be_changed_and_the_class_is_checked(tmp_path):
    assert reopened(EDA(0.3), tmp_path, column="review").settings() == {"alpha": 0.3, "column": "review"}
    with pytest.raises(ValueError, match="holds a saved EDA, not VAESep"):
        VAESep.from_pretrained(tmp_path)


def test_a_default_that_has_changed_since_does_not_change_a_saved_augmenter(tmp_path):
    EDA().save_pretrained(tmp_path)
    manifest = json.loads((tmp_path / "augmenter.json").read_text())
    manifest["defaults"]["alpha"] = 0.25
    (tmp_path / "augmenter.json").write_text(json.dumps(manifest))
    assert EDA.from_pretrained(tmp_path).settings() == {"alpha": 0.25}


def test_a_preset_keeps_its_values_and_a_device_is_not_saved(tmp_path):
    VAESep(preset="paper", device="cuda:3").save_pretrained(tmp_path)
    assert json.loads((tmp_path / "augmenter.json").read_text())["defaults"]["hidden_size"] == 2048
    assert VAESep.from_pretrained(tmp_path).device is None


def test_what_was_learned_is_not_used_with_other_settings_or_another_model(tmp_path):
    build(NES).fit(reviews(10)).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="depends on keep_source="):
        NES.from_pretrained(tmp_path, keep_source=False)
    with pytest.raises(ValueError, match="not the model"):
        NES.from_pretrained(tmp_path, model=tiny.bert(seed=1))("the shop")
    assert NES.from_pretrained(tmp_path, model=tiny.bert())("the shop").any()


def test_a_model_that_is_gone_is_not_saved_as_a_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="is gone"):
        ContextualWords(tmp_path / "moved").save_pretrained(tmp_path / "saved")


def test_the_folders_of_format_1_open_whole():
    expected = json.loads((STORED / "augmenters-1" / "expected.json").read_text())
    texts, vectors = (
        Augmenter.from_pretrained(STORED / "augmenters-1" / name) for name in ("texts", "vectors")
    )
    assert {child.name: child(expected["rows"])["text"] for child in texts.children} == expected["texts"]
    assert expected["rows"]["text"] not in expected["texts"].values()
    assert np.allclose(vectors(expected["rows"]["text"][0]), expected["vector"], atol=1e-4)


def test_fingerprints_and_workers_do_not_get_the_weights_but_a_pickle_does():
    large = weights.Weights({"w": np.arange(10**6, dtype=np.float32)})
    assert len(dumps(large)) < 200
    assert Hasher.hash(large) != Hasher.hash(weights.Weights({"w": large.arrays["w"] + 1}))
    for pickler in (ForkingPickler, multiprocess.reduction.ForkingPickler):
        message = bytes(pickler.dumps(large))
        assert len(message) < 500 and pickle.loads(message) is large
    weights._ALIVE.clear()  # As in a spawned worker.
    assert np.array_equal(pickle.loads(message).arrays["w"], large.arrays["w"])
    whole, file = pickle.dumps(large), Path(large._file)
    del large
    assert not file.exists() and pickle.loads(whole).arrays["w"][-1] == 10**6 - 1


PUSHES = """
import json, sys
from hf_augment import EDA, Augmenter, ContextualWords, edits

def refusal(action):
    try:
        action()
    except (ValueError, FileNotFoundError) as error:
        return str(error)

fitted = edits.TfidfInsertion().fit(["the old kettle", "a new lamp"])
edits.TfidfInsertion().fit(["other words"]).push_to_hub("words")
fitted.push_to_hub("me/words")
EDA().push_to_hub("me/open", private=False)
print(json.dumps([
    Augmenter.from_pretrained("me/words")("Red door") == fitted("Red door"),
    refusal(lambda: fitted.push_to_hub("me/open")),
    refusal(lambda: ContextualWords(sys.argv[1]).push_to_hub("me/local")),
    refusal(lambda: EDA.from_pretrained("me/missing")),
]))
"""


def test_pushing_and_loading_from_the_hub(tmp_path):
    with LoopbackHub(tmp_path) as hub:
        hub.add_repo("models", "me/open", {"README.md": b"Mine"})
        is_same, public, local, missing = json.loads(hub.run(PUSHES, encoder_folder()))
    words = hub.repos["models", "me/words"]
    assert is_same and words.private and len(words.files) == 4
    assert hf_augment.__name__.encode() in words.files["README.md"]
    assert hub.repos["models", "me/open"].files["README.md"] == b"Mine"
    assert "is public" in public and "folder on this machine" in local and "neither a local folder" in missing
    assert ("models", "me/local") not in hub.repos

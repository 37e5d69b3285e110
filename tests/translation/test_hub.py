"""The default Marian route, against tiny models that a loopback Hub serves under the real names."""

import json

import pytest

from tests.loopback_hub import LoopbackHub
from tests.tiny_models import tiny_marian
from tests.translation.helpers import SENTENCES, meaning

MODELS = {
    "en-ru": ("en", "ru", None, "bin"),
    "tc-big-zle-de": ("ru", "de"),
    "de-en": ("de", "en"),
    "en-de": ("en", "de"),
    "tc-big-de-zle": ("de", "ru", ">>rus<<"),
    "tc-big-zle-pt": ("ru", "pt"),
    "en-ROMANCE": ("en", "pt", ">>pt<<"),
    "ROMANCE-en": ("pt", "en"),
    "ru-en": ("ru", "en"),
    "en-fi": ("en", "fi"),
    "fi-en": ("fi", "en"),
}
SCRIPT = """
import json, logging, os, sys
from datasets import Dataset
from hf_augment import BackTranslation, DeepBT
from hf_augment.models.cache import clear_cache

logged = []
logging.getLogger("hf_augment").addHandler(handler := logging.Handler())
handler.emit = lambda record: logged.append(record.getMessage())
texts = json.loads(sys.argv[1])
ds = Dataset.from_dict({"text": texts})
found = {}

# Both workers find the cache empty, and download and convert at the same time.
found["racing"] = list(ds.map(BackTranslation(), batched=True, num_proc=2)["text"])
found["literal"] = list(ds.map(DeepBT(pivots=["ru", "de"]))["text"])
for backend in ("auto", "transformers"):
    augmenter = DeepBT(pivots=["ru", "de"], backend=backend)
    found[backend] = [augmenter(texts), list(ds.map(augmenter, batched=True, num_proc=2)["text"])]
for pivots in (["ru", "de", "pt"], ["de", "ru", "pt"], ["ru", "fi"]):
    augmenter = DeepBT(pivots=pivots, backend="transformers")
    found[" ".join(pivots)] = {"texts": augmenter(texts), **augmenter.provenance()}
try:
    DeepBT(pivots=["de", "ko"])(texts)
except OSError as error:
    found["error"] = str(error)

# Unlike a pool's worker, this child frees what it holds as it leaves.
if os.fork() == 0:
    clear_cache()
    sys.exit()
found["child status"] = os.wait()[1]
print(json.dumps(found | {"logged": logged}))
"""


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    root = tmp_path_factory.mktemp("hub")
    models = {f"Helsinki-NLP/opus-mt-{name}": tiny_marian(root / name, *how) for name, how in MODELS.items()}
    for unneeded in ("tf_model.h5", "rust_model.ot", "flax_model.msgpack"):
        (root / "en-ru" / unneeded).write_bytes(b"large")
    (root / "de-en" / "pytorch_model.bin").write_bytes(b"large")
    with LoopbackHub(root, models) as hub:
        yield hub


@pytest.fixture(scope="module")
def found(hub):
    return json.loads(hub.run(SCRIPT, json.dumps(SENTENCES), timeout=240))


def models_of(result):
    return [hop["model"].removeprefix("Helsinki-NLP/opus-mt-") for hop in result["route"]]


@pytest.mark.parametrize("run", ["literal", "racing"])
def test_default_settings_paraphrase_every_row(found, run):
    assert list(map(meaning, found[run])) == list(map(meaning, SENTENCES))
    assert not set(found[run]) & set(SENTENCES)


def test_workers_forked_after_use_give_the_parents_rows(found):
    assert found["auto"] == [found["literal"]] * 2
    assert found["transformers"][0] == found["transformers"][1]
    assert found["child status"] == 0


@pytest.mark.parametrize(
    ("pivots", "models", "bridged"),
    [
        ("ru de pt", ["en-ru", "tc-big-zle-de", "de-en", "en-ROMANCE", "ROMANCE-en"], ["de to pt"]),
        ("de ru pt", ["en-de", "tc-big-de-zle", "tc-big-zle-pt", "ROMANCE-en"], []),
        ("ru fi", ["en-ru", "ru-en", "en-fi", "fi-en"], ["ru to fi"]),
    ],
)
def test_hops_resolve_by_table_by_name_or_by_a_bridge(found, hub, pivots, models, bridged):
    result = found[pivots]
    assert (models_of(result), result["bridged_through_english"]) == (models, bridged)
    assert list(map(meaning, result["texts"])) == list(map(meaning, SENTENCES))
    assert result["share_rejected"] == 0
    assert all(
        hop["revision"] == hub.repos["models", hop["model"]].branches["main"] for hop in result["route"]
    )
    assert all(sum(hop in message for message in found["logged"]) == 1 for hop in bridged)


def test_a_missing_model_is_named_with_the_alternatives(found):
    assert "Helsinki-NLP/opus-mt-en-ko" in found["error"]
    assert "facebook/m2m100_418M" in found["error"]


def test_only_one_copy_of_the_weights_is_downloaded(found, hub):
    paths = [path for _, path in hub.requests if "/resolve/" in path]
    assert not [path for path in paths if path.endswith((".h5", ".ot", ".msgpack"))]
    assert {path.split("/")[2] for path in paths if path.endswith(".bin")} == {"opus-mt-en-ru"}

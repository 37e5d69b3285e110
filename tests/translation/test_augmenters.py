import pickle

import pytest
from datasets import Dataset

from hf_augment import BackTranslation, DeepBT
from hf_augment.methods.translation import memo
from tests.translation.helpers import BAKERY, Scripted, answering

CALLS = []


def logged(texts, source, target):
    CALLS.extend(texts)
    sizes = ("tiny", "little", "wee") if target == "en" else ("small",)
    return [[text.replace("small", size) for size in sizes] for text in texts]


def test_the_chain_is_followed_in_order():
    translator = Scripted()
    DeepBT(["ru", "de", "pt"], translator=translator)(BAKERY)
    assert [call[1:] for call in translator.calls] == [("en", "ru"), ("ru", "de"), ("de", "pt"), ("pt", "en")]


def test_no_call_is_larger_than_batch_size_and_rows_keep_their_order():
    translator = Scripted()
    texts = [f"A small {'very ' * (row % 2)}box of {row}." for row in range(3000)]
    rows = Dataset.from_dict({"text": texts})
    mapped = rows.map(BackTranslation(translator=translator, batch_size=24), batched=True, batch_size=None)
    assert mapped["text"] == [text.replace("small", "tiny") for text in texts]
    assert max(len(call[0]) for call in translator.calls) == 24


def test_each_distinct_sentence_is_translated_once():
    translator = Scripted()
    BackTranslation(translator=translator)([BAKERY, f"{BAKERY} {BAKERY}", "Hi @ann.", "Hi @bo."] * 500)
    assert sorted(translator.inputs) == ["Hi X1.", BAKERY]


def test_copies_and_epochs_differ_and_reuse_the_first_translations():
    CALLS.clear()
    pickled = pickle.dumps(BackTranslation(translator=logged))
    for stream in ("copy", "epoch"):
        assert len({pickle.loads(pickled).at(**{stream: number})(BAKERY) for number in range(20)}) == 3
    assert len(CALLS) == 2


def test_the_sentences_of_a_row_draw_independently():
    augmenter = answering("It is tiny.", "It is wee.")
    assert len({augmenter.at(copy=copy)("It is small. It is small.") for copy in range(40)}) == 4


def test_the_memo_is_bounded(monkeypatch):
    monkeypatch.setattr(memo, "MAX_BYTES", 5000)
    translator = Scripted()
    augmenter, texts = BackTranslation(translator=translator), [f"A small box of {n}." for n in range(50)]
    assert augmenter(texts) == augmenter(texts) == [text.replace("small", "tiny") for text in texts]
    assert len(translator.inputs) > 90


def test_two_functions_do_not_share_translations():
    assert [answering(text)("It is small.") for text in ("It is wee.", "It is tiny.")] == [
        "It is wee.",
        "It is tiny.",
    ]


@pytest.mark.parametrize("answer", [None, "text", [], [None], [[1]], ["one", "two"]])
def test_a_function_that_answers_wrongly_gets_a_clear_error(answer):
    with pytest.raises(TypeError, match="must return a list with a string"):
        BackTranslation(translator=lambda texts, source, target: answer)(BAKERY)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: DeepBT(pivots="ru"), "list of languages"),
        (lambda: DeepBT(pivots=[]), "list of languages"),
        (lambda: DeepBT(pivots=["German"]), "ISO 639"),
        (lambda: DeepBT(pivots=["de", "de"]), "de to de"),
        (lambda: BackTranslation(language="de"), "de to de"),
        (lambda: BackTranslation(["de", "fr"]), "DeepBT"),
        (lambda: BackTranslation(num_beams=0), "num_beams"),
        (lambda: BackTranslation(batch_size=2.5), "batch_size"),
        (lambda: BackTranslation(backend="onnx"), "backend"),
        (lambda: BackTranslation(device="graphics"), "device="),
        (lambda: BackTranslation(backend="ctranslate2", device="cuda"), "runs on the CPU"),
        (lambda: BackTranslation(translator=3), "translator= takes"),
        (lambda: BackTranslation(translator={"en-de": "a/b"}), "the hops are"),
        (lambda: BackTranslation(translator={("en", "fr"): "a/b"}), "the hops are"),
        (lambda: BackTranslation(translator={("en", "de"): "a/b", ("de", "eng"): "a/c"}), "the hops are"),
        (lambda: BackTranslation(spans="entities"), "whole texts"),
    ],
)
def test_bad_settings_fail_at_construction(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()

import pickle
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_augment.core.batch import Batch
from hf_augment.methods.fada.features import AMRFeatures, Features, SurfaceFeatures
from hf_augment.text.kernel import Kernel
from hf_augment.text.texts import Texts

HERE = Path(__file__).parent
ROLES = """accompanier age beneficiary concession condition degree destination direction domain duration
example extent frequency instrument location manner medium mod name ord part path polarity poss purpose quant
range scale source subevent time topic unit"""
NOT_GO = "(g / go-02 :polarity -)"


def flags(features, texts, **columns):
    batch = Batch(Texts.of(texts), np.zeros(len(texts), np.int64), read_column=columns.__getitem__)
    found = features.extract(batch)
    assert found.dtype == bool and found.shape == (len(texts), len(features.names))
    return [{name for name, is_set in zip(features.names, row, strict=True) if is_set} for row in found]


def of_graph(graph):
    return flags(AMRFeatures(column="amr"), ["The row's text."], amr=[graph])[0]


GRAPHS = {
    **{f"(a / thing :{role} (b / other))": {role} for role in ROLES.split()},
    **{f'(a / thing :{role} "x" :ARG1 ({role} / {role}))': set() for role in ROLES.split()},
    NOT_GO: {"negation"},
    "(g / go-02 :mode imperative)": {"imperative", "mode"},
    "(w / wow :mode expressive)": {"exclamation", "mode"},
    "(g / go-02 :mode interrogative)": {"mode"},
    "(g / go-02 :mode (i / imperative) :ARG0 (e / expressive))": set(),
    **{f"(a / apple :quant {number})": {"number"} for number in ("0", "-2", "3.5", "1e6")},
    "(a / apple :quant nan :value 1st)": set(),
    **{f"(x / {word})": {"conjunctions"} for word in ("and", "or", "contrast-01", "either", "neither")},
    **{f"(x / {word})": {"coreferences"} for word in ("i", "you", "he", "she", "it", "we", "they")},
    **{f"(x / {word})": {"question"} for word in ("amr-unknown", "amr-choice")},
    "(t / truth-value)": {"interrogative clause"},
    "(g / go-02 :polarity (a / amr-unknown))": {"polarity", "question"},
    "(g / go-02 :polite +)": {"polite"},
    "(r / ring :consist-of (g / gold))": {"consist-of"},
    "(g / gold :consist-of-of (r / ring))": {"consist-of"},
    "(w / wheel :part-of (c / car))": {"part"},
    "(p / person :ARG0-of (t / teach-01 :location-of (r / rain-01)))": {"location"},
    "(b / big :domain-of (d / dog))": {"mod"},
    "(d / dog :mod-of (b / big))": {"domain"},
    "(s / see-01 :ARG1 (d / dog :poss i) :ARG0 (i / idol))": {"poss"},
    '(p / product :wiki - :name (n / name :op1 "-" :op2 "7" :op3 "and" :op4 "p" :op5 "(#"))': {"name"},
    "(a / and~e.2 :time~e.1 (n / now))": {"conjunctions", "time"},
    "(g / go-02 :polarity -~e.3,4 :quant 5~6)": {"negation", "number"},
    "# ::snt (x / and :polarity -)\r\n(g / go-02\r\n   :time (n / now))\n# the end": {"time"},
    f"{NOT_GO}\n\n(a / apple :time g)": {"negation"},
    None: set(),
    " ": set(),
    float("nan"): set(),
}


@pytest.mark.parametrize("graph", GRAPHS, ids=str)
def test_a_graph_has_these_flags_and_no_others(graph):
    assert of_graph(graph) == GRAPHS[graph]


def test_the_graphs_cover_all_44_flags():
    assert sorted(set().union(*GRAPHS.values())) == sorted(AMRFeatures.names)
    assert len(AMRFeatures.names) == 44


MALFORMED = ["(a / b", "(a / b))", "(a / b) junk", "words", "()", "(a / )", "(a :time)", "(a :b " * 5000, 7]


@pytest.mark.parametrize("graph", MALFORMED, ids=lambda graph: str(graph)[:14])
def test_a_malformed_graph_names_its_text(graph):
    with pytest.raises((ValueError, TypeError), match=r"The row's text.*column 'amr'.*Penman"):
        of_graph(graph)


def test_a_parser_sees_each_text_once_and_in_batches():
    calls = []

    def parser(texts):
        calls.append(texts)
        return [NOT_GO if text == "a" else None for text in texts]

    features = AMRFeatures(parser=parser)
    assert flags(features, ["a", "b", "a"]) == [{"negation"}, set(), {"negation"}]
    assert flags(features, ["b", "c", "a"]) == [set(), set(), {"negation"}]
    assert flags(features, []) == []
    assert calls == [["a", "b"], ["c"]]
    assert flags(AMRFeatures(parser=lambda texts: ["(i / i)"]), ["a"]) == [{"coreferences"}]


@pytest.mark.parametrize("answer", [None, "x", [], [NOT_GO, NOT_GO]])
def test_a_parser_must_answer_for_each_text(answer):
    with pytest.raises(ValueError, match="for each of its 1 texts"):
        flags(AMRFeatures(parser=lambda texts: answer), ["a"])


def test_equal_texts_keep_their_own_cells():
    assert flags(AMRFeatures(column="amr"), ["a", "a"], amr=[NOT_GO, None]) == [{"negation"}, set()]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one"),
        ({"parser": len, "column": "amr"}, "exactly one"),
        ({"model": "no/such/folder"}, "no folder"),
        ({"parser": "amrlib"}, "takes a function"),
        ({"column": ["amr"]}, "name of a column"),
        ({"column": "amr", "device": "cpu"}, "needs model="),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        AMRFeatures(**settings)


@pytest.fixture
def amrlib(monkeypatch):
    """Has the signatures of amrlib 0.8.1."""
    module = types.SimpleNamespace(loads=[], calls=[])

    def parse_sents(sents, add_metadata=True, disable_progress=True):
        assert isinstance(sents, list)
        module.calls.append(sents)
        graphs = [{"Stay.": NOT_GO, "Me.": "(i / i)"}.get(sent) for sent in sents]
        heads = [f"# ::snt {sent}\n" * add_metadata for sent in sents]
        return [graph and head + graph for head, graph in zip(heads, graphs, strict=True)]

    def load_stog_model(model_dir=None, **kwargs):
        module.loads.append((model_dir, kwargs))
        return types.SimpleNamespace(parse_sents=parse_sents)

    module.load_stog_model = load_stog_model
    monkeypatch.setitem(sys.modules, "amrlib", module)
    return module


def test_amrlib_loads_once_and_parses_each_sentence_once(amrlib, tmp_path):
    features = AMRFeatures(model=tmp_path, device="cpu")
    unused = pickle.dumps(features)
    assert amrlib.loads == []
    found = flags(features, ["Stay. Zzz. Me.", "Zzz.", "Me."])
    assert found == [{"negation", "coreferences"}, set(), {"coreferences"}]
    assert flags(pickle.loads(unused), ["Stay.\nNew."]) == [{"negation"}]
    assert amrlib.loads == [(str(tmp_path), {"device": "cpu"})]
    assert amrlib.calls == [["Stay.", "Zzz.", "Me."], ["New."]]
    assert pickle.dumps(features) == unused
    (tmp_path / "model.safetensors").write_text("other weights")
    assert pickle.dumps(features) != unused


def test_a_missing_amrlib_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "amrlib", None)
    with pytest.raises(ImportError, match=r"amrlib.*hf-augment\[amr\]"):
        flags(AMRFeatures(model=tmp_path), ["a"])


def test_both_classes_are_features_with_the_same_names():
    assert isinstance(SurfaceFeatures(), Features) and isinstance(AMRFeatures(column="amr"), Features)
    assert not isinstance(types.SimpleNamespace(names=()), Features)
    assert set(SurfaceFeatures.names) < set(AMRFeatures.names)


CUES = {
    "The dog barks.": "",
    "A t-shirt under the family umbrella.": "",
    "That's a dog.": "",
    "The dog doesn't bark.": "negation",
    "An unhappy dog.": "negation",
    "A toothless dog.": "negation",
    "The dog's bone.": "poss",
    "It's a dog.": "coreferences",
    "Dogs or cats.": "conjunctions",
    "A dog named Rex.": "name",
    "Dogs in Portugal.": "name, location",
    "The dog barks loudly.": "manner",
    "The dog hardly barks.": "degree",
    "A 9-year-old dog.": "age, number, unit",
    "The dog costs $90.": "number, unit",
    "The 3rd dog.": "ord, number",
    "The dog died in 1998.": "time, number",
    "Dogs bark at 6:15.": "time",
    "Dogs bark for ten hours.": "duration, number, unit",
    "Dogs seldom bark.": "frequency",
    "Numerous dogs.": "quant",
    "Pets such as dogs.": "example",
    "A song about dogs.": "topic",
    "Dogs dig to find bones.": "purpose",
    "Dogs want to find bones.": "",
    "Dogs bark if cats hiss.": "condition",
    "Dogs bark even if cats hiss.": "concession",
    "Dogs wonder if cats hiss.": "interrogative clause",
    "The dog barks? Odd.": "question",
    "does the dog bark": "question, polarity",
    "Dogs bark. Bring a bone.": "imperative, mode, coreferences",
    "Dogs bring a bone.": "",
    "A bone, please.": "polite, imperative, mode, coreferences",
    "Ouch, a dog!": "exclamation, mode",
    "A dog at https://example.org/7?a=1 barks.": "",
}


@pytest.mark.parametrize("text", CUES)
def test_a_sentence_has_these_flags_and_no_others(text):
    assert flags(SurfaceFeatures(), [text]) == [set(filter(None, CUES[text].split(", ")))]


def test_case_and_tokenisation_do_not_matter():
    cased = "Don't call Julia's dog, it's in Portugal. Isn't it old?"
    treebank = "do n't call julia 's dog , it 's in portugal . is n't it old ?"
    forms = [cased, cased.lower(), cased.upper(), cased.replace("'", "’"), treebank]
    expected = {"imperative", "mode", "negation", "name", "poss", "location", "coreferences", "question"}
    assert flags(SurfaceFeatures(), forms) == [expected | {"polarity"}] * len(forms)


PIECES = ["such", "as", "in", "1st", "un", "ly", "n't", "<br>", *"a1é字😀\ud800  .?,-'’$:\n\0"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), max_size=5))
def test_odd_rows_get_the_same_flags_alone_in_a_batch_and_interpreted(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "interpreter_budget", 0)
        together = flags(SurfaceFeatures(), texts)
        patch.setattr(Kernel, "__call__", Kernel.interpret)
        assert [flags(SurfaceFeatures(), [text])[0] for text in texts] == together


def test_a_pattern_stops_at_the_end_of_its_row():
    assert flags(SurfaceFeatures(), ["dogs such", "as dogs", "", "?"]) == [set()] * 4


def test_surface_features_load_no_torch():
    code = """
import sys, numpy
from hf_augment.core.batch import Batch, Texts
from hf_augment.methods.fada.features import SurfaceFeatures
assert SurfaceFeatures().extract(Batch(Texts.of(["no"]), numpy.zeros(1, int))).any()
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def agreement_tables():
    lines = (HERE / "labelled_sentences.tsv").read_text(encoding="utf-8").splitlines()
    texts, labels = zip(*(line.split("\t") for line in lines if not line.startswith("#")), strict=True)
    names = SurfaceFeatures.names
    assert {name for label in labels for name in label.split(", ")} == {*names, "-"}
    true = np.array([[name in label.split(", ") for name in names] for label in labels])

    def guess(texts):
        return np.array([[name in row for name in names] for row in flags(SurfaceFeatures(), texts)])

    def scores(found, true):
        return f"{(found & true).sum() / found.sum():.2f} | {(found & true).sum() / true.sum():.2f}"

    found = guess(texts)
    overall = [
        f"| {form} | {(guessed == true).mean():.1%} | {(guessed == true).all(1).sum()} of {len(texts)} "
        f"| {scores(guessed, true)} |"
        for form, guessed in (("As written", found), ("Lower-cased", guess([text.lower() for text in texts])))
    ]
    overall.append(
        f"| No flag ever set | {(~true).mean():.1%} | {(~true).all(1).sum()} of {len(texts)} | | 0 |"
    )
    each = [
        f"| {name} | {true[:, at].sum()} | {scores(found[:, at], true[:, at])} |"
        for at, name in sorted(enumerate(names), key=lambda pair: pair[1])
    ]
    return "\n".join(overall), "\n".join(each)


def test_the_documented_agreement_is_current():
    page = (HERE.parents[1] / "docs" / "features.md").read_text(encoding="utf-8")
    for table in agreement_tables():
        assert table in page, f"docs/features.md should have:\n{table}"

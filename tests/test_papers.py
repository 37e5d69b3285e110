"""The papers' studies in their quick mode, on made-up rows and tiny models."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import hf_augment
from hf_augment.learners import Lesson, Task
from tests.catalogue import encoder_folder
from tests.encoders import tiny
from tests.labelled import bag_of_words, relabelled, reviews

PAPERS = Path(__file__).parents[1] / "recipes" / "papers"
SCORES = {"bad": -0.6, "good": 0.6}


@pytest.fixture
def printed_by(tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(PAPERS)

    def run(script, sets, change, *arguments, encoder=True):
        for name in sets:
            (tmp_path / name).mkdir()
            for seed, split in enumerate(("train", "test")):
                change(reviews(30, seed)).to_pandas().to_json(
                    tmp_path / name / f"{split}.jsonl", orient="records", lines=True
                )
        monkeypatch.setattr(
            sys,
            "argv",
            [
                script,
                "--data",
                str(tmp_path),
                "--quick",
                *["--encoder", str(encoder_folder())] * encoder,
                *arguments,
            ],
        )
        runpy.run_path(str(PAPERS / script), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_deepbt_study(printed_by, monkeypatch):
    hops = set()

    def translate(texts, source, target):
        hops.add((source, target))
        return [text.replace("near", "beside") for text in texts]

    for name in ("BackTranslation", "DeepBT"):
        method = getattr(hf_augment, name)
        monkeypatch.setitem(
            vars(hf_augment), name, lambda pivots, method=method, **_: method(pivots, translator=translate)
        )
    sets = ["semeval17_microblogs", "semeval17_headlines"]
    printed = printed_by(
        "deepbt.py", sets, lambda data: relabelled(data, SCORES).add_column("company", ["shop"] * 30)
    )
    assert {("de", "ru"), ("ru", "pt"), ("pt", "de")} < hops
    # In each set: its similarity, its two shares and its MSE.
    assert (
        printed.count("| DeepBT ru+pt |") == printed.count("| BT de |") == printed.count("| EDA |") == 2 * 4
    )
    assert printed.count("| dropout 0.0 | dropout 0.1 | dropout 0.2 |") == printed.count("cosine of CNN") == 2


def test_the_attention_study(printed_by):
    printed = printed_by(
        "attention_eda.py", ["imdb", "agnews"], lambda data: data, "--model", str(encoder_folder())
    )
    assert (
        printed.count("| attention delete |")
        == printed.count("| 30% | swap |")
        == printed.count("\n| control |")
        == 2
    )


def test_the_generators_study(printed_by, tmp_path):
    judge = tiny.bert("AutoModelForSequenceClassification", id2label={0: "bad", 1: "good"})
    models = ["--model", str(encoder_folder()), "--judge", str(tiny.saved(judge, tmp_path / "judge"))]
    printed = printed_by("generators.py", ["sst2"], lambda data: data, *models, encoder=False)
    # In Table 5, the comparison and Table 3.
    assert [printed.count(f"| {name} |") for name in ("VAESep", "VAELinked", "VAEPar", "CVAE", "CBERT")] == [
        3
    ] * 5
    assert "The judge is wrong on" in printed


def test_the_nes_study(printed_by):
    printed = printed_by("nes.py", ["agnews", "smsspam"], lambda data: data)
    assert printed.count("| before | SMOTE |") == printed.count("| after | NES |") == 2
    assert printed.count("\n| NES |") == 2 * 4


def test_the_fada_study(printed_by, tmp_path):
    judge = tiny.bert("AutoModelForSequenceClassification", id2label={0: "bad", 1: "good"})
    models = {
        "--model": encoder_folder(),
        "--surrogate": tiny.saved(judge, tmp_path / "judge"),
        "--language-model": tiny.saved(tiny.gpt2(), tmp_path / "lm"),
    }
    sets = ["sst2", "imdb", "agnews", "trec"]
    printed = printed_by(
        "fada.py",
        sets,
        lambda data: data,
        *(str(part) for pair in models.items() for part in pair),
    )
    assert printed.count("| FADA from trec |") == 4 and printed.count("| FADA |") == 2
    assert "| policy from | sst2 | imdb | agnews | trec |" in printed and "| under negation |" in printed


def test_the_study_of_what_helps(printed_by, monkeypatch):
    monkeypatch.syspath_prepend(PAPERS.parent)
    assert "| set | pool rows | control | teacher | no pool |" in printed_by(
        "../what_helps.py", ["sst2"], lambda data: data
    )


def test_the_cnn_learns_from_a_glove_file_and_ignores_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(PAPERS)
    from cnn import CNN

    data = relabelled(reviews(100), SCORES)
    words = sorted({word for text in data["text"] for word in text.split()})
    lines = [
        " ".join([word, *map(str, vector)]) for word, vector in zip(words, bag_of_words(words), strict=True)
    ]
    (tmp_path / "glove.txt").write_text("\n".join(lines))
    task, rows = Task.of(list(data["label"])), [(text,) for text in data["text"]]
    targets = task.targets(list(data["label"]))
    predict = CNN(str(tmp_path / "glove.txt")).taught(Lesson(rows[:70], targets[:70], task, steps=80))
    assert np.mean((predict(rows[70:]) - targets[70:]) ** 2) < 0.05
    assert predict([("great",)])[0] == pytest.approx(predict([("great",), rows[0], ("",)])[0], abs=1e-5)

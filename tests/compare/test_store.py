import json
import subprocess
import sys
import types
from pathlib import Path

import pytest

from hf_augment import EDA, Comparison, Lambda
from hf_augment.learners import Tfidf
from tests.labelled import Recorder, reviews

DATA = reviews(60)
VERSION_1 = Path(__file__).parents[1] / "stored" / "comparison-1.json"


def figures(result):
    return result.to_pandas().drop(columns="seconds").to_csv()


def test_an_interrupted_study_goes_on_where_it_stopped(study, tmp_path, monkeypatch):
    options = {"per_class": 3, "seeds": 3, "metric": "accuracy"}
    whole, fit, fits = study(DATA, EDA(), **options), Tfidf.fit, []

    def interrupted(self, lesson):
        fits.append(lesson)
        if len(fits) == 5:
            raise KeyboardInterrupt
        return fit(self, lesson)

    monkeypatch.setattr(Tfidf, "fit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        study(DATA, EDA(), store=tmp_path, **options)
    resumed = study(DATA, EDA(), store=tmp_path, **options)
    assert len(fits) == 9 + 1 and figures(resumed) == figures(whole)
    assert json.dumps(resumed.samples) == json.dumps(whole.samples)
    study(DATA, {"renamed": EDA()}, store=tmp_path, **{**options, "metric": "f1"})
    assert len(fits) == 10
    for damaged, content in zip(tmp_path.iterdir(), (b"", b"PK\x03\x04 cut", b"text"), strict=False):
        damaged.write_bytes(content)
    assert figures(study(DATA, EDA(), store=tmp_path, **options)) == figures(whole) and len(fits) == 13


@pytest.mark.parametrize(
    ("change", "new_runs"),
    [
        ({}, 0),
        ({"seeds": 3}, 3),
        ({"augmenters": Lambda(lambda text: text + "?")}, 2),
        ({"n": 2}, 4),
        ({"per_class": 4}, 6),
        ({"learner": Recorder(needs=2)}, 6),
        (
            {
                "data": DATA.map(
                    lambda row, at: {"label": "good" if at < 10 else row["label"]}, with_indices=True
                )
            },
            6,
        ),
    ],
)
def test_whatever_changes_a_run_makes_it_run_again(study, tmp_path, change, new_runs):
    options = {
        "data": DATA,
        "augmenters": Lambda(lambda text: text + "!"),
        "learner": Recorder(),
        "per_class": 3,
    }
    study(store=tmp_path, **options)
    Recorder.forget()
    study(store=tmp_path, **{**options, **change})
    assert len(Recorder.lessons) == new_runs


@pytest.mark.parametrize(
    "edit", [("end='!'", "end='?'"), ("WORD = 'so'", "WORD = 'too'"), ("text + ' '", "text + '  '")]
)
def test_an_edit_to_a_default_a_constant_or_a_helper_makes_a_run_run_again(
    study, tmp_path, monkeypatch, edit
):
    code = "WORD = 'so'\ndef spaced(text): return text + ' '\n"
    code += "def longer(text, end='!'): return spaced(text) + WORD + end"
    runs = []
    for version in (code, code, code.replace(*edit)):
        monkeypatch.setitem(sys.modules, "own_edits", module := types.ModuleType("own_edits"))
        exec(version, vars(module))
        Recorder.forget()
        notes = study(DATA, Lambda(module.longer), learner=Recorder(), store=tmp_path, seeds=1).notes
        runs.append(len(Recorder.lessons))
    assert runs == [3, 0, 1] and "Runs found in the store and not done again: 2." in notes


def test_another_process_finds_the_runs(study, tmp_path):
    study(DATA, EDA(), store=tmp_path, seeds=1)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    code = f"""
from hf_augment import EDA, compare, learners
from tests.labelled import reviews
compare(reviews(60), EDA(), learner=learners.Tfidf(), frozen=False, seeds=1, store={str(tmp_path)!r})
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == before


def test_a_saved_result_opens_whole(study, tmp_path):
    result = study(DATA, EDA(), learner=Recorder(), per_class=[3, 5])
    result.save(tmp_path / "study.json")
    assert "NaN" not in (tmp_path / "study.json").read_text()
    opened = Comparison.load(tmp_path / "study.json")
    assert str(opened) == str(result) and opened.to_pandas().equals(result.to_pandas())
    assert opened.to_html(measures="dist2") == result.to_html(measures="dist2")


def test_format_version_1_opens(tmp_path):
    opened = Comparison.load(VERSION_1)
    assert [row.method for row in opened.findings] == ["control", "EDA", "naive"]
    assert "<ins>" in opened.to_html(measures="dist2")
    opened.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(VERSION_1.read_text())


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format_version": 99}', "newer hf_augment"), ('{"format_version": 1', "damaged"), ("[]", "damaged")],
)
def test_a_damaged_or_newer_file_is_named(tmp_path, content, message):
    (tmp_path / "study.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        Comparison.load(tmp_path / "study.json")

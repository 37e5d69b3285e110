import re

import pytest

from hf_augment import EDA, augment, compare, load_augmenters
from hf_augment.learners import Tfidf
from tests.encoders import tiny
from tests.labelled import relabelled, reviews
from tests.samples import SENTENCE

QUICK = ["--no-frozen", "--measures", "dist2", "--seeds", "2"]
TFIDF = [*QUICK, "--learner", "tfidf"]


@pytest.fixture(autouse=True)
def files(command):
    reviews(60).to_pandas().to_csv("reviews.csv", index=False)
    reviews(20, seed=7).to_pandas().to_json("test.jsonl", orient="records", lines=True)


def test_preview_shows_the_copies_that_run_makes(command):
    printed = command("preview", "reviews.csv", "--rows", 2, "-n", 2, "--seed", 3).printed
    lines = [line.removeprefix("   EDA  ") for line in printed.splitlines() if line.startswith("   ")]
    shown = [re.sub(r"\[-.*?-\]|\{\+|\+\}", "", line) for line in lines]
    bigger = augment(reviews(60), EDA(seed=3), n=2)
    assert sorted(shown) == sorted(
        row["text"] for row in bigger if row["aug_method"] and row["aug_source"] < 2
    )
    assert printed.startswith(f"1. {bigger[0]['text']}\n") and "\x1b" not in printed


def test_preview_colours_changes_and_spells_out_the_texts_own_escapes(command):
    printed = command(
        "preview", "--text", f"\x1b[2J{SENTENCE}", "--text", "?", "--operations", "synonym", "--color"
    ).printed
    assert "\x1b[31m" in printed and "\x1b[32m" in printed and "{+" not in printed
    assert "\x1b[2J" not in printed and r"\x1b[2J" in printed and "(nothing to edit)" in printed


def test_preview_fits_a_method_on_the_whole_file(command):
    outcome = command(
        "preview", "reviews.csv", "--rows", 1, "-n", 20, "-m", "tfidf-insertion", "-m", "random-swap"
    )
    added = re.findall(r"TfidfInsertion .*\{\+ ?(\w+)", outcome.printed)
    assert set(added) - set(reviews(60)[0]["text"].split()) and "RandomSwap" in outcome.printed


def test_compare_prints_what_python_gives_and_writes_the_page(command, tmp_path):
    outcome = command("compare", "reviews.csv", *TFIDF, "--per-class", "3,5", "-n", 2, "--alpha", 0.2)
    assert outcome.code == 0, outcome.error
    result = compare(
        reviews(60),
        EDA(alpha=0.2),
        learner=Tfidf(),
        per_class=[3, 5],
        n=2,
        seeds=2,
        frozen=False,
        store=False,
    )

    def figures(printed):
        return [line.split()[:3] for line in printed.splitlines()[3:9]]

    assert figures(outcome.printed) == figures(str(result))
    assert "<del>" in (tmp_path / "comparison.html").read_text(encoding="utf-8")


def test_compare_reads_labels_alike_in_both_files_and_codes_as_classes(command):
    train, test = (relabelled(reviews(40, seed), {"bad": "0", "good": "1"}).to_pandas() for seed in (1, 2))
    train.loc[0, "label"] = "other"
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    relabelled(reviews(60), {"bad": "1.1", "good": "1.10"}).to_pandas().to_csv("codes.csv", index=False)
    for arguments in (["train.csv", "--test", "test.csv"], ["codes.csv", "--task", "classification"]):
        outcome = command("compare", *arguments, *TFIDF, "--force", "--metric", "accuracy")
        assert re.search(r"control +100.0", outcome.printed), outcome


def test_compare_fine_tunes_and_scores_on_a_test_file(command, tmp_path):
    folder = tiny.saved(tiny.bert(), tmp_path / "model")
    outcome = command(
        "compare",
        "reviews.csv",
        "--test",
        "test.jsonl",
        *QUICK,
        "--learner",
        folder,
        "--lora",
        "--steps",
        2,
        "--per-class",
        3,
    )
    assert "lora=True, steps=2) on 20 rows of the test split" in outcome.printed, outcome.error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["preview"], "Give a file, or a text"),
        (["preview", "--text", SENTENCE, "--rows", "2"], "--rows is for a file"),
        (["preview", "--text", SENTENCE, "--encoding", "cp1252"], "does nothing for --text"),
        (["compare", "reviews.csv", "--test", "test.jsonl", *TFIDF, "--sheet", "a"], "csv or test.jsonl"),
        (["compare", "reviews.csv", "-o", "reviews.csv", "--force"], "must end in .html"),
        (["compare", "reviews.csv", "-o", "kept.html"], "pass --force"),
        (["compare", "reviews.csv", *TFIDF, "--lora"], "not for tfidf"),
        (["compare", "reviews.csv", *TFIDF, "--per-class", "0"], "--per-class must be"),
        (["compare", "reviews.csv", *TFIDF, "--metric", "mse"], "does not suit regression"),
        (["compare", "reviews.csv", "--measures", "bleu"], "--measures must be one of"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(command, tmp_path, arguments, message):
    (tmp_path / "kept.html").write_text("mine")
    outcome = command(*arguments)
    [line] = outcome.error.splitlines()
    assert outcome.code in (1, 2) and message in line
    assert [path.read_text() for path in tmp_path.glob("*.html")] == ["mine"]


def test_compare_keeps_its_own_learner_and_steps_apart_from_a_methods(command, tmp_path):
    method = (
        "-m text-auto-augment --trials 1 --method-steps 1 --method-learner tfidf --transforms random-swap"
    )
    outcome = command("compare", "reviews.csv", *TFIDF, *method.split(), "-n", "1", "--save-config", "c.yaml")
    assert outcome.code == 0, outcome.error
    [built] = load_augmenters("c.yaml")
    assert repr(built) == "TextAutoAugment(transforms=[RandomSwap()], learner=Tfidf(), trials=1, steps=1)"
    again = command("compare", "reviews.csv", "--config", "c.yaml", "--force")
    assert again.printed.splitlines()[:2] == outcome.printed.splitlines()[:2], again.error


def test_a_text_may_read_like_the_help_option(command):
    outcome = command("preview", "--text", "--help")
    assert outcome.code == 0 and outcome.printed.startswith("1. --help")


def test_a_reading_option_may_be_for_the_test_file_or_the_pool_alone(command, monkeypatch):
    reviews(20, seed=7).to_pandas().to_excel("more.xlsx", sheet_name="New", index=False)
    outcome = command("compare", "reviews.csv", "--test", "more.xlsx", "--sheet", "new", *TFIDF)
    assert outcome.code == 0, outcome.error
    monkeypatch.setattr("hf_augment.cli.preview._copies", lambda *_: [("", [("", None)])])  # no model
    pooled = ["preview", "reviews.csv", "-m", "pool-retriever", "--pool", "more.xlsx", "--sheet"]
    assert command(*pooled, "new").code == 0
    assert "--sheet is for" in command(*pooled, "old").error


def control_of(command, *arguments):
    outcome = command("compare", *arguments, *TFIDF, "--force", "--metric", "accuracy")
    assert outcome.code == 0, outcome.error
    return re.search(r"control +([\d.]+)", outcome.printed)[1]


def test_a_test_file_keeps_its_own_unicode_and_takes_the_inputs_format(command):
    train, test = (
        relabelled(reviews(40, seed), {"bad": "böse", "good": "gut"}).to_pandas() for seed in (1, 2)
    )
    train.to_csv("train.txt", sep="\t", encoding="cp1252", index=False)
    test.to_csv("utf-8.csv", index=False)
    test.to_csv("cp1252.csv", encoding="cp1252", index=False)
    test.to_csv("excel.txt", sep="\t", encoding="utf-16", index=False)
    for name in ("utf-8.csv", "cp1252.csv", "excel.txt"):
        options = ["--input-format", "tsv", "--encoding", "cp1252"]
        assert control_of(command, "train.txt", "--test", name, *options) == "100.0"


def test_a_class_label_meets_its_names_in_the_other_file(command):
    coded = reviews(40, seed=3).class_encode_column("label")
    coded.map(lambda row, at: {"label": -1 if at < 2 else row["label"]}, with_indices=True).to_parquet(
        "coded.parquet"
    )
    assert control_of(command, "coded.parquet", "--test", "test.jsonl") == "100.0"
    assert control_of(command, "reviews.csv", "--test", "coded.parquet") == "100.0"

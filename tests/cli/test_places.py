"""Folders, pipes and the Hub."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, load_from_disk

from hf_augment import EDA, augment
from hf_augment.workflows.recipe import read_recipes
from tests.cli.files import KETTLE, LAMP, REVIEWS, csv_rows, saved
from tests.loopback_hub import LoopbackHub

COMMAND = [sys.executable, "-m", "hf_augment.cli", "run"]
MOODS = ClassLabel(names=["bad", "good"])


@pytest.fixture
def reviews():
    return Dataset.from_dict({"text": [KETTLE, LAMP], "mood": [1, 0]}).cast_column("mood", MOODS)


def test_a_folder_keeps_its_features_and_recipes(succeeds, reviews):
    reviews.save_to_disk("in")
    succeeds("in", "-o", "once", "-n", 2)
    succeeds("once", "-o", "v1.2/", "--seed", 1)
    expected, twice = augment(augment(reviews, EDA(), n=2), EDA(seed=1)), load_from_disk("v1.2")
    assert twice.to_list() == expected.to_list()
    assert twice.features == expected.features
    assert read_recipes(twice) == read_recipes(expected)


def test_a_split_is_chosen(succeeds, refusal, reviews):
    DatasetDict(train=reviews, extra=reviews.select([1])).save_to_disk("in")
    assert "2 read" in succeeds("in", "-o", "train.csv")
    assert "1 read" in succeeds("in", "-o", "extra", "--split", "extra")
    assert load_from_disk("extra").split == "extra"
    assert "Choose from ['train', 'extra']" in refusal("in", "-o", "out.csv", "--split", "tset")


def test_force_replaces_a_saved_dataset_and_no_other_folder(succeeds, refusal, reviews):
    succeeds(REVIEWS, "-o", "out")
    assert "--force" in refusal(REVIEWS, "-o", "out")
    succeeds(REVIEWS, "-o", "out", "--force", "-n", 2)
    assert load_from_disk("out")[:12]["text"] == [row["text"] for row in csv_rows(REVIEWS)]
    assert len(load_from_disk("out")) == 36
    saved("out/notes.md", "Mine")
    assert "never replaced" in refusal(REVIEWS, "-o", "out", "--force")
    assert "save_to_disk" in refusal(".", "-o", "-")


@pytest.mark.parametrize(
    ("source", "output"),
    [("in", "in"), ("in/train", "in"), ("in", "in/train"), ("in", "in/new.csv"), ("in", ".")],
)
def test_an_input_folder_is_never_touched(refusal, reviews, source, output):
    DatasetDict(train=reviews).save_to_disk("in")
    assert "is the input" in refusal(source, "-o", output, "--force")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["me/reviews", "-o", "out.csv"], "For the Hub, write hf://datasets/me/reviews"),
        ([REVIEWS, "-o", "me/reviews"], "does not exist"),
        ([REVIEWS, "-o", "hf://me/reviews"], "hf://datasets/OWNER/NAME"),
        ([REVIEWS, "-o", "out.csv", "--public"], "need -o hf://"),
        (["-", "-o", "out.csv"], "--input-format"),
    ],
)
def test_nothing_is_taken_for_a_place_that_it_does_not_spell(refusal, arguments, expected):
    assert expected in refusal(*arguments)


def test_standard_output_gets_the_rows_alone(command, succeeds):
    report = succeeds(REVIEWS, "-o", "out.csv")
    outcome = command("run", REVIEWS, "-o", "-")
    assert outcome.printed == Path("out.csv").read_bytes().decode()
    assert outcome.error == report.replace("out.csv", "standard output")


def test_standard_input_and_a_closed_pipe(tmp_path):
    arguments = ["-", "--input-format", "txt", "-o", "-", "--output-format", "jsonl"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, **pipes) as process:
        process.stdin.write(f"{KETTLE}\n".encode("utf-16-le") * 2000)
        process.stdin.close()
        assert json.loads(process.stdout.readline())["text"] == KETTLE
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


def test_a_file_on_standard_input_is_the_input(refusal, monkeypatch):
    with open(saved("in.csv", f"text\n{KETTLE}\n")) as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "is the input" in refusal("-", "--input-format", "csv", "-o", "in.csv", "--force")


PUBLIC_REFUSAL = (
    "hf-augment: me/open exists and is public, so anyone could read these rows. "
    "Choose another name, or pass --public."
)
COMMANDS = """
import contextlib, io, json, sys, datasets
from hf_augment.cli.main import main
datasets.config.USE_PARQUET_EXPORT = False
for arguments in json.loads(sys.argv[1]):
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        with contextlib.suppress(SystemExit):
            main(["run", *arguments])
    print(said.getvalue().splitlines()[-1])
"""


def test_to_the_hub_and_back(tmp_path, reviews):
    reviews.save_to_disk(folder := str(tmp_path / "in"))
    repo, back = "hf://datasets/me/reviews", str(tmp_path / "back")
    steps = [
        ([folder, "-o", repo], f"Wrote 4 rows to {repo}:train"),
        ([folder, "-o", repo], "exists; pass --force"),
        ([folder, "-o", repo, "--force", "-n", "2"], "Wrote 6 rows"),
        ([repo, "-o", repo, "--force"], "is the input"),
        ([repo, "-o", f"{repo}:more", "--output-subset", "again"], "Wrote 8 rows"),
        ([f"{repo}:more", "--subset", "again", "-o", back, "-n", "0"], "Wrote 8 rows"),
        ([repo, "--split", "test", "-o", f"{back}.csv"], "Choose from ['train']"),
        ([f"{repo}s", "-o", f"{back}.csv"], "Check its name"),
        # The column is looked for only after the output has been checked.
        ([folder, "-o", "hf://datasets/me/open", "--force", "--column", "absent"], PUBLIC_REFUSAL),
        ([folder, "-o", "hf://datasets/me/open", "--public"], "Wrote 4 rows"),
    ]
    with LoopbackHub(tmp_path) as hub:
        public = hub.add_repo("datasets", "me/open", {})
        said = hub.run(COMMANDS, json.dumps([arguments for arguments, _ in steps])).splitlines()
    for line, (_, expected) in zip(said, steps, strict=True):
        assert expected in line
    assert said[-2] == PUBLIC_REFUSAL
    assert "data/train-00000-of-00001.parquet" in public.files
    pushed = hub.repos["datasets", "me/reviews"]
    assert pushed.private
    assert b"EDA()" in pushed.files["README.md"]
    rows = pq.read_table(io.BytesIO(pushed.files["data/train-00000-of-00001.parquet"])).to_pylist()
    assert rows == augment(reviews, EDA(), n=2).to_list()
    assert load_from_disk(back).features["mood"] == MOODS


def test_split_is_not_taken_for_a_filter_on_a_column(succeeds, refusal):
    Path("in.csv").write_text("text,Split\nThe kettle boils.,train\nThe shop sells tea.,test\n")
    assert "every split" in refusal("in.csv", "-o", "out.csv", "--split", "train")
    assert not Path("out.csv").exists()
    Path("in.json").write_text(json.dumps({name: [{"text": KETTLE, "split": name}] for name in ("a", "b")}))
    assert "1 read" in succeeds("in.json", "-o", "out.csv", "--split", "b")


@pytest.mark.parametrize(
    ("source", "option"),
    [
        ("in.csv", "--sheet Reviews"),
        ("in.csv", "--subset english"),
        ("in.csv", "--split test"),
        ("in.txt", "--header-line 2"),
        ("in.jsonl", "--delimiter ;"),
        ("in.parquet", "--encoding cp1252"),
        ("in.json", "--split test"),
        ("in/train", "--split test"),
        ("in", "--input-format csv"),
    ],
)
def test_a_reading_option_that_the_input_does_not_take_is_refused(succeeds, refusal, reviews, source, option):
    DatasetDict(train=reviews, test=reviews).save_to_disk("in")
    saved("in.json", json.dumps({"train": reviews.to_list()}))
    if not Path(source).exists():
        succeeds("in", "-o", source)
    line = refusal(source, "-o", "out.csv", *option.split())
    assert f"{option.split()[0]} is for " in line and f"does nothing for {source}." in line


def test_a_reading_option_may_name_what_is_read_anyway_or_come_from_a_configuration(succeeds):
    saved("in.json", json.dumps({"train": [{"text": KETTLE}]}))
    saved("in.csv", f"text,split\n{KETTLE},train\n")
    for source in ("in.json", "in.csv"):
        succeeds(source, "-o", "-", "--split", "train")
    succeeds(REVIEWS, "-o", "-", "--config", saved("c.yaml", "methods: [eda]\nrun: {sheet: Reviews}"))

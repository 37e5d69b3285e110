import ctypes
import errno
import os
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import datasets
import pytest
from datasets import Dataset, load_from_disk

from hf_augment import EDA, Lambda, augment, edits
from hf_augment.core.atomic import draft_of, scratch_folder
from hf_augment.models.cache import clear_cache
from hf_augment.workflows import census, growing, pieces
from tests.scaling.rows import Fatal, QuickFatal, back_translation, reviews, sentences

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    clear_cache()
    return tmp_path / "cache" / "hf_augment"


def translated():
    """The texts that were translated since the last time that this was asked."""
    log = Path(os.environ["LOG"])
    log.touch()
    texts = [line.split(" ", 1)[1] for line in log.read_text().splitlines()]
    log.unlink()
    clear_cache()
    return texts


def stored(cache):
    return list(cache.glob("*/*/rows.arrow"))


@pytest.fixture
def disk_fills(monkeypatch):
    """The disk fills as the fourth piece is written, and has room again after that."""
    calls, fsync = [], os.fsync

    def fail_once(descriptor):
        calls.append(descriptor)
        if len(calls) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", fail_once)


def test_a_killed_translation_goes_on_from_its_last_piece(cache):
    data = sentences(800)
    expected = augment(data, back_translation()).to_dict()
    texts = translated()
    assert len(expected["text"]) == 1600 and len(texts) == 800 and not stored(cache)
    code = (
        "from tests.scaling.rows import *; from hf_augment import augment;"
        "augment(sentences(800), back_translation())"
    )
    killed = subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=os.environ | {"KILL_AT": texts[550]})
    assert killed.returncode == -signal.SIGKILL and len(stored(cache)) == 5
    assert translated()[:500] == texts[:500]

    assert augment(data, back_translation()).to_dict() == expected
    assert translated() == texts[500:]
    assert [path.name for path in cache.rglob("*")] == ["lock"]


def test_a_full_disk_loses_only_the_piece_in_hand(disk_fills, cache):
    with pytest.raises(OSError, match=r"No space.*hf_augment"):
        augment(sentences(800), back_translation())
    assert len(stored(cache)) == 3 and not list(cache.rglob("draft")) and len(translated()) == 400
    grown = augment(sentences(800), back_translation())
    assert len(translated()) == 500
    assert list(grown["text"])[800:] == [text.replace("small", "little") for text in sentences(800)["text"]]


@pytest.mark.parametrize(
    "change",
    [
        lambda data: augment(data, back_translation(seed=1)),
        lambda data: augment(data, back_translation().at(epoch=1)),
        lambda data: augment(data, back_translation(), n=2),
        lambda data: augment(data.add_column("shop", [1] * 800), back_translation()),
        lambda data: augment(
            Dataset.from_dict({"text": [*data["text"][:799], "A small one."]}), back_translation()
        ),
    ],
)
def test_other_input_or_settings_use_no_old_piece(disk_fills, change):
    with pytest.raises(OSError):
        augment(sentences(800), back_translation())
    translated()
    change(sentences(800))
    assert len(translated()) == 800


def test_rows_from_disk_stay_cached_and_are_known_by_their_values(cache, tmp_path):
    sentences(200).save_to_disk(tmp_path / "data")
    data = load_from_disk(tmp_path / "data")
    first = augment(data, back_translation())
    assert len(translated()) == 200
    again = augment(data, back_translation())
    assert (
        not translated() and again.to_dict() == first.to_dict() and again._fingerprint == first._fingerprint
    )
    assert again.map(lambda row: {"size": len(row["text"])}, num_proc=2)["size"][-1] == len(first[-1]["text"])

    other = Dataset.from_dict({"text": [text.replace("bread", "cakes") for text in data["text"]]})
    other._fingerprint = data._fingerprint
    assert "cakes" in augment(other, back_translation())[-1]["text"]


def test_disabled_caching_keeps_nothing(cache, tmp_path, monkeypatch):
    sentences(200).save_to_disk(tmp_path / "data")
    monkeypatch.setattr(datasets.fingerprint, "_CACHING_ENABLED", False)
    assert len(augment(load_from_disk(tmp_path / "data"), back_translation())) == 400 and not stored(cache)


def test_a_mistake_leaves_no_piece_that_its_mending_would_make_stale(tmp_path, cache):
    (words := tmp_path / "word").write_text("old")

    def reworded(text):
        assert words.read_text() == "new" or "for 150." not in text
        return text.replace("small", words.read_text())

    with pytest.raises(AssertionError):
        augment(sentences(200), Lambda(reworded))
    words.write_text("new")
    assert all("new" in text for text in augment(sentences(200), Lambda(reworded))[200:]["text"])


def test_an_augmenter_that_cannot_be_pickled_works_and_leaves_nothing(disk_fills, cache):
    pointer = ctypes.pointer(ctypes.c_int(1))
    augmenter = Lambda(lambda text: text * (1 + pointer[0]))
    with pytest.raises(OSError):
        augment(sentences(800), augmenter)
    assert not list(cache.rglob("*.arrow"))
    assert len(augment(sentences(800), augmenter)) == 1600


def test_equal_results_have_one_fingerprint():
    assert len({augment(sentences(200), Lambda(str.upper))._fingerprint for _ in range(2)}) == 1


def test_pieces_can_be_kept_until_the_result_is_saved(cache):
    with pytest.raises(KeyError), pieces.kept_until_done():
        augment(sentences(800), back_translation())
        raise KeyError
    assert len(translated()) == 800
    with pieces.kept_until_done():
        assert len(augment(sentences(800), back_translation())) == 1600
    assert not translated() and not stored(cache)


def test_two_runs_share_a_cache(cache):
    expected = augment(reviews(900), Lambda(str.upper)).to_dict()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: augment(reviews(900), Lambda(str.upper)).to_dict(), range(6)))
    assert results == [expected] * 6 and not stored(cache)


@pytest.mark.parametrize("kind", [Fatal, QuickFatal])
def test_a_worker_that_dies_is_made_up_for(kind, tmp_path, caplog):
    grown = augment(reviews(480), kind(tmp_path / "died"), num_proc=2)
    assert (tmp_path / "died").exists() and caplog.text.count("A worker stopped early") == 1
    assert list(grown["text"])[480:] == [text.upper() for text in reviews(480)["text"]]


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        augment(reviews(100), Lambda(lambda text: 1 / 0), num_proc=2)


@pytest.mark.parametrize("asked", [{"n": 2.4, "original_share": 0.5}, {"balance": True}])
def test_the_rows_do_not_depend_on_how_the_work_is_divided(monkeypatch, asked):
    def grown():
        once = augment(reviews(1500), [EDA(), edits.ChangeNumber()], **asked)
        return augment(once, EDA(seed=1), n=0.5).to_dict()

    expected = grown()
    assert Counter(expected["aug_method"]).keys() == {None, "EDA", "ChangeNumber"}
    monkeypatch.setattr(census, "ROWS_IN_MEMORY", 333)
    monkeypatch.setattr(growing, "_QUICK_PIECE_BYTES", 50_000)
    monkeypatch.setattr(growing, "_BATCH_ROWS", 77)
    assert grown() == expected


def test_a_killed_writer_leaves_the_old_file_and_the_next_one_tidies_up(tmp_path):
    (target := tmp_path / "out" / "rows.csv").parent.mkdir()
    target.write_text("old")
    code = (
        "import os, sys; from hf_augment.core.atomic import draft_of\n"
        "with draft_of(sys.argv[1]) as draft: draft.write_text('ha'); os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", code, target])
    assert target.read_text() == "old" and len(os.listdir(target.parent)) == 2
    with scratch_folder(target.parent) as in_use:
        with draft_of(target) as draft:
            draft.write_text("new")
        assert in_use.is_dir()
    assert target.read_text() == "new" and os.listdir(target.parent) == ["rows.csv"]

import json
import os
import shutil
from pathlib import Path

import pytest

from hf_augment import EDA, Augmenter, edits


def fitted(*texts):
    return edits.TfidfInsertion().fit(list(texts or ["the old kettle", "a new lamp"]))


@pytest.fixture
def folder(tmp_path):
    fitted().save_pretrained(tmp_path / "deep" / "saved")
    return tmp_path / "deep" / "saved"


def rewrite(folder, **changes):
    manifest = folder / "augmenter.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), **changes}))


@pytest.mark.parametrize("pattern", ["augmenter.json", "state-*", "arrays-*"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"", lambda data: b"x" + data[1:]])
def test_a_damaged_file_is_named(folder, pattern, damage):
    (file,) = folder.glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ValueError, match=f"is damaged: {file.name}"):
        Augmenter.from_pretrained(folder)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"format_version": 2}, "newer hf_augment.*Upgrade"),
        ({"format_version": "1"}, "no format version"),
        ({"class": "os.system"}, "which this version lacks"),
        ({"class": None}, "damaged"),
        ({"settings": {"later": 1}}, "setting 'later'"),
        ({"settings": {"seed": {"$import": "os"}}}, "damaged"),
        ({"settings": {"seed": {"$record": ["EDA", {}]}}}, "out of place"),
        ({"settings": []}, "damaged"),
        ({"parts": {"../elsewhere": "0"}}, "does not list its parts"),
        ({"state": "../../state.json"}, "does not list"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(folder, changes, complaint):
    rewrite(folder, **changes)
    with pytest.raises(ValueError, match=complaint):
        Augmenter.from_pretrained(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_opens_as_an_editor_saves_it(folder, encoding):
    manifest = folder / "augmenter.json"
    manifest.write_bytes(manifest.read_text().replace("\n", "\r\n").encode(encoding))
    assert Augmenter.from_pretrained(manifest)("Red door") == fitted()("Red door")


@pytest.mark.parametrize("is_damaged", [False, True])
def test_saving_again_replaces_the_old_parts_and_nothing_else(folder, is_damaged):
    if is_damaged:
        (folder / "augmenter.json").write_text("")
    (folder / "model.safetensors").write_text("the user's")
    EDA().save_pretrained(folder)
    assert sorted(os.listdir(folder)) == ["augmenter.json", "model.safetensors"]


def test_saving_again_mends_a_damaged_folder(folder):
    next(folder.glob("state-*")).write_text("")
    fitted().save_pretrained(folder)
    assert Augmenter.from_pretrained(folder).is_ready


@pytest.mark.parametrize("failing", [(shutil, "copyfile"), (Path, "write_bytes"), (Path, "replace")])
def test_a_save_that_fails_leaves_the_old_one_whole(folder, monkeypatch, failing):
    def fail(*arguments):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(*failing, fail)
        fitted("quite other words").save_pretrained(folder)
    assert Augmenter.from_pretrained(folder).vocabulary_ == fitted().vocabulary_


def test_a_file_or_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="holds no saved augmenter"):
        EDA.from_pretrained(tmp_path)
    (tmp_path / "data.csv").write_text("mine")
    with pytest.raises(NotADirectoryError):
        EDA().save_pretrained(tmp_path / "data.csv")

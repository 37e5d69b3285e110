import json

import numpy as np
import pandas as pd
import pytest
import torch
from datasets import Dataset, DatasetDict
from imblearn.pipeline import make_pipeline
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

from hf_augment import EDA, NES, AugmentCallback, Compose, Filter, Lambda, OneOf, augment, compare, measure
from hf_augment.cli.main import main
from hf_augment.edits import TfidfInsertion
from hf_augment.learners import Embeddings, Tfidf
from hf_augment.methods.nes.explorer import explore
from hf_augment.models.embedder import Embedder
from hf_augment.text.kernel import Kernel
from tests.catalogue import encoder_folder
from tests.encoders import tiny
from tests.labelled import bag_of_words, reviews


def nes(**settings):
    return NES(bag_of_words, **settings)


def test_augment_encodes_each_source_once_and_keeps_the_texts():
    encoded, data = [], reviews(20)
    fitted = NES(lambda texts: encoded.extend(texts) or bag_of_words(texts)).fit(data)
    encoded.clear()
    grown = augment(data, fitted, n=30)
    assert sorted(encoded) == sorted(data["text"])
    assert len(grown) == 20 * 31
    assert list(grown["text"]) == data[list(grown["aug_source"])]["text"]
    vectors = np.array(grown["embedding"])
    assert len(np.unique(vectors, axis=0)) == len(grown)
    assert np.allclose(vectors[:20], fitted.embed(data)["embedding"])
    assert np.allclose(vectors[20], fitted(data[0]["text"]), atol=1e-6)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_other_splits_are_embedded_and_balance_works():
    train = reviews(40).filter(lambda row, at: row["label"] == "bad" or at < 8, with_indices=True)
    grown = augment(DatasetDict(train=train, test=reviews(6, 1)), nes(), balance=True)
    assert list(grown["train"]["label"]).count("good") == 20
    assert np.allclose(grown["test"]["embedding"], nes().embed(list(reviews(6, 1)["text"])))
    with pytest.raises(ValueError, match="would overwrite the new rows' vectors"):
        nes().embed(grown)


def test_with_no_noise_a_source_has_one_copy_for_each_edit():
    grown = augment(reviews(10), nes(noise=0, edits=[EDA(), Lambda(lambda text: text + " now")]), n=30)
    assert len(grown) == 10 * 3


@pytest.mark.parametrize("settings", [{}, {"hidden_sizes": [32]}])
def test_it_learns_where_an_edit_moves_a_text(settings):
    edit, unseen = Lambda(lambda text: text.replace("near", "beside")), list(reviews(30, 5)["text"])
    fitted = nes(edits=edit, **settings).fit(reviews())
    sources, real = fitted.embed(unseen), fitted.embed(edit(unseen))
    (predicted,) = fitted.predict(sources).values()
    assert ((predicted - real) ** 2).sum() < 0.05 * ((sources - real) ** 2).sum()


def test_the_defaults_keep_the_class_and_the_papers_two_dimensions_do_not():
    data = reviews()
    judge = LogisticRegression(C=100).fit(nes().embed(list(data["text"])), list(data["label"]))
    ours, papers = (each.fit(data)(list(data["text"])) for each in (nes(), nes(preset="paper", steps=20)))
    assert judge.score(ours, list(data["label"])) > 0.85 > judge.score(papers, list(data["label"]))
    assert np.linalg.matrix_rank(papers, 1e-4) <= 2 * 4


def test_the_explorer_moves_a_share_of_the_dimensions_evenly_in_both_directions():
    moved = explore(np.zeros((2000, 7), np.float32), np.arange(2000), np.arange(1, 8, dtype=np.float32), 0.25)
    assert np.allclose((moved > 0).mean(0), 0.125, atol=0.03) and np.allclose(
        (moved < 0).mean(0), 0.125, atol=0.03
    )
    assert np.allclose(abs(moved).max(0), np.arange(1, 8), rtol=0.02)
    assert abs(np.corrcoef(moved.T) - np.eye(7)).max() < 0.1


def blobs():
    labels = np.array(["common"] * 60 + ["rare"] * 10)
    return np.random.default_rng(0).normal(size=(70, 12)) + 10 * (labels == "rare")[:, None], labels


def test_fit_resample_evens_the_classes_with_new_vectors_near_their_own():
    (vectors, labels), sampler = blobs(), NES()
    more, more_labels = sampler.fit_resample(vectors, labels)
    assert np.array_equal(more[:70], vectors) and more.dtype == vectors.dtype
    assert list(more_labels[70:]) == ["rare"] * 50 and len(np.unique(more, axis=0)) == 120
    assert abs(more[70:].mean() - 10) < 1
    assert not sampler.is_ready
    assert len(NES(copies=2).fit_resample(vectors, labels)[0]) == 210


def test_fit_resample_works_in_a_pipeline_and_on_frames():
    vectors, labels = blobs()
    assert cross_val_score(make_pipeline(NES(), LogisticRegression()), vectors, labels, cv=2).min() == 1
    search = GridSearchCV(make_pipeline(NES(), LogisticRegression()), {"nes__noise": [0.5]}, cv=2)
    assert search.fit(vectors, labels).best_estimator_[0].noise == 0.5
    frame, series = NES().fit_resample(pd.DataFrame(vectors).add_prefix("x"), pd.Series(labels, name="y"))
    assert (frame.columns[0], series.name, len(frame), len(series)) == ("x0", "y", 120, 120)
    mixed = pd.DataFrame(vectors).add_prefix("x").assign(is_new=True)
    assert set(NES().fit_resample(mixed, labels)[0].dtypes) == {np.dtype(float)}


def test_fit_resample_refuses_scores_and_another_encoders_vectors():
    vectors, labels = blobs()
    with pytest.raises(ValueError, match="needs a class for each row"):
        NES().fit_resample(vectors, np.linspace(0, 1, 70))
    with pytest.raises(ValueError, match="y holds nan"):
        NES().fit_resample(vectors, ["a"] * 69 + [np.nan])
    with pytest.raises(ValueError, match="width 512"):
        nes().fit(reviews(10)).fit_resample(vectors, labels)


@pytest.mark.parametrize(
    "use",
    [
        lambda: Compose([EDA(), nes()]),
        lambda: OneOf([nes()]),
        lambda: Filter(nes(), min_similarity=0.5),
        lambda: AugmentCallback(nes()),
        lambda: augment(reviews(), [EDA(), nes()]),
        lambda: compare(reviews(), nes(), learner=Tfidf()),
        lambda: measure(augment(reviews(10), nes())),
    ],
)
def test_what_needs_text_refuses_it_and_says_why(use):
    with pytest.raises(ValueError, match="embeddings"):
        use()


def test_a_column_of_the_users_is_not_overwritten():
    data = reviews(10).add_column("embedding", [[1.0]] * 10)
    with pytest.raises(ValueError, match="would overwrite"):
        augment(data, nes())
    assert set(map(tuple, augment(data, nes(embedding_column="nes"))["embedding"])) == {(1.0,)}


def test_compare_trains_on_the_new_vectors(tmp_path):
    seen = []

    class Spy(LogisticRegression):
        def fit(self, matrix, labels):
            seen.append(len(np.unique(matrix, axis=0)))
            return super().fit(matrix, labels)

    data = DatasetDict(train=reviews(20), test=reviews(30, 1))
    result = compare(data, nes(), learner=Embeddings(bag_of_words, Spy()), n=3, seeds=1, store=False)
    assert seen[:2] == [20, 80]
    assert compare(data, nes(), seeds=1, store=False).learner.startswith("Embeddings")
    result.to_html(tmp_path / "report.html")
    with pytest.raises(ValueError, match="same model="):
        compare(data, nes(), learner=Embeddings(encoder_folder()))


def test_compare_refuses_edits_that_have_seen_the_held_out_rows():
    data = DatasetDict(train=reviews(20), test=reviews(30, 1))
    with pytest.raises(ValueError, match="held out"):
        compare(data, nes(edits=TfidfInsertion().fit(data["test"])))


def test_the_command_line_writes_the_vectors(tmp_path):
    reviews(6).to_json(tmp_path / "in.jsonl")
    files = [str(tmp_path / "in.jsonl"), "-o", str(tmp_path / "out.jsonl")]
    main(["run", *files, "--method", "nes", "--model", str(encoder_folder()), "-n", "2"])
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert len({tuple(row["embedding"]) for row in rows}) == 18


def test_an_empty_dataset_stays_empty():
    assert len(augment(Dataset.from_dict({"text": []}), nes().fit(reviews(10)))) == 0


def test_a_sentence_encoders_dense_layer_is_applied(tmp_path):
    folders = [tiny.saved(tiny.bert(), tmp_path / name) for name in ("plain", "dense")]
    (layer := folders[1] / "2_Dense").mkdir()
    (layer / "config.json").write_text('{"activation_function": "torch.nn.modules.linear.Identity"}')
    save_file({"linear.weight": torch.eye(32).flip(0)}, layer / "model.safetensors")
    plain, dense = (Embedder(folder).embed(["the shop"]) for folder in folders)
    assert np.allclose(plain[:, ::-1], dense, atol=1e-6)


def test_the_explorer_moves_points_alike_compiled_and_interpreted(monkeypatch):
    def moved():
        return explore(np.ones((9, 7), np.float32), np.arange(9), np.linspace(0, 1, 7, dtype=np.float32), 0.5)

    monkeypatch.setattr(Kernel, "interpreter_budget", 0)
    compiled = moved()
    monkeypatch.setattr(Kernel, "__call__", Kernel.interpret)
    assert np.array_equal(moved(), compiled)

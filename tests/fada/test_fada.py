import functools
import random
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from datasets import Dataset
from matplotlib.figure import Figure

from hf_augment import EDA, FADA, Compose, Lambda, augment, edits
from hf_augment.features import AMRFeatures
from hf_augment.learners import Tfidf
from hf_augment.quality import Fluency, Grammaticality, LabelAlignment, Measure, Novelty
from tests.catalogue import encoder_folder
from tests.labelled import CUES, reviews

NOUNS = ["film", "book", "play", "song", "show", "game", "meal", "trip", "talk", "town"]


class Planted(Measure):
    """The mark "A" harms a negated text, and "B" a question. "C" harms any text a little."""

    key = "planted"

    def __init__(self):
        super().__init__()
        self.scored = Counter()

    def score(self, candidates):
        self.scored.update(candidates.texts)
        harm = [
            0.6 * (" A" in text and " not " in text)
            + 0.6 * (" B" in text and "?" in text)
            + 0.2 * (" C" in text)
            for text in candidates.texts
        ]
        return (1 - np.array(harm)) * [0.9 + 0.1 * random.Random(text).random() for text in candidates.texts]


def marks():
    return [Lambda(lambda text, mark=mark: text.replace(" film", f" {mark} film")) for mark in "ABC"]


def rows(count):
    rng = random.Random(0)
    shapes = ["The film is not a {} {} {}.", "Is the film a {} {} {}?", *["The film is a {} {} {}."] * 4]
    return [shapes[at % 6].format(*rng.sample(NOUNS, 3)) for at in range(count)]


@functools.cache
def planted(count=600, **settings):
    return FADA(marks(), measures=Planted(), **settings).fit(rows(count))


def test_the_search_finds_a_planted_interaction():
    policy = planted().policy
    assert list(policy.index) == ["Lambda #1", "Lambda #2", "Lambda #3"]
    assert np.allclose(policy.sum(), 1)
    assert policy.loc["Lambda #1", "negation"] < 0.01 and policy.loc["Lambda #2", "negation"] > 0.6
    assert policy.loc["Lambda #2", "question"] < 0.02 and policy.loc["Lambda #1", "question"] > 0.6


def test_sampling_agrees_with_the_exhaustive_search_for_less_and_scores_no_text_twice():
    sampled, whole = planted(), planted(exhaustive=True)
    assert abs(sampled.scores["planted"] - whole.scores["planted"]).to_numpy().max() < 0.1
    assert list(sampled.policy.idxmax()[["negation", "question"]]) == ["Lambda #2", "Lambda #1"]
    assert list(whole.policy.idxmax()[["negation", "question"]]) == ["Lambda #2", "Lambda #1"]
    assert len(sampled.measures.scored) < 0.5 * len(whole.measures.scored)
    assert max(sampled.measures.scored.values()) == max(whole.measures.scored.values()) == 1


def test_thin_cells_are_drawn_towards_the_transforms_mean():
    thin, thick = (planted(count).scores["planted"].loc["Lambda #1"] for count in (12, 600))
    assert thick["negation"] < thin["negation"] < thin["location"] == thin["number"] < 1


def test_each_row_draws_from_the_policy_of_its_own_features():
    fada, texts = planted(), [f"The film is not a {first} {second}." for first in NOUNS for second in NOUNS]
    drawn = Counter(new.split()[1] for copy in range(10) for new in fada.at(copy=copy)(texts))
    explained = fada.explain(texts[0])
    assert explained.features == ["negation"]
    assert np.allclose([drawn[mark] / 1000 for mark in "ABC"], explained.chances.sort_index(), atol=0.04)
    several = fada.explain("Is the film not good?")
    assert {"negation", "question"} <= set(several.features)
    assert np.allclose(several.chances.sort_index(), fada.policy[several.features].mean(axis=1))
    assert np.allclose(fada.explain("The film").chances.sort_index(), fada.policy.mean(axis=1))


def test_weights_and_temperature_change_with_no_new_search():
    planted_measure = Planted()
    fada = FADA(marks(), measures=[planted_measure, "novelty"]).fit(rows(60))
    scored = planted_measure.scored.total()
    assert np.allclose(fada.with_settings(temperature=1e6).policy, 1 / 3, atol=0.01)
    assert np.allclose(fada.with_settings(weights={"planted": 0}).policy, 1 / 3, atol=0.1)
    assert fada.policy.to_numpy().max() > 0.45 and planted_measure.scored.total() == scored
    assert not fada.with_settings(measures="novelty").is_ready


def test_a_transform_that_changes_nothing_is_hardly_drawn():
    fada = FADA([edits.ChangeNumber(), edits.RandomSwap()], measures="novelty").fit(rows(30))
    assert fada.policy.loc["ChangeNumber"].max() < 0.01


def test_it_works_at_ten_rows_a_class_and_names_the_transform():
    grown = augment(reviews(20), FADA(measures=[LabelAlignment(Tfidf()), "grammar_errors"], rounds=1), n=3)
    assert len(grown) == 80
    assert {None} < set(grown["aug_method"]) <= {None, *(cls.__name__ for cls in edits.FADA_TRANSFORMS)}


def test_an_impact_is_one_for_no_change_and_higher_for_the_better():
    def impact(measure, new, old):
        return measure.impact(np.array([new], float), np.array([old], float))[0]

    assert [impact(Grammaticality(), *pair) for pair in [(0, 0), (1, 0), (0, 5)]] == [1, 0.5, 2]
    assert impact(Fluency(), 200, 100) == 0.5 and impact(Novelty(), 0.25, 0) == 1.25
    assert np.isnan(impact(Fluency(), np.nan, 1)) and impact(LabelAlignment(Tfidf()), 0, 0) == 1
    with pytest.raises(ValueError, match="below 0"):
        impact(Planted(), -5, -2)


def test_rows_with_no_label_do_not_hide_a_transform_that_flips_the_label():
    flip = Lambda(
        lambda text: re.sub(
            "lovely|great|awful|bad", lambda m: "bad" if m[0] in CUES["good"] else "great", text
        )
    )
    data = reviews(400).map(lambda row, at: {"label": row["label"] if at < 40 else None}, with_indices=True)
    fada = FADA([flip, edits.RandomSwap()], measures=LabelAlignment(Tfidf())).fit(data)
    assert fada.policy.loc["Lambda"].max() < 0.02


def test_a_policy_is_saved_without_its_measures(tmp_path):
    fada = FADA([edits.WordDeletion(), edits.RandomSwap()], measures=Planted()).fit(rows(30))
    fada.save_pretrained(tmp_path)
    loaded = FADA.from_pretrained(tmp_path)
    assert loaded.policy.equals(fada.policy)
    with pytest.raises(ValueError, match="measure of planted was not saved"):
        loaded.fit(rows(12))


def test_nested_combinators_take_annotations():
    inner = FADA([edits.WordDeletion(spans="spans")], measures="novelty", spans="spans")
    moved = augment(
        Dataset.from_dict({"text": ["one fine old town"], "spans": [[[13, 17]]]}), Compose([inner])
    )[1]
    assert moved["text"][slice(*moved["spans"][0])] == "town" and moved["spans"] != [[13, 17]]


def test_a_graph_column_gives_the_features_and_does_not_go_stale(tmp_path):
    data = Dataset.from_dict(
        {"text": ["The film is not good.", "The end"], "amr": ["(g / good :polarity -)"] * 2}
    )
    fada = FADA(marks(), features=AMRFeatures(column="amr"), measures=Planted()).fit(data)
    assert fada.policy.shape == (3, 44) and "negation" in fada.explain(data[1]).features
    assert list(data.map(fada)["amr"]) == [None, data[1]["amr"]]
    assert list(augment(data, fada)["amr"]) == [*data["amr"], None]
    assert list(augment(data, [fada, EDA()], n=2)["amr"])[2:] == [None] * 4
    assert fada.with_settings(features=None).explain("It is not").features == ["negation", "coreferences"]


def test_a_saved_folder_does_not_choose_an_amr_model(tmp_path):
    FADA(features=AMRFeatures(encoder_folder())).save_pretrained(tmp_path)
    assert str(encoder_folder()) not in (tmp_path / "augmenter.json").read_text()
    with pytest.raises(ValueError, match="model= of AMRFeatures is never saved"):
        FADA.from_pretrained(tmp_path)
    assert FADA.from_pretrained(tmp_path, model=encoder_folder()).features.model == encoder_folder()


@pytest.mark.parametrize("name", ["sentiment", "topic"])
def test_a_shipped_policy_is_plainly_not_uniform_and_holds_nothing_of_its_data(name):
    fada = FADA.from_pretrained(name)
    chances = fada.policy.to_numpy()
    assert (-(chances * np.log(chances)).sum(0) < 0.95 * np.log(20)).all()
    assert abs(chances - fada.with_settings(temperature=1e6).policy.to_numpy()).sum(0).min() / 2 > 0.1
    assert not len(fada.rows_seen())


def test_a_policy_applies_with_no_model():
    code = """
import sys
from hf_augment import FADA
texts = [f"The little shop sells excellent {word}." for word in ("coffee", "bread", "tea")]
assert FADA.from_pretrained("topic")(texts) != texts
assert not {"torch", "transformers", "evaluate"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_heat_map_shows_the_policy():
    ax = planted().plot(Figure().subplots())
    assert np.array_equal(ax.images[0].get_array(), planted().policy)
    assert [label.get_text() for label in ax.get_xticklabels()] == list(planted().policy.columns)


@pytest.mark.parametrize(
    ("use", "complaint"),
    [
        (lambda: FADA().fit(["no labels here"]), "measures=\\['similarity'"),
        (lambda: FADA(weights={"fluency": 1}), "weights= maps some of"),
        (lambda: FADA(measures="dist2"), "use 'novelty'"),
        (lambda: FADA(measures=[]), "nothing to judge by"),
        (lambda: FADA(language="de"), "English only"),
        (lambda: FADA([EDA()], language="de", measures="novelty"), "Give features="),
        (lambda: FADA().policy, "call fit"),
    ],
)
def test_what_cannot_work_is_refused(use, complaint):
    with pytest.raises(ValueError, match=complaint):
        use()


def test_a_weight_that_is_not_named_keeps_its_value():
    shipped = FADA.from_pretrained("sentiment")
    assert shipped.with_settings(weights={"perplexity": 0.5}).weights == shipped.weights | {"perplexity": 0.5}

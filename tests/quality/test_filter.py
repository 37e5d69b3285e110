import pytest
from datasets import ClassLabel, Dataset
from datasets.fingerprint import Hasher

from hf_augment import EDA, Compose, Filter, Lambda, OneOf, augment, edits
from hf_augment.learners import Embeddings, Tfidf
from hf_augment.quality import Fluency, LabelAlignment, Similarity
from hf_augment.testing import check_augmenter
from hf_augment.workflows.recipe import read_recipes
from tests.encoders import tiny
from tests.labelled import bag_of_words, reviews
from tests.quality.test_alignment import flipped
from tests.samples import REVIEWS, SENTENCE


def numbered(text, rng):
    return f"{text} {rng.randrange(10)}"


def is_even(source, candidate):
    return int(candidate[-1]) % 2 == 0


def test_it_tries_again_and_reports_its_acceptance_rate():
    texts, calls = list(reviews(300)["text"]), []
    once, often = (
        Filter(
            Lambda(numbered, with_rng=True),
            lambda old, new: calls.append(new) or is_even(old, new),
            tries=tries,
        )
        for tries in (1, 20)
    )
    assert once.acceptance_rate is None
    kept = sum(new != old for old, new in zip(texts, once(texts), strict=True))
    assert len(calls) == 300 and 110 < kept < 190 and once.acceptance_rate == kept / 300
    assert all(new[-1] in "02468" for new in often(texts))
    assert often.acceptance_rate == 300 / (len(calls) - 300)


def test_tries_are_bounded_and_the_source_comes_back():
    calls = []
    hopeless = Filter(Lambda(lambda text: calls.append(text) or text + "!"), lambda old, new: False, tries=3)
    assert hopeless(SENTENCE) == SENTENCE
    assert (len(calls), hopeless.acceptance_rate) == (3, 0)


def test_augment_records_the_rate_and_the_inner_method_and_the_fingerprint_stays():
    judged = Filter(edits.RandomSwap(), lambda old, new: new.startswith("the"))
    before = Hasher.hash(judged)
    bigger = augment(reviews(20), judged, n=2)
    assert set(bigger["aug_method"]) == {None, "RandomSwap"} and all(
        text.startswith("the") for text in bigger["text"]
    )
    assert 0 < judged.acceptance_rate < 1 and Hasher.hash(judged) == before
    assert read_recipes(bigger)[0]["augmenters"][0]["provenance"]["acceptance_rate"] == judged.acceptance_rate


@pytest.mark.parametrize("threshold", [{"min_alignment": 0.5}, {"min_alignment_ratio": 0.7}])
def test_alignment_drops_the_copies_that_change_class(threshold):
    data = reviews(60)
    mixed = OneOf([Lambda(flipped), Lambda(lambda text: text + " today")])
    judged = Filter(mixed, measures=[LabelAlignment(Tfidf())], tries=10, **threshold)
    with pytest.raises(ValueError, match="call fit"):
        data.map(judged)
    copies = augment(data, judged)["text"][60:]
    assert len(copies) > 55 and all(text.endswith(" today") for text in copies)
    assert 0.3 < judged.acceptance_rate < 0.7 and not judged.is_ready


def test_a_fitted_filter_matches_classes_by_name(tmp_path):
    named = reviews(60)
    forms = [
        named,
        *(
            named.cast_column("label", ClassLabel(names=order))
            for order in (["bad", "good"], ["good", "bad"])
        ),
    ]
    surrogate = LabelAlignment(Embeddings(tiny.saved(tiny.bert("AutoModel"), tmp_path / "encoder")))
    for data in forms[:2]:
        fitted = Filter(EDA(), min_alignment=0.5, measures=[surrogate], tries=1).fit(data)
        fitted.save_pretrained(tmp_path / "filter")
        expected = data.map(fitted)["text"]
        assert 0 < fitted.acceptance_rate < 1
        for judged in (fitted, Filter.from_pretrained(tmp_path / "filter")):
            assert all(form.map(judged)["text"] == expected for form in forms)
        with pytest.raises(ValueError, match=r"label 'neutral'. It knows \['bad', 'good'\]"):
            fitted({**named[0], "label": "neutral"})


def test_a_fitted_filter_keeps_the_contract_and_owns_up_to_its_rows():
    judged = Filter(edits.TfidfInsertion(), min_alignment_ratio=0.9, measures=[LabelAlignment(Tfidf())])
    check_augmenter(judged, across_processes=False)
    fitted = Compose([Filter(EDA(), min_alignment=0.5, measures=[LabelAlignment(Tfidf())])]).fit(reviews(30))
    assert len(fitted.with_settings(seed=3).rows_seen()) == 30
    assert reviews(30).map(fitted, num_proc=2)["text"] == reviews(30).map(fitted, batched=True)["text"]


def test_similarity_grammar_and_perplexity_are_judged_against_the_source():
    def passes(new, old="She bought an bicycle for the garden.", **thresholds):
        return Filter(Lambda(lambda text: new), tries=1, **thresholds)(old) == new

    near = {"min_similarity": 0.8, "measures": [Similarity(bag_of_words)]}
    assert passes("She bought a bicycle for the garden.", **near) and not passes("Trains are late.", **near)
    assert passes("He bought an bicycle.", max_new_errors=0) and not passes(
        "He bougt an bicycle.", max_new_errors=0
    )
    fluency = Fluency(tiny.gpt2())
    old, new = fluency.compute(predictions=REVIEWS[:2])["perplexity_scores"]
    for margin in (1.01, 0.99):
        assert passes(
            REVIEWS[1], REVIEWS[0], max_perplexity_ratio=margin * new / old, measures=[fluency]
        ) == (margin > 1)


def test_a_card_gets_the_rate_of_its_own_rows_and_a_blank_never_passes():
    judged = Filter(Lambda(lambda text: text + "!" if "the" in text else " "), lambda old, new: True)
    recipes = [
        read_recipes(augment(Dataset.from_dict({"text": [text]}), judged))[0]
        for text in ("the end", "an end")
    ]
    assert [recipe["augmenters"][0]["provenance"]["acceptance_rate"] for recipe in recipes] == [1, 0]
    assert 0 < judged.acceptance_rate < 1 and judged("an end") == "an end"


def test_annotations_survive():
    row = {"text": "Ship the large crate to Port Azure today.", "spans": [{"start": 24, "end": 34}]}
    judged = Filter(EDA(), lambda old, new: not new.startswith("Ship the large crate"), spans="spans")
    bigger = augment(Dataset.from_list([row]), judged, n=4)
    assert len(bigger) == 5
    assert {row["text"][row["spans"][0]["start"] : row["spans"][0]["end"]] for row in bigger} == {
        "Port Azure"
    }


def test_another_inner_augmenter_does_not_inherit_what_the_first_learned():
    fitted = Filter(edits.TfidfInsertion(), is_even).fit(reviews(10))
    assert fitted.with_settings(tries=2).is_ready
    assert not fitted.with_settings(augmenter=edits.TfidfSubstitution()).is_ready


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs keep= or a threshold"),
        ({"min_similarity": 80}, "from 0 to 1"),
        ({"keep": 0.8}, "keep= takes a function"),
        ({"keep": is_even, "tries": 1000}, "at most 100"),
        ({"min_similarity": 0.5, "measures": ["dist2"]}, "no threshold uses it"),
        ({"max_new_errors": 0, "language": "de"}, "English alone"),
        ({"min_alignment": 0.5, "column": ["a", "b"]}, "one side of a pair"),
    ],
)
def test_bad_settings_fail_at_construction(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Filter(EDA(), **settings)

import pytest
from datasets import Dataset, DatasetDict, concatenate_datasets

from hf_augment import EDA, Compose, Lambda, augment, edits, train_test_split
from tests.samples import REVIEWS


@pytest.fixture
def dataset():
    return Dataset.from_dict(
        {"text": [f"{review} Shop {at}" for at in range(5) for review in REVIEWS], "label": [0, 1] * 20}
    )


def test_the_test_side_has_originals_once_and_training_has_none_of_their_copies(dataset):
    grown = augment(dataset, EDA(), n=3, original_share=0.5).shuffle(seed=0)
    split = train_test_split(grown)
    assert list(split["test"]["aug_method"]) == [None] * 8 and len(set(split["test"]["aug_source"])) == 8
    assert not set(split["test"]["aug_source"]) & set(split["train"]["aug_source"])
    assert len(split["train"]) == 32 * 6 and split["train"].features == grown.features
    assert set(split["test"]["text"]) == set(train_test_split(dataset)["test"]["text"])


def test_the_seed_decides_and_the_row_order_does_not(dataset):
    def held_out(data, seed):
        return set(train_test_split(data, test_size=10, seed=seed)["test"]["text"])

    assert held_out(dataset, 1) == held_out(dataset.shuffle(seed=5), 1) != held_out(dataset, 2)
    assert len(held_out(dataset, 1)) == 10


@pytest.mark.parametrize("seed", range(5))
def test_texts_that_are_equal_but_for_case_and_spacing_stay_together(seed):
    texts = [form for review in REVIEWS for form in (review, review.upper(), f" {review}".replace(" ", "  "))]
    split = train_test_split(
        Dataset.from_dict({"row_id": list(map(str, range(24))), "review": texts}), test_size=0.25, seed=seed
    )
    train, test = ({" ".join(text.lower().split()) for text in side["review"]} for side in split.values())
    assert not train & test and (len(split["train"]), len(split["test"])) == (18, 6)


def test_a_copy_that_reads_like_a_test_row_is_dropped():
    grown = augment(Dataset.from_dict({"text": ["yes", "sure"]}), Lambda({"yes": "SURE", "sure": "YES"}.get))
    split = train_test_split(grown, test_size=1)
    assert (len(grown), len(split["train"]), len(split["test"])) == (4, 1, 1)


def test_rows_of_a_method_that_was_fitted_on_the_whole_are_refused(dataset):
    for augmenter in (
        edits.TfidfInsertion(),
        Compose([EDA(), edits.TfidfInsertion().fit(dataset.select(range(5)))]),
    ):
        with pytest.raises(ValueError, match="Split first"):
            train_test_split(augment(dataset, augmenter))
    assert len(train_test_split(augment(dataset, edits.TfidfInsertion().fit(["other words"])))["test"]) == 8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: train_test_split(DatasetDict(train=data)), "one Dataset"),
        (lambda data: train_test_split(data, test_size=1.0), "test_size="),
        (lambda data: train_test_split(data, test_size=40), "cannot be split"),
        (lambda data: train_test_split(data.select([0, 0])), "cannot be split"),
        (lambda data: train_test_split(data.select([])), "cannot be split"),
        (lambda data: train_test_split(data, column="body"), "column="),
    ],
)
def test_mistakes_name_their_remedy(dataset, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(dataset)


def test_with_no_recipe_a_method_that_learns_is_told_by_its_name(dataset):
    def through_pandas(augmenter):
        return Dataset.from_pandas(augment(dataset.to_pandas(), augmenter))

    with pytest.raises(ValueError, match="TfidfInsertion may have been fitted"):
        train_test_split(through_pandas(Compose([EDA(), edits.TfidfInsertion()])))
    assert len(train_test_split(through_pandas(EDA()))["test"]) == 8


def test_augmenting_again_does_not_bring_back_what_was_lost(dataset):
    tidied = augment(dataset, EDA()).remove_columns(["aug_source", "aug_method"])
    with pytest.raises(ValueError, match="has lost 'aug_source'"):
        train_test_split(augment(tidied, EDA(seed=1)))


def test_the_copies_of_a_twin_that_was_removed_stay_out_of_training(dataset):
    grown = augment(concatenate_datasets([dataset, dataset]), EDA())
    split = train_test_split(grown.select([*range(40), *range(80, len(grown))]))
    assert len(split["train"]) == 2 * 32 and max(split["train"]["aug_source"]) < 40


def test_a_later_recipe_does_not_vouch_for_earlier_rows(dataset):
    from_a_file = Dataset.from_dict(augment(dataset, edits.TfidfSubstitution())[:])
    with pytest.raises(ValueError, match="TfidfSubstitution may have been fitted"):
        train_test_split(augment(from_a_file, EDA()))

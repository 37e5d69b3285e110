import re
from collections import Counter

import datasets
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value, load_from_disk

from hf_augment import EDA, Augmenter, CheckList, Lambda, augment, edits
from hf_augment.workflows.recipe import read_recipes
from tests.catalogue import small_edits
from tests.samples import GERMAN, REVIEWS, SENTENCE

FEATURES = Features(text=Value("string"), label=ClassLabel(names=["a", "b", "c"]), stars=Value("int8"))


@pytest.fixture
def reviews():
    return Dataset.from_dict(
        {"text": REVIEWS, "label": [0, 0, 0, 0, 0, 1, 1, 2], "stars": range(8)}, FEATURES, split="train"
    )


def labelled(labels, feature=None):
    dataset = Dataset.from_dict(
        {"text": [f"{SENTENCE} Shop {at}" for at in range(len(labels))], "label": labels}
    )
    return dataset.cast_column("label", feature) if feature else dataset


def test_originals_come_first_and_then_distinct_copies_that_name_their_source(reviews):
    grown = augment(reviews, EDA(), n=4)
    assert grown.features == {**FEATURES, "aug_source": Value("int64"), "aug_method": Value("string")}
    assert grown[:8] == {**reviews[:], "aug_source": list(range(8)), "aug_method": [None] * 8}
    copies = grown[8:]
    assert copies["aug_source"] == copies["stars"] == sorted(list(range(8)) * 4)
    assert set(copies["aug_method"]) == {"EDA"} and len(set(grown["text"])) == 40
    assert copies["text"][0] == EDA()(SENTENCE)
    assert grown.split == "train" and reviews.column_names == list(FEATURES) and not read_recipes(reviews)


def test_the_result_depends_on_neither_workers_nor_row_order(reviews):
    expected = augment(reviews, [EDA(), edits.RandomCharDel()], n=2.5)
    assert augment(reviews, [EDA(), edits.RandomCharDel()], n=2.5, num_proc=2).to_dict() == expected.to_dict()
    assert sorted(augment(reviews.shuffle(seed=0), [EDA(), edits.RandomCharDel()], n=2.5)["text"]) == sorted(
        expected["text"]
    )


@pytest.mark.parametrize(("n", "counts"), [(0, {1: 8}), (0.5, {1: 4, 2: 4}), (2.25, {3: 6, 4: 2})])
def test_fractions(reviews, n, counts):
    assert Counter(Counter(augment(reviews, EDA(), n=n)["aug_source"]).values()) == counts


def test_several_augmenters_share_the_copies(reviews):
    for n in (1, 2):
        grown = augment(reviews, [edits.WordDeletion(), edits.RandomCharDel()], n=n)
        assert Counter(grown["aug_method"]) == {None: 8, "WordDeletion": 4 * n, "RandomCharDel": 4 * n}


def test_copies_that_cannot_be_made_are_dropped_and_counted(caplog):
    grown = augment(Dataset.from_dict({"text": ["vrk blimf", None, "", "77", "blimf"]}), EDA(), n=5)
    assert sorted(grown[5:]["text"]) == ["blimf vrk", "vrk"]
    assert "made 2 of the 25" in caplog.text and read_recipes(grown)[0]["dropped"] == 23


def test_equal_texts_get_copies_of_their_own():
    grown = augment(Dataset.from_dict({"text": [SENTENCE] * 16}), EDA())
    assert len(grown) == 32 and len(set(grown["text"])) > 12


@pytest.mark.parametrize(("n", "size"), [(1, 5), (2, 10)])
def test_balance_tops_up_evenly(reviews, n, size):
    grown = augment(reviews, EDA(), balance=True, n=n)
    assert Counter(grown["label"]) == dict.fromkeys(range(3), size)
    per_source = Counter(grown["aug_source"])
    assert abs(per_source[5] - per_source[6]) <= 1


def test_balance_lets_a_row_make_up_for_one_with_nothing_to_edit():
    dataset = Dataset.from_dict(
        {"text": [*REVIEWS, "12", f"{SENTENCE} Again"], "label": ["big"] * 8 + ["small"] * 2}
    )
    assert Counter(augment(dataset, EDA(), balance=True)["label"]) == {"big": 8, "small": 8}


def test_balance_leaves_unlabelled_rows_and_counts_negative_classes():
    assert Counter(augment(labelled([0, 0, 1, -1], ClassLabel(2)), EDA(), balance=True)["label"]) == {
        0: 2,
        1: 2,
        -1: 1,
    }
    assert Counter(augment(labelled([1, 1, -1, None]), EDA(), balance=True)["label"]) == {
        1: 2,
        -1: 2,
        None: 1,
    }


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: row,
        lambda row: ["abc"[at] for at in row],
        lambda row: [float(at in row) for at in range(3)],
    ],
)
def test_balance_for_several_labels_a_row(spell):
    rows = [[0]] * 6 + [[0, 1], [1], [1, 2], [2], []]
    grown = augment(labelled([spell(row) for row in rows]), EDA(), balance=True)
    sizes = Counter(label for source in grown["aug_source"] for label in rows[source])
    assert sizes[0] == 7 and 7 <= sizes[1] <= 8 and 7 <= sizes[2] <= 8


def test_original_share_repeats_originals_and_keeps_the_balance(reviews):
    methods = list(augment(reviews, EDA(), n=3, original_share=0.5)["aug_method"])
    assert methods == [None] * 24 + ["EDA"] * 24
    grown = augment(reviews, EDA(), balance=True, n=3, original_share=0.75)
    sizes = Counter(grown["label"]).values()
    assert list(grown["aug_method"]).count(None) / len(grown) == 0.75 and max(sizes) - min(sizes) <= 1


def test_only_the_training_split_grows_and_all_get_the_same_columns(reviews):
    test = reviews.map(lambda row: {"text": f"Well. {row['text']}"}).select([3, 1])
    grown = augment(DatasetDict(train=reviews, test=test), EDA(output_column="new"))
    assert grown["test"].select_columns(list(FEATURES))[:] == test[:]
    assert grown["test"].features == grown["train"].features
    assert list(grown["train"]["text"]) == REVIEWS * 2 and list(grown["train"]["new"]) == REVIEWS + EDA()(
        REVIEWS
    )


def test_augmenting_again_copies_only_the_originals(reviews):
    once = augment(reviews, EDA(), n=2, original_share=0.5).shuffle(seed=1)
    twice = augment(once, EDA(), n=2)
    assert twice[: len(once)] == once[:]
    assert sorted(twice[len(once) :]["aug_source"]) == sorted(list(range(8)) * 2)
    assert len(set(twice["text"])) == 40 and len(read_recipes(twice)) == 2


@pytest.mark.parametrize("form", [None, "numpy"])
def test_a_format_that_lists_every_column_in_another_order_hides_no_new_one(form):
    data = Dataset.from_dict({"text": ["The kettle boils water quickly."], "label": [1]})
    grown = augment(data.with_format(form, columns=["label", "text"]), EDA())
    assert set(grown[1]) == {"text", "label", "aug_source", "aug_method"}


def test_the_format_and_nested_features_are_kept():
    features = Features(
        text=Value("large_string"), labels=List(ClassLabel(names=["x", "y"])), meta={"id": Value("uint8")}
    )
    dataset = Dataset.from_dict({"text": [SENTENCE], "labels": [[1]], "meta": [{"id": 7}]}, features)
    grown = augment(dataset.with_format("numpy"), EDA())
    assert grown.format["type"] == "numpy" and {name: grown.features[name] for name in features} == features
    assert grown.to_list()[1] == {
        "text": EDA()(SENTENCE),
        "labels": [1],
        "meta": {"id": 7},
        "aug_source": 0,
        "aug_method": "EDA",
    }


def test_an_empty_dataset(reviews):
    assert augment(reviews.select([]), EDA(), balance=True).shape == (0, 5)


def test_the_recipe_survives_saving_remakes_the_data_and_withholds_the_users_words(reviews, tmp_path):
    reviews.info.description = "My own words."
    augment(
        reviews, [EDA(0.2, seed=5), edits.RandomSwap(protect=["secret"]), Lambda(str.upper)], n=3
    ).save_to_disk(tmp_path)
    saved = load_from_disk(tmp_path).filter(lambda row: row["stars"] < 7)
    (recipe,) = read_recipes(saved)
    assert [used["code"] for used in recipe["augmenters"]] == [
        "EDA(alpha=0.2, seed=5)",
        "RandomSwap(protect=...)",
        "Lambda(function=...)",
    ]
    assert saved.info.description.startswith("My own words.") and "secret" not in saved.info.description


def test_it_shows_progress(reviews, capsys):
    datasets.enable_progress_bars()
    augment(reviews, Lambda(str.upper))
    assert "Augmenting with Lambda" in capsys.readouterr().err


def test_data_in_another_language_is_refused():
    with pytest.raises(ValueError, match="language='de'"):
        augment(Dataset.from_dict({"text": GERMAN}), EDA())
    assert len(augment(Dataset.from_dict({"text": GERMAN}), EDA(language="de"))) == 12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: augment(data, EDA), "not its class: EDA()"),
        (lambda data: augment(data, []), "at least one"),
        (lambda data: augment(data, EDA(), n=-1), "n="),
        (lambda data: augment(data, EDA(), n=10**9), "from 0 to 10000"),
        (lambda data: augment(data, EDA(), original_share=1), "original_share="),
        (lambda data: augment(data[:], EDA()), "Dataset.from_dict"),
        (lambda data: augment(DatasetDict(test=data), EDA()), "no 'train' split"),
        (lambda data: augment(data, [EDA(), EDA(output_column="new")]), "must share"),
        (lambda data: augment(data.remove_columns("label"), EDA(), balance=True), "label_column="),
        (lambda data: augment(labelled([0.25, 0.5]), EDA(), balance=True), "labels are scores"),
        (lambda data: augment(data.add_column("input_ids", [[1]] * 8), EDA()), "stale"),
        (lambda data: augment(data.add_column("aug_source", [1] * 8), EDA()), "Keep both"),
    ],
)
def test_mistakes_name_their_remedy(reviews, call, message):
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        call(reviews)


@pytest.mark.parametrize("edit", [*small_edits(), CheckList])
def test_giving_up_early_on_rows_with_nothing_to_edit_loses_no_copy(edit, monkeypatch):
    texts = [*REVIEWS, "Jennifer flew to Portugal 📎. It is 250 km. It's hot.", "?", None, " ", "a"]
    data = Dataset.from_dict({"text": [text and f"{text}{' ' * at}" for at in range(90) for text in texts]})
    grown = augment(data, edit(), n=2).to_dict()
    monkeypatch.setattr(edit, "may_rewrite", Augmenter.may_rewrite)
    assert grown == augment(data, edit(), n=2).to_dict() and len(grown["text"]) > len(data)


@pytest.mark.parametrize("kind", ["text", "pair", "tokens", "new text"])
def test_no_new_row_equals_a_held_out_one(kind, reviews):
    class Writer(Augmenter):
        gives = "new text"

        def rewrite(self, batch):
            return [f"Text {key}" for key in batch.keys]

    tokens = [text.split() for text in REVIEWS]
    data, augmenter = {
        "text": (reviews, EDA()),
        "pair": (reviews.add_column("other", REVIEWS[::-1]), EDA(column=["text", "other"])),
        "tokens": (
            Dataset.from_dict({"tokens": tokens, "ner": [["O"] * len(row) for row in tokens]}),
            EDA(tags="ner"),
        ),
        "new text": (reviews, Writer()),
    }[kind]
    copies = augment(data, augmenter, n=2).skip(8).select_columns(data.column_names)
    for name, shared in [(datasets.Split.TEST, 0), ("validation_matched", 0), ("eval2", 0), ("devices", 16)]:
        grown = augment(DatasetDict({"train": data, name: copies}), augmenter, n=2)["train"]
        assert len(grown) == 24
        assert sum(row in copies.to_list() for row in grown.select_columns(data.column_names)) == shared


def test_cached_pieces_are_not_reused_beside_another_test_split(reviews, tmp_path):
    reviews.save_to_disk(tmp_path)
    data, marked = load_from_disk(tmp_path), Lambda(lambda text, rng: f"{text} {rng.random()}", with_rng=True)
    copies = augment(data, marked).skip(8).select_columns(data.column_names)
    assert not set(augment(DatasetDict(train=data, test=copies), marked)["train"]["text"]) & set(
        copies["text"]
    )


def test_a_blank_label_is_no_class():
    grown = augment(labelled([""] * 9 + ["a"] * 4 + ["b"]), EDA(), balance=True)
    assert Counter(grown["label"]) == {"": 9, "a": 4, "b": 4}


def test_a_column_of_nothing_but_nulls_gets_no_copies():
    assert list(augment(Dataset.from_dict({"text": [None, None]}), EDA())["text"]) == [None, None]


def test_balance_counts_rows_that_were_joined_or_lost_their_originals():
    whole = labelled([0] * 12 + [1] * 4)
    parts = [augment(whole.take(12), EDA()), augment(whole.skip(12), EDA(seed=1), n=2)]
    for data in (datasets.concatenate_datasets(parts), augment(whole, EDA()).skip(3)):
        largest = list(data["label"]).count(0)
        assert Counter(augment(data, EDA(seed=2), balance=True)["label"]) == {0: largest, 1: largest}
        methods = list(augment(data, EDA(seed=2), original_share=0.6)["aug_method"])
        assert 0.6 <= methods.count(None) / len(methods) < 0.62


def test_a_row_that_the_test_split_repeats_gets_no_copies(reviews, caplog):
    grown = augment(DatasetDict(train=reviews, test=reviews.take(3)), EDA())["train"]
    assert list(grown["aug_source"][8:]) == [3, 4, 5, 6, 7]
    assert "held out too" in caplog.text
    grown = augment(DatasetDict(train=reviews, test=reviews.take(3)), EDA(), original_share=0.8)["train"]
    assert len(grown) > 16 and min(grown["aug_source"][8:]) == 3


def test_pairs_may_share_a_side_with_the_test_split():
    train, test = (
        Dataset.from_dict({"context": REVIEWS, "question": [asked] * 8}) for asked in ("Who?", "Why?")
    )
    assert len(augment(DatasetDict(train=train, test=test), EDA(column="context"))["train"]) == 16


@pytest.mark.parametrize("name", ["test", "extra"])
def test_a_split_without_the_text_is_named(reviews, name):
    with pytest.raises(ValueError, match=f"The {name} split has no column 'text'"):
        augment(DatasetDict({"train": reviews, name: reviews.rename_column("text", "body")}), EDA())
